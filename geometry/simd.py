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

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 32 if "+avx512f" in _FEATURES else 16 if "+avx" in _FEATURES else 8
SQUARE = 8  # the side of the block that `pack_square` moves

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_vector = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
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


def _spread(builder: Any, number: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, _INT(0))
    return _shuffle(builder, single, single, [0] * lanes)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _widen(builder: Any, cells: Any) -> Any:
    """A vector of float64, float32 or float16, which is held as uint16, in float64."""
    lanes = cells.type.count
    if cells.type.element == ir.IntType(16):
        # Moved to float32's places, the bits need only their exponent's bias put right.
        words, floats = ir.VectorType(_INT, lanes), ir.VectorType(_FLOAT, lanes)
        bits = builder.shl(builder.sext(cells, words), words([13] * lanes))
        bits = builder.and_(bits, words([-0x70002000] * lanes))
        cells = builder.fmul(builder.bitcast(bits, floats), floats([2.0**112] * lanes))
    return builder.fpext(cells, ir.VectorType(ir.DoubleType(), lanes))


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while half := vector.type.count // 2:
        halves = (_shuffle(builder, vector, vector, [*range(i, i + half)]) for i in (0, half))
        vector = combine(*halves)
    return builder.extract_element(vector, _INT(0))


@operation(types.float64)
def value(builder: Any, rows: Any, index: Any) -> Any:
    """One cell of an array of any float type."""
    cell = builder.load(builder.gep(rows, [index]))
    if cell.type != ir.IntType(16):  # left as a scalar, the loop around it can be vectorised
        return builder.fpext(cell, ir.DoubleType())
    return builder.extract_element(_widen(builder, _spread(builder, cell, 1)), _INT(0))


@operation(_vector)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index, _VECTOR), align=4)


@operation(types.void)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, index, _VECTOR), align=4)


@operation(_vector)
def splat(builder: Any, number: Any) -> Any:
    """A float in every lane."""
    return _spread(builder, builder.fptrunc(number, _FLOAT), LANES)


@operation(_vector)
def broadcast(builder: Any, array: Any, index: Any) -> Any:
    """One cell in every lane."""
    return _spread(builder, builder.load(builder.gep(array, [index])), LANES)


@operation(_vector)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


@operation(_vector)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, a, b, c)


@operation(_vector)
def root(builder: Any, a: Any) -> Any:
    """The square root, or 0 where there is none."""
    positive = builder.select(builder.fcmp_ordered(">", a, _VECTOR(None)), a, _VECTOR(None))
    return _call(builder, f"llvm.sqrt.v{LANES}f32", _VECTOR, positive)


@operation(_vector)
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
def lanes_not_above(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane where a > b is false."""
    mask = builder.bitcast(builder.fcmp_unordered("<=", a, b), ir.IntType(LANES))
    return builder.zext(mask, ir.IntType(64))


@operation(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


def _prefetch(builder: Any, array: Any, index: Any) -> None:
    address = _address(builder, array, index, ir.IntType(8))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))


prefetch = operation(types.void)(_prefetch)


@operation(types.void)
def prefetch_vector(builder: Any, array: Any, index: Any) -> None:
    """Ask for every cache line of `LANES` cells."""
    bits = int(array.type.pointee.intrinsic_name[1:])
    for cell in range(0, LANES, 512 // bits):
        _prefetch(builder, array, builder.add(index, index.type(cell)))


def _cells(builder: Any, rows: Any, index: Any, left: Any, lanes: int) -> Any:
    """Cells from `index` on in float64, and 0 for those past the first `left`."""
    kind, counts = ir.VectorType(rows.type.pointee, lanes), ir.VectorType(_INT, lanes)
    limit = _spread(builder, builder.trunc(left, _INT), lanes)
    mask = builder.icmp_signed("<", counts(list(range(lanes))), limit)
    arguments = [_address(builder, rows, index, kind), _INT(1), mask, kind(None)]
    name = f"llvm.masked.load.v{lanes}{kind.element.intrinsic_name}.p0"
    return _widen(builder, _call(builder, name, kind, *arguments))


def _shift(builder: Any, cells: Any, origin: Any, column: Any, zoom: Any) -> Any:
    lanes = cells.type.count
    centered = builder.fsub(
        cells, builder.load(_address(builder, origin, column, cells.type), align=8)
    )
    zoomed = builder.fmul(centered, _spread(builder, zoom, lanes))
    return builder.fptrunc(zoomed, ir.VectorType(_FLOAT, lanes))


@operation(_vector)
def load_shifted(
    builder: Any, rows: Any, start: Any, width: Any, column: Any, origin: Any, zoom: Any
) -> Any:
    """(x - origin)·zoom from `column` on, for the row x at `start`. `origin` is padded with 0."""
    cells = _cells(builder, rows, builder.add(start, column), builder.sub(width, column), LANES)
    return _shift(builder, cells, origin, column, zoom)


@operation(types.void)
def pack_square(
    builder: Any,
    rows: Any,
    starts: Any,
    lane: Any,
    width: Any,
    column: Any,
    origin: Any,
    zoom: Any,
    tile: Any,
) -> None:
    """`load_shifted` for `SQUARE` rows and columns, stored transposed at `tile[column, lane]`."""
    left, lines = builder.sub(width, column), []
    for line in range(SQUARE):
        start = builder.load(builder.gep(starts, [builder.add(lane, lane.type(line))]))
        cells = _cells(builder, rows, builder.add(start, column), left, SQUARE)
        lines.append(_shift(builder, cells, origin, column, zoom))
    half = SQUARE // 2
    zips = [[base + i // 2 + i % 2 * SQUARE for i in range(SQUARE)] for base in (0, half)]
    for _ in range(SQUARE.bit_length() - 1):
        pairs = zip(lines[:half], lines[half:], strict=True)
        lines = [_shuffle(builder, a, b, order) for a, b in pairs for order in zips]
    corner = builder.add(builder.mul(column, column.type(LANES)), lane)
    for line, vector in enumerate(lines):
        index = builder.add(corner, corner.type(line * LANES))
        builder.store(vector, _address(builder, tile, index, vector.type), align=4)
