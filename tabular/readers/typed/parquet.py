"""Parquet and Feather files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from ....kinds.kind import Reason
from ....runtime.errors import DataError
from ...sources.parts import partition_of
from ...sources.source import Source, is_system_fault
from .arrays import is_numeric
from .frame import TableStore, declared_by, with_periods_spelled


class ParquetStore:
    """A file's fields, and then the categories that folders such as year=2026 give its rows.

    Last comes a named index of consecutive numbers, which pandas stores as a range in the metadata.
    """

    def __init__(self, source: Source) -> None:
        self.name = source.name
        with _explained(self.name, "Parquet"):
            self._file = self._open(source)
            self._schema = self._file.schema_arrow
            self.declared = declared_by(self._schema)
        self._stored: list[str] = self._schema.names
        keys = {k: v for k, v in partition_of(source.name).items() if k not in self._stored}
        self._constants = dict(enumerate(keys.values(), len(self._stored)))
        self.declared |= dict.fromkeys(self._constants, Reason.CATEGORIES)
        self.fields = [*self._stored, *keys]
        self.row_count: int = self._file.metadata.num_rows
        self._ranges: dict[int, range] = {}
        with _explained(self.name, "Parquet"):
            for name, numbers in _named_ranges(self._schema):
                if name not in self.fields and len(numbers) == self.row_count:
                    self._ranges[len(self.fields)] = numbers
                    self.fields.append(name)
        self.declared |= dict.fromkeys(self._ranges, Reason.ROW_INDEX)

    def number_type(self, field: int) -> Any:
        kind = self._schema.field(field).type
        return kind if is_numeric(kind) else None

    def batches(self, fields: Sequence[int], rows: int) -> Iterator[list[Any]]:
        names, start = [self._stored[field] for field in fields if field < len(self._stored)], 0
        with _explained(self.name, "Parquet"):
            for batch in self._file.iter_batches(rows, columns=names or self._stored[:1]):
                yield [self._cells(field, batch, start) for field in fields]
                start += len(batch)

    def originals(self, rows: int) -> Iterator[Any]:
        start = 0
        with _explained(self.name, "Parquet"):
            for batch in self._file.iter_batches(rows):
                whole = batch
                for field in self._ranges:
                    whole = _with_index(whole, self.fields[field], self._cells(field, batch, start))
                yield whole
                start += len(batch)

    def _cells(self, field: int, batch: Any, start: int) -> Any:
        if field in self._constants:
            return pa.repeat(self._constants[field], len(batch))
        if field in self._ranges:
            return pa.array(self._ranges[field][start : start + len(batch)], pa.int64())
        return with_periods_spelled(batch.column(self._stored[field]))

    @staticmethod
    def _open(source: Source) -> Any:
        def opened() -> Any:
            file = parquet.ParquetFile(source.path, buffer_size=1 << 20, pre_buffer=False)
            source.cleanup.callback(file.close)
            return file

        file = opened()
        return opened() if _learn_pandas_types(file.schema_arrow) else file


def read_feather(source: Source) -> TableStore:
    """Arrow's own format, as a file or as a stream."""

    def read() -> Any:
        with pa.OSFile(str(source.path)) as file:
            is_file = file.read_at(6, 0) == b"ARROW1"
            file.seek(0)
            return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(file).read_all()

    with _explained(source.name, "Feather"):
        table = read()
        table = read() if _learn_pandas_types(table.schema) else table
        table.validate(full=True)  # Arrow itself trusts the stored offsets
        return TableStore.of(table, source.name)


def _named_ranges(schema: Any) -> Iterator[tuple[str, range]]:
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None:
            yield str(index["name"]), range(index["start"], index["stop"], index["step"])


def _with_index(batch: Any, name: str, cells: Any) -> Any:
    """With a further column, which pandas will read as the index."""
    described = batch.schema.pandas_metadata | {"index_columns": [name]}
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    described["columns"].append({"name": name, "field_name": name, **types})
    metadata = batch.schema.metadata | {b"pandas": json.dumps(described)}
    return batch.append_column(name, cells).replace_schema_metadata(metadata)


def _learn_pandas_types(schema: Any) -> bool:
    """Whether Arrow has only now come to know periods or intervals, which the schema holds."""
    names = ((field.metadata or {}).get(b"ARROW:extension:name", b"") for field in schema)
    needed = any(name.startswith(b"pandas.") for name in names)
    if needed:
        pa.array(import_module("pandas").period_range("2000", periods=1))  # this registers both
    return needed


@contextmanager
def _explained(name: str, form: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        if is_system_fault(error):
            raise
        cause = str(error).strip().partition("\n")[0][:120]
        raise DataError(f"Cannot read {name} as {form}: {cause}") from error
