"""A tile of `LANES` wide rows in bytes, and its products with any centers that are listed.

The tile stays in the fastest cache while the centers stream past, so many centers cost no more each
than a few.
"""

from typing import Any, NamedTuple

import numpy as np

from ....runtime.compiled import simd, simd_rows, simd_words
from ....runtime.compiled.jit import allocator, kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from ....runtime.compiled.simd_words import BIAS, PER_WORD
from .rounded import round_row
from .tile import CENTERS_AT_ONCE, Array, aligned


class Frame(NamedTuple):
    """A row x stands as (x - origin)·zoom. The origin is padded with 0 to whole vectors."""

    origin: Array
    zoom: float


class ByteRows(NamedTuple):
    """Rows x in a frame, rounded to x". A tile's words lie by [word, lane], and centers' by row."""

    words: Array
    steps: Array  # what 1 stands for
    errors: Array  # at least |x-x"|
    lengths: Array  # |x|²
    starts: Array  # for centers, sums that cancel the bias in a tile's words


@allocator
def new_byte_rows(count: int, frame: Frame) -> ByteRows:
    words = aligned(count * len(frame.origin) // PER_WORD)
    return ByteRows(words, aligned(count), aligned(count), aligned(count), aligned(count))


@kernel
def round_centers(centers: Array, start: int, stop: int, frame: Frame, table: ByteRows) -> None:
    staged, depth = aligned(len(frame.origin)), len(frame.origin) // PER_WORD
    starts = table.starts.view(np.int32)
    for center in range(start, stop):
        table.lengths[center] = stage(centers, center, center, frame, staged)
        step, error, total = round_row(staged, table.words[center * depth :], False)
        table.steps[center], table.errors[center] = step, error
        starts[center] = -BIAS * np.int32(total)


@subroutine
def stage(rows: Array, row: int, upcoming: int, frame: Frame, staged: Array) -> Any:
    """Copy a row into the frame, and fetch an `upcoming` one. Returns its squared length."""
    width, lengths = rows.shape[1], simd.splat(0.0)
    for column in range(0, width, LANES):
        simd_rows.prefetch_vector(rows, upcoming * width + column)
        x = simd_rows.load_shifted(rows, row * width, width, column, frame.origin, frame.zoom)
        simd.store(staged, column, x)
        lengths = simd.multiply_add(x, x, lengths)
    return simd.total(lengths)


@subroutine
def fill_tile(
    rows: Array, queue: Array, count: int, frame: Frame, staged: Array, tile: ByteRows
) -> None:
    """Give the queue's first `count` rows a lane each. `staged` is scratch for one row."""
    depth = len(staged) // PER_WORD
    for lane in range(count):
        upcoming = queue[min(lane + 2, len(queue) - 1)]
        tile.lengths[lane] = stage(rows, queue[lane], upcoming, frame, staged)
        tile.steps[lane], tile.errors[lane], _ = round_row(staged, staged, True)
        for word in range(depth):
            tile.words[np.uint64(word * LANES + lane)] = staged[word]


@subroutine
def score_centers(tile: ByteRows, table: ByteRows, listed: Array, at: int, scores: Array) -> None:
    """Fill `scores[place, lane]` with rough |c|² - 2x·c, for the centers from `listed[at]` on."""
    depth, last, words = len(tile.words) // LANES, len(listed) - 1, table.words
    p, q, r = listed[at], listed[min(at + 1, last)], listed[min(at + 2, last)]
    s, t, u = listed[min(at + 3, last)], listed[min(at + 4, last)], listed[min(at + 5, last)]
    a, b = simd.broadcast(table.starts, p), simd.broadcast(table.starts, q)
    c, d = simd.broadcast(table.starts, r), simd.broadcast(table.starts, s)
    e, f = simd.broadcast(table.starts, t), simd.broadcast(table.starts, u)
    for word in range(depth):
        x = simd.load(tile.words, word * LANES)
        a = simd_words.multiply_add(x, simd.broadcast(words, p * depth + word), a)
        b = simd_words.multiply_add(x, simd.broadcast(words, q * depth + word), b)
        c = simd_words.multiply_add(x, simd.broadcast(words, r * depth + word), c)
        d = simd_words.multiply_add(x, simd.broadcast(words, s * depth + word), d)
        e = simd_words.multiply_add(x, simd.broadcast(words, t * depth + word), e)
        f = simd_words.multiply_add(x, simd.broadcast(words, u * depth + word), f)
    units = simd.multiply(simd.load(tile.steps, 0), simd.splat(-2.0))
    for place, (center, sums) in enumerate(((p, a), (q, b), (r, c), (s, d), (t, e), (u, f))):
        unit = simd.multiply(units, simd.broadcast(table.steps, center))
        length = simd.broadcast(table.lengths, center)
        simd.store(scores, place * LANES, simd.multiply_add(simd_words.floats(sums), unit, length))


@allocator
def new_scores() -> Array:
    return aligned(CENTERS_AT_ONCE * LANES)
