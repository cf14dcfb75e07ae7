"""Tables in memory: DataFrames, arrays of mixed types, and Arrow tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ....kinds.date import Date
from ....kinds.kind import Reason
from ....runtime.threads import row_blocks
from ..reader import float_type
from .arrays import arrow_array, is_numeric, is_vector, spelled_array


@dataclass(frozen=True)
class ColumnStore:
    """NumPy's or pandas' arrays, converted a batch at a time so that no whole copy is made."""

    name: str
    fields: Sequence[str]
    columns: Sequence[Any]
    declared: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: Any, name: str) -> "ColumnStore":
        columns = [
            s.to_numpy() if isinstance(s.dtype, np.dtype) else s.array for _, s in frame.items()
        ]
        kinds = (str(dtype).partition("[")[0] for dtype in frame.dtypes)
        declared = {at: _DECLARED[kind] for at, kind in enumerate(kinds) if kind in _DECLARED}
        return cls(name, list(map(str, frame.columns)), columns, declared)

    @classmethod
    def of_array(cls, rows: NDArray[Any], name: str) -> "ColumnStore":
        """An array of records, or a matrix of text or objects."""
        if names := rows.dtype.names:
            return cls(name, names, [rows.reshape(-1)[field] for field in names])
        return cls(name, list(map(str, range(rows.shape[1]))), list(rows.T))

    @property
    def row_count(self) -> int:
        return len(self.columns[0])

    def number_type(self, field: int) -> Any:
        column = self.columns[field]
        is_plain = isinstance(column, np.ndarray) and column.ndim == 1
        return (
            pa.from_numpy_dtype(_native(column.dtype))
            if is_plain and column.dtype.kind in "biuf"
            else None
        )

    def batches(self, fields: Sequence[int], rows: int) -> Iterator[list[Any]]:
        for at in row_blocks(self.row_count, 1, rows):
            yield [_converted(self.columns[field][at]) for field in fields]

    def originals(self, rows: int) -> Iterator[Any]:
        for cells in self.batches(range(len(self.fields)), rows):
            yield pa.record_batch(cells, list(self.fields))


@dataclass(frozen=True)
class TableStore:
    """An Arrow table. The members of a record within a record are fields such as `user.age`."""

    name: str
    original: Any
    table: Any
    declared: Mapping[int, str | Date] = field(default_factory=dict)
    collection: dict[str, Any] | None = None  # the GeoJSON that it was made from

    @classmethod
    def of(cls, original: Any, name: str, flatten: bool = False) -> "TableStore":
        table = original
        while flatten and any(
            pa.types.is_struct(t) and t.num_fields and not is_vector(t) for t in table.schema.types
        ):
            table = table.flatten()
        return cls(name, original, table, declared_by(table.schema))

    @property
    def fields(self) -> Sequence[str]:
        names: list[str] = self.table.column_names
        return names

    @property
    def row_count(self) -> int:
        return len(self.table)

    def number_type(self, field: int) -> Any:
        kind = self.table.field(field).type
        return kind if is_numeric(kind) else None

    def batches(self, fields: Sequence[int], rows: int) -> Iterator[list[Any]]:
        for batch in self.table.select(fields).to_batches(rows):
            yield list(map(with_periods_spelled, batch.columns))

    def originals(self, rows: int) -> Iterator[Any]:
        yield from self.original.to_batches(rows)


_DECLARED = {"category": Reason.CATEGORIES, "period": Reason.DATES, "interval": Reason.CATEGORIES}


def declared_by(schema: Any) -> dict[int, str]:
    """What pandas noted about the fields that it saved. Periods and codes are stored as numbers."""
    described = schema.pandas_metadata or {}
    holds: dict[str, str] = {}
    for column in described.get("columns", ()):
        kind = "category" if column["pandas_type"] == "categorical" else column["numpy_type"]
        holds[column.get("field_name")] = _DECLARED.get(kind.partition("[")[0], "")
    indexes = [name for name in schema.names if name.startswith("__index_level_")]
    indexes += [name for name in described.get("index_columns", ()) if isinstance(name, str)]
    holds |= dict.fromkeys(indexes, Reason.ROW_INDEX)
    return {at: holds[name] for at, name in enumerate(schema.names) if holds.get(name)}


def with_periods_spelled(cells: Any) -> Any:
    """pandas' periods and intervals as it prints them, and not as it stores them."""
    if getattr(cells.type, "extension_name", "").startswith("pandas."):
        return spelled_array(cells.to_pandas())
    return cells


def _native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return float_type(dtype) if dtype.kind == "f" else dtype.newbyteorder("=")


def _converted(cells: Any) -> Any:
    if not isinstance(cells, np.ndarray):
        if str(cells.dtype).startswith("Sparse"):
            return _converted(np.asarray(cells))
        return with_periods_spelled(arrow_array(cells))
    if cells.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(_converted(cells.ravel()), cells[0].size)
    if cells.dtype.kind == "S":
        cells = np.char.decode(cells, "utf-8", "replace")
    if cells.dtype.kind in "biuf":
        return pa.array(np.ascontiguousarray(cells, _native(cells.dtype)))
    return arrow_array(cells)
