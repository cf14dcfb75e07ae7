"""Measure a row of the batch against its candidates: centers whose bound is under its ceiling."""

from typing import Any

import numpy as np

from ....runtime.compiled import simd
from ....runtime.compiled.jit import subroutine
from ....runtime.compiled.simd_ir import LANES
from .bounds import FAR, Bounds
from .exact import direct_distance, lower_bound, upper_bound
from .row_batch import RowBatch
from .tile import Array, PackedCenters, distance_bound


@subroutine
def count_candidates(batch: RowBatch, slots: int) -> int:
    found = 0
    for slot in range(slots):
        lows, ceiling = batch.lows[slot], simd.broadcast(batch.ceilings, slot)
        for first in range(0, len(lows), LANES):
            found += simd.count_bits(simd.not_above(simd.load(lows, first), ceiling))
    return found


@subroutine
def decide(
    rows: Array,
    batch: RowBatch,
    slot: int,
    packed: PackedCenters,
    bounds: Bounds,
    candidates: Array,
    scores: Array,
) -> None:
    """Store a row's label and two bounds. `candidates` and `scores` are scratch for all centers."""
    row, lows, length = batch.rows[slot], batch.lows[slot], batch.lengths[slot]
    label, high, low = max(bounds.labels[row], 0), FAR, np.float32(0)
    if length < FAR:
        found = _list_candidates(lows, batch.ceilings[slot], candidates)
        _score_candidates(batch.staged[slot], candidates[:found], packed, scores)
        label, high = _renew_lows(batch, slot, label, candidates[:found], scores, packed.error)
        low = _lowest(lows)
    slack = np.float32(12 * packed.error) * length  # between the squares of a distance's bounds
    if not (high < low and slack < np.float32(0.04) * low * low):
        lows[label] = 0
        reach = max(high, np.sqrt(low * low + slack)) if length < FAR else np.inf
        label, high = _settle(rows, row, reach, packed, lows)
        low = _lowest(lows)
    bounds.labels[row], bounds.upper[row], bounds.lower[row] = label, high, low


@subroutine
def _list_candidates(lows: Array, ceiling: Any, candidates: Array) -> int:
    found = 0
    for first in range(0, len(lows), LANES):
        lanes = simd.not_above(simd.load(lows, first), simd.splat(ceiling))
        candidates[np.uint64(found)] = first + simd.lowest_bit(lanes)  # most vectors need no branch
        found += lanes != 0
        while lanes := lanes & (lanes - 1):
            candidates[np.uint64(found)] = first + simd.lowest_bit(lanes)
            found += 1
    return found


@subroutine
def _score_candidates(
    staged: Array, candidates: Array, packed: PackedCenters, scores: Array
) -> None:
    table, width, last = packed.table, len(staged), len(candidates) - 1
    for at in range(0, len(candidates), 4):
        p, q = candidates[at], candidates[min(at + 1, last)]
        r, s = candidates[min(at + 2, last)], candidates[min(at + 3, last)]
        a = b = c = d = simd.splat(0.0)
        for column in range(0, width, LANES):
            x = simd.load(staged, column)
            a = simd.multiply_add(x, simd.load(table, p * width + column), a)
            b = simd.multiply_add(x, simd.load(table, q * width + column), b)
            c = simd.multiply_add(x, simd.load(table, r * width + column), c)
            d = simd.multiply_add(x, simd.load(table, s * width + column), d)
        scores[at] = simd.total(a) + packed.lengths[p]
        scores[at + 1] = simd.total(b) + packed.lengths[q]
        scores[at + 2] = simd.total(c) + packed.lengths[r]
        scores[at + 3] = simd.total(d) + packed.lengths[s]


@subroutine
def _renew_lows(
    batch: RowBatch, slot: int, own: int, candidates: Array, scores: Array, error: float
) -> Any:
    """Turn the candidates' scores into their bounds. Returns the winner and its upper bound."""
    lows, length = batch.lows[slot], simd.broadcast(batch.lengths, slot)
    label, best = own, batch.own_scores[slot]
    for at in range(len(candidates)):
        label, best = (candidates[at], scores[at]) if scores[at] < best else (label, best)
    for at in range(0, len(candidates), LANES):
        simd.store(scores, at, distance_bound(simd.load(scores, at), length, -error))
    for at in range(len(candidates)):
        lows[np.uint64(candidates[at])] = scores[at]
    if label != own:
        former = distance_bound(simd.broadcast(batch.own_scores, slot), length, -error)
        lows[own], lows[label] = simd.first(former), FAR
    return label, simd.first(distance_bound(simd.splat(best), length, error))


@subroutine
def _settle(rows: Array, row: int, reach: Any, packed: PackedCenters, lows: Array) -> Any:
    """The same by direct subtraction, for all centers whose bounds are within `reach`."""
    label, best = 0, np.inf
    for center in range(len(packed.centers)):
        if not lows[center] > reach:
            distance = direct_distance(rows, row, packed.centers, center)
            lows[center] = lower_bound(distance, packed)
            if distance < best:
                label, best = center, distance
    lows[label] = FAR
    return label, upper_bound(best, packed)


@subroutine
def _lowest(lows: Array) -> Any:
    lowest = simd.splat(FAR)
    for first in range(0, len(lows), LANES):
        lowest = simd.minimum(simd.load(lows, first), lowest)
    return simd.least(lowest)
