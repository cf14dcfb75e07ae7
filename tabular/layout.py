"""How a text file holds its table, judged from its first and last lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from ..geometry.errors import DataError, UsageError
from . import limits
from .cells import is_blank, is_number, why_not_numeric
from .dialect import (
    DELIMITER_NAMES,
    ONE_COLUMN,
    SEP_LINE,
    choose_decimal,
    choose_delimiter,
    usual_width,
)
from .margins import find_bottom, find_top
from .options import ReadOptions
from .records import GAPS, SPACES, Record, split_records
from .sheet import SAMPLE_ROWS, Heading
from .text_file import TextFile, decode, encode

_SAMPLE_BYTES = 1 << 17
_FEWEST_LINES = 12
_TAIL_BYTES = 1 << 14


@dataclass(frozen=True)
class Layout:
    heading: Heading
    delimiter: str
    decimal: str | None  # None if the first rows hold only whole numbers
    header: Record | None  # its start is a byte offset
    names: list[str]  # the header's cells, one per column
    start: int  # the bytes of the data rows
    end: int
    fewest_cells: int  # a row may leave out the text and the blanks at its end
    expected_rows: int

    @property
    def width(self) -> int:
        return len(self.heading.names)

    def is_row(self, record: Record) -> bool:
        """Whether a record between `start` and `end` is a data row."""
        if record.is_empty:
            return self.width == 1
        first = record.cells[0]
        if record.text.startswith("#") and not is_blank(first):
            is_text = 0 in self.heading.not_numeric and len(record.cells) >= self.fewest_cells
            return is_text and not record.text.startswith("# ")
        repeats_header = self.header and record.cells == self.header.cells
        return not repeats_header or any(map(is_number, record.cells))


def find_layout(file: TextFile, options: ReadOptions) -> Layout:
    """Settle what `options` leave open, or stop and name the flag that would."""
    if options.decimal not in (None, ".", ","):
        raise UsageError(f"--decimal takes . or , and not {options.decimal!r}.")
    text = _head(file)
    delimiter = choose_delimiter(text, options, file.name)
    everything = list(islice(split_records(text, delimiter), SAMPLE_ROWS))
    records = _content(everything, declared=bool(SEP_LINE.match(text)))
    if not records:
        raise DataError(f"There are no data rows in {file.name}.")
    if max(len(record.cells) for record in records) > limits.TEXT_COLUMNS:
        raise DataError(
            f"{file.name} has more than {limits.TEXT_COLUMNS:,} columns, the limit for text. "
            "Save it as NPY."
        )

    def offset(record: Record) -> int:
        return file.start + len(encode(text[: record.start]))

    usual = usual_width(records[:200])
    numeric = _numeric_columns([r for r in records[:200] if len(r.cells) == usual])
    top = find_top(records, numeric, options.header, file.name)
    rows = records[top.first_row :]
    if not rows:
        raise DataError(f"There are no data rows in {file.name}, only a header or text.")
    start = offset(rows[0])
    end, footer = _find_end(file, start, delimiter, numeric, usual)
    kept = len(decode(file.read(start, min(end, start + 4 * len(text))))) + rows[0].start
    rows = [row for row in rows if row.start < kept]

    header = top.header
    if header is None and options.header is not False:
        header = _commented_header(everything, rows[0], delimiter)
    names = _names(header, rows, delimiter, usual)
    width = (
        len(names)
        if header
        else max(r.length for r in rows if len(r.cells) <= usual or r is rows[0])
    )
    columns = list(zip_longest(*(row.cells for row in rows), fillvalue=""))[:width]
    columns += [()] * (width - len(columns))
    heading = _heading(names if header else None, columns)
    measured = {c: cells for c, cells in enumerate(columns) if c not in heading.not_numeric}
    decimal = options.decimal or choose_decimal(measured.values(), delimiter, file.name)
    required = [c for c, cells in measured.items() if 2 * sum(map(bool, cells)) >= len(rows)]
    layout = Layout(
        heading,
        delimiter,
        decimal,
        header and header._replace(start=offset(header)),
        names,
        start,
        end,
        fewest_cells=max(required, default=0) + 1,
        expected_rows=int(1.1 * (end - start) * len(rows) / sum(len(row.text) for row in rows)),
    )
    skipped = [r for r in records[: top.first_row] if r is not top.header] + footer
    return replace(layout, heading=replace(heading, notes=_notes(layout, file, skipped)))


def _head(file: TextFile) -> str:
    """The first whole lines: a fixed amount, or more if lines are long."""
    data = b""
    for chunk in file.chunks(file.start, file.size, None):
        data += chunk.data
        lines = max(data.count(b"\n"), data.count(b"\r"))
        if lines >= _FEWEST_LINES or len(data) > limits.LINE_BYTES:
            break
    enough = max(_SAMPLE_BYTES, len(data) * _FEWEST_LINES // max(1, lines if data else 1))
    cut = re.compile(rb"\r\n?|\n").search(data, enough)
    head = data[: cut.end()] if cut else data
    if b"\0" in head:
        raise DataError(f"{file.name} holds binary data. If it is text, give its --encoding.")
    return decode(head)


def _content(records: list[Record], declared: bool) -> list[Record]:
    """The records that are not empty, a comment or a sep= line."""
    content = [r for r in records[declared:] if not (r.is_empty or r.text.startswith(("# ", "##")))]
    hashed = [r.text[0] == "#" and r.cells[0] != "#" and not is_blank(r.cells[0]) for r in content]
    if 2 * sum(hashed) > len(content):  # colours or ranks
        return content
    return [record for record, comment in zip(content, hashed, strict=True) if not comment]


def _numeric_columns(records: list[Record]) -> list[int]:
    """The columns that hold numbers further down, whatever stands above them."""
    lower = [record.cells for record in records[len(records) // 3 :]]
    return [
        column
        for column, cells in enumerate(zip(*lower, strict=True))
        if not why_not_numeric(cells) and not all(map(is_blank, cells))
    ]


def _find_end(
    file: TextFile, start: int, delimiter: str, numeric: list[int], width: int
) -> tuple[int, list[Record]]:
    """The offset after the last data row, and the lines with text beyond it."""
    tail = decode(file.read(max(start, file.size - _TAIL_BYTES - 32 * width), file.size))
    if tail.count('"') % 2 and len(encode(tail)) < file.size - start:  # it began inside quotes
        tail = tail[tail.index('"') + 1 :]
    records = list(split_records(tail, delimiter))
    footer = records[find_bottom(records, numeric, width) :]
    size = sum(len(encode(record.text)) for record in footer)
    return file.size - size, [record for record in footer if not record.is_empty]


def _commented_header(records: list[Record], first: Record, delimiter: str) -> Record | None:
    """The names that numpy.savetxt and instruments put in a comment just above the data."""
    above = next((r for r in reversed(records) if r.start < first.start), None)
    if above is None or not above.text.startswith("#"):
        return None
    for bare in split_records(above.text.lstrip("# "), delimiter):
        if bare.length == first.length and not any(map(is_number, bare.cells)):
            return above._replace(cells=bare.cells)
    return None


def _names(header: Record | None, rows: list[Record], delimiter: str, usual: int) -> list[str]:
    """The header's cells, one per column. Separators at the ends of lines make no column."""
    if header is None:
        return []
    cells = header.cells
    if delimiter == SPACES and len(cells) > usual:  # names with spaces in them
        spaced = next(split_records(header.text, GAPS)).cells
        cells = spaced if len(spaced) in (usual, usual - 1) else cells
    # R and pandas write no name above the row names.
    row_names = delimiter in ("\t", SPACES, GAPS) or rows[0].text.startswith('"')
    if row_names and rows[0].length == usual == len(cells) + 1:
        return ["", *cells]
    used = max(min(row.length, len(cells)) for row in rows)
    return cells[: max(used, header._replace(cells=cells).length)]


