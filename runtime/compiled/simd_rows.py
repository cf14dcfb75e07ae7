"""Vector access to rows of float64, float32 or float16, which kernels hold as uint16."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .simd_ir import FLOAT, INT, LANES, address, call, fold, operation, shuffle, spread, vector_type

SQUARE = 8  # the side of the blocks that get transposed


@operation(types.float64)
def value(builder: Any, rows: Any, index: Any) -> Any:
    """One cell of an array of any float type."""
    cell = builder.load(builder.gep(rows, [index]))
    if cell.type != ir.IntType(16):  # left as a scalar, the loop around it can be vectorised
        return builder.fpext(cell, ir.DoubleType())
    single = builder.extract_element(_floats(builder, spread(builder, cell, 1)), INT(0))
    return builder.fpext(single, ir.DoubleType())


@operation(types.float64)
def ordered_squares(
    builder: Any, rows: Any, start: Any, centers: Any, facing: Any, count: Any
) -> Any:
    """The sum of `count` squared differences in float64: in `SQUARE` lanes, then by halves."""
    kind, cells = ir.VectorType(ir.DoubleType(), SQUARE), ir.VectorType(rows.type.pointee, SQUARE)
    sums = cgutils.alloca_once(builder, kind)
    builder.store(kind(None), sums)
    with cgutils.for_range_slice(builder, count.type(0), count, count.type(SQUARE)) as (column, _):
        x = builder.load(address(builder, rows, builder.add(start, column), cells), align=1)
        c = builder.load(address(builder, centers, builder.add(facing, column), kind), align=1)
        offsets = builder.fsub(builder.fpext(_floats(builder, x), kind), c)
        builder.store(builder.fadd(builder.load(sums), builder.fmul(offsets, offsets)), sums)
    return fold(builder, builder.load(sums), builder.fadd)


@operation(vector_type)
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
        lines = [shuffle(builder, a, b, order) for a, b in pairs for order in zips]
    corner = builder.add(builder.mul(column, column.type(LANES)), lane)
    for line, vector in enumerate(lines):
        index = builder.add(corner, corner.type(line * LANES))
        builder.store(vector, address(builder, tile, index, vector.type), align=4)


def _prefetch(builder: Any, array: Any, index: Any) -> None:
    place = address(builder, array, index, ir.IntType(8))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), place, INT(0), INT(3), INT(1))


prefetch = operation(types.void)(_prefetch)


@operation(types.void)
def prefetch_vector(builder: Any, array: Any, index: Any) -> None:
    """Ask for every cache line of `LANES` cells."""
    bits = int(array.type.pointee.intrinsic_name[1:])
    for cell in range(0, LANES, 512 // bits):
        _prefetch(builder, array, builder.add(index, index.type(cell)))


def _cells(builder: Any, rows: Any, index: Any, left: Any, lanes: int) -> Any:
    """Cells from `index` on, and 0 for those past the first `left`."""
    kind, counts = ir.VectorType(rows.type.pointee, lanes), ir.VectorType(INT, lanes)
    limit = spread(builder, builder.trunc(left, INT), lanes)
    mask = builder.icmp_signed("<", counts(list(range(lanes))), limit)
    arguments = [address(builder, rows, index, kind), INT(1), mask, kind(None)]
    name = f"llvm.masked.load.v{lanes}{kind.element.intrinsic_name}.p0"
    return _floats(builder, call(builder, name, kind, *arguments))


def _floats(builder: Any, cells: Any) -> Any:
    """A vector of cells, with float16 widened to float32."""
    lanes = cells.type.count
    if cells.type.element == ir.IntType(16):
        # Moved to float32's places, the bits need only their exponent's bias put right.
        words, floats = ir.VectorType(INT, lanes), ir.VectorType(FLOAT, lanes)
        bits = builder.shl(builder.sext(cells, words), words([13] * lanes))
        bits = builder.and_(bits, words([-0x70002000] * lanes))
        cells = builder.fmul(builder.bitcast(bits, floats), floats([2.0**112] * lanes))
    return cells


def _shift(builder: Any, cells: Any, origin: Any, column: Any, zoom: Any) -> Any:
    """Computed in the origin's type."""
    lanes = cells.type.count
    kind = ir.VectorType(origin.type.pointee, lanes)
    start = builder.load(address(builder, origin, column, kind), align=4)
    factor = spread(builder, builder.fptrunc(zoom, kind.element), lanes)
    zoomed = builder.fmul(builder.fsub(builder.fpext(cells, kind), start), factor)
    return builder.fptrunc(zoomed, ir.VectorType(FLOAT, lanes))
