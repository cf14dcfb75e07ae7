"""Everything that parsing a text file needs to know, found before it starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import NamedTuple

from ...kinds.cells import (
    Marks,
    is_blank,
    is_number,
    is_word,
    marks_of,
)
from ...kinds.kind import Reason
from ...kinds.recognise import length_of_vectors, why_not_numeric
from ...runtime.errors import UsageError
from ..columns.finder import listing
from ..options import ReadOptions
from ..readers.reader import Heading
from .decimal_mark import choose_decimal, thousands_note
from .delimiter import DELIMITER_NAMES, ONE_COLUMN
from .file import TextFile, encode, readable
from .footer import measured
from .outline import Outline, find_outline
from .records import GAPS, SPACES, Record, RowShape, split_records
from .second_row import joined_names

_DIGIT = re.compile(r"\d")
_ROOM_TO_GROW = 1.1  # an estimate of the rows that falls short costs a copy of all the values
_NAMES_ROWS = re.compile(r"(?i)name|label|(id|key|item|product|city|country)$")


class Suspect(NamedTuple):
    """A last row that is no data if it adds up these columns. The data then stop at `end`."""

    text: str
    columns: list[int]
    end: int


@dataclass(frozen=True)
class Layout:
    heading: Heading
    delimiter: str
    decimal: str | None  # None if the first rows hold only whole numbers
    header: Record | None  # its start is a byte offset
    names: list[str]  # the header's cells, one per column
    start: int  # the bytes of the data rows
    end: int
    shape: RowShape  # of the numeric columns, those that are mostly filled
    marks: Marks
    expected_rows: int
    suspect: Suspect | None
    spare_cells: int  # that separators at the end of a usual row make
    has_second_row: bool  # of names, which only the heading has

    @property
    def fewest_cells(self) -> int:
        """A row may leave out the text and the blanks at its end."""
        return self.shape.numeric[-1] + 1 if self.shape.numeric else 1

    @property
    def width(self) -> int:
        return len(self.heading.names)

    @property
    def is_one_text_column(self) -> bool:
        return self.width == 1 and self.shape.textual

    def is_row(self, record: Record) -> bool:
        """Whether a record between `start` and `end` is a data row."""
        if record.is_empty:
            return self.width == 1
        if record.without(self.marks).is_comment(self.shape):
            return False
        if self.is_one_text_column:  # a message may well be the column's name
            return True
        header, text = self.header, record.text.lstrip("\ufeff")  # joined files keep their marks
        repeats_header = header and (record.cells == header.cells or text == header.text)
        return not repeats_header or not any(map(is_word, record.cells))

    def plain_rows(self, text: str) -> list[str] | None:
        """The lines of `text`, if each is plainly a full data row. That saves splitting them."""
        ending, is_spaced = "\r\n" if "\r" in text else "\n", self.delimiter in (SPACES, GAPS)
        if "#" in text or "!" in text or not text.endswith(ending):  # comments
            return None
        if '"' in text and (is_spaced or not _has_simple_quotes(text, self.delimiter)):
            return None
        if self.header and self.delimiter.join(self.header.cells) in text.replace('"', ""):
            return None
        lines = text.removesuffix(ending).split(ending)
        if ending != "\n" and not text.count("\r") == text.count("\n") == len(lines):
            return None
        if is_spaced and any(name in text for name in self.names[-1:]):
            return None  # the header again, perhaps aligned in another way
        is_full = set(map(str.count, lines, repeat(self.delimiter))) == {self.width - 1}
        return lines if is_full and all(map(_DIGIT.search, lines)) else None


def _has_simple_quotes(text: str, delimiter: str) -> bool:
    """Whether all quotes enclose whole cells, which hold no delimiter, quote or line break."""
    inner = rf'[^"{re.escape(delimiter)}\r\n]'
    return bool(re.fullmatch(rf'(?:[^"]++|(?<!{inner})"{inner}++"(?!{inner}|"))*+', text))


def find_layout(file: TextFile, options: ReadOptions) -> Layout:
    """Settle what `options` leave open, or stop and name the flag that would."""
    if options.decimal not in (None, ".", ","):
        raise UsageError(f"--decimal takes . or , and not {options.decimal!r}.")
    outline = find_outline(file, options)
    rows, names, second = outline.first_rows, _names(outline), outline.second_row
    regular = (row.length for row in rows if len(row.cells) <= outline.shape.width)
    width = len(names) or max(regular, default=rows[0].length)
    data = [row for row in rows if row.cells != names] or rows  # joined files repeat the header
    columns = list(zip(*((row.cells + [""] * width)[:width] for row in data), strict=True))
    heading = _heading(joined_names(names, second.cells) if second else names, columns)
    numeric = {c: cells for c, cells in enumerate(columns) if c not in heading.not_numeric}
    decimal = options.decimal or choose_decimal(numeric.values(), outline.delimiter, file.name)
    notes = _notes(outline, decimal, file.encoding)
    if decimal and not options.decimal:
        notes += thousands_note(numeric.values(), decimal)
    filled = [c for c, cells in numeric.items() if 2 * sum(map(bool, cells)) >= len(data)]
    row_bytes = sum(len(row.text) for row in rows) / len(rows)
    return Layout(
        replace(heading, notes=notes, decimal=decimal),
        outline.delimiter,
        decimal,
        outline.header,
        names,
        outline.start,
        outline.end,
        RowShape(filled, width, outline.shape.textual),
        marks_of(options.na),
        expected_rows=int(_ROOM_TO_GROW * (outline.end - outline.start) / row_bytes),
        suspect=_suspect(outline, list(numeric)),
        spare_cells=max(0, outline.shape.width - width),
        has_second_row=second is not None,
    )


def _suspect(outline: Outline, numeric: list[int]) -> Suspect | None:
    if not outline.last_rows:
        return None
    before, last = outline.last_rows
    gap = last.start - before.start - len(before.text)  # empty rows
    columns = measured(last, numeric)
    end = outline.end - len(encode(last.text)) - gap
    return Suspect(last.text.strip(), columns, end) if columns else None


def _names(outline: Outline) -> list[str]:
    """The header's cells, one per column. Separators at the ends of lines make no column."""
    header, rows, delimiter = outline.header, outline.first_rows, outline.delimiter
    if header is None:
        return []
    usual = outline.shape.width
    cells = header.cells
    if outline.second_row:
        return cells[: max(header.length, outline.second_row.length)]
    if delimiter == SPACES and len(cells) > usual:  # names with spaces in them
        spaced = next(split_records(header.text, GAPS)).cells
        cells = spaced if len(spaced) in (usual, usual - 1) else cells
    # R and pandas write no name above the row names.
    if rows[0].length == usual == len(cells) + 1 and _has_row_names(cells, rows, delimiter):
        return ["", *cells]
    used = max(min(row.length, len(cells)) for row in rows)
    return cells[: max(used, header._replace(cells=cells).length)]


