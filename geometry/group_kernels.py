"""A lower bound per row and group of centers, which on wide data spares most distances."""

from typing import Any

import numpy as np

from . import simd, simd_rows
from .bound_kernels import DOWN, FAR, Bounds, Motion
from .compiled import subroutine
from .simd_ir import LANES
from .tile_kernels import Array, Screen, aligned, distance_bound

_TILE_ADVANTAGE = 3  # a tile is about this much faster per distance


@subroutine
def sieve_by_groups(
    rows: Array, queue: Array, screen: Screen, motion: Motion, bounds: Bounds, staged: Array
) -> int:
    """Shorten the queue by the rows whose label their bounds or a few distances can confirm."""
    k, groups = len(screen.centers), bounds.groups
    rivals, scores = (
        np.zeros(groups.shape[1] * bounds.group_size + LANES, np.int32),
        aligned(k + LANES),
    )
    # The queue is rewritten in place: kept <= measured <= doubtful <= aged. Ageing runs a little
    # ahead, so that a row can be on its way from memory while the one before is measured.
    kept = measured = doubtful = aged = 0
    while aged < len(queue) or measured < doubtful:
        if aged < len(queue) and doubtful - measured < 3:
            row, upcoming = queue[aged], queue[min(aged + 3, len(queue) - 1)]
            bounds.lower[row] = _age_groups(groups, row, upcoming, motion.since, bounds.stamps[row])
            bounds.stamps[row], queue[doubtful] = len(motion.since) - 1, row
            doubtful += not bounds.upper[row] < bounds.lower[row]
            aged += 1
        else:
            row, upcoming = queue[measured], queue[doubtful - 1]
            length, score = _stage_row(rows, row, upcoming, bounds.labels[row], screen, staged)
            high = simd.least(distance_bound(simd.splat(score), simd.splat(length), screen.error))
            found = _list_rivals(groups, row, high, bounds.group_size, k, rivals)
            low = np.float32(0)
            if found * _TILE_ADVANTAGE <= k and length < FAR:
                _bound_rivals(staged, length, rivals, found, screen, scores)
                low = _renew_groups(bounds, row, rivals, found, scores)
            bounds.upper[row], bounds.lower[row], queue[kept] = high, low, row
            kept += not high < low
            measured += 1
    return kept


@subroutine
def _age_groups(groups: Array, row: int, upcoming: int, since: Array, stamp: int) -> Any:
    """Bring a row's bounds up to this step, and return the lowest."""
    span = groups.shape[1]
    for group in range(0, span, LANES):
        simd_rows.prefetch_vector(groups, upcoming * span + group)
        drift = simd.load(since, stamp * span + group)
        aged = simd.multiply_add(drift, simd.splat(-1.0), simd.load(groups, row * span + group))
        rounded = simd.multiply_add(aged, simd.splat(DOWN), simd.splat(0.0))
        simd.store(groups, row * span + group, rounded)
    return _lowest_group(groups, row)


@subroutine
def _renew_groups(bounds: Bounds, row: int, rivals: Array, found: int, fresh: Array) -> Any:
    """Store the rivals' fresh bounds by group, and return the row's lowest."""
    size, own = bounds.group_size, bounds.labels[row]
    if size == 1:
        for at in range(found):
            bounds.groups[np.uint64(row), np.uint32(rivals[at])] = (
                FAR if rivals[at] == own else fresh[at]
            )
    else:
        for first in range(0, found, size):
            lowest = FAR
            for at in range(first, first + size):
                lowest = min(lowest, FAR if rivals[at] == own else fresh[at])
            bounds.groups[row, rivals[first] // size] = lowest
    return _lowest_group(bounds.groups, row)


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
        simd_rows.prefetch_vector(rows, upcoming * width + column)  # spread out, these never stall
        x = simd_rows.load_shifted(rows, row * width, width, column, screen.origin, screen.zoom)
        simd.store(staged, column, x)
        length = simd.multiply_add(x, x, length)
        score = simd.multiply_add(x, simd.load(screen.table, own * stride + column), score)
    return simd.total(length), simd.total(score) + screen.lengths[own]


@subroutine
def _list_rivals(groups: Array, row: int, high: Any, size: int, k: int, rivals: Array) -> int:
    """List the centers of every group whose bound does not rule it out."""
    span, found = groups.shape[1], 0
    for first in range(0, span, LANES):
        bounds = simd.load(groups, row * span + first)
        found += simd.list_not_above(bounds, simd.splat(high), first, rivals, found)
    if size > 1:
        for at in range(found * size - 1, -1, -1):
            rivals[at] = min(rivals[at // size] * size + at % size, k - 1)
        found *= size
    rivals[found : found + 4] = 0
    return found


@subroutine
def _bound_rivals(
    staged: Array, length: Any, rivals: Array, found: int, screen: Screen, scores: Array
) -> None:
    """Put in `scores` a lower bound on the staged row's distance to each rival."""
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
    for at in range(0, found, LANES):
        simd.store(
            scores, at, distance_bound(simd.load(scores, at), simd.splat(length), -screen.error)
        )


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
        row = np.uint64(batch[lane])
        for group in range(span):
            bounds.groups[row, group] = scores[np.uint64(group * LANES + lane)]
