"""A kernel that lists the pairs which a sketch lets through, from its values rounded to bytes.

With VNNI that is several times as fast as a product in float32. The radius is widened by the
rounding, and each pair that passes is tried on the sketch itself, so none is lost.
"""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.arrays import Indices, Matrix
from ..runtime.compiled import simd, simd_words
from ..runtime.compiled.jit import kernel, subroutine
from ..runtime.compiled.simd_ir import LANES
from ..runtime.compiled.simd_words import BIAS, PER_WORD
from ..runtime.threads import parallel_map, row_blocks

_COARSE = 0.2  # of the radius; if rounding widens it by more, too many pairs pass
_WIDEST = 256  # columns; sums of more may not be exact in float32
_ROWS = 6  # at once: twelve accumulators, as many as fit in sixteen registers


class Sieve(NamedTuple):
    """The bytes of a close pair have a product of at least the sum of their `floors`."""

    sketch: Matrix  # (n, columns + 2), as in `Pairs`
    words: Any  # (n, depth), each of four signed bytes
    floors: Matrix  # (n,)
    biases: Matrix  # (n,), what `BIAS` in the other row adds to a product


def new_sieve(sketch: Matrix, reach: float) -> Sieve | None:
    """None where bytes would not help. Close rows are at most `reach` apart in the sketch."""
    values, width = sketch[:, :-2], sketch.shape[1] - 2
    step = max(float(values.max()), -float(values.min())) / 127
    rounding = step * width**0.5  # of two rows together
    if PER_WORD == 1 or width > _WIDEST or not 0 < rounding <= _COARSE * reach:
        return None
    cells = np.zeros((len(values), width + -width % PER_WORD), np.int8)
    floors, biases = np.empty((2, len(values)), np.float32)

    def pack(at: slice) -> None:
        whole = np.rint(values[at] / step)
        cells[at, :width], biases[at] = whole, BIAS * whole.sum(axis=1)
        floors[at] = np.einsum("ij,ij->i", whole, whole) / 2 - ((reach + rounding) / step) ** 2 / 4

    parallel_map(pack, row_blocks(*values.shape))
    return Sieve(sketch, cells.view(np.int32), floors - 2, biases)


@kernel
def sift(sieve: Sieve, rows: Indices, others: Indices, most: int) -> Indices:
    """Places in `rows` x `others`, flat. It stops once there are more than `most`."""
    depth, count = sieve.words.shape[1], len(others) + -len(others) % LANES
    right, limits = np.zeros(count * depth, np.int32), np.full(count, np.inf, np.float32)
    for at, other in enumerate(others):
        limits[at] = sieve.floors[other] + sieve.biases[other]
        for word in range(depth):
            right[(at // LANES * depth + word) * LANES + at % LANES] = sieve.words[other, word]
    left, floors = np.zeros(_ROWS * depth, np.int32), np.empty(_ROWS, np.float32)
    found, total = np.empty(most + 1 + _ROWS * count, np.int64), 0
    biased, signed = left.view(np.float32), right.view(np.float32)
    for top in range(0, len(rows), _ROWS):
        floors[:] = np.inf
        for slot, row in enumerate(rows[top : top + _ROWS]):
            floors[slot] = sieve.floors[row]
            for word in range(depth):
                left[slot * depth + word] = sieve.words[row, word] ^ 0x80808080
        for first in range(0, count, LANES):
            a = b = c = d = e = f = simd.splat(0.0)
            for word in range(depth):
                t = simd.load(signed, first * depth + word * LANES)
                a = simd_words.multiply_add(simd.broadcast(biased, word), t, a)
                b = simd_words.multiply_add(simd.broadcast(biased, word + depth), t, b)
                c = simd_words.multiply_add(simd.broadcast(biased, word + 2 * depth), t, c)
                d = simd_words.multiply_add(simd.broadcast(biased, word + 3 * depth), t, d)
                e = simd_words.multiply_add(simd.broadcast(biased, word + 4 * depth), t, e)
                f = simd_words.multiply_add(simd.broadcast(biased, word + 5 * depth), t, f)
            for slot, sums in enumerate((a, b, c, d, e, f)):
                limit = simd.add(simd.load(limits, first), simd.broadcast(floors, slot))
                passed = simd.not_above(limit, simd_words.floats(sums))
                while passed:
                    at, passed = first + simd.lowest_bit(passed), passed & (passed - 1)
                    found[total] = (top + slot) * len(others) + at
                    total += _may_be_close(sieve.sketch, rows[top + slot], others[at])
        if total > most:
            break
    return found[:total]


@subroutine
def _may_be_close(sketch: Matrix, row: int, other: int) -> Any:
    product = sketch[row, -1] + sketch[other, -1]
    for column in range(sketch.shape[1] - 2):
        product += sketch[row, column] * sketch[other, column]
    return product >= 0
