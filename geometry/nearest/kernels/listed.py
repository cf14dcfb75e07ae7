"""Rough work on wide rows that meet only the centers on a list. `means` lie in the rows' frame."""

from typing import Any, NamedTuple

import numpy as np

from ....runtime.compiled import simd
from ....runtime.compiled.jit import kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from .byte_tile import ByteRows, Frame, fill_tile, new_byte_rows, new_scores, score_centers, stage
from .tile import CENTERS_AT_ONCE, Array, aligned


class Groups(NamedTuple):
    """Group g has the rows `order[starts[g]:starts[g + 1]]`."""

    order: Array
    starts: Array


class Factors(NamedTuple):
    """For each center, what multiplies its squared distance from other groups' rows and its own.

    `spread` is added to the squared distances first.
    """

    joining: Array
    staying: Array
    spread: float = 0.0


@kernel
def find_best(
    rows: Array,
    frame: Frame,
    groups: Groups,
    start: int,
    stop: int,
    table: ByteRows,
    lists: Array,
    factors: Factors,
    best: Array,
    squares: Array,
) -> None:
    """For the rows of groups `start` to `stop`, the `best` center in each part of the group's list.

    A list has as many equal parts as `best` has columns. A single list serves all groups.
    """
    staged, tile, scores = aligned(len(frame.origin)), new_byte_rows(LANES, frame), new_scores()
    parts = best.shape[1]
    lowest, places = aligned(parts * LANES), aligned(parts * LANES)
    for group in range(start, stop):
        listed, end = lists[min(group, len(lists) - 1)], groups.starts[group + 1]
        for first in range(groups.starts[group], end, LANES):
            count = min(LANES, end - first)
            fill_tile(rows, groups.order[first:], count, frame, staged, tile)
            _scan(tile, table, listed, factors, group, scores, lowest, places)
            for lane in range(count):
                row = groups.order[first + lane]
                for part in range(parts):
                    best[row, part] = listed[int(places[part * LANES + lane])]
                    squares[row, part] = lowest[part * LANES + lane]


@subroutine
def _scan(
    tile: ByteRows,
    table: ByteRows,
    listed: Array,
    factors: Factors,
    group: int,
    scores: Array,
    lowest: Array,
    places: Array,
) -> None:
    """Place p of the list belongs to part p mod `parts`."""
    lengths, part = simd.add(simd.load(tile.lengths, 0), simd.splat(factors.spread)), 0
    for at in range(0, len(lowest), LANES):
        simd.store(lowest, at, simd.splat(np.inf))
        simd.store(places, at, simd.splat(0.0))
    for first in range(0, len(listed), CENTERS_AT_ONCE):
        score_centers(tile, table, listed, first, scores)
        for place in range(first, min(first + CENTERS_AT_ONCE, len(listed))):
            center = listed[place]
            factor = factors.staying[center] if center == group else factors.joining[center]
            square = simd.add(simd.load(scores, (place - first) * LANES), lengths)
            square, least = simd.multiply(square, simd.splat(factor)), simd.load(lowest, part)
            here, before = simd.splat(np.float64(place)), simd.load(places, part)
            simd.store(places, part, simd.where_less(square, least, here, before))
            simd.store(lowest, part, simd.minimum(square, least))
            part = part + LANES if part + LANES < len(lowest) else 0


@kernel
def average_groups(
    rows: Array, weights: Array, frame: Frame, groups: Groups, start: int, stop: int, means: Array
) -> None:
    """Set the means of groups `start` to `stop`, unless they have no rows."""
    staged, order = aligned(len(frame.origin)), groups.order
    for group in range(start, stop):
        mass = 0.0
        for at in range(groups.starts[group], groups.starts[group + 1]):
            stage(rows, order[at], order[min(at + 2, len(order) - 1)], frame, staged)
            mass += weights[order[at]]
            _pull(means[group], staged, weights[order[at]] / mass)


@kernel
def transfer_rows(
    rows: Array,
    weights: Array,
    frame: Frame,
    queue: Array,
    targets: Array,
    means: Array,
    labels: Array,
    masses: Array,
) -> float:
    """Move each queued row to its target, if the cost falls once both means follow (Hartigan).

    Returns the fall.
    """
    staged, gain = aligned(len(frame.origin)), 0.0
    for at, row in enumerate(queue):
        own, other, weight = labels[row], targets[row], weights[row]
        if masses[own] < 1.0001 * weight:  # a cluster keeps its last row
            continue
        stage(rows, row, queue[min(at + 2, len(queue) - 1)], frame, staged)
        saved = _distance(staged, means[own]) * masses[own] / (masses[own] - weight)
        added = _distance(staged, means[other]) * masses[other] / (masses[other] + weight)
        if added < 0.99999 * saved:
            labels[row], gain = other, gain + weight * (saved - added)
            masses[own] -= weight
            masses[other] += weight
            _pull(means[own], staged, -weight / masses[own])
            _pull(means[other], staged, weight / masses[other])
    return gain


@subroutine
def _distance(staged: Array, mean: Array) -> Any:
    squares = simd.splat(0.0)
    for column in range(0, len(staged), LANES):
        offset = simd.subtract(simd.load(staged, column), simd.load(mean, column))
        squares = simd.multiply_add(offset, offset, squares)
    return simd.total(squares)


@subroutine
def _pull(mean: Array, staged: Array, share: float) -> None:
    """Move a mean by this share of the way to the row."""
    for column in range(0, len(staged), LANES):
        kept = simd.multiply(simd.load(mean, column), simd.splat(1 - share))
        simd.store(
            mean, column, simd.multiply_add(simd.load(staged, column), simd.splat(share), kept)
        )
