"""A lower bound per row and group of centers (Elkan 2003; Ding et al. 2015).

With g groups, center c is in group c mod g, so that one vector holds neighbouring centers and
neighbouring groups alike. A row's bounds are stored as they were at the step of its stamp.
"""

from typing import Any

from ....runtime.compiled import simd, simd_rows
from ....runtime.compiled.jit import subroutine
from ....runtime.compiled.simd_ir import LANES
from .bounds import DOWN, FAR, Bounds, Motion
from .tile import Array


@subroutine
def knows_groups(bounds: Bounds, motion: Motion) -> bool:
    """Whether an earlier step left such bounds."""
    return bool(bounds.groups.shape[1] > 0 and len(motion.since) > 1)


@subroutine
def prune_by_groups(queue: Array, motion: Motion, bounds: Bounds) -> int:
    """Shorten the queue by the rows whose label their groups' bounds confirm."""
    span, kept = bounds.groups.shape[1], 0
    for at in range(len(queue)):
        row, upcoming, lowest = queue[at], queue[min(at + 3, len(queue) - 1)], simd.splat(FAR)
        for group in range(0, span, LANES):
            simd_rows.prefetch_vector(bounds.groups, upcoming * span + group)
            lowest = simd.minimum(_aged(bounds, motion, row, group), lowest)
        bounds.lower[row], queue[kept] = simd.least(lowest), row
        kept += not bounds.upper[row] < bounds.lower[row]
    return kept


@subroutine
def recall_groups(bounds: Bounds, motion: Motion, row: int, lows: Array) -> None:
    """Give each center its group's bound at this step, or 0 if there is none."""
    known = knows_groups(bounds, motion)
    span = bounds.groups.shape[1] if known else LANES
    for group in range(0, span, LANES):
        bound, center = _aged(bounds, motion, row, group) if known else simd.splat(0.0), group
        while center < len(lows):  # a range with a variable step would divide
            simd.store(lows, center, bound)
            center += span


@subroutine
def store_groups(bounds: Bounds, motion: Motion, row: int, lows: Array) -> None:
    """The reverse: each group takes the lowest bound of its centers."""
    span = bounds.groups.shape[1]
    for group in range(0, span, LANES):
        lowest, center = simd.splat(FAR), group
        while center < len(lows):
            lowest = simd.minimum(simd.load(lows, center), lowest)
            center += span
        simd.store(bounds.groups, row * span + group, lowest)
    if span:
        bounds.stamps[row] = len(motion.since) - 1


@subroutine
def _aged(bounds: Bounds, motion: Motion, row: int, group: int) -> Any:
    span = bounds.groups.shape[1]
    drift = simd.load(motion.since, bounds.stamps[row] * span + group)
    aged = simd.subtract(simd.load(bounds.groups, row * span + group), drift)
    return simd.multiply(aged, simd.splat(DOWN))
