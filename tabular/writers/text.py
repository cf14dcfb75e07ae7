"""The user's text file again, byte for byte, with cells added to its header and data rows."""

import codecs
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from numpy.typing import NDArray

from ..readers.text import TextReader
from ..text.dialect import ONE_COLUMN
from ..text.file import decode
from ..text.layout import Layout
from ..text.records import GAPS, SPACES, Record, regular_lines
from .added import AddedColumns, with_blanks

_DIGIT = re.compile(r"\d")
_MARKDOWN_RULE = re.compile(r"\A(\|[-:| ]*[-: ])\|(?=[\r\n])")


def write_text(file: BinaryIO, reader: TextReader, added: AddedColumns) -> None:
    encoder = codecs.getincrementalencoder(reader.file.encoding)("surrogateescape")
    for text in _pieces(reader, added):
        file.write(encoder.encode(text))


def _pieces(reader: TextReader, added: AddedColumns) -> Iterator[str]:
    layout, original, delimiter = reader.layout, reader.file, reader.layout.delimiter
    if delimiter == ONE_COLUMN:
        delimiter = ";" if any(b"," in chunk.data for chunk in reader.chunks()) else ","

    above = decode(original.read(0, layout.start))
    if header := layout.header:
        before = decode(original.read(0, header.start))
        width = layout.width - (layout.names[0] != header.cells[0])  # R names no row names
        header = header._replace(text=above[len(before) :][: len(header.text)])
        names = _extended(header, width, delimiter, delimiter.join(added.names))
        below = above[len(before) + len(header.text) :]
        above = before + names + _MARKDOWN_RULE.sub(r"\1" + "|---" * len(added.names), below)
    yield above

    def new_cells(rows: int) -> Iterator[str]:
        columns = [_spelled(column, reader.decimal, delimiter) for column in added.take(rows)]
        return map(delimiter.join, zip(*columns, strict=True))

    for chunk in reader.chunks():
        text = chunk.text
        ending = "\r\n" if "\r" in text else "\n"
        if lines := _only_rows(text, ending, layout):
            yield (
                ending.join(map(delimiter.join, zip(lines, new_cells(len(lines)), strict=True)))
                + ending
            )
            continue
        records = reader.records(chunk)
        if '""' in text:  # the file itself may have a backslash for the first of them
            text = decode(original.read(chunk.offset, chunk.offset + len(chunk.data)))
            records = [r._replace(text=text[r.start : r.start + len(r.text)]) for r in records]
        is_row = list(map(layout.is_row, records))
        cells = new_cells(sum(is_row))
        yield "".join(
            _extended(record, layout.width, delimiter, next(cells)) if row else record.text
            for record, row in zip(records, is_row, strict=True)
        )
    yield decode(original.read(layout.end, original.size))


def _only_rows(text: str, ending: str, layout: Layout) -> list[str] | None:
    """The lines of `text`, if all are full data rows with that ending and need no closer look."""
    lines = regular_lines(text, layout.delimiter, layout.width)
    if not lines or ending.join(lines) + ending != text:
        return None
    has_header = layout.header and layout.delimiter.join(layout.header.cells) in text
    return None if has_header or not all(map(_DIGIT.search, lines)) else lines


def _extended(record: Record, width: int, delimiter: str, added: str) -> str:
    """The record with `added` in the column after `width`, however many cells it has."""
    line = record.text.rstrip("\r\n")
    ending = record.text[len(line) :]
    if (spare := len(record.cells) - width) and delimiter not in (SPACES, GAPS):
        line = line.rsplit(delimiter, spare)[0] if spare > 0 else line + delimiter * -spare
    return f"{line}{delimiter}{added}{ending}"


def _spelled(column: NDArray[Any], decimal: str | None, delimiter: str) -> list[str]:
    cells = list(map(str, with_blanks(column)))
    if delimiter in (SPACES, GAPS):
        cells = [cell or "NA" for cell in cells]
    return [cell.replace(".", ",") for cell in cells] if decimal == "," != delimiter else cells
