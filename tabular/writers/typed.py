"""The user's table in the formats that have types: Parquet and JSON Lines."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from ...kinds.cells import as_numbers
from ..readers.array import ArrayReader, release
from ..readers.reader import Reader
from ..readers.text import TextReader
from ..readers.typed.arrays import python_values
from ..readers.typed.frame import ColumnStore
from ..readers.typed.reader import BLOCK_CELLS, TypedReader
from .added import AddedColumns

_GROUP_BYTES = 32 << 20  # a row group is in memory whole: half of a thread's budget
_FEWEST_ROWS = 256  # of a batch and of a row group, each of which costs time for every column
_WIDE = 1000  # from here on, each column's dictionary and statistics outweigh its values
# The type of a column, by the types of its cells. Any other mixture is text.
_TYPES = {
    frozenset(kinds): column
    for kinds, column in [
        ((), pa.int64()),
        ((int,), pa.int64()),
        ((float,), pa.float64()),
        ((int, float), pa.float64()),
        ((bool,), pa.bool_()),
        ((date,), pa.date32()),
        ((datetime,), pa.timestamp("us")),
        ((date, datetime), pa.timestamp("us")),
        ((time,), pa.time64("us")),
        ((timedelta,), pa.duration("us")),
    ]
}


def write_parquet(file: BinaryIO, reader: Reader, added: AddedColumns) -> None:
    batches = map(_without_views, _extended(reader, added))
    first = next(batches)
    is_narrow = first.num_columns < _WIDE
    extras = {"use_dictionary": is_narrow, "write_statistics": is_narrow}
    with parquet.ParquetWriter(file, first.schema, **extras) as writer:
        group: list[Any] = []
        size = 0
        for batch in chain([first], batches):
            if size > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
            group.append(batch)
            size += batch.nbytes
        writer.write_table(pa.Table.from_batches(group))


def write_json_lines(file: BinaryIO, reader: Reader, added: AddedColumns) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for rows in records(reader, added):
        file.write("".join(f"{encode(row)}\n" for row in rows).encode())


def records(reader: Reader, added: AddedColumns) -> Iterator[list[dict[str, Any]]]:
    """Batches of rows, for JSON."""
    for batch in _extended(reader, added):
        names, rows = batch.schema.names, zip(*map(python_values, batch.columns), strict=True)
        yield [finite(dict(zip(names, row, strict=True))) for row in rows]


def _without_views(batch: Any) -> Any:
    """Polars stores text as string views, which the Parquet writer takes in no category."""
    schema = pa.schema(map(_field_without_views, batch.schema), batch.schema.metadata)
    return batch if schema == batch.schema else batch.cast(schema)


def _field_without_views(field: Any) -> Any:
    kind = field.type
    if pa.types.is_string_view(kind):
        kind = pa.large_string()
    elif pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        kind = pa.dictionary(kind.index_type, pa.large_string(), kind.ordered)
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_field_without_views, kind))
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_field_without_views(kind.value_field))
    elif pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_field_without_views(kind.value_field), kind.list_size)
    return field.with_type(kind)


def finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(finite, value))
    return None if isinstance(value, float) and value - value else value


def _extended(reader: Reader, added: AddedColumns) -> Iterator[Any]:
    for batch in _batches(reader, added):
        for name, column in zip(added.names, added.take(batch.num_rows), strict=True):
            batch = batch.append_column(name, pa.array(column, from_pandas=True))
        yield batch


def _batches(reader: Reader, added: AddedColumns) -> Iterable[Any]:
    names = list(reader.heading.names)
    if not isinstance(reader, TypedReader | ArrayReader):
        return (pa.record_batch(columns, names) for columns in _typed_columns(reader, added))
    batches = _originals(reader, max(_FEWEST_ROWS, BLOCK_CELLS // len(names)))
    if added.chosen is None:
        return batches
    found = [_without_views(batch).take(own) for batch, own in added.among(batches)]
    ordered: list[Any] = pa.Table.from_batches(found).take(added.order).to_batches()
    return ordered


def _originals(reader: TypedReader | ArrayReader, rows: int) -> Iterator[Any]:
    if isinstance(reader, TypedReader):
        yield from reader.store.originals(rows)
        return
    for batch in ColumnStore("", list(reader.heading.names), list(reader.array.T)).originals(rows):
        yield batch
        release(reader.mapping)


def _typed_columns(reader: Reader, added: AddedColumns) -> Iterator[list[Any]]:
    """A column has one type, so a first pass finds the one that loses nothing."""
    decimal = reader.decimal if isinstance(reader, TextReader) else "."
    not_numeric = reader.heading.not_numeric

    def values(column: int, cells: Sequence[Any]) -> list[Any]:
        if column in not_numeric:
            return [None if cell == "" else cell for cell in cells]
        return as_numbers(cells, decimal)

    kinds: list[set[type]] = [set() for _ in reader.heading.names]
    for columns in _columns(added.rows_of(reader)):
        for column, cells in enumerate(columns):
            if str not in kinds[column]:
                kinds[column].update(map(type, values(column, cells)))
    types = [_TYPES.get(frozenset(found - {type(None)})) for found in kinds]
    for columns in _columns(added.rows_of(reader)):
        yield [
            pa.array(list(map(str, cells)), pa.string())
            if kind is None
            else _typed_array(values(column, cells), kind)
            for column, (cells, kind) in enumerate(zip(columns, types, strict=True))
        ]


def _typed_array(values: list[Any], kind: Any) -> Any:
    """A workbook gives a time at midnight as a bare date."""
    is_timed = pa.types.is_timestamp(kind)
    return pa.array(
        np.array(values, "datetime64[us]") if is_timed else values, kind, from_pandas=True
    )


def _columns(batches: Iterable[Sequence[Sequence[Any]]]) -> Iterator[list[Any]]:
    rows: list[Sequence[Any]] = []
    for more in chain(batches, [None]):
        rows += more or ()
        if rows and (more is None or len(rows) >= _FEWEST_ROWS):
            yield list(zip(*rows, strict=True))
            rows = []
