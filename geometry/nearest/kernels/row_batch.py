"""A row batch holds the few wide rows that are being relabelled, with what is known of each."""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled import simd, simd_rows
from ....runtime.compiled.jit import allocator, subroutine
from ....runtime.compiled.simd_ir import LANES
from .bounds import FAR, Bounds, Motion
from .groups import recall_groups
from .tile import Array, PackedCenters, aligned, distance_bound

SLOTS = 6  # twelve accumulators: as many as fit in sixteen registers


class RowBatch(NamedTuple):
    """Each array has an entry for each slot. Lengths and scores are in the centers' frame."""

    rows: Array  # their numbers
    staged: Array  # their values x'
    lengths: Array  # |x'|²
    own_scores: Array  # of the centers that they had
    lows: Array  # [slot, center]: a lower bound on the distance; FAR for the row's own
    ceilings: Array  # a center whose bound is above this need not be measured


@allocator
def new_batch(packed: PackedCenters) -> RowBatch:
    count, width = packed.table.shape
    staged = aligned(SLOTS * width).reshape(SLOTS, width)
    lows = aligned(SLOTS * count).reshape(SLOTS, count)
    rows = np.empty(SLOTS, np.int64)
    return RowBatch(rows, staged, aligned(SLOTS), aligned(SLOTS), lows, aligned(SLOTS))


@subroutine
def stage_row(
    rows: Array,
    queue: Array,
    packed: PackedCenters,
    motion: Motion,
    bounds: Bounds,
    batch: RowBatch,
    slot: int,
) -> bool:
    """Put the queue's first row in a slot, unless the distance to its own center confirms it."""
    row, upcoming = queue[0], queue[min(2, len(queue) - 1)]
    width, own = rows.shape[1], max(bounds.labels[row], 0)
    staged, lows, center = batch.staged[slot], batch.lows[slot], packed.table[own]
    lengths = scores = simd.splat(0.0)
    for column in range(0, width, LANES):
        simd_rows.prefetch_vector(rows, upcoming * width + column)  # spread out, these rarely stall
        x = simd_rows.load_shifted(rows, row * width, width, column, packed.origin, packed.zoom)
        simd.store(staged, column, x)
        lengths = simd.multiply_add(x, x, lengths)
        scores = simd.multiply_add(x, simd.load(center, column), scores)
    length, score = simd.total(lengths), simd.total(scores) + packed.lengths[own]
    high = simd.first(distance_bound(simd.splat(score), simd.splat(length), packed.error))
    if high < bounds.lower[row] and length < FAR:
        bounds.upper[row] = high
        return False
    recall_groups(bounds, motion, row, lows)
    batch.rows[slot], batch.lengths[slot], batch.own_scores[slot] = row, length, score
    batch.ceilings[slot], lows[own] = high, FAR
    return True
