"""A lower bound per row and group of centers, which on wide data spares most distances."""

from typing import Any

import numpy as np

from . import simd
from .bound_kernels import DOWN, FAR, Bounds, Motion
from .compiled import subroutine
from .simd import LANES
from .tile_kernels import Array, Screen, aligned, distance_bound

_TILE_ADVANTAGE = 4  # a tile is about this much faster per distance


@subroutine
def sieve_by_groups(
    rows: Array, queue: Array, screen: Screen, motion: Motion, bounds: Bounds, staged: Array
) -> int:
    """Shorten the queue by the rows whose label a few single distances can confirm."""
    groups, size, k = bounds.groups, bounds.group_size, len(screen.centers)
    rivals, scores = np.zeros(groups.shape[1] * size + 4, np.int64), aligned(k + LANES)
    queue = queue[: _age_groups(queue, motion.since, bounds)]
    count = 0
    for position in range(len(queue)):
        row, upcoming = queue[position], queue[min(position + 2, len(queue) - 1)]
        own = bounds.labels[row]
        length, own_score = _stage_row(rows, row, upcoming, own, screen, staged)
        _prefetch_groups(groups, upcoming)
        lengths = simd.splat(length)
        high = simd.least(distance_bound(simd.splat(own_score), lengths, screen.error))
        found = _list_rivals(groups, row, high, size, k, rivals)
        low = np.float32(0)
        if found * _TILE_ADVANTAGE <= k and length < FAR:
            _score_rivals(staged, rivals, found, screen, scores)
            for at in range(0, found, LANES):
                simd.store(
                    scores, at, distance_bound(simd.load(scores, at), lengths, -screen.error)
                )
            for at in range(0, found, size):
                lowest = FAR
                for member in range(at, min(at + size, found)):
                    lowest = min(lowest, FAR if rivals[member] == own else scores[member])
                groups[row, np.uint32(rivals[at]) // np.uint32(size)] = lowest
            low = _lowest_group(groups, row)
        bounds.upper[row], bounds.lower[row] = high, low
        queue[count] = row
        count += not high < low
    return count


@subroutine
def _age_groups(queue: Array, since: Array, bounds: Bounds) -> int:
    """Bring the queued rows' bounds up to this step, and keep the rows that are still in doubt."""
    groups, span, count = bounds.groups, bounds.groups.shape[1], 0
    for position in range(len(queue)):
        row = queue[position]
        _prefetch_groups(groups, queue[min(position + 4, len(queue) - 1)])
        for group in range(0, span, LANES):
            drift = simd.load(since, bounds.stamps[row] * span + group)
            aged = simd.multiply_add(drift, simd.splat(-1.0), simd.load(groups, row * span + group))
            rounded = simd.multiply_add(aged, simd.splat(DOWN), simd.splat(0.0))
            simd.store(groups, row * span + group, rounded)
        bounds.stamps[row], bounds.lower[row] = len(since) - 1, _lowest_group(groups, row)
        queue[count] = row
        count += not bounds.upper[row] < bounds.lower[row]
    return count


@subroutine
def _prefetch_groups(groups: Array, row: int) -> None:
    for group in range(0, groups.shape[1], LANES):
        simd.prefetch_vector(groups, row * groups.shape[1] + group)


@subroutine
def _lowest_group(groups: Array, row: int) -> Any:
    span, lowest = groups.shape[1], simd.splat(FAR)
    for group in range(0, span, LANES):
        bound = simd.load(groups, row * span + group)
        lowest = simd.where_less(lowest, bound, lowest, bound)
    return simd.least(lowest)


@subroutine
def _stage_row(
    rows: Array, row: int, upcoming: int, own: int, screen: Screen, staged: Array
) -> Any:
    """Shift and zoom one row. Returns its squared length and its own center's score."""
    width, stride = rows.shape[1], screen.table.shape[1]
    length = score = simd.splat(0.0)
    for column in range(0, width, LANES):
        simd.prefetch_vector(rows, upcoming * width + column)  # spread out, these never stall
        x = simd.load_shifted(rows, row * width, width, column, screen.origin, screen.zoom)
        simd.store(staged, column, x)
        length = simd.multiply_add(x, x, length)
        score = simd.multiply_add(x, simd.load(screen.table, own * stride + column), score)
    return simd.total(length), simd.total(score) + screen.lengths[own]


@subroutine
def _list_rivals(groups: Array, row: int, high: Any, size: int, k: int, rivals: Array) -> int:
    """List the centers of every group whose bound does not rule it out."""
    span, found = groups.shape[1], 0
    for first in range(0, span, LANES):
        bits = simd.lanes_not_above(simd.load(groups, row * span + first), simd.splat(high))
        while bits:
            group = first + simd.lowest_bit(bits)
            bits &= bits - 1
            for center in range(group * size, min((group + 1) * size, k)):
                rivals[np.uint64(found)] = center
                found += 1
    return found


@subroutine
def _score_rivals(staged: Array, rivals: Array, found: int, screen: Screen, scores: Array) -> None:
    table, stride = screen.table, screen.table.shape[1]
    for at in range(0, found, 4):  # past `found`, the list still names some center or other
        p, q, r, s = rivals[at], rivals[at + 1], rivals[at + 2], rivals[at + 3]
        a = b = c = d = simd.splat(0.0)
        for column in range(0, stride, LANES):
            x = simd.load(staged, column)
            a = simd.multiply_add(x, simd.load(table, p * stride + column), a)
            b = simd.multiply_add(x, simd.load(table, q * stride + column), b)
            c = simd.multiply_add(x, simd.load(table, r * stride + column), c)
            d = simd.multiply_add(x, simd.load(table, s * stride + column), d)
        scores[at] = simd.total(a) + screen.lengths[p]
        scores[at + 1] = simd.total(b) + screen.lengths[q]
        scores[at + 2] = simd.total(c) + screen.lengths[r]
        scores[at + 3] = simd.total(d) + screen.lengths[s]


@subroutine
def record_groups(
    batch: Array, screen: Screen, scores: Array, lengths: Any, bounds: Bounds, step: int
) -> None:
    """Turn a tile's scores, in place, into its rows' bounds per group."""
    k, size, span = len(screen.centers), bounds.group_size, bounds.groups.shape[1]
    for lane in range(len(batch)):
        scores[bounds.labels[batch[lane]] * LANES + lane] = np.inf
        bounds.stamps[batch[lane]] = step
    for group in range(span):
        lowest = simd.splat(np.inf)
        for center in range(group * size, min((group + 1) * size, k)):
            score = simd.load(scores, center * LANES)
            lowest = simd.where_less(score, lowest, score, lowest)
        bound = distance_bound(lowest, lengths, -screen.error)
        known = simd.where_less(lengths, simd.splat(FAR), bound, simd.splat(0.0))
        simd.store(scores, group * LANES, known)
    for lane in range(len(batch)):
        row = batch[lane]
        for group in range(span):
            bounds.groups[np.uint64(row), group] = scores[group * LANES + lane]
