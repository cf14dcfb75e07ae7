"""Relabel narrow rows after the centers have moved.

Rows that their two bounds leave in doubt meet all centers in a float32 tile. Float64 settles ties.
"""

from typing import Any

import numpy as np

from ....runtime.compiled import simd
from ....runtime.compiled.jit import kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from .bounds import FAR, Bounds, Motion, prune_by_rows
from .exact import direct_distance, lower_bound, tally, upper_bound
from .tile import (
    Array,
    PackedCenters,
    aligned,
    distance_bound,
    pack_tile,
    score_tile,
    two_lowest,
)

_QUEUE = 4096  # rows pruned at a time: enough to fill tiles, and their bounds stay in cache


@kernel
def relabel_narrow(
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    packed: PackedCenters,
    motion: Motion,
    bounds: Bounds,
    changes: Array,
) -> None:
    """Update the labels and bounds of rows `start` to `stop`, and any `changes` (see `tally`)."""
    queue, moves = np.empty(_QUEUE, np.int64), np.empty((LANES, 2), np.int64)
    starts, tile = np.empty(2 * LANES, np.int64), aligned(LANES * len(packed.origin))
    scores = aligned(LANES * len(packed.table))
    ranking = aligned(LANES * 5)
    for first in range(start, stop, _QUEUE):
        count = prune_by_rows(first, min(first + _QUEUE, stop), motion, bounds, queue)
        for at in range(0, count, LANES):
            batch = queue[at : min(at + LANES, count)]
            pack_tile(rows, queue[at:count], packed, starts, tile)
            lengths = score_tile(tile, packed, scores)
            _rank_tile(scores, lengths, packed, ranking)
            moved = _record_tile(rows, batch, packed, scores, ranking, bounds, moves)
            for move in range(moved if len(changes) else 0):
                row, former = moves[move, 0], moves[move, 1]
                label = np.int64(bounds.labels[row])
                tally(rows, row, weights[row], label, former, packed.centers, changes)


@subroutine
def _rank_tile(scores: Array, lengths: Any, packed: PackedCenters, ranking: Array) -> None:
    """Per lane: the winner, its upper bound, the runner-up's two bounds, and the row's length."""
    winner, best, second = two_lowest(scores, len(packed.centers))
    simd.store(ranking, 0, winner)
    simd.store(ranking, LANES, distance_bound(best, lengths, packed.error))
    simd.store(ranking, 2 * LANES, distance_bound(second, lengths, -packed.error))
    simd.store(ranking, 3 * LANES, distance_bound(second, lengths, packed.error))
    simd.store(ranking, 4 * LANES, lengths)


@subroutine
def _record_tile(
    rows: Array,
    batch: Array,
    packed: PackedCenters,
    scores: Array,
    ranking: Array,
    bounds: Bounds,
    moves: Array,
) -> int:
    """Store labels and bounds, and list each row that changed cluster with its former label."""
    moved = 0
    for lane in range(len(batch)):
        row, label = np.uint64(batch[lane]), np.int32(ranking[lane])
        high, low = ranking[LANES + lane], ranking[2 * LANES + lane]
        if not (high < low and ranking[3 * LANES + lane] < low * np.float32(1.02)):
            label, high, low = _settle(rows, batch[lane], packed, scores, ranking, lane)
        moves[np.uint64(moved), 0], moves[np.uint64(moved), 1] = row, bounds.labels[row]
        moved += label != bounds.labels[row]
        bounds.labels[row], bounds.upper[row], bounds.lower[row] = label, high, low
    return moved


@subroutine
def _settle(
    rows: Array, row: int, packed: PackedCenters, scores: Array, ranking: Array, lane: int
) -> Any:
    """The label and bounds by direct subtraction, from the centers that may be first or second."""
    reach, length = np.float64(ranking[3 * LANES + lane]), np.float64(ranking[4 * LANES + lane])
    ceiling = reach * reach * (1 + 2 * packed.error) - length * (1 - 8 * packed.error) + 1e-30
    label, best, second = 0, np.inf, np.inf
    for center in range(len(packed.centers)):
        if scores[center * LANES + lane] > ceiling and length < FAR:
            continue
        distance = direct_distance(rows, row, packed.centers, center)
        if distance < best:
            label, best, second = center, distance, best
        elif distance < second:
            second = distance
    return np.int32(label), upper_bound(best, packed), lower_bound(second, packed)
