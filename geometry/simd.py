"""Explicit float32 vectors for kernels. LLVM's own vectoriser cannot keep a tile in registers.

A vector has `LANES` values and fills two of the processor's widest registers. Loads and stores
take a flat index into a C-ordered float32 array, and check nothing.
"""

from collections.abc import Callable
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
    operation,
    shuffle,
    spread,
    vector_type,
)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while half := vector.type.count // 2:
        halves = (shuffle(builder, vector, vector, [*range(i, i + half)]) for i in (0, half))
        vector = combine(*halves)
    return builder.extract_element(vector, INT(0))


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


@operation(types.float32)
def least(builder: Any, a: Any) -> Any:
    """The lowest lane."""
    return _fold(builder, a, lambda x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))


@operation(types.float32)
def total(builder: Any, a: Any) -> Any:
    """The sum of the lanes."""
    return _fold(builder, a, builder.fadd)


@operation(types.int64)
def list_not_above(builder: Any, a: Any, b: Any, first: Any, listed: Any, at: Any) -> Any:
    """List `first` + lane from `listed[at]` on, for lanes where a > b is false. Returns a count."""
    mask, ints = builder.fcmp_unordered("<=", a, b), ir.VectorType(INT, LANES)
    lanes = builder.add(spread(builder, builder.trunc(first, INT), LANES), ints([*range(LANES)]))
    call(
        builder,
        f"llvm.masked.compressstore.v{LANES}i32",
        ir.VoidType(),
        lanes,
        builder.gep(listed, [at]),
        mask,
    )
    return builder.zext(builder.ctpop(builder.bitcast(mask, ir.IntType(LANES))), ir.IntType(64))


@operation(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))
