"""The user's text file again, byte for byte, with cells added to its header and data rows."""

import codecs
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, BinaryIO

from numpy.typing import NDArray

from ...runtime.errors import DataError
from ..readers.text import TextReader
from ..text.delimiter import ONE_COLUMN
from ..text.file import Chunk, decode
from ..text.records import GAPS, SPACES, Record
from .added import AddedColumns, with_blanks
from .delimited import without_formulas

_MARKDOWN_RULE = re.compile(r"\A(\|[-:| ]*[-: ])\|(?=[\r\n])")


def write_text(file: BinaryIO, reader: TextReader, added: AddedColumns) -> None:
    encoder = codecs.getincrementalencoder(reader.file.encoding)("surrogateescape")
    delimiter = reader.layout.delimiter
    if delimiter == ONE_COLUMN:
        delimiter = ";" if any(b"," in chunk.data for chunk in reader.chunks()) else ","
    file.write(encoder.encode(_above_rows(reader, added.names, delimiter)))
    for chunk in reader.chunks():
        try:
            file.write(encoder.encode(_chunk_with_cells(chunk, reader, added, delimiter)))
        except UnicodeEncodeError as error:
            raise DataError(
                f"A cluster's name has {error.object[error.start]!r}, which the input's encoding, "
                f"{reader.file.encoding}, lacks. Save the input as UTF-8, or give --out an .xlsx "
                "or .parquet path."
            ) from error
    file.write(encoder.encode(decode(reader.file.read(reader.layout.end, reader.file.size))))


def _above_rows(reader: TextReader, names: list[str], delimiter: str) -> str:
    """The lines above the data, with `names` added to the header."""
    layout, header = reader.layout, reader.layout.header
    if header is None:
        return decode(reader.file.read(0, layout.start))
    before = decode(reader.file.read(0, header.start))
    rest = decode(reader.file.read(header.start, layout.start))
    written, below = rest[: len(header.text)], rest[len(header.text) :]
    lacks_first_name = layout.names[0] != header.cells[0]  # as R writes above its row names
    width = layout.width - 1 if lacks_first_name else layout.width
    line = _extended(header._replace(text=written), width, delimiter, delimiter.join(names))
    return before + line + _MARKDOWN_RULE.sub(r"\1" + "|---" * len(names), below)


def _chunk_with_cells(chunk: Chunk, reader: TextReader, added: AddedColumns, delimiter: str) -> str:
    def new_cells(rows: int) -> Iterator[str]:
        columns = [_spelled(column, reader.decimal, delimiter) for column in added.take(rows)]
        return map(delimiter.join, zip(*columns, strict=True))

    layout, text = reader.layout, chunk.text
    ending = "\r\n" if "\r" in text else "\n"
    if lines := layout.plain_rows(text):
        rows = map(delimiter.join, zip(lines, new_cells(len(lines)), strict=True))
        return ending.join(rows) + ending
    records = reader.records(chunk)
    if '""' in text:  # the file itself may have a backslash for the first of them
        text = decode(reader.file.read(chunk.offset, chunk.offset + len(chunk.data)))
        records = [r._replace(text=text[r.start : r.start + len(r.text)]) for r in records]
    are_rows = list(map(layout.is_row, records))
    cells = new_cells(sum(are_rows))
    return "".join(
        _extended(record, layout.width, delimiter, next(cells)) if is_row else record.text
        for record, is_row in zip(records, are_rows, strict=True)
    )


def _extended(record: Record, width: int, delimiter: str, added: str) -> str:
    """The record with `added` in the column after `width`, however many cells it has."""
    line = record.text.rstrip("\r\n")
    ending = record.text[len(line) :]
    spare = len(record.cells) - width
    if spare and delimiter not in (SPACES, GAPS):
        line = line.rsplit(delimiter, spare)[0] if spare > 0 else line + delimiter * -spare
    return f"{line}{delimiter}{added}{ending}"


def _spelled(column: NDArray[Any], decimal: str, delimiter: str) -> list[str]:
    if column.dtype == object:
        return list(map(cache(partial(_quoted, delimiter=delimiter)), column.tolist()))
    cells = list(map(str, with_blanks(column)))
    if delimiter in (SPACES, GAPS):
        cells = [cell or "NA" for cell in cells]
    if decimal == "," and delimiter != ",":
        cells = [cell.replace(".", ",") for cell in cells]
    return cells


def _quoted(name: str, delimiter: str) -> str:
    name = str(without_formulas([name])[0])
    is_spaced = delimiter in (SPACES, GAPS)  # where an empty cell would vanish
    is_plain = not (delimiter in name or '"' in name or (is_spaced and not name))
    return name if is_plain else '"' + name.replace('"', '""') + '"'
