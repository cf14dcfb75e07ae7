"""The reader that reads each kind of input."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.errors import DataError, NoRowsError, UsageError
from ..cells import marks_of
from ..options import AUTOMATIC, ReadOptions
from ..sources.source import Source
from .array import ArrayReader, as_rows, map_npy
from .frame import FrameReader
from .joined import JoinedReader
from .reader import Reader
from .sparse import SPARSE_FORMATS
from .text import open_text
from .workbook import open_workbook


def open_reader(source: Source, options: ReadOptions) -> Reader:
    """The table in a file."""
    if source.format not in _OPENERS:
        raise DataError(f"Cannot read {source.name} as a table: it is {_NO_TABLES[source.format]}.")
    if options.sheet is not None and source.format not in ("xlsx", "xls", "parts"):
        raise UsageError(f"--sheet needs a workbook, which {source.name} is not.")
    key = (
        options.header,
        options.delimiter,
        options.decimal,
        options.encoding,
        options.sheet,
        marks_of(options.na),
    )
    if key not in source.readers:
        source.readers[key] = _OPENERS[source.format](source, options)
    reader: Reader = source.readers[key]
    return reader


def reader_of(X: Any, options: ReadOptions = AUTOMATIC) -> Reader:
    """The table in an array, a list of rows or a DataFrame."""
    if type(X).__module__.startswith("scipy.sparse"):
        raise DataError("X is a sparse matrix. Pass X.toarray(), or reduce its columns first.")
    if hasattr(X, "__dask_graph__"):
        X = X.compute()
    if hasattr(X, "to_pandas"):  # Arrow and Polars tables
        X = X.to_pandas()
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame | pandas.Series):
        if X.empty:
            raise NoRowsError(f"There is no data in X: its shape is {X.shape}.")
        return FrameReader(pandas.DataFrame(X), marks_of(options.na))
    if type(X).__name__ == "MaskedArray":
        X = X.astype(np.float64).filled(np.nan)
    try:
        return _array_reader(np.asarray(X), "X", options)
    except DataError:
        raise
    except ValueError as error:
        raise DataError("The rows of X differ in length. Pad the short ones with NaN.") from error


def _array_reader(array: NDArray[Any], name: str, options: ReadOptions) -> Reader:
    rows = as_rows(array, name)
    if rows.dtype.kind in "biuf":
        return ArrayReader(rows)
    return FrameReader(
        import_module("pandas").DataFrame(rows.ravel() if rows.dtype.names else rows),
        marks_of(options.na),
    )


def _open_npy(source: Source, options: ReadOptions) -> Reader:
    array, mapping = map_npy(source)
    reader = _array_reader(array, source.name, options)
    return (
        replace(reader, source=source, mapping=mapping)
        if isinstance(reader, ArrayReader)
        else reader
    )


def _open_parquet(source: Source, options: ReadOptions) -> Reader:
    from .parquet import ParquetReader

    return ParquetReader(source, marks_of(options.na))


def _open_parts(source: Source, options: ReadOptions) -> Reader:
    return JoinedReader(source, partial(open_reader, options=options))


_NO_TABLES = dict.fromkeys(SPARSE_FORMATS, "a sparse matrix, which must be the only input")
_OPENERS: dict[str, Callable[[Source, ReadOptions], Reader]] = {
    "text": open_text,
    "npy": _open_npy,
    "parquet": _open_parquet,
    "xlsx": open_workbook,
    "xls": open_workbook,
    "parts": _open_parts,
}
