"""The sheet that reads each kind of input."""

import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry.errors import DataError, NoRowsError, UsageError
from .array_sheet import ArraySheet, as_rows, map_npy
from .frame_sheet import FrameSheet
from .options import ReadOptions
from .sheet import Sheet
from .source import Source
from .text_sheet import open_text
from .workbook import open_workbook


def open_sheet(source: Source, options: ReadOptions) -> Sheet:
    """The table in a file."""
    if source.format not in _OPENERS:
        raise DataError(
            f"Cannot read {source.name} as a table: it is a {source.format} archive. "
            "Unpack it, or give --affinity if it is a sparse graph."
        )
    if options.sheet is not None and source.format not in ("xlsx", "xls", "parts"):
        raise UsageError(f"--sheet needs a workbook, which {source.name} is not.")
    key = options.header, options.delimiter, options.decimal, options.encoding, options.sheet
    if key not in source.sheets:
        source.sheets[key] = _OPENERS[source.format](source, options)
    sheet: Sheet = source.sheets[key]
    return sheet


def sheet_of(X: Any) -> Sheet:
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
        return FrameSheet(pandas.DataFrame(X))
    if type(X).__name__ == "MaskedArray":
        X = X.astype(np.float64).filled(np.nan)
    try:
        return _array_sheet(np.asarray(X), "X")
    except DataError:
        raise
    except ValueError as error:
        raise DataError("The rows of X differ in length. Pad the short ones with NaN.") from error


def _array_sheet(array: NDArray[Any], name: str) -> Sheet:
    rows = as_rows(array, name)
    if rows.dtype.kind in "biuf":
        return ArraySheet(rows)
    return FrameSheet(import_module("pandas").DataFrame(rows.ravel() if rows.dtype.names else rows))


def _open_npy(source: Source, _: ReadOptions) -> Sheet:
    array, mapping = map_npy(source)
    sheet = _array_sheet(array, source.name)
    return (
        replace(sheet, source=source, mapping=mapping) if isinstance(sheet, ArraySheet) else sheet
    )


def _open_parquet(source: Source, _: ReadOptions) -> Sheet:
    from .parquet_sheet import ParquetSheet

    return ParquetSheet(source)


def _open_parts(source: Source, options: ReadOptions) -> Sheet:
    from .parts import JoinedSheet

    return JoinedSheet(source, options)


_OPENERS: dict[str, Callable[[Source, ReadOptions], Sheet]] = {
    "text": open_text,
    "npy": _open_npy,
    "parquet": _open_parquet,
    "xlsx": open_workbook,
    "xls": open_workbook,
    "parts": _open_parts,
}
