"""Float32 distances from a tile of `LANES` rows to all centers, with bounds on their error."""

from typing import Any, NamedTuple

import numpy as np

from ....runtime.arrays import Floats, Matrix
from ....runtime.compiled import simd, simd_rows
from ....runtime.compiled.jit import allocator, subroutine
from ....runtime.compiled.simd_ir import LANES
from ....runtime.compiled.simd_rows import SQUARE
from ...distances import squared_lengths

Array = Any  # kernels index by Numba's rules, not by NumPy's stubs

CENTERS_AT_ONCE = 6  # twelve accumulators: as many as fit in sixteen registers


class PackedCenters(NamedTuple):
    """Centers c, and for the float32 pass c' = (c - origin)·zoom, padded with infinitely far ones.

    A score is |c'|² - 2x'·c', and with |x'|² added it is within `error`·(4|x'|² + D) of D.
    """

    centers: Array
    origin: Array  # padded with 0 to whole vectors
    zoom: float
    table: Array  # -2c', perhaps with columns of 0 added
    lengths: Array  # |c'|²
    error: float


def pack_centers(centers: Floats, origin: Matrix, zoom: float, wide: bool = False) -> PackedCenters:
    """The centers, ready for tiles, or for `wide` rows padded to whole vectors both ways."""
    k, width = centers.shape
    count, whole = k + -k % (LANES if wide else CENTERS_AT_ONCE), width + -width % LANES
    stride = whole if wide else width
    table = aligned(count * stride).reshape(count, stride)
    lengths, long_origin = np.full(count, np.inf, np.float32), np.zeros(whole, origin.dtype)
    shifted = (centers - origin) * zoom
    table[:k, :width], lengths[:k], long_origin[:width] = (
        -2 * shifted,
        squared_lengths(shifted),
        origin,
    )
    return PackedCenters(centers, long_origin, zoom, table, lengths, (width + 8) * 2.0**-23)


@allocator
def aligned(size: int) -> Array:
    """Float32 zeros that start on a cache line."""
    memory = np.zeros(size + 16, np.float32)
    start = (64 - np.int64(memory.ctypes.data) % 64) // 4
    return memory[start : start + size]


@subroutine
def pack_tile(rows: Array, queue: Array, packed: PackedCenters, starts: Array, tile: Array) -> None:
    """Lay the queue's first `LANES` rows out by column. A short queue repeats its last row.

    `starts` is scratch for 2·`LANES` integers, and `tile` has `len(packed.origin)` columns.
    """
    width = rows.shape[1]
    for lane in range(2 * LANES):
        starts[lane] = queue[np.uint64(min(lane, len(queue) - 1))] * width
    for lane in range(0, LANES, SQUARE):
        for column in range(0, width, SQUARE):
            simd_rows.pack_square(
                rows, starts, lane, width, column, packed.origin, packed.zoom, tile
            )
            for upcoming in range(SQUARE):
                simd_rows.prefetch(rows, starts[np.uint64(LANES + lane + upcoming)] + column)


@subroutine
def score_tile(tile: Array, packed: PackedCenters, scores: Array) -> Any:
    """Fill `scores[center, lane]`, and return the rows' squared lengths."""
    table, width = packed.table, packed.table.shape[1]
    for first in range(0, len(table), CENTERS_AT_ONCE):
        a, b = simd.broadcast(packed.lengths, first), simd.broadcast(packed.lengths, first + 1)
        c, d = simd.broadcast(packed.lengths, first + 2), simd.broadcast(packed.lengths, first + 3)
        e, f = simd.broadcast(packed.lengths, first + 4), simd.broadcast(packed.lengths, first + 5)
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
        second = simd.minimum(simd.maximum(best, score), second)
        winner = simd.where_less(score, best, index, winner)
        best = simd.minimum(score, best)
        index = simd.add(index, simd.splat(1.0))
    return winner, best, second


@subroutine
def distance_bound(scores: Any, lengths: Any, error: float) -> Any:
    """Upper bounds on the distances for a positive `error`, lower bounds for a negative one."""
    underflow = simd.splat(error * 1e-27)
    base = simd.multiply_add(lengths, simd.splat(1 + 6 * error), underflow)
    return simd.root(simd.multiply_add(scores, simd.splat(1 + 1.5 * error), base))
