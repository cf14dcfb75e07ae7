"""Float32 distances from a tile of `LANES` rows to all centers, with bounds on their error."""

from typing import Any, NamedTuple

import numpy as np

from . import simd
from .compiled import subroutine
from .simd import LANES, SQUARE

Array = Any  # kernels index by Numba's rules, not by NumPy's stubs

CENTERS_AT_ONCE = 6  # twelve accumulators: as many as fit in sixteen registers


class Screen(NamedTuple):
    """Centers c, and for the float32 pass c' = (c - origin)·zoom, padded with infinitely far ones.

    A score is |c'|² - 2x'·c', and with |x'|² added it is within `error`·(4|x'|² + D) of D.
    """

    centers: Array
    origin: Array
    zoom: float
    table: Array  # -2c'
    lengths: Array  # |c'|²
    error: float


@subroutine
def aligned(size: int) -> Array:
    """Float32 scratch that starts on a cache line."""
    memory = np.empty(size + 16, np.float32)
    return memory[(64 - np.int64(memory.ctypes.data) % 64) // 4 :]


@subroutine
def stage_row(rows: Array, row: int, screen: Screen, staged: Array, at: int) -> None:
    width = rows.shape[1]
    for column in range(width):
        cell = simd.value(rows, row * width + column)
        staged[np.uint64(at + column)] = (cell - screen.origin[column]) * screen.zoom


@subroutine
def pack_tile(rows: Array, queue: Array, screen: Screen, staged: Array, tile: Array) -> None:
    """Lay the first rows of the queue out column by column. A short queue repeats its last row."""
    width, last = rows.shape[1], len(queue) - 1
    if width < SQUARE:
        for column in range(width):
            for lane in range(LANES):
                cell = simd.value(rows, queue[np.uint64(min(lane, last))] * width + column)
                tile[column * LANES + lane] = (cell - screen.origin[column]) * screen.zoom
        return
    for lane in range(0, LANES, SQUARE):
        for line in range(SQUARE):
            stage_row(rows, queue[min(lane + line, last)], screen, staged, line * width)
        for column in range(0, width, SQUARE):
            first = min(column, width - SQUARE)
            simd.transpose(staged, first, width, tile, first * LANES + lane, LANES)


@subroutine
def score_tile(tile: Array, screen: Screen, scores: Array) -> Any:
    """Fill `scores[center, lane]`, and return the rows' squared lengths."""
    table, width = screen.table, len(screen.origin)
    for first in range(0, len(table), CENTERS_AT_ONCE):
        a, b = simd.broadcast(screen.lengths, first), simd.broadcast(screen.lengths, first + 1)
        c, d = simd.broadcast(screen.lengths, first + 2), simd.broadcast(screen.lengths, first + 3)
        e, f = simd.broadcast(screen.lengths, first + 4), simd.broadcast(screen.lengths, first + 5)
        for column in range(width):
            x, at = simd.load(tile, column * LANES), first * width + column
            a = simd.multiply_add(x, simd.broadcast(table, at), a)
            b = simd.multiply_add(x, simd.broadcast(table, at + width), b)
            c = simd.multiply_add(x, simd.broadcast(table, at + 2 * width), c)
            d = simd.multiply_add(x, simd.broadcast(table, at + 3 * width), d)
            e = simd.multiply_add(x, simd.broadcast(table, at + 4 * width), e)
            f = simd.multiply_add(x, simd.broadcast(table, at + 5 * width), f)
        simd.store(scores, first * LANES, a)
        simd.store(scores, (first + 1) * LANES, b)
        simd.store(scores, (first + 2) * LANES, c)
        simd.store(scores, (first + 3) * LANES, d)
        simd.store(scores, (first + 4) * LANES, e)
        simd.store(scores, (first + 5) * LANES, f)
    lengths = simd.splat(0.0)
    for column in range(width):
        x = simd.load(tile, column * LANES)
        lengths = simd.multiply_add(x, x, lengths)
    return lengths


@subroutine
def two_lowest(scores: Array, k: int) -> Any:
    """Per lane, the index of the lowest score (as a float), that score, and the next lowest."""
    best = second = simd.splat(np.inf)
    index = winner = simd.splat(0.0)
    for center in range(k):
        score = simd.load(scores, center * LANES)
        loser = simd.where_less(score, best, best, score)
        second = simd.where_less(loser, second, loser, second)
        winner = simd.where_less(score, best, index, winner)
        best = simd.where_less(score, best, score, best)
        index = simd.add(index, simd.splat(1.0))
    return winner, best, second


@subroutine
def distance_bound(scores: Any, lengths: Any, error: float) -> Any:
    """Upper bounds on the distances for a positive `error`, lower bounds for a negative one."""
    underflow = simd.splat(error * 1e-27)
    base = simd.multiply_add(lengths, simd.splat(1 + 6 * error), underflow)
    return simd.root(simd.multiply_add(scores, simd.splat(1 + 1.5 * error), base))
