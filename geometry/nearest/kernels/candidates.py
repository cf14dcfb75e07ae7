"""Measure a row on the desk against its rivals: the centers whose bounds are under its ceiling."""

from typing import Any

import numpy as np

from ....runtime.compiled import simd
from ....runtime.compiled.jit import subroutine
from ....runtime.compiled.simd_ir import LANES
from .bounds import FAR, Bounds
from .exact import direct_distance, lower_bound, upper_bound
from .row_batch import Desk
from .tile import Array, Screen, distance_bound


@subroutine
def count_rivals(desk: Desk, slots: int) -> int:
    found = 0
    for slot in range(slots):
        lows, ceiling = desk.lows[slot], simd.broadcast(desk.ceilings, slot)
        for first in range(0, len(lows), LANES):
            found += simd.count_bits(simd.not_above(simd.load(lows, first), ceiling))
    return found


@subroutine
def decide(
    rows: Array, desk: Desk, slot: int, screen: Screen, bounds: Bounds, rivals: Array, scores: Array
) -> None:
    """Store a row's label and two bounds. `rivals` and `scores` are scratch for all centers."""
    row, lows, length = desk.rows[slot], desk.lows[slot], desk.lengths[slot]
    label, high, low = max(bounds.labels[row], 0), FAR, np.float32(0)
    if length < FAR:
        found = _list_rivals(lows, desk.ceilings[slot], rivals)
        _score_rivals(desk.staged[slot], rivals[:found], screen, scores)
        label, high = _renew_lows(desk, slot, label, rivals[:found], scores, screen.error)
        low = _lowest(lows)
    slack = np.float32(12 * screen.error) * length  # between the squares of a distance's bounds
    if not (high < low and slack < np.float32(0.04) * low * low):
        lows[label] = 0
        reach = max(high, np.sqrt(low * low + slack)) if length < FAR else np.inf
        label, high = _settle(rows, row, reach, screen, lows)
        low = _lowest(lows)
    bounds.labels[row], bounds.upper[row], bounds.lower[row] = label, high, low


@subroutine
def _list_rivals(lows: Array, ceiling: Any, rivals: Array) -> int:
    found = 0
    for first in range(0, len(lows), LANES):
        lanes = simd.not_above(simd.load(lows, first), simd.splat(ceiling))
        rivals[np.uint64(found)] = first + simd.lowest_bit(lanes)  # most vectors need no branch
        found += lanes != 0
        while lanes := lanes & (lanes - 1):
            rivals[np.uint64(found)] = first + simd.lowest_bit(lanes)
            found += 1
    return found


@subroutine
def _score_rivals(staged: Array, rivals: Array, screen: Screen, scores: Array) -> None:
    table, width, last = screen.table, len(staged), len(rivals) - 1
    for at in range(0, len(rivals), 4):
        p, q = rivals[at], rivals[min(at + 1, last)]
        r, s = rivals[min(at + 2, last)], rivals[min(at + 3, last)]
        a = b = c = d = simd.splat(0.0)
        for column in range(0, width, LANES):
            x = simd.load(staged, column)
            a = simd.multiply_add(x, simd.load(table, p * width + column), a)
            b = simd.multiply_add(x, simd.load(table, q * width + column), b)
            c = simd.multiply_add(x, simd.load(table, r * width + column), c)
            d = simd.multiply_add(x, simd.load(table, s * width + column), d)
        scores[at] = simd.total(a) + screen.lengths[p]
        scores[at + 1] = simd.total(b) + screen.lengths[q]
        scores[at + 2] = simd.total(c) + screen.lengths[r]
        scores[at + 3] = simd.total(d) + screen.lengths[s]


@subroutine
def _renew_lows(desk: Desk, slot: int, own: int, rivals: Array, scores: Array, error: float) -> Any:
    """Turn the rivals' scores into their bounds. Returns the winner and its upper bound."""
    lows, length = desk.lows[slot], simd.broadcast(desk.lengths, slot)
    label, best = own, desk.own_scores[slot]
    for at in range(len(rivals)):
        label, best = (rivals[at], scores[at]) if scores[at] < best else (label, best)
    for at in range(0, len(rivals), LANES):
        simd.store(scores, at, distance_bound(simd.load(scores, at), length, -error))
    for at in range(len(rivals)):
        lows[np.uint64(rivals[at])] = scores[at]
    if label != own:
        former = distance_bound(simd.broadcast(desk.own_scores, slot), length, -error)
        lows[own], lows[label] = simd.first(former), FAR
    return label, simd.first(distance_bound(simd.splat(best), length, error))


@subroutine
def _settle(rows: Array, row: int, reach: Any, screen: Screen, lows: Array) -> Any:
    """The same by direct subtraction, for all centers whose bounds are within `reach`."""
    label, best = 0, np.inf
    for center in range(len(screen.centers)):
        if not lows[center] > reach:
            distance = direct_distance(rows, row, screen.centers, center)
            lows[center] = lower_bound(distance, screen)
            if distance < best:
                label, best = center, distance
    lows[label] = FAR
    return label, upper_bound(best, screen)


@subroutine
def _lowest(lows: Array) -> Any:
    lowest = simd.splat(FAR)
    for first in range(0, len(lows), LANES):
        lowest = simd.minimum(simd.load(lows, first), lowest)
    return simd.least(lowest)
