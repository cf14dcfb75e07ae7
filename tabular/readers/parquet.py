"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from ...runtime.errors import DataError
from ..arrow_arrays import viewed
from ..cells import Marks, parse_numbers, why_not_numeric
from ..sources.source import Source
from ..texts import Texts
from .reader import SAMPLE_ROWS, Block, Heading, float_type, side_by_side, stack

_BLOCK_CELLS = 1 << 19


class _Column(NamedTuple):
    """A stored field, or one `item` of a field that holds lists of one `length`."""

    field: str
    type: Any
    item: int = 0
    length: int = 0


class ParquetReader:
    def __init__(self, source: Source, marks: Marks) -> None:
        self._name, self._marks = source.name, marks
        with self._explained():
            self._file = parquet.ParquetFile(source.path, buffer_size=1 << 20, pre_buffer=False)
            source.cleanup.callback(self._file.close)
            self.schema = self._file.schema_arrow
        self.expected_rows: int = self._file.metadata.num_rows

    @cached_property
    def _columns(self) -> list[_Column]:
        columns = []
        for field in self.schema:
            if length := self._vector_length(field):
                columns += [
                    _Column(field.name, field.type.value_type, i, length) for i in range(length)
                ]
            else:
                columns.append(_Column(field.name, field.type))
        return columns

    @cached_property
    def heading(self) -> Heading:
        names = [f"{c.field}_{c.item + 1}" if c.length else c.field for c in self._columns]
        described = self.schema.pandas_metadata or {}
        kinds = {column: self._why_not_numeric(column) for column in range(len(names))}
        kinds |= {c: "row index" for c, name in enumerate(names) if _is_index(name, described)}
        not_numeric = {column: kind for column, kind in kinds.items() if kind}
        numbered = names == [str(column) for column in range(len(names))]
        header = None if numbered else names
        return Heading.of(header, len(names), not_numeric=not_numeric, plain=numbered)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        dtype = np.result_type(
            np.float16, *{_float_type(self._columns[column].type) for column in numeric}
        )
        for arrays in self._arrays([*numeric, *text] or [0]):
            columns = [_numbers(cells, self._marks) for cells in arrays[: len(numeric)]]
            texts = [_spellings(cells) for cells in arrays[len(numeric) : len(numeric) + len(text)]]
            yield Block(side_by_side(columns, len(arrays[0]), dtype), texts)
        pa.default_memory_pool().release_unused()

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> Block:
        return stack(self.blocks(numeric, text), len(numeric), self.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        cells = pa.chunked_array([arrays[0] for arrays in self._arrays([column])])
        return f"row {row + 1}", _texts(cells.slice(row, 1))[0]

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        for arrays in self._arrays(range(len(self._columns))):
            yield list(zip(*map(_cells, arrays), strict=True))

    def batches(self, fields: list[str] | None = None, width: int = 0) -> Iterator[Any]:
        """Arrow record batches of these fields, or of all, which make `width` columns."""
        size = max(SAMPLE_ROWS, _BLOCK_CELLS // (width or len(self._columns)))
        with self._explained():
            yield from self._file.iter_batches(size, columns=fields)

    def _arrays(self, positions: Sequence[int]) -> Iterator[list[Any]]:
        """Batches of these columns, as Arrow arrays."""
        columns = [self._columns[position] for position in positions]
        lengths = {column.field: column.length for column in columns}
        for batch in self.batches(list(lengths), len(columns)):
            with self._explained():
                fields = {name: batch.column(name) for name in lengths}
            for name, length in lengths.items():
                if length and _lengths(fields[name]) - {length}:
                    raise DataError(
                        f"{self._name}, column {name!r}: not all lists have {length} numbers. "
                        "Pad them to one length."
                    )
            yield [
                _items(fields[c.field], c.item) if c.length else fields[c.field] for c in columns
            ]

    def _vector_length(self, field: Any) -> int:
        """How many floats each of a field's first lists holds, as embeddings do, or else 0."""
        is_list = isinstance(field.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
        if not (is_list and pa.types.is_floating(field.type.value_type)):
            return 0
        first = next(self.batches([field.name], _BLOCK_CELLS), None)
        lengths = _lengths(first.column(0)) if first else set()
        return lengths.pop() if len(lengths) == 1 else 0

    def _why_not_numeric(self, column: int) -> str | None:
        kind = self._columns[column].type
        if _is_number(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
            return None
        if pa.types.is_temporal(kind):
            return "dates"
        if pa.types.is_dictionary(kind):
            return "categories"
        if pa.types.is_nested(kind):
            return "lists"
        first = next(self._arrays([column]), None)
        cells = _texts(first[0].slice(0, SAMPLE_ROWS)) if first else []
        return why_not_numeric(cells, self._marks) if any(cells) else "text"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
            cause = str(error).strip().partition("\n")[0][:120]
            raise DataError(f"Cannot read {self._name} as Parquet: {cause}") from error


def _is_index(name: str, described: dict[str, Any]) -> bool:
    return name.startswith("__index_level_") or name in described.get("index_columns", ())


def _lengths(lists: Any) -> set[int]:
    return set(import_module("pyarrow.compute").list_value_length(lists).to_pylist()) - {None}


def _items(lists: Any, item: int) -> Any:
    return import_module("pyarrow.compute").list_element(lists, item)


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _float_type(kind: Any) -> np.dtype[Any]:
    if not _is_number(kind):
        return np.dtype(np.float64)
    return float_type(np.dtype(f"{'if'[pa.types.is_floating(kind)]}{kind.bit_width // 8}"))


def _numbers(cells: Any, marks: Marks) -> Any:
    if pa.types.is_boolean(cells.type) or pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.float64())
    return viewed(cells) if _is_number(cells.type) else parse_numbers(_texts(cells), ".", marks)


def _spellings(cells: Any) -> Texts:
    if pa.types.is_nested(cells.type):
        return Texts.of(_texts(cells))
    coded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    codes = np.nan_to_num(viewed(coded.indices), nan=len(coded.dictionary)).astype(np.int32)
    return Texts(codes, [*_texts(coded.dictionary), ""])


def _cells(array: Any) -> Any:
    """Through text, a float32 0.1 stays 0.1 and not 0.1000000015."""
    if pa.types.is_float32(array.type):
        array = array.cast(pa.string()).cast(pa.float64())
    return array.to_pylist()


def _texts(cells: Any) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells.to_pylist()]
