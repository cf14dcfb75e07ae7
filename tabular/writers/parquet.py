"""The user's table as Parquet."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from ..cells import as_numbers
from ..readers.array import ArrayReader
from ..readers.parquet import ParquetReader
from ..readers.reader import Reader
from ..readers.text import TextReader
from .added import AddedColumns

_GROUP_BYTES = 32 << 20


def write_parquet(file: BinaryIO, reader: Reader, added: AddedColumns) -> None:
    def extended(batch: Any) -> Any:
        for name, column in zip(added.names, added.take(batch.num_rows), strict=True):
            batch = batch.append_column(name, pa.array(column, from_pandas=True))
        return batch

    batches = map(extended, _batches(reader))
    first = next(batches)
    with parquet.ParquetWriter(file, first.schema) as writer:
        group: list[Any] = []
        for batch in chain([first], batches):
            if len(group) * batch.nbytes > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
            group.append(batch)
        writer.write_table(pa.Table.from_batches(group))


def _batches(reader: Reader) -> Iterator[Any]:
    if isinstance(reader, ParquetReader):
        return reader.batches()
    names = list(reader.heading.names)
    if isinstance(reader, ArrayReader):
        blocks = reader.blocks(range(len(names)), ())
        return (pa.record_batch(list(block.values.T), names) for block in blocks)
    return (pa.record_batch(columns, names) for columns in _typed_columns(reader))


def _typed_columns(reader: Reader) -> Iterator[list[Any]]:
    """A column has one type, so a first pass finds those that can be numbers without loss."""
    numeric = [c for c in range(len(reader.heading.names)) if c not in reader.heading.not_numeric]
    decimal = (isinstance(reader, TextReader) and reader.decimal) or "."
    types = dict.fromkeys(numeric, pa.int64())
    for columns in _columns(reader):
        for column in list(types):
            kinds = set(map(type, as_numbers(columns[column], decimal))) - {int, type(None)}
            if kinds - {float}:  # text or booleans
                del types[column]
            elif kinds:
                types[column] = pa.float64()
    for columns in _columns(reader):
        yield [
            pa.array(as_numbers(cells, decimal), types[column])
            if column in types
            else pa.array([str(cell) for cell in cells], pa.string())
            for column, cells in enumerate(columns)
        ]


def _columns(reader: Reader) -> Iterator[list[Any]]:
    return (list(zip(*rows, strict=True)) for rows in reader.rows() if rows)
