"""Explicit float32 vectors for kernels. LLVM's own vectoriser cannot keep a tile in registers.

A vector has `LANES` values and fills two of the processor's widest registers. Loads and stores
take a flat index into a C-ordered float32 array, and check nothing.
"""

from typing import Any

from llvmlite import ir
from numba import types

from .simd_ir import (
    FLOAT,
    INT,
    LANES,
    VECTOR,
    address,
    call,
    fold,
    operation,
    spread,
    vector_type,
)


@operation(vector_type)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(address(builder, array, index, VECTOR), align=4)


@operation(types.void)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    builder.store(vector, address(builder, array, index, VECTOR), align=4)


@operation(vector_type)
def splat(builder: Any, number: Any) -> Any:
    """A float in every lane."""
    return spread(builder, builder.fptrunc(number, FLOAT), LANES)


@operation(vector_type)
def broadcast(builder: Any, array: Any, index: Any) -> Any:
    """One cell in every lane."""
    return spread(builder, builder.load(builder.gep(array, [index])), LANES)


@operation(vector_type)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@operation(vector_type)
def subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b)


@operation(vector_type)
def negative(builder: Any, a: Any) -> Any:
    return builder.fneg(a)


@operation(vector_type)
def multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b)


@operation(vector_type)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{LANES}f32", VECTOR, a, b, c)


@operation(vector_type)
def root(builder: Any, a: Any) -> Any:
    """The square root, or 0 where there is none."""
    positive = builder.select(builder.fcmp_ordered(">", a, VECTOR(None)), a, VECTOR(None))
    return call(builder, f"llvm.sqrt.v{LANES}f32", VECTOR, positive)


@operation(vector_type)
def where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@operation(vector_type)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@operation(vector_type)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@operation(types.float32)
def first(builder: Any, a: Any) -> Any:
    return builder.extract_element(a, INT(0))


@operation(types.float32)
def least(builder: Any, a: Any) -> Any:
    """The lowest lane."""
    return fold(builder, a, lambda x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))


@operation(types.float32)
def total(builder: Any, a: Any) -> Any:
    """The sum of the lanes."""
    return fold(builder, a, builder.fadd)


@operation(types.int64)
def not_above(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane where a > b is false."""
    mask = builder.bitcast(builder.fcmp_unordered("<=", a, b), ir.IntType(LANES))
    return builder.zext(mask, ir.IntType(64))


@operation(types.int64)
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@operation(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))
