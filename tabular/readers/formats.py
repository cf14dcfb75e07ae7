"""The reader that reads each kind of input."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...kinds.cells import marks_of
from ...runtime.errors import DataError, NoRowsError, UsageError
from ..options import AUTOMATIC, ReadOptions
from ..sources.signatures import UNREAD, notation_of
from ..sources.source import Source
from ..text.file import as_text
from ..text.layout import find_layout
from .array import ArrayReader, as_rows, map_npy
from .chunks import ChunkReader
from .joined import JoinedReader
from .reader import Reader
from .sparse import SPARSE_FORMATS
from .spread import SpreadReader
from .text import TextReader
from .workbook import open_workbook

if TYPE_CHECKING:
    from .typed.reader import Store


def open_reader(source: Source, options: ReadOptions) -> Reader:
    """The table in a file."""
    if source.format in SPARSE_FORMATS:
        raise DataError(
            f"Cannot read {source.name} as a table: it is a sparse matrix. Give it as the only "
            "input, and use --labels in place of --out."
        )
    if source.format in UNREAD:
        raise DataError(
            f"{source.name} is {source.format}, which kseed does not read. "
            f"Save the table as CSV or Parquet, {UNREAD[source.format][1]}."
        )
    if options.sheet is not None and source.format not in ("xlsx", "xls", "parts"):
        raise UsageError(f"--sheet needs a workbook, which {source.name} is not.")
    layout = options.header, options.delimiter, options.decimal, options.encoding, options.sheet
    key = (*layout, marks_of(options.na))
    if key not in source.readers:
        source.readers[key] = _spread(_OPENERS[source.format](source, options), options)
    reader: Reader = source.readers[key]
    if options.per is None:
        return reader
    choices = (options.categories, options.raw) if isinstance(options.per, str) else None
    rolled_key = (key, frozenset(options.na), options.per, options.exclude, choices)
    if rolled_key not in source.readers:
        source.readers[rolled_key] = _rolled_up(reader, source.name, options)
    rolled_up: Reader = source.readers[rolled_key]
    return rolled_up


def stored_reader(source: Source, options: ReadOptions) -> Reader:
    """The same table, with each vector that is written in one cell left there."""
    reader = open_reader(source, options)
    return reader.stored if isinstance(reader, SpreadReader) else reader


def reader_of(X: Any, options: ReadOptions = AUTOMATIC) -> Reader:
    """The table in an array, a list of rows, a DataFrame, or an Arrow or Polars table."""
    if type(X).__module__.startswith("scipy.sparse"):
        raise DataError("X is a sparse matrix. Pass X.toarray(), or reduce its columns first.")
    if options.per is not None:
        open_log = partial(_log_reader, options=replace(options, per=None))
        chunks = X.to_delayed() if hasattr(X, "map_partitions") else None
        return _rolled_up(ChunkReader(chunks, open_log) if chunks else open_log(X), "X", options)
    if hasattr(X, "__dask_graph__"):
        X = X.compute()
    if type(X).__name__ == "LazyFrame":
        X = X.collect()
    if store := _store_of(X):
        return _spread(_typed(store, options), options)
    if type(X).__name__ == "MaskedArray":
        X = X.astype(np.float64).filled(np.nan)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise DataError("The rows of X differ in length. Pad the short ones with NaN.") from error
    return _spread(_array_reader(array, "X", options), options)


def _log_reader(X: Any, options: ReadOptions) -> Reader:
    """A DataFrame's named index, which may be the key or the date, follows its columns."""
    X = X.to_frame() if type(X).__name__ == "Series" and hasattr(X, "index") else X
    levels = getattr(getattr(X, "index", None), "names", ())
    if names := [name for name in levels if name is not None and name not in X.columns]:
        X = X.reset_index(names)
        X = X.iloc[:, np.roll(np.arange(X.shape[1]), -len(names))]
    return reader_of(X, options)


def _store_of(X: Any) -> "Store | None":
    pandas = sys.modules.get("pandas")
    is_frame = pandas and isinstance(X, pandas.DataFrame | pandas.Series)
    if not (is_frame or hasattr(X, "to_pandas")):
        return None
    import pyarrow as pa

    from .typed.frame import ColumnStore, TableStore

    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns") and not is_frame:
        X = pa.table(X)
    else:
        X = X if is_frame else X.to_pandas()
        X = X.to_frame() if X.ndim == 1 else X
    if not min(X.shape):
        raise NoRowsError(f"There is no data in X: its shape is {X.shape}.")
    return TableStore.of(X, "X") if isinstance(X, pa.Table) else ColumnStore.of_frame(X, "X")


def _spread(reader: Reader, options: ReadOptions) -> Reader:
    return SpreadReader(reader, marks_of(options.na)) if reader.heading.vectors else reader


def _rolled_up(log: Reader, name: str, options: ReadOptions) -> Reader:
    from ..per.reader import roll_up

    return roll_up(log, name, options)


def _typed(store: "Store", options: ReadOptions) -> Reader:
    from .typed.reader import TypedReader

    return TypedReader(store, marks_of(options.na))


def _array_reader(array: NDArray[Any], name: str, options: ReadOptions) -> Reader:
    rows = as_rows(array, name)
    if rows.dtype.kind in "biuf":
        return ArrayReader(rows)
    from .typed.frame import ColumnStore

    return _typed(ColumnStore.of_array(rows, name), options)


def _open_text(source: Source, options: ReadOptions) -> Reader:
    file = as_text(source, options.encoding)
    notation = None if options.delimiter else notation_of(file.path)
    if notation == "json":
        from .typed.json import read_json

        return _typed(read_json(file, options.header), options)
    if notation == "arff":
        from .typed.arff import read_arff

        return _typed(read_arff(file), options)
    return TextReader(file, find_layout(file, options))


def _open_npy(source: Source, options: ReadOptions) -> Reader:
    array, mapping = map_npy(source)
    reader = _array_reader(array, source.name, options)
    if isinstance(reader, ArrayReader):
        return replace(reader, source=source, mapping=mapping)
    return reader


def _open_arrow(source: Source, options: ReadOptions) -> Reader:
    from .typed.parquet import ParquetStore, read_feather

    store = ParquetStore(source) if source.format == "parquet" else read_feather(source)
    if not store.fields:
        raise NoRowsError(f"There is no data in {source.name}: it has no columns.")
    return _typed(store, options)


def _open_parts(source: Source, options: ReadOptions) -> Reader:
    return JoinedReader(source, partial(open_reader, options=replace(options, per=None)))


_OPENERS: dict[str, Callable[[Source, ReadOptions], Reader]] = {
    "text": _open_text,
    "npy": _open_npy,
    "parquet": _open_arrow,
    "feather": _open_arrow,
    "xlsx": open_workbook,
    "xls": open_workbook,
    "parts": _open_parts,
}
