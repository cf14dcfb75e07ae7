"""The user's table with columns added, in its own layout or the format that the path names."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...kinds.cells import as_numbers
from ...runtime.arrays import Indices
from ...runtime.errors import UsageError
from ..options import ReadOptions
from ..readers.array import ArrayReader
from ..readers.formats import open_reader, stored_reader
from ..readers.reader import Reader
from ..readers.text import TextReader
from ..readers.workbook import excel_library
from ..sources.source import Source
from ..text.file import readable
from .added import AddedBlock, AddedColumns
from .arrays import write_matrix
from .delimited import delimited, without_formulas
from .extensions import GEOJSON, JSON_LINES, PARQUET, is_table_format, suffixes, unpacked_name
from .text import write_text
from .workbook import MOST_ROWS, check_size, write_workbook

_DELIMITERS = {".csv": (",", ";"), ".tsv": ("\t",)}  # the first, unless the input has another


def check_table_output(path: str, source: Source, options: ReadOptions) -> None:
    """Refuse, before the work, a format that cannot be written."""
    suffix = suffixes(path)[0]
    if suffix == ".xlsx":
        excel_library("xlsxwriter")
    if suffix == GEOJSON:
        from .geojson import collection_in, places_in

        if not collection_in(stored_reader(source, options)):
            places_in(open_reader(source, options), options)
    if is_table_format(suffix) or Path(path).is_fifo():
        return
    is_own = source.format == "text" and suffix == suffixes(unpacked_name(source.name))[0]
    if not (is_own and type(stored_reader(source, options)) is TextReader):
        raise UsageError(
            f"--out cannot write {suffix}. Give a .csv, .tsv, .txt, .xlsx, .parquet, .jsonl or "
            ".geojson path."
        )


def check_picks_output(path: str, source: Source, options: ReadOptions) -> None:
    suffix, compressor = suffixes(path)
    is_npy = (suffix, compressor, source.format, options.transpose) == (".npy", None, "npy", False)
    if is_npy and isinstance(stored_reader(source, options), ArrayReader):
        return
    if suffix == ".xlsx":
        excel_library("xlsxwriter")
    if suffix == GEOJSON or not is_table_format(suffix):
        raise UsageError(
            f"--picks cannot write {suffix}. Give a .csv, .tsv, .xlsx, .parquet or .jsonl path, or "
            ".npy for the rows of such a matrix."
        )


def check_table_fits(path: str, source: Source, options: ReadOptions) -> None:
    """Refuse, before the work, a table that a workbook cannot hold."""
    if suffixes(path)[0] == ".xlsx":
        reader = stored_reader(source, options)
        rows = reader.expected_rows
        if isinstance(reader, TextReader) and rows > MOST_ROWS // 4:  # it is only an estimate
            rows = sum(len(block.values) for block in reader.blocks((), ()))
        check_size(1 + rows, 1 + len(reader.heading.names))


def write_table(
    file: BinaryIO,
    path: str,
    source: Source,
    options: ReadOptions,
    blocks: Iterable[AddedBlock],
    chosen: Indices | None = None,
) -> list[str]:
    """Write the source's table, or its `chosen` rows, with added columns in `blocks` of any size.

    Returns the names that the columns got, since an existing column keeps its own.
    """
    reader = stored_reader(source, options)
    added = AddedColumns(blocks, reader.heading.names, chosen)
    suffix, compressor = suffixes(path)
    if suffix == ".npy":  # which has no room for more columns
        assert isinstance(reader, ArrayReader)
        write_matrix(file, path, np.ascontiguousarray(reader.array[chosen]), ())
        return []
    with _compressed(file, compressor) as target:
        if suffix == ".xlsx":
            write_workbook(target, chain([_header(reader, added)], _typed_rows(reader, added)))
        elif suffix in PARQUET:
            from .typed import write_parquet

            write_parquet(target, reader, added)
        elif suffix in JSON_LINES:
            from .typed import write_json_lines

            write_json_lines(target, reader, added)
        elif suffix == GEOJSON:
            _write_geojson(target, source, options, added)
        elif type(reader) is TextReader and _keeps_layout(reader, suffix, source):
            if chosen is None:
                write_text(target, reader, added)
            else:
                own = reader.layout.delimiter
                _write_delimited(target, reader, added, own if own in ";\t|" else ",")
        else:
            _write_delimited(target, reader, added, _DELIMITERS.get(suffix, ",")[0])
    added.finish()
    return added.names


def _write_geojson(
    file: BinaryIO, source: Source, options: ReadOptions, added: AddedColumns
) -> None:
    from .geojson import collection_in, places_in, write_collection, write_points

    stored = stored_reader(source, options)
    if collection := collection_in(stored):
        write_collection(file, collection, added)
    else:
        write_points(file, stored, added, places_in(open_reader(source, options), options))


def _write_delimited(file: BinaryIO, reader: Reader, added: AddedColumns, delimiter: str) -> None:
    """What a typed file stores as text must stay text. A text file's cells have no type to keep."""
    is_typed = type(reader) is not TextReader
    width = 0 if is_typed else len(reader.heading.names)
    for rows in chain([[_header(reader, added)]], map(added.extend, added.rows_of(reader))):
        safe = ([*row[:width], *without_formulas(row[width:])] for row in rows)
        file.write(delimited(safe, delimiter))


def _compressed(file: BinaryIO, compressor: str | None) -> AbstractContextManager[Any]:
    if compressor == "gzip":  # with no name and no time, the same table gives the same bytes
        return gzip.GzipFile("", "wb", 6, file, mtime=0)
    return import_module(compressor).open(file, "wb") if compressor else nullcontext(file)


def _keeps_layout(reader: TextReader, suffix: str, source: Source) -> bool:
    if suffix not in _DELIMITERS or suffix == suffixes(source.name)[0]:
        return True
    return reader.layout.delimiter in _DELIMITERS[suffix]


def _header(reader: Reader, added: AddedColumns) -> list[str]:
    layout = reader.layout if isinstance(reader, TextReader) else None
    written = layout.names if layout and not layout.has_second_row else None
    return [*map(readable, written or reader.heading.names), *added.names]


def _typed_rows(reader: Reader, added: AddedColumns) -> Iterator[list[Any]]:
    for rows in added.rows_of(reader):
        if type(reader) is TextReader:
            rows = [_typed(row, reader) for row in rows]
        yield from added.extend(rows)


def _typed(row: Sequence[str], reader: TextReader) -> list[Any]:
    """A workbook types each cell by itself, so marks such as NA can stay among numbers."""
    numbers = as_numbers(row, reader.decimal)
    return [
        cell if column in reader.heading.not_numeric or numbers[column] is None else numbers[column]
        for column, cell in enumerate(row)
    ]