def _heading(names: list[str] | None, columns: Sequence[Sequence[str]]) -> Heading:
    kinds = {column: why_not_numeric(cells) for column, cells in enumerate(columns)}
    return Heading.of(
        names and [encode(name).decode(errors="replace").lstrip("\ufeff") for name in names],
        len(columns),
        not_numeric={column: kind for column, kind in kinds.items() if kind},
        unseen=frozenset(c for c, cells in enumerate(columns) if all(map(is_blank, cells))),
    )


def _notes(layout: Layout, file: TextFile, skipped: list[Record]) -> tuple[str, ...]:
    """What was assumed, where that differs from UTF-8 with commas, points and a header."""
    usual_delimiter = layout.delimiter in (",", ONE_COLUMN)
    delimiter = DELIMITER_NAMES.get(layout.delimiter, layout.delimiter)
    numbered = layout.header is not None and any(map(is_number, layout.names))
    traits = {
        f"{delimiter} as the delimiter": not usual_delimiter,
        "decimal commas": layout.decimal == ",",
        "no header": layout.header is None,
        "the first row as the header (--no-header makes it data)": numbered,
        f"the {file.encoding} encoding": file.encoding != "utf-8",
    }
    found = [trait for trait, holds in traits.items() if holds]
    notes = [f"Read with {', '.join(found)}."] if found else []
    if skipped:
        lines = ", ".join(repr(record.text.strip()[:30]) for record in skipped[:4])
        more = f" and {len(skipped) - 4} more" if len(skipped) > 4 else ""
        notes.append(f"Not data, so skipped: {lines}{more}.")
    return tuple(notes)