def _has_row_names(names: list[str], rows: list[Record], delimiter: str) -> bool:
    """Whether a cell more than there are names is the row's name, and no half of a number."""
    if delimiter in ("\t", SPACES, GAPS) or rows[0].text.startswith('"'):
        return True
    if len({row.cells[0] for row in rows}) < len(rows):
        return False
    if delimiter != ",":
        return True
    columns = list(zip(*(row.cells for row in rows), strict=False))[1:]
    if any(all(cell.isdigit() and len(cell) == 3 for cell in cells) for cells in columns[1:]):
        return False  # they may be thousands
    # Without a decimal point, the extra cell may be the fraction after a bare decimal comma.
    has_points = any("." in cell and is_number(cell) for cell in chain.from_iterable(columns))
    return has_points or (len(names) > 2 and not _NAMES_ROWS.search(names[0].strip()))


def _heading(names: list[str], columns: Sequence[Sequence[str]]) -> Heading:
    kinds = {column: why_not_numeric(cells) for column, cells in enumerate(columns)}
    lengths = {
        c: length_of_vectors("".join(names[c : c + 1]), columns[c])
        for c, kind in kinds.items()
        if kind == Reason.LISTS
    }
    return Heading.of(
        [readable(name).lstrip("\ufeff") for name in names] or None,
        len(columns),
        not_numeric={column: kind for column, kind in kinds.items() if kind},
        vectors={column: length for column, length in lengths.items() if length},
        unseen=frozenset(c for c, cells in enumerate(columns) if all(map(is_blank, cells))),
    )


def _notes(outline: Outline, decimal: str | None, encoding: str) -> tuple[str, ...]:
    """What was assumed, where that differs from UTF-8 with commas, points and a header."""
    delimiter, header = outline.delimiter, outline.header
    skipped = [record for record in outline.skipped if record != outline.second_row]
    spelled = DELIMITER_NAMES.get(delimiter, delimiter)
    numbered = header is not None and any(map(is_number, header.cells))
    traits = {
        f"{spelled} as the delimiter": delimiter not in (",", ONE_COLUMN),
        "decimal commas": decimal == ",",
        "no header": header is None,
        "a header of two rows": outline.second_row is not None,
        "a header of numbers (--no-header makes it data)": numbered,
        f"the {encoding} encoding": encoding != "utf-8",
    }
    found = [trait for trait, holds in traits.items() if holds]
    notes = [f"Read with {', '.join(found)}."] if found else []
    if skipped:
        notes.append(f"Skipped as no data: {listing([r.text.strip() for r in skipped], 4)}.")
    return tuple(notes)
