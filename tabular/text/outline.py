"""Where a text file holds its table, judged from its first and last lines."""

import re
from dataclasses import dataclass
from itertools import islice

from ...kinds.cells import Marks, is_blank, is_number, marks_of
from ...kinds.kind import Reason
from ...kinds.recognise import why_not_numeric
from ...runtime.errors import DataError, NoRowsError
from .. import limits
from ..options import ReadOptions
from ..readers.reader import SAMPLE_ROWS
from .delimiter import SEP_LINE, choose_delimiter, usual_width
from .file import TextFile, decode, encode, with_quotes_doubled
from .footer import find_bottom, first_subtotal, may_hold_sums
from .header import Top, find_top
from .records import Record, RowShape, split_records

# Bounds on the time that a look at the file takes.
_SAMPLE_BYTES, _TAIL_BYTES, _SHAPING_ROWS = 1 << 17, 1 << 15, 200
_FEWEST_LINES = 12  # however long they are: a title, a header, and rows enough to judge numbers
_PROSE_WORDS = 3  # in the mean cell of free text; names and places have fewer


@dataclass(frozen=True)
class Outline:
    delimiter: str
    shape: RowShape
    header: Record | None  # its start is a byte offset
    first_rows: list[Record]
    start: int  # the bytes of the data rows
    end: int
    skipped: list[Record]  # titles, comments, units, totals and notes
    last_rows: list[Record]  # the last two, if the second may be the sums of all the others
    second_row: Record | None  # of the header


def find_outline(file: TextFile, options: ReadOptions) -> Outline:
    text = _head(file)
    delimiter = choose_delimiter(text, options, file.name)
    lines = list(islice(split_records(text, delimiter), SAMPLE_ROWS))
    if any(len(line.cells) > limits.TEXT_COLUMNS for line in lines):
        raise DataError(
            f"{file.name} has more than {limits.TEXT_COLUMNS:,} columns, the limit for text. "
            "Save it as NPY."
        )
    marks = marks_of(options.na)
    written = {line.start: line for line in lines}
    lines = [line.without(marks) for line in (lines[1:] if SEP_LINE.match(text) else lines)]
    shape = _shape(_plain_content(lines)[:_SHAPING_ROWS])
    records = _content(lines, shape)
    header, first_row, second = (
        find_top(records, shape, options.header) if records else Top(None, 0)
    )
    header = header and written[header.start]
    above, rows = records[:first_row], records[first_row:]
    if not rows:
        raise NoRowsError(f"There are no data rows in {file.name}, only a header, text or nothing.")

    def offset(record: Record) -> int:
        return file.start + len(encode(text[: record.start]))

    first = rows[0]
    if header:  # empty rows below it are blanks in one column, and else are counted
        first = next(r for r in lines if r.start > above[-1].start and (r.is_empty or r is first))
    elif options.header is not False:
        header = _commented_header(lines, first, delimiter)
    heading_at = header.start if header else None
    skipped = [r for r in lines if r.start < first.start and r.start != heading_at]
    end, footer, last_rows = _find_end(file, offset(first), delimiter, shape, marks)
    skipped = [record for record in skipped + footer if not record.is_empty]
    encoded = encode(text)
    if end < file.start + len(encoded):  # the footer lies within the first lines
        length = len(decode(encoded[: end - file.start]))
        rows = [row for row in rows if row.start < length] or rows
    if subtotal := first_subtotal(rows, shape.numeric):
        raise DataError(
            f"{file.name}, line {file.line_at(offset(subtotal))}: {subtotal.filled[0][:40]!r} adds "
            "up the rows above it. Remove the subtotals, which would be clustered as data."
        )
    header = header and header._replace(start=offset(header))
    return Outline(delimiter, shape, header, rows, offset(first), end, skipped, last_rows, second)


