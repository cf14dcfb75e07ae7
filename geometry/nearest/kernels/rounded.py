"""Bounds on the distances from a batch's rows to all centers, from their values rounded to bytes.

With x and t rounded to x" and t", x·t is within |x-x"|·|t"| + |x|·|t-t"| of x"·t".
"""

from typing import Any, NamedTuple

import numpy as np

from ....runtime.compiled import simd, simd_rows, simd_words
from ....runtime.compiled.jit import allocator, subroutine
from ....runtime.compiled.simd_ir import LANES
from ....runtime.compiled.simd_words import BIAS, PER_WORD
from .bounds import FAR
from .row_batch import SLOTS, RowBatch
from .tile import Array, PackedCenters, aligned, distance_bound

_AMPLE = np.float32(1.01)  # outweighs the rounding in the lengths that bound an error


class Rounded(NamedTuple):
    """Some rows x, rounded."""

    words: Array
    steps: Array  # what 1 stands for
    errors: Array  # at least |x-x"|


class ByteTable(NamedTuple):
    """The packed centers' table t, rounded, and room for a batch's rows."""

    centers: Rounded  # the words are laid out as [vector of centers, word, lane]
    sizes: Array  # at least |t"|
    starts: Array  # sums that cancel the bias in the rows' words
    rows: Rounded
    highs: Array  # [slot, lane]: an upper bound on the lowest score among that lane's centers


@allocator
def new_byte_table(packed: PackedCenters) -> ByteTable:
    count, depth = len(packed.table), packed.table.shape[1] // PER_WORD
    centers = Rounded(aligned(count * depth), aligned(count), aligned(count))
    rows = Rounded(aligned(SLOTS * depth), aligned(SLOTS), aligned(SLOTS))
    sizes, starts = aligned(count), np.empty(count, np.int32)
    for center in range(count):
        step, error, total = round_row(packed.table[center], rows.words, False)
        centers.steps[center], centers.errors[center] = step, error
        sizes[center] = _AMPLE * 2 * np.sqrt(min(packed.lengths[center], FAR)) + error
        starts[center] = -BIAS * np.int32(total)
        first = center // LANES * LANES * depth + center % LANES
        for word in range(depth):
            centers.words[np.uint64(first + word * LANES)] = rows.words[word]
    return ByteTable(centers, sizes, starts.view(np.float32), rows, aligned(SLOTS * LANES))


@subroutine
def bound_by_bytes(
    batch: RowBatch, table: ByteTable, packed: PackedCenters, rows: Array, upcoming: Array
) -> None:
    """Raise the batch's `lows` and set the `highs`. The `upcoming` of the `rows` are fetched."""
    words, depth = table.rows.words, packed.table.shape[1] // PER_WORD
    for slot in range(SLOTS):
        step, error, _ = round_row(batch.staged[slot], words[slot * depth :], True)
        table.rows.steps[slot], table.rows.errors[slot] = step, error
        simd.store(table.highs, slot * LANES, simd.splat(np.inf))
    for first in range(0, len(packed.table), LANES):
        a = b = c = d = e = f = simd.load(table.starts, first)
        ahead = upcoming[min(first // LANES, len(upcoming) - 1)] * rows.shape[1]
        for word in range(depth):
            simd_rows.prefetch(rows, ahead + word * PER_WORD)
            t = simd.load(table.centers.words, first * depth + word * LANES)
            a = simd_words.multiply_add(simd.broadcast(words, word), t, a)
            b = simd_words.multiply_add(simd.broadcast(words, word + depth), t, b)
            c = simd_words.multiply_add(simd.broadcast(words, word + 2 * depth), t, c)
            d = simd_words.multiply_add(simd.broadcast(words, word + 3 * depth), t, d)
            e = simd_words.multiply_add(simd.broadcast(words, word + 4 * depth), t, e)
            f = simd_words.multiply_add(simd.broadcast(words, word + 5 * depth), t, f)
        for slot, sums in enumerate((a, b, c, d, e, f)):
            _record(simd_words.floats(sums), slot, first, batch, table, packed)


@subroutine
def byte_ceiling(
    batch: RowBatch, table: ByteTable, slot: int, packed: PackedCenters, runner_up: bool
) -> Any:
    """An upper bound on a row's distance to its nearest center, or to the next one."""
    lengths = simd.broadcast(batch.lengths, slot)
    highs = distance_bound(simd.load(table.highs, slot * LANES), lengths, packed.error)
    best = simd.least(highs)
    if not runner_up:
        return min(best, batch.ceilings[slot])
    return simd.least(simd.where_less(simd.splat(best), highs, highs, simd.splat(FAR / 2)))


@subroutine
def round_row(values: Array, words: Array, biased: bool) -> Any:
    """Pack a row into words. Returns its step, its error and the sum of its rounded values."""
    lowest = simd.splat(-1e-15)
    for column in range(0, len(values), LANES):
        x = simd.load(values, column)
        lowest = simd.minimum(simd.minimum(x, simd.negative(x)), lowest)
    step = simd.least(lowest) / np.float32(-127)
    zoom = simd.splat(np.float32(1) / step)
    errors = totals = simd.splat(0.0)
    for column in range(0, len(values), LANES):
        x = simd.multiply(simd.load(values, column), zoom)
        whole = simd_words.rounded(x)
        simd_words.store(words, column // PER_WORD, whole, biased)
        miss = simd.subtract(x, whole)
        errors, totals = simd.multiply_add(miss, miss, errors), simd.add(totals, whole)
    return step, _AMPLE * step * np.sqrt(simd.total(errors)), simd.total(totals)


@subroutine
def _record(
    products: Any, slot: int, first: int, batch: RowBatch, table: ByteTable, packed: PackedCenters
) -> None:
    """Turn one row's products with a vector of centers into bounds."""
    centers, rows, lows = table.centers, table.rows, batch.lows[slot]
    unit = simd.multiply(simd.load(centers.steps, first), simd.broadcast(rows.steps, slot))
    score = simd.multiply_add(products, unit, simd.load(packed.lengths, first))
    error = simd.multiply_add(
        simd.load(table.sizes, first),
        simd.broadcast(rows.errors, slot),
        simd.multiply(simd.load(centers.errors, first), simd.splat(np.sqrt(batch.lengths[slot]))),
    )
    length = simd.broadcast(batch.lengths, slot)
    low = distance_bound(simd.subtract(score, error), length, -packed.error)
    simd.store(lows, first, simd.maximum(low, simd.load(lows, first)))
    high = simd.minimum(simd.add(score, error), simd.load(table.highs, slot * LANES))
    simd.store(table.highs, slot * LANES, high)
