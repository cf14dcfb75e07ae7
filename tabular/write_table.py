"""The user's table with columns added, in its own layout or the format that the path names."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO

from ..geometry.errors import UsageError
from .cells import as_numbers
from .feed import Columns, Feed
from .formats import open_sheet
from .options import ReadOptions
from .sheet import Sheet
from .source import Source
from .text_sheet import TextSheet
from .workbook import excel_library, write_workbook
from .write import delimited
from .write_text import write_text

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_UNWRITTEN = (".npy", ".npz", ".xls", ".xlsm", ".ods", ".json", ".zip", ".zst", ".feather")
_TABLES = (".csv", ".tsv", ".parquet", ".pq", ".npy")
_DELIMITERS = {".csv": (",", ";"), ".tsv": ("\t",)}  # the first, unless the input has another


def check_table_output(path: str) -> None:
    """Refuse, before the work, a format that cannot be written."""
    suffix = _suffixes(path)[0]
    if suffix in _UNWRITTEN:
        raise UsageError(f"--out cannot write {suffix}. Give a .csv, .tsv, .xlsx or .parquet path.")
    if suffix == ".xlsx":
        excel_library("xlsxwriter")


def writable_name(name: str) -> str:
    """An input's file name, less any ending that --out cannot write, and then in .csv."""
    if _suffixes(name)[0] not in _UNWRITTEN:
        return name
    stem = str(PurePath(name).with_suffix(""))
    return writable_name(stem) if _suffixes(stem)[0] in _TABLES else f"{stem}.csv"


def write_table(
    file: BinaryIO, path: str, source: Source, options: ReadOptions, added: Iterable[Columns]
) -> list[str]:
    """Write the source's table with the `added` columns, which come in blocks of any size.

    Returns the names that the columns got, since an existing column keeps its own.
    """
    sheet = open_sheet(source, options)
    feed = Feed(added, sheet.heading.names)
    suffix, compressor = _suffixes(path)
    with _compressed(file, compressor) as target:
        if suffix == ".xlsx":
            write_workbook(target, chain([_header(sheet, feed)], _typed_rows(sheet, feed)))
        elif suffix in (".parquet", ".pq"):
            from .write_parquet import write_parquet

            write_parquet(target, sheet, feed)
        elif type(sheet) is TextSheet and _keeps_layout(sheet, suffix, source):
            write_text(target, sheet, feed)
        else:
            delimiter = _DELIMITERS.get(suffix, ",")[0]
            target.write(delimited([_header(sheet, feed)], delimiter))
            for rows in sheet.rows():
                target.write(delimited(feed.extend(rows), delimiter))
    feed.finish()
    return feed.names


def _suffixes(path: str) -> tuple[str, str | None]:
    """The format's suffix, and the module that compresses it."""
    name = PurePath(path.lower())
    compressor = _COMPRESSORS.get(name.suffix)
    return PurePath(name.stem).suffix if compressor else name.suffix, compressor


def _compressed(file: BinaryIO, compressor: str | None) -> AbstractContextManager[Any]:
    if compressor == "gzip":  # with no name and no time, the same table gives the same bytes
        return gzip.GzipFile("", "wb", 6, file, mtime=0)
    return import_module(compressor).open(file, "wb") if compressor else nullcontext(file)


def _keeps_layout(sheet: TextSheet, suffix: str, source: Source) -> bool:
    if suffix not in _DELIMITERS or suffix == _suffixes(source.name)[0]:
        return True
    return sheet.layout.delimiter in _DELIMITERS[suffix]


def _header(sheet: Sheet, feed: Feed) -> list[str]:
    written = sheet.layout.names if isinstance(sheet, TextSheet) else None
    return [*(written or sheet.heading.names), *feed.names]


def _typed_rows(sheet: Sheet, feed: Feed) -> Iterator[list[Any]]:
    for rows in sheet.rows():
        if type(sheet) is TextSheet:
            rows = [_typed(row, sheet) for row in rows]
        yield from feed.extend(rows)


def _typed(row: Sequence[str], sheet: TextSheet) -> list[Any]:
    """A workbook types each cell by itself, so marks such as NA can stay among numbers."""
    numbers = as_numbers(row, sheet.decimal or ".")
    return [
        cell if column in sheet.heading.not_numeric or numbers[column] is None else numbers[column]
        for column, cell in enumerate(row)
    ]