def _head(file: TextFile) -> str:
    """The first whole lines: a fixed amount, or more if lines are long."""
    data, lines = b"", 0
    for chunk in file.chunks(file.start, file.size, None):
        data += chunk.data
        lines += max(chunk.data.count(b"\n"), chunk.data.count(b"\r"))
        if lines >= _FEWEST_LINES or len(data) > limits.LINE_BYTES:
            break
    enough = max(_SAMPLE_BYTES, len(data) * _FEWEST_LINES // max(1, lines))
    cut = re.compile(rb"\r\n?|\n").search(data, enough)
    head = data[: cut.end()] if cut else data
    if _is_binary(head):
        raise DataError(
            f"Cannot read {file.name}: it holds binary data, and is not NPY, Parquet or a "
            "workbook. If it is text, give its --encoding."
        )
    return decode(with_quotes_doubled(head))


def _is_binary(data: bytes) -> bool:
    """Text may use a few control codes, but not half of them, nor a NUL for every tenth byte."""
    codes = sum(code in data for code in range(32))
    return codes > 16 or 10 * data.count(0) > len(data)


def _plain_content(records: list[Record]) -> list[Record]:
    """The records that are not empty and can be no comment, unless most start with #."""
    content = [record for record in records if record.has_content]
    plain = [record for record in content if not record.is_hashed]
    return plain if 2 * len(plain) >= len(content) else content


def _content(lines: list[Record], shape: RowShape) -> list[Record]:
    """Without empty lines and comments. Above a table of text, comments go by their look alone."""
    top = next((at for at, line in enumerate(lines) if line.has_content), 0)
    above = shape._replace(textual=False)
    leading = [r for r in lines[:top] if not r.text.startswith("!") and _is_content(r, above)]
    return leading + [r for r in lines[top:] if _is_content(r, shape)]


def _is_content(record: Record, shape: RowShape) -> bool:
    if not record.is_hashed:
        return record.has_content
    names_a_counter = record.cells[0] == "#" and record.has_content
    return names_a_counter or not record.is_comment(shape)


def _shape(records: list[Record]) -> RowShape:
    """What the columns hold further down, whatever stands above them."""
    width = usual_width(records)
    usual = [record.cells for record in records if len(record.cells) == width]
    columns = list(zip(*usual[len(usual) // 3 :], strict=True))
    kinds = {
        c: why_not_numeric(cells)
        for c, cells in enumerate(columns)
        if not all(map(is_blank, cells))
    }
    numeric = [c for c, kind in kinds.items() if not kind]
    text = [columns[c] for c, kind in kinds.items() if kind == Reason.TEXT]
    has_prose = any(len(" ".join(cells).split()) >= _PROSE_WORDS * len(cells) for cells in text)
    textual = len(text) >= 2 * len(numeric) or (has_prose and len(numeric) <= 2)
    return RowShape(numeric, width, textual and bool(text))


def _from_outside_quotes(tail: str) -> str:
    """From the first line that no quoted cell runs into: an even number of quotes follows."""
    quotes, start = tail.count('"'), 0
    for line in tail.splitlines(keepends=True):
        if start and not quotes % 2:
            return tail[start:]
        quotes, start = quotes - line.count('"'), start + len(line)
    return tail


def _find_end(
    file: TextFile, start: int, delimiter: str, shape: RowShape, marks: Marks
) -> tuple[int, list[Record], list[Record]]:
    """The offset after the last data row, the lines beyond it, and `Outline.last_rows`."""
    begin = max(start, file.size - _TAIL_BYTES - 32 * shape.width)
    tail = decode(with_quotes_doubled(file.read(begin, file.size)))
    if begin > start and '"' in tail:
        tail = _from_outside_quotes(tail)
    records = [record.without(marks) for record in split_records(tail, delimiter)]
    bottom, numeric = find_bottom(records, shape), shape.numeric
    end = file.size - sum(len(encode(record.text)) for record in records[bottom:])
    rows = [record for record in records[:bottom] if not record.is_empty]
    is_suspect = len(rows) > 1 and (begin == start or may_hold_sums(rows[-1], rows[1:-1], numeric))
    return end, records[bottom:], rows[-2:] if is_suspect else []


def _commented_header(records: list[Record], first: Record, delimiter: str) -> Record | None:
    """The names that numpy.savetxt and instruments put in a comment just above the data."""
    above = next((r for r in reversed(records) if r.start < first.start), None)
    if above is None or not above.text.startswith(("#", "%")):
        return None
    for bare in split_records(re.sub(r"^[#%]+(?! of ) *", "", above.text), delimiter):
        if bare.length == first.length and not any(map(is_number, bare.cells)):
            return above._replace(cells=bare.cells)
    return None
