"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from ..geometry.errors import DataError
from .cells import parse_numbers, why_not_numeric
from .sheet import SAMPLE_ROWS, Block, Heading, float_type, side_by_side, stack
from .source import Source

_BLOCK_CELLS = 1 << 19


class ParquetSheet:
    def __init__(self, source: Source) -> None:
        self._name = source.name
        with self._explained():
            self._file = parquet.ParquetFile(source.path, buffer_size=1 << 20, pre_buffer=False)
            source.cleanup.callback(self._file.close)
            self.schema = self._file.schema_arrow
        self.expected_rows: int = self._file.metadata.num_rows

    @cached_property
    def heading(self) -> Heading:
        names = self.schema.names
        described = self.schema.pandas_metadata or {}
        kinds = {column: self._why_not_numeric(column) for column in range(len(names))}
        kinds |= {c: "row index" for c, name in enumerate(names) if _is_index(name, described)}
        not_numeric = {column: kind for column, kind in kinds.items() if kind}
        numbered = names == [str(column) for column in range(len(names))]
        header = None if numbered else names
        return Heading.of(header, len(names), not_numeric=not_numeric, plain=numbered)

    def blocks(self, numeric: Sequence[int], label: int | None) -> Iterator[Block]:
        wanted = [*numeric] if label is None else [*numeric, label]
        dtype = np.result_type(*{_float_type(self.schema.types[column]) for column in numeric})
        for batch in self.batches(wanted):
            columns = [_numbers(cells) for cells in batch.columns[: len(numeric)]]
            labels = [] if label is None else _texts(batch.columns[-1])
            yield Block(side_by_side(columns, dtype), labels)

    def whole(self, numeric: Sequence[int], label: int | None) -> Block:
        return stack(self.blocks(numeric, label), len(numeric), self.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        cells = self._file.read([self.schema.names[column]]).column(0)
        return f"row {row + 1}", _texts(cells.slice(row, 1))[0]

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        for batch in self.batches():
            yield list(zip(*(cells.to_pylist() for cells in batch.columns), strict=True))

    def batches(self, columns: Sequence[int] | None = None) -> Iterator[Any]:
        """Arrow record batches of these columns, or of all."""
        names = columns and [self.schema.names[column] for column in columns]
        size = max(SAMPLE_ROWS, _BLOCK_CELLS // len(names or self.schema))
        with self._explained():
            for batch in self._file.iter_batches(size, columns=names):
                yield batch.select(names) if names else batch

    def _why_not_numeric(self, column: int) -> str | None:
        kind = self.schema.types[column]
        if _is_number(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
            return None
        if pa.types.is_temporal(kind):
            return "dates"
        if pa.types.is_dictionary(kind):
            return "categories"
        if pa.types.is_nested(kind):
            return "lists"
        first = next(self.batches([column]), None)
        cells = _texts(first.column(0).slice(0, SAMPLE_ROWS)) if first else []
        return why_not_numeric(cells) if any(cells) else "text"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
            cause = str(error).strip().partition("\n")[0][:120]
            raise DataError(f"Cannot read {self._name} as Parquet: {cause}") from error


def _is_index(name: str, described: dict[str, Any]) -> bool:
    return name.startswith("__index_level_") or name in described.get("index_columns", ())


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _float_type(kind: Any) -> np.dtype[Any]:
    if not _is_number(kind):
        return np.dtype(np.float64)
    return float_type(np.dtype(f"{'if'[pa.types.is_floating(kind)]}{kind.bit_width // 8}"))


def _numbers(cells: Any) -> Any:
    if pa.types.is_boolean(cells.type) or pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.float64())
    return _viewed(cells) if _is_number(cells.type) else parse_numbers(_texts(cells), ".")


def _viewed(array: Any) -> Any:
    """Integers or floats in NumPy, with NaN for nulls. Arrow's own way would load pandas."""
    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    valid, data = array.buffers()
    span = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, f"{kind}{array.type.bit_width // 8}", span.stop)[span]
    if not array.null_count:
        return values
    present = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[span]
    return np.where(present, values, np.nan)


def _texts(cells: Any) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells.to_pylist()]
