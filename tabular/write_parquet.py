"""The user's table as Parquet."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from .array_sheet import ArraySheet
from .cells import as_numbers
from .feed import Feed
from .parquet_sheet import ParquetSheet
from .sheet import Sheet
from .text_sheet import TextSheet

_GROUP_BYTES = 32 << 20


def write_parquet(file: BinaryIO, sheet: Sheet, feed: Feed) -> None:
    def extended(batch: Any) -> Any:
        for name, column in zip(feed.names, feed.take(batch.num_rows), strict=True):
            batch = batch.append_column(name, pa.array(column, from_pandas=True))
        return batch

    batches = map(extended, _batches(sheet))
    first = next(batches)
    with parquet.ParquetWriter(file, first.schema) as writer:
        group: list[Any] = []
        for batch in chain([first], batches):
            if len(group) * batch.nbytes > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
            group.append(batch)
        writer.write_table(pa.Table.from_batches(group))


def _batches(sheet: Sheet) -> Iterator[Any]:
    if isinstance(sheet, ParquetSheet):
        return sheet.batches()
    names = list(sheet.heading.names)
    if isinstance(sheet, ArraySheet):
        blocks = sheet.blocks(range(len(names)), None)
        return (pa.record_batch(list(block.values.T), names) for block in blocks)
    return (pa.record_batch(columns, names) for columns in _typed_columns(sheet))


def _typed_columns(sheet: Sheet) -> Iterator[list[Any]]:
    """A column has one type, so a first pass finds those that can be numbers without loss."""
    numeric = [c for c in range(len(sheet.heading.names)) if c not in sheet.heading.not_numeric]
    decimal = (isinstance(sheet, TextSheet) and sheet.decimal) or "."
    types = dict.fromkeys(numeric, pa.int64())
    for columns in _columns(sheet):
        for column in list(types):
            kinds = set(map(type, as_numbers(columns[column], decimal))) - {int, type(None)}
            if kinds - {float}:
                del types[column]
            elif kinds:
                types[column] = pa.float64()
    for columns in _columns(sheet):
        yield [
            pa.array(as_numbers(cells, decimal), types[column])
            if column in types
            else pa.array([str(cell) for cell in cells], pa.string())
            for column, cells in enumerate(columns)
        ]


def _columns(sheet: Sheet) -> Iterator[list[Any]]:
    return (list(zip(*rows, strict=True)) for rows in sheet.rows() if rows)
