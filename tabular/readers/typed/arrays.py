"""Columns to Arrow arrays, and Arrow arrays to numbers and text."""

from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from ....kinds.cells import Marks, parse_numbers
from ...arrow_arrays import Spellings, as_arrow, viewed
from ...texts import Texts
from ..reader import float_type

_LISTS = pa.ListType | pa.LargeListType | pa.FixedSizeListType
_SPARK_FIELDS = ["type", "size", "indices", "values"]
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_LONGEST_SPARK_VECTOR = 10_000  # a sparse one may declare any size, and would be made dense


def arrow_array(cells: Any) -> Any:
    """Cells of mixed types become text, which is then read as the cells of a file are."""
    try:
        array = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return spelled_array(cells)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def spelled_array(cells: Any) -> Any:
    blanks = import_module("pandas").isna
    spelled = [None if blanks(c) is True else str(c).encode(errors="replace") for c in cells]
    return pa.array(spelled, pa.large_string())


def plain(cells: Any) -> Any:
    """Without the wrapping of an extension type, and with text in a type that Arrow computes on."""
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells


def is_numeric(kind: Any) -> bool:
    return _is_number(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind)


def float_type_of(kind: Any) -> np.dtype[Any]:
    if isinstance(kind, _LISTS):
        return float_type_of(kind.value_type)
    if not _is_number(kind):
        return np.dtype(np.float32 if pa.types.is_boolean(kind) else np.float64)
    letter = "f" if pa.types.is_floating(kind) else "i"
    return float_type(np.dtype(f"{letter}{kind.bit_width // 8}"))


def numbers(cells: Any, marks: Marks) -> Any:
    if _is_number(cells.type):
        return viewed(cells)
    if is_numeric(cells.type):
        return viewed(cells.cast(pa.float64()))
    codes, distinct = spellings(cells)
    return parse_numbers(distinct, ".", marks)[codes]


def spellings(cells: Any) -> Texts:
    if pa.types.is_duration(cells.type):  # as seconds
        seconds = viewed(cells.view(pa.int64())) / _PER_SECOND[cells.type.unit]
        cells = as_arrow(seconds)
    kind = cells.type
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or pa.types.is_float16(kind):
        return Texts.of(texts(cells))
    coded = cells if pa.types.is_dictionary(kind) else cells.dictionary_encode()
    codes, distinct = viewed(coded.indices), plain(coded.dictionary)
    if coded.indices.null_count:
        codes = np.nan_to_num(codes, nan=len(distinct))
        distinct = pa.concat_arrays([distinct, pa.nulls(1, distinct.type)])
    return Texts(codes.astype(np.int32, copy=False), Spellings(distinct, texts))


def texts(cells: Any) -> list[str]:
    values = python_cells(cells)
    if pa.types.is_floating(cells.type):
        return ["" if v is None or v != v else str(v).removesuffix(".0") for v in values]
    return ["" if value is None else str(value) for value in values]


def python_cells(cells: Any) -> Any:
    """Through text, a float32 0.1 stays 0.1 and not 0.1000000015."""
    if pa.types.is_float32(cells.type):
        cells = cells.cast(pa.string()).cast(pa.float64())
    return python_values(cells)


def python_values(cells: Any) -> Any:
    """An array as a list. A date that Python cannot hold, such as an "infinity", becomes text."""
    try:
        return cells.to_pylist()
    except (OverflowError, ValueError):
        return list(map(_python_value, cells))


def _python_value(cell: Any) -> Any:
    try:
        return cell.as_py()
    except (OverflowError, ValueError):
        kind = cell.type
        if pa.types.is_struct(kind):
            return {field.name: _python_value(cell[at]) for at, field in enumerate(kind)}
        if pa.types.is_nested(kind):
            return python_values(cell.values)
        if pa.types.is_dictionary(kind):
            return _python_value(cell.value)
        if pa.types.is_temporal(kind):
            return _spelled_time(cell)
        raise


def _spelled_time(cell: Any) -> str:
    """NumPy's calendar is as long as Arrow's. A time in a zone is given in UTC."""
    kind = cell.type
    if pa.types.is_date(kind):
        return str(np.datetime64(cell.value, "D" if pa.types.is_date32(kind) else "ms"))
    if pa.types.is_timestamp(kind):
        return str(np.datetime64(cell.value, kind.unit)) + ("Z" if kind.tz else "")
    return f"{cell.value} {kind.unit}"


def is_vector(kind: Any) -> bool:
    """Whether it is a list of numbers, or a vector of Spark's."""
    if pa.types.is_struct(kind):
        return [field.name for field in kind] == _SPARK_FIELDS
    return isinstance(kind, _LISTS) and _is_number(kind.value_type)


def holds_whole_numbers(kind: Any) -> bool:
    return isinstance(kind, _LISTS) and pa.types.is_integer(kind.value_type)


def vector_lengths(cells: Any) -> set[int]:
    """The lengths that occur. Anything but a vector or a blank counts as 0."""
    if not is_vector(cells.type):
        return {0} if cells.null_count < len(cells) else set()
    if not pa.types.is_struct(cells.type):
        return set(cells.value_lengths().unique().to_pylist()) - {None}
    form, size, _, values = cells.drop_null().flatten()
    lengths = np.where(viewed(form) == 0, viewed(size), viewed(values.value_lengths()))
    return {int(n) if n <= _LONGEST_SPARK_VECTOR else 0 for n in np.unique(lengths)}


def vectors(cells: Any, length: int) -> Any:
    """A matrix of vectors of one `length`, with a row of NaN for a blank."""
    present = cells.drop_null()
    if not len(present):
        return np.full((len(cells), length), np.nan)
    if pa.types.is_struct(cells.type):
        values = _spark_vectors(present, length)
    else:
        values = viewed(present.flatten()).reshape(-1, length)
    if len(present) == len(cells):
        return values
    padded = np.full((len(cells), length), np.nan, float_type(values.dtype))
    padded[viewed(cells.is_valid().cast(pa.int8())) > 0] = values
    return padded


def _spark_vectors(cells: Any, length: int) -> Any:
    """Spark stores each row dense or sparse, whichever is shorter."""
    form, _, indices, values = cells.flatten()
    counts = viewed(values.value_lengths())
    rows = np.arange(len(cells)).repeat(counts)
    columns = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    is_sparse = viewed(form) == 0
    if is_sparse.any():
        columns[is_sparse[rows]] = viewed(indices.filter(pa.array(is_sparse)).flatten())
    dense = np.zeros((len(cells), length))
    dense[rows, columns] = viewed(values.flatten())
    return dense


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))
