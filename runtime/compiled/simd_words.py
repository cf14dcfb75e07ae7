"""Dot products of 32-bit words. Where the processor multiplies bytes (VNNI), a word holds four
rounded values, which is four times as fast. Elsewhere it holds one float32, and nothing is rounded.

Words travel in float32 arrays and vectors either way.
"""

from typing import Any

from llvmlite import ir
from numba import types

from .simd_ir import FEATURES, INT, LANES, VECTOR, address, call, operation, shuffle, vector_type

_BYTES = ("+avx512vnni" if LANES == 32 else "+avxvnni") in FEATURES
PER_WORD = 4 if _BYTES else 1
BIAS = 128 if _BYTES else 0  # the instruction takes one side without a sign

_INTS, _HALF = ir.VectorType(INT, LANES), LANES // 2


@operation(vector_type)
def rounded(builder: Any, values: Any) -> Any:
    """Values of at most 127 in size, as words can hold them."""
    return call(builder, f"llvm.rint.v{LANES}f32", VECTOR, values) if _BYTES else values


@operation(types.void)
def store(builder: Any, words: Any, index: Any, values: Any, biased: Any) -> None:
    """Pack rounded values, perhaps with `BIAS` added, into the words from `index` on."""
    if _BYTES:
        kind = ir.VectorType(ir.IntType(8), LANES)
        bias = builder.select(biased, kind([-BIAS] * LANES), kind(None))
        values = builder.add(builder.trunc(builder.fptosi(values, _INTS), kind), bias)
    builder.store(values, address(builder, words, index, values.type), align=4)


@operation(vector_type)
def multiply_add(builder: Any, biased: Any, signed: Any, sums: Any) -> Any:
    if not _BYTES:
        return call(builder, f"llvm.fmuladd.v{LANES}f32", VECTOR, biased, signed, sums)
    operands = [builder.bitcast(vector, _INTS) for vector in (sums, biased, signed)]
    low, high = (
        call(
            builder,
            f"llvm.x86.avx512.vpdpbusd.{32 * _HALF}",
            ir.VectorType(INT, _HALF),
            *(shuffle(builder, whole, whole, [*range(at, at + _HALF)]) for whole in operands),
        )
        for at in (0, _HALF)
    )
    return builder.bitcast(shuffle(builder, low, high, [*range(LANES)]), VECTOR)


@operation(vector_type)
def floats(builder: Any, sums: Any) -> Any:
    """The sums of `multiply_add` as numbers."""
    return builder.sitofp(builder.bitcast(sums, _INTS), VECTOR) if _BYTES else sums
