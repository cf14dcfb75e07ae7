"""Relabel rows after the centers have moved, skipping the distances that bounds rule out.

Rows pass three sieves: two bounds per row (Hamerly 2010); on wide data a bound per group of centers
(Elkan 2003; Ding et al. 2015); and a float32 tile against all centers. Float64 settles the rest.
"""

from typing import Any

import numpy as np

from . import simd, simd_rows
from .bound_kernels import DOWN, FAR, UP, Bounds, Motion, sieve_by_rows
from .compiled import kernel, subroutine
from .group_kernels import record_groups, sieve_by_groups
from .simd_ir import LANES
from .tile_kernels import (
    Array,
    Screen,
    aligned,
    distance_bound,
    pack_tile,
    score_tile,
    two_lowest,
)

_QUEUE = 4096


@kernel
def relabel(
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    screen: Screen,
    motion: Motion,
    bounds: Bounds,
    changes: Array,
) -> None:
    """Update the labels and bounds of rows `start` to `stop`.

    `changes[center]`, unless empty, gains the sums of w·(x-c), w and w·|x-c|² over rows that joined
    the center, less those over rows that left it.
    """
    queue, moves = np.empty(_QUEUE, np.int64), np.empty((LANES, 2), np.int64)
    starts, tile = np.empty(2 * LANES, np.int64), aligned(LANES * len(screen.origin))
    scores = aligned(LANES * (len(screen.table) + LANES))
    verdicts = aligned(LANES * 5)
    for first in range(start, stop, _QUEUE):
        count = sieve_by_rows(first, min(first + _QUEUE, stop), motion, bounds, queue)
        if bounds.groups.shape[1] and len(motion.since) > 1:
            count = sieve_by_groups(rows, queue[:count], screen, motion, bounds, tile)
        for at in range(0, count, LANES):
            batch = queue[at : min(at + LANES, count)]
            pack_tile(rows, queue[at:count], screen, starts, tile)
            lengths = score_tile(tile, screen, scores)
            _judge_tile(scores, lengths, screen, verdicts)
            moved = _record_tile(rows, batch, screen, scores, verdicts, bounds, moves)
            if bounds.groups.shape[1]:
                record_groups(batch, screen, scores, lengths, bounds, len(motion.since) - 1)
            if len(changes):
                _tally(rows, weights, moves[:moved], screen.centers, bounds.labels, changes)


@subroutine
def _judge_tile(scores: Array, lengths: Any, screen: Screen, verdicts: Array) -> None:
    """Per lane: the winner, its upper bound, the runner-up's two bounds, and the row's length."""
    winner, best, second = two_lowest(scores, len(screen.centers))
    simd.store(verdicts, 0, winner)
    simd.store(verdicts, LANES, distance_bound(best, lengths, screen.error))
    simd.store(verdicts, 2 * LANES, distance_bound(second, lengths, -screen.error))
    simd.store(verdicts, 3 * LANES, distance_bound(second, lengths, screen.error))
    simd.store(verdicts, 4 * LANES, lengths)


@subroutine
def _record_tile(
    rows: Array,
    batch: Array,
    screen: Screen,
    scores: Array,
    verdicts: Array,
    bounds: Bounds,
    moves: Array,
) -> int:
    """Store labels and bounds, and list each row that changed cluster with its former label."""
    moved = 0
    for lane in range(len(batch)):
        row, label = np.uint64(batch[lane]), np.int32(verdicts[lane])
        high, low = verdicts[LANES + lane], verdicts[2 * LANES + lane]
        if not (high < low and verdicts[3 * LANES + lane] < low * np.float32(1.02)):
            label, high, low = _settle(rows, batch[lane], screen, scores, verdicts, lane)
        moves[np.uint64(moved), 0], moves[np.uint64(moved), 1] = row, bounds.labels[row]
        moved += label != bounds.labels[row]
        bounds.labels[row], bounds.upper[row], bounds.lower[row] = label, high, low
    return moved


@subroutine
def _settle(
    rows: Array, row: int, screen: Screen, scores: Array, verdicts: Array, lane: int
) -> Any:
    """The label and bounds by direct subtraction, from the centers that may be first or second."""
    width, reach = rows.shape[1], np.float64(verdicts[3 * LANES + lane])
    length = np.float64(verdicts[4 * LANES + lane])
    ceiling = reach * reach * (1 + 2 * screen.error) - length * (1 - 8 * screen.error) + 1e-30
    label, best, second = 0, np.inf, np.inf
    for center in range(len(screen.centers)):
        if scores[center * LANES + lane] > ceiling and length < FAR:
            continue
        distance = 0.0
        for column in range(width):
            offset = simd_rows.value(rows, row * width + column) - screen.centers[center, column]
            distance += offset * offset
        if distance < best:
            label, best, second = center, distance, best
        elif distance < second:
            second = distance
    high, low = np.sqrt(best) * screen.zoom + 1e-30, min(np.sqrt(second) * screen.zoom, FAR)
    return np.int32(label), np.float32(high) * UP, np.float32(low) * DOWN


@subroutine
def _tally(
    rows: Array, weights: Array, moves: Array, centers: Array, labels: Array, changes: Array
) -> None:
    width = rows.shape[1]
    for move in range(len(moves)):
        row = moves[move, 0]
        label, weight = np.int64(labels[row]), weights[row]
        for _ in range(1 + (moves[move, 1] >= 0)):
            own, distance = np.uint64(label), 0.0
            for column in range(width):
                offset = simd_rows.value(rows, row * width + column) - centers[own, column]
                changes[own, column] += weight * offset
                distance += offset * offset
            changes[own, width] += weight
            changes[own, width + 1] += weight * distance
            label, weight = moves[move, 1], -weight
