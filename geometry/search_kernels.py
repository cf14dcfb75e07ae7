"""Relabel rows after the centers have moved, skipping the distances that bounds rule out.

Rows pass three sieves: two bounds per row (Hamerly 2010); on wide data a bound per group of centers
(Elkan 2003; Ding et al. 2015); and a float32 tile against all centers. Float64 settles the rest.
"""

from typing import Any, NamedTuple

import numpy as np

from . import simd
from .compiled import kernel, subroutine
from .simd import LANES, SQUARE
from .tile_kernels import (
    Array,
    Screen,
    aligned,
    distance_bound,
    pack_tile,
    score_tile,
    stage_row,
    two_lowest,
)

_UP, _DOWN = np.float32(1 + 2.0**-22), np.float32(1 - 2.0**-22)  # outweigh float32's rounding
_FAR = np.float32(1e37)
_QUEUE = 4096


class Bounds(NamedTuple):
    """Per row, in zoomed lengths. A label of -1 means none yet."""

    labels: Array
    upper: Array  # on the distance to its own center
    lower: Array  # on the distance to any other
    groups: Array  # [row, group]: on the distance to any other in the group; no columns if unused
    stamps: Array  # the step at which `groups` held
    group_size: int


class Motion(NamedTuple):
    """How far the centers have moved, in zoomed lengths."""

    own: Array  # each center, in this step
    rivals: Array  # for each center, the most of all others
    since: Array  # [step, group]: the group's farthest, from that step to this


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
    width = rows.shape[1]
    queue, moves = np.empty(_QUEUE, np.int64), np.empty((_QUEUE, 2), np.int64)
    staged, tile = aligned(SQUARE * width), aligned(LANES * width)
    scores = aligned(LANES * (len(screen.table) + LANES))
    verdicts = aligned(LANES * 5)
    for first in range(start, stop, _QUEUE):
        count = _sieve_by_rows(first, min(first + _QUEUE, stop), motion, bounds, queue)
        if bounds.groups.shape[1] and len(motion.since) > 1:
            count = _sieve_by_groups(rows, queue[:count], screen, motion, bounds, staged)
        moved = 0
        for at in range(0, count, LANES):
            batch = queue[at : min(at + LANES, count)]
            pack_tile(rows, batch, screen, staged, tile)
            lengths = score_tile(tile, screen, scores)
            _judge_tile(scores, lengths, screen, verdicts)
            moved += _record_tile(rows, batch, screen, scores, verdicts, bounds, moves[moved:])
            if bounds.groups.shape[1]:
                _record_groups(batch, screen, scores, lengths, bounds, len(motion.since) - 1)
        if len(changes):
            _tally(rows, weights, moves[:moved], screen.centers, bounds.labels, changes)


@subroutine
def _sieve_by_rows(start: int, stop: int, motion: Motion, bounds: Bounds, queue: Array) -> int:
    """Loosen each row's bounds by the motion, and queue the rows whose bounds then overlap."""
    labels, upper, lower = bounds.labels[start:stop], bounds.upper[start:], bounds.lower[start:]
    count = 0
    for i in range(len(labels)):
        own = np.uint32(max(labels[i], 0))
        high, low = (upper[i] + motion.own[own]) * _UP, (lower[i] - motion.rivals[own]) * _DOWN
        upper[i], lower[i] = high, low
        queue[np.uint64(count)] = start + i
        count += not high < low
    return count


