"""The user's text file again, byte for byte, with cells added to its header and data rows."""

import codecs
from collections.abc import Iterator
from typing import Any, BinaryIO

from numpy.typing import NDArray

from .dialect import ONE_COLUMN
from .feed import Feed, with_blanks
from .records import GAPS, SPACES, Record
from .text_file import decode
from .text_sheet import TextSheet


def write_text(file: BinaryIO, sheet: TextSheet, feed: Feed) -> None:
    encoder = codecs.getincrementalencoder(sheet.file.encoding)("surrogateescape")
    for text in _pieces(sheet, feed):
        file.write(encoder.encode(text))


def _pieces(sheet: TextSheet, feed: Feed) -> Iterator[str]:
    layout, original, delimiter = sheet.layout, sheet.file, sheet.layout.delimiter
    if delimiter == ONE_COLUMN:
        delimiter = ";" if any(b"," in chunk.data for chunk in sheet.chunks()) else ","

    above = decode(original.read(0, layout.start))
    if header := layout.header:
        before = decode(original.read(0, header.start))
        width = layout.width - (layout.names[0] != header.cells[0])  # R names no row names
        names = _extended(header, width, delimiter, delimiter.join(feed.names))
        above = before + names + above[len(before) + len(header.text) :]
    yield above

    width = layout.width
    for chunk in sheet.chunks():
        records = sheet.records(chunk)
        is_row = list(map(layout.is_row, records))
        columns = [_spelled(column, sheet.decimal, delimiter) for column in feed.take(sum(is_row))]
        added = map(delimiter.join, zip(*columns, strict=True))
        yield "".join(
            _extended(record, width, delimiter, next(added)) if row else record.text
            for record, row in zip(records, is_row, strict=True)
        )
    yield decode(original.read(layout.end, original.size))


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
