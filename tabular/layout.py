"""Everything that parsing a text file needs to know, settled before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..geometry.errors import UsageError
from .cells import is_blank, is_number, why_not_numeric
from .columns import listing
from .dialect import (
    DELIMITER_NAMES,
    ONE_COLUMN,
    choose_decimal,
)
from .options import ReadOptions
from .outline import Outline, find_outline
from .records import GAPS, SPACES, Record, split_records
from .sheet import Heading
from .text_file import TextFile, encode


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
    outline = find_outline(file, options)
    rows, names = outline.first_rows, _names(outline)
    regular = (row.length for row in rows if len(row.cells) <= outline.usual_width)
    width = len(names) or max(regular, default=rows[0].length)
    columns = list(zip(*((row.cells + [""] * width)[:width] for row in rows), strict=True))
    heading = _heading(names, columns)
    numeric = {c: cells for c, cells in enumerate(columns) if c not in heading.not_numeric}
    decimal = options.decimal or choose_decimal(numeric.values(), outline.delimiter, file.name)
    mostly_filled = [c for c, cells in numeric.items() if 2 * sum(map(bool, cells)) >= len(rows)]
    row_bytes = sum(len(row.text) for row in rows) / len(rows)
    return Layout(
        replace(heading, notes=_notes(outline, decimal, file.encoding)),
        outline.delimiter,
        decimal,
        outline.header,
        names,
        outline.start,
        outline.end,
        fewest_cells=max(mostly_filled, default=0) + 1,
        expected_rows=int(1.1 * (outline.end - outline.start) / row_bytes),
    )


def _names(outline: Outline) -> list[str]:
    """The header's cells, one per column. Separators at the ends of lines make no column."""
    header, rows, delimiter = outline.header, outline.first_rows, outline.delimiter
    if header is None:
        return []
    usual = outline.usual_width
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


def _heading(names: list[str], columns: Sequence[Sequence[str]]) -> Heading:
    kinds = {column: why_not_numeric(cells) for column, cells in enumerate(columns)}
    return Heading.of(
        [encode(name).decode(errors="replace").lstrip("\ufeff") for name in names] or None,
        len(columns),
        not_numeric={column: kind for column, kind in kinds.items() if kind},
        unseen=frozenset(c for c, cells in enumerate(columns) if all(map(is_blank, cells))),
    )


def _notes(outline: Outline, decimal: str | None, encoding: str) -> tuple[str, ...]:
    """What was assumed, where that differs from UTF-8 with commas, points and a header."""
    delimiter, header, skipped = outline.delimiter, outline.header, outline.skipped
    spelled = DELIMITER_NAMES.get(delimiter, delimiter)
    numbered = header is not None and any(map(is_number, header.cells))
    traits = {
        f"{spelled} as the delimiter": delimiter not in (",", ONE_COLUMN),
        "decimal commas": decimal == ",",
        "no header": header is None,
        "a header of numbers (--no-header makes it data)": numbered,
        f"the {encoding} encoding": encoding != "utf-8",
    }
    found = [trait for trait, holds in traits.items() if holds]
    notes = [f"Read with {', '.join(found)}."] if found else []
    if skipped:
        notes.append(f"Skipped as no data: {listing([r.text.strip() for r in skipped], 4)}.")
    return tuple(notes)