@subroutine
def _sieve_by_groups(
    rows: Array, queue: Array, screen: Screen, motion: Motion, bounds: Bounds, staged: Array
) -> int:
    """Shorten the queue by the rows whose label a few single distances can confirm."""
    groups, size, k = bounds.groups, bounds.group_size, len(screen.centers)
    span, count = groups.shape[1], 0
    suspects = np.empty(span, np.int64)
    for position in range(len(queue)):
        row = queue[position]
        for line in range(0, span, 16):
            simd.prefetch(groups, queue[min(position + 2, len(queue) - 1)] * span + line)
        own, high, length = bounds.labels[row], bounds.upper[row], np.float32(0)
        _age_groups(groups, row, motion.since, bounds.stamps[row])
        bounds.stamps[row] = len(motion.since) - 1
        found = _suspect_groups(groups, row, high, suspects)
        if found:
            stage_row(rows, row, screen, staged, 0)
            for column in range(rows.shape[1]):
                length += staged[column] * staged[column]
            high = _single_bound(staged, length, screen, own, screen.error)
            found = _suspect_groups(groups, row, high, suspects)
        low = np.float32(0)
        if found * size * 6 <= k:  # a tile is about six times faster per distance
            for suspect in range(found):
                group, low = suspects[suspect], _FAR
                for center in range(group * size, min((group + 1) * size, k)):
                    if center != own:
                        low = min(low, _single_bound(staged, length, screen, center, -screen.error))
                groups[row, group] = low
            low = _lowest_group(groups, row)
        bounds.upper[row], bounds.lower[row] = high, low
        queue[count] = row
        count += not high < low
    return count


@subroutine
def _age_groups(groups: Array, row: int, since: Array, stamp: int) -> None:
    span = groups.shape[1]
    for group in range(0, span, LANES):
        drift = simd.load(since, stamp * span + group)
        aged = simd.multiply_add(drift, simd.splat(-1.0), simd.load(groups, row * span + group))
        rounded = simd.multiply_add(aged, simd.splat(_DOWN), simd.splat(0.0))
        simd.store(groups, row * span + group, rounded)


@subroutine
def _suspect_groups(groups: Array, row: int, high: Any, suspects: Array) -> int:
    span, found = groups.shape[1], 0
    for group in range(0, span, LANES):
        bits = simd.lanes_not_above(simd.load(groups, row * span + group), simd.splat(high))
        while bits:
            suspects[found] = group + simd.lowest_bit(bits)
            found += 1
            bits &= bits - 1
    return found


@subroutine
def _lowest_group(groups: Array, row: int) -> Any:
    span, lowest = groups.shape[1], simd.splat(_FAR)
    for group in range(0, span, LANES):
        bound = simd.load(groups, row * span + group)
        lowest = simd.where_less(lowest, bound, lowest, bound)
    return simd.least(lowest)


@subroutine
def _single_bound(staged: Array, length: Any, screen: Screen, center: int, error: float) -> Any:
    """`distance_bound` for one staged row and one center."""
    score = screen.lengths[center]
    for column in range(len(screen.origin)):
        score += staged[column] * screen.table[center, column]
    squared = score * (1 + 1.5 * error) + length * (1 + 6 * error) + error * 1e-27
    return np.float32(0 if squared < 0 else np.sqrt(squared))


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
        if scores[center * LANES + lane] > ceiling and length < _FAR:
            continue
        distance = 0.0
        for column in range(width):
            offset = simd.value(rows, row * width + column) - screen.centers[center, column]
            distance += offset * offset
        if distance < best:
            label, best, second = center, distance, best
        elif distance < second:
            second = distance
    high, low = np.sqrt(best) * screen.zoom + 1e-30, min(np.sqrt(second) * screen.zoom, _FAR)
    return np.int32(label), np.float32(high) * _UP, np.float32(low) * _DOWN


@subroutine
def _record_groups(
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
        known = simd.where_less(lengths, simd.splat(_FAR), bound, simd.splat(0.0))
        simd.store(scores, group * LANES, known)
    for lane in range(len(batch)):
        row = batch[lane]
        for group in range(span):
            bounds.groups[np.uint64(row), group] = scores[group * LANES + lane]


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
                offset = simd.value(rows, row * width + column) - centers[own, column]
                changes[own, column] += weight * offset
                distance += offset * offset
            changes[own, width] += weight
            changes[own, width + 1] += weight * distance
            label, weight = moves[move, 1], -weight
