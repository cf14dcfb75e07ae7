"""Explicit float32 vectors for kernels. LLVM's own vectoriser cannot keep a tile in registers.

A vector has `LANES` values and fills two of the processor's widest registers. Loads and stores
take a flat index into a C-ordered float32 array, and check nothing.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

_FEATURES = config.CPU_FEATURES or codegen.get_host_cpu_features()
LANES = 32 if "+avx512f" in _FEATURES else 16 if "+avx" in _FEATURES else 8
SQUARE = 8  # the side of the block that `transpose` moves

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_vector = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn `emit(builder, *arguments)` into a function for kernels. Arrays arrive as pointers."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, argument).data
                if isinstance(kind, types.Array)
                else argument
                for kind, argument in zip(
                    signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
                )
            ]
            emitted = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.void else emitted

        def declare(_: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types(kinds)), lower

        declare.__name__ = emit.__name__
        operation: Callable[..., Any] = intrinsic(declare)
        return operation

    return define


def _address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


@_operation(types.float64)
def value(builder: Any, array: Any, index: Any) -> Any:
    """One cell of a float64, float32 or float16 array; the last is held as uint16."""
    cell = builder.load(builder.gep(array, [index]))
    if cell.type == ir.IntType(16):
        # Moved to float32's places, the bits need only their exponent's bias put right.
        bits = builder.and_(builder.shl(builder.sext(cell, _INT), _INT(13)), _INT(-0x70002000))
        cell = builder.fmul(builder.bitcast(bits, _FLOAT), _FLOAT(2.0**112))
    return builder.fpext(cell, ir.DoubleType())


@_operation(_vector)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index, _VECTOR), align=4)


@_operation(types.void)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, index, _VECTOR), align=4)


@_operation(_vector)
def splat(builder: Any, number: Any) -> Any:
    """A float in every lane."""
    single = builder.insert_element(_VECTOR(None), builder.fptrunc(number, _FLOAT), _INT(0))
    return _shuffle(builder, single, single, [0] * LANES)


@_operation(_vector)
def broadcast(builder: Any, array: Any, index: Any) -> Any:
    """One cell in every lane."""
    cell = builder.load(builder.gep(array, [index]))
    single = builder.insert_element(_VECTOR(None), cell, _INT(0))
    return _shuffle(builder, single, single, [0] * LANES)


@_operation(_vector)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@_operation(_vector)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, "fmuladd", a, b, c)


@_operation(_vector)
def root(builder: Any, a: Any) -> Any:
    """The square root, or 0 where there is none."""
    positive = builder.select(builder.fcmp_ordered(">", a, _VECTOR(None)), a, _VECTOR(None))
    return _call(builder, "sqrt", positive)


@_operation(_vector)
def where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_operation(types.float32)
def least(builder: Any, a: Any) -> Any:
    """The lowest lane."""
    for shift in (1 << power for power in range(LANES.bit_length() - 1)):
        b = _shuffle(builder, a, a, [lane ^ shift for lane in range(LANES)])
        a = builder.select(builder.fcmp_ordered("<", a, b), a, b)
    return builder.extract_element(a, _INT(0))


@_operation(types.int64)
def lanes_not_above(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane where a > b is false."""
    mask = builder.bitcast(builder.fcmp_unordered("<=", a, b), ir.IntType(LANES))
    return builder.zext(mask, ir.IntType(64))


@_operation(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


@_operation(types.void)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    address = _address(builder, array, index, ir.IntType(8))
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INT(0), _INT(3), _INT(1)])


@_operation(types.void)
def transpose(
    builder: Any, source: Any, start: Any, step: Any, target: Any, to: Any, stride: Any
) -> None:
    """Copy a square of cells whose rows lie `step` apart to one whose columns lie `stride` apart."""
    line = ir.VectorType(_FLOAT, SQUARE)

    def addresses(array: Any, first: Any, gap: Any) -> list[Any]:
        offsets = (builder.add(first, builder.mul(gap, gap.type(i))) for i in range(SQUARE))
        return [_address(builder, array, offset, line) for offset in offsets]

    lines = [builder.load(address, align=4) for address in addresses(source, start, step)]
    half = SQUARE // 2
    zips = [[base + i // 2 + i % 2 * SQUARE for i in range(SQUARE)] for base in (0, half)]
    for _ in range(SQUARE.bit_length() - 1):
        pairs = zip(lines[:half], lines[half:], strict=True)
        lines = [_shuffle(builder, a, b, order) for a, b in pairs for order in zips]
    for vector, address in zip(lines, addresses(target, to, stride), strict=True):
        builder.store(vector, address, align=4)
