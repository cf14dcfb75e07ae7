"""The user's table with columns added, in its own layout or the format that the path names."""

import codecs
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..geometry.errors import DataError, UsageError
from ..geometry.progress import announce
from .cells import as_numbers
from .dialect import ONE_COLUMN
from .formats import open_sheet
from .options import ReadOptions
from .records import GAPS, SPACES, Record
from .sheet import Sheet, claim_name
from .source import Source
from .text_file import decode
from .text_sheet import TextSheet
from .workbook import excel_library, write_workbook
from .write import delimited

Columns = Mapping[str, NDArray[Any]]
_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_UNWRITTEN = (".npy", ".npz", ".xls", ".xlsm", ".ods", ".json", ".zip", ".zst", ".feather")
_DELIMITERS = {".csv": (",", ";"), ".tsv": ("\t",)}  # the first, unless the input has another


def check_table_output(path: str) -> None:
    """Refuse, before the work, a format that cannot be written."""
    suffix = _suffixes(path)[0]
    if suffix in _UNWRITTEN:
        raise UsageError(f"--out cannot write {suffix}. Give a .csv, .tsv, .xlsx or .parquet path.")
    if suffix == ".xlsx":
        excel_library("xlsxwriter")


def write_table(
    file: BinaryIO, path: str, source: Source, options: ReadOptions, added: Iterable[Columns]
) -> list[str]:
    """Write the source's table with the `added` columns, which come in blocks of any size.

    Returns the names that the columns got, since an existing column keeps its own.
    """
    sheet = open_sheet(source, options)
    feed = _Feed(added, sheet.heading.names)
    suffix, compressor = _suffixes(path)
    with _compressed(file, compressor) as target:
        if suffix == ".xlsx":
            write_workbook(target, chain([_header(sheet, feed)], _typed_rows(sheet, feed)))
        elif suffix in (".parquet", ".pq"):
            from .write_parquet import write_parquet

            write_parquet(target, sheet, feed.names, feed.take)
        elif type(sheet) is TextSheet and _keeps_layout(sheet, suffix, source):
            _extend_text(target, sheet, feed)
        else:
            delimiter = _DELIMITERS.get(suffix, ",")[0]
            target.write(delimited([_header(sheet, feed)], delimiter))
            for rows in sheet.rows():
                target.write(delimited(feed.extend(rows), delimiter))
    feed.finish()
    return feed.names


class _Feed:
    """Hands out the added columns in the amounts that the table's rows ask for."""

    def __init__(self, blocks: Iterable[Columns], existing: Sequence[str]) -> None:
        self._blocks = iter(blocks)
        first = next(self._blocks)
        self._left = list(first.values())
        self._done = 0
        taken = {name.casefold() for name in existing}
        self.names = [claim_name(name, taken) for name in first]

    def take(self, count: int) -> list[NDArray[Any]]:
        while len(self._left[0]) < count:
            if (block := next(self._blocks, None)) is None:
                raise _changed()
            self._left = list(map(np.concatenate, zip(self._left, block.values(), strict=True)))
        taken = [column[:count] for column in self._left]
        self._left = [column[count:] for column in self._left]
        self._done += count
        announce("Writing the table", self._done)
        return taken

    def extend(self, rows: Sequence[Sequence[Any]]) -> Iterator[list[Any]]:
        columns = [_with_blanks(column) for column in self.take(len(rows))]
        return ([*row, *cells] for row, *cells in zip(rows, *columns, strict=True))

    def finish(self) -> None:
        if len(self._left[0]) or next(self._blocks, None):
            raise _changed()


def _changed() -> DataError:
    return DataError("The input changed while it was read, so --out would not match. Try again.")


def _with_blanks(column: NDArray[Any]) -> list[Any]:
    return ["" if cell != cell else cell for cell in column.tolist()]


def _suffixes(path: str) -> tuple[str, str | None]:
    """The format's suffix, and the module that compresses it."""
    name = PurePath(path.lower())
    compressor = _COMPRESSORS.get(name.suffix)
    return PurePath(name.stem).suffix if compressor else name.suffix, compressor


def _compressed(file: BinaryIO, compressor: str | None) -> AbstractContextManager[Any]:
    if compressor == "gzip":  # with no name and no time, the same table gives the same bytes
        return import_module("gzip").GzipFile("", "wb", 6, file, mtime=0)  # type: ignore[no-any-return]
    return import_module(compressor).open(file, "wb") if compressor else nullcontext(file)


def _keeps_layout(sheet: TextSheet, suffix: str, source: Source) -> bool:
    if suffix not in _DELIMITERS or suffix == _suffixes(source.name)[0]:
        return True
    return sheet.layout.delimiter in _DELIMITERS[suffix]


def _header(sheet: Sheet, feed: _Feed) -> list[str]:
    written = sheet.layout.names if isinstance(sheet, TextSheet) else None
    return [*(written or sheet.heading.names), *feed.names]


def _typed_rows(sheet: Sheet, feed: _Feed) -> Iterator[list[Any]]:
    for rows in sheet.rows():
        if type(sheet) is TextSheet:  # a workbook types each cell, so marks such as NA can stay
            text = sheet.heading.not_numeric
            rows = [
                [
                    cell if column in text or number is None else number
                    for column, (cell, number) in enumerate(
                        zip(row, as_numbers(row, sheet.decimal or "."), strict=True)
                    )
                ]
                for row in rows
            ]
        yield from feed.extend(rows)


def _extend_text(file: BinaryIO, sheet: TextSheet, feed: _Feed) -> None:
    """Copy the file, and append cells to its header and its data rows."""
    layout, original = sheet.layout, sheet.file
    encoder = codecs.getincrementalencoder(original.encoding)("surrogateescape")
    delimiter = layout.delimiter
    if delimiter == ONE_COLUMN:
        delimiter = ";" if any(b"," in chunk.data for chunk in sheet.chunks()) else ","

    def extended(record: Record, cells: str) -> str:
        line = record.text.rstrip("\r\n")
        ending = record.text[len(line) :]
        if (spare := len(record.cells) - layout.width) and delimiter not in (SPACES, GAPS):
            line = line.rsplit(delimiter, spare)[0] if spare > 0 else line + delimiter * -spare
        return f"{line}{delimiter}{cells}{ending}"

    above = decode(original.read(0, layout.start))
    if header := layout.header:
        before = decode(original.read(0, header.start))
        names = extended(
            header._replace(cells=header.cells + [""] * (layout.names[:1] != header.cells[:1])),
            delimiter.join(feed.names),
        )
        above = before + names + above[len(before) + len(header.text) :]
    file.write(encoder.encode(above))
    for chunk in sheet.chunks():
        records = sheet.records(chunk)
        is_row = list(map(layout.is_row, records))
        columns = [_spelled(column, sheet.decimal, delimiter) for column in feed.take(sum(is_row))]
        added = map(delimiter.join, zip(*columns, strict=True))
        lines = (
            extended(record, next(added)) if row else record.text
            for record, row in zip(records, is_row, strict=True)
        )
        file.write(encoder.encode("".join(lines)))
    file.write(encoder.encode(decode(original.read(layout.end, original.size))))


def _spelled(column: NDArray[Any], decimal: str | None, delimiter: str) -> list[str]:
    cells = list(map(str, _with_blanks(column)))
    if delimiter in (SPACES, GAPS):
        cells = [cell or "NA" for cell in cells]
    return [c.replace(".", ",") for c in cells] if decimal == "," != delimiter else cells
