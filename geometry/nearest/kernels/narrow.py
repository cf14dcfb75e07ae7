"""Relabel narrow rows after the centers have moved.

Rows that their two bounds leave in doubt meet all centers in a float32 tile. Float64 settles ties.
"""

from typing import Any

import numpy as np

from ....runtime.compiled import simd
from ....runtime.compiled.jit import kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from .bounds import FAR, Bounds, Motion, sieve_by_rows
from .exact import direct_distance, lower_bound, tally, upper_bound
from .tile import (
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
def relabel_narrow(
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    screen: Screen,
    motion: Motion,
    bounds: Bounds,
    changes: Array,
) -> None:
    """Update the labels and bounds of rows `start` to `stop`, and any `changes` (see `tally`)."""
    queue, moves = np.empty(_QUEUE, np.int64), np.empty((LANES, 2), np.int64)
    starts, tile = np.empty(2 * LANES, np.int64), aligned(LANES * len(screen.origin))
    scores = aligned(LANES * len(screen.table))
    verdicts = aligned(LANES * 5)
    for first in range(start, stop, _QUEUE):
        count = sieve_by_rows(first, min(first + _QUEUE, stop), motion, bounds, queue)
        for at in range(0, count, LANES):
            batch = queue[at : min(at + LANES, count)]
            pack_tile(rows, queue[at:count], screen, starts, tile)
            lengths = score_tile(tile, screen, scores)
            _judge_tile(scores, lengths, screen, verdicts)
            moved = _record_tile(rows, batch, screen, scores, verdicts, bounds, moves)
            for move in range(moved if len(changes) else 0):
                row, former = moves[move, 0], moves[move, 1]
                label = np.int64(bounds.labels[row])
                tally(rows, row, weights[row], label, former, screen.centers, changes)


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
    reach, length = np.float64(verdicts[3 * LANES + lane]), np.float64(verdicts[4 * LANES + lane])
    ceiling = reach * reach * (1 + 2 * screen.error) - length * (1 - 8 * screen.error) + 1e-30
    label, best, second = 0, np.inf, np.inf
    for center in range(len(screen.centers)):
        if scores[center * LANES + lane] > ceiling and length < FAR:
            continue
        distance = direct_distance(rows, row, screen.centers, center)
        if distance < best:
            label, best, second = center, distance, best
        elif distance < second:
            second = distance
    return np.int32(label), upper_bound(best, screen), lower_bound(second, screen)
