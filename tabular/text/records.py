"""Text to rows of cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...kinds.cells import Marks, is_blank, is_marked, is_word, parse_numbers
from ...runtime.arrays import Floats
from .. import limits

SPACES = " "  # any run of spaces and tabs
GAPS = "  "  # two spaces or more, so that a cell may hold single ones
# How much of a table tells what its rows look like. These only bound the time that it takes.
COMPARED_ROWS, COMPARED_COLUMNS = 50, 1000
_CELL = {
    SPACES: re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t\r\n]+)'),
    GAPS: re.compile(r'"((?:[^"]|"")*)"(?!\S)|([^ \t\r\n]+(?: [^ \t\r\n]+)*)'),
}
_NO_CONTENT = re.compile(r"#[ \r\n#]|![ \r\n!A-Za-z]|```|~~~")
_RULE = re.compile(r"(?=.*[-=_]{3})[-=_\s|+:]+")


class RowShape(NamedTuple):
    """What a table's rows look like, which tells them from the lines around them."""

    numeric: Sequence[int]
    width: int
    textual: bool  # mostly prose or categories, so that numbers cannot vouch for a row

    @property
    def starts_with_text(self) -> bool:
        return self.textual and 0 not in self.numeric


class Record(NamedTuple):
    start: int  # in characters, within the text that was split
    text: str  # as written, with its line ending
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def has_content(self) -> bool:
        """False for an empty line, a plain comment and a code fence."""
        return not (self.is_empty or _NO_CONTENT.match(self.text) or self._is_remark)

    @property
    def _is_remark(self) -> bool:
        """MATLAB's kind of comment, and not a header such as `% of total,count`."""
        return self.text.startswith(("% ", "%%")) and not self.cells[0].strip("%")

    @property
    def is_hashed(self) -> bool:
        return self.text.startswith(("#", "!")) and not is_blank(self.cells[0])

    def is_comment(self, shape: RowShape) -> bool:
        """Whether it starts with # or !, and is not a row such as `#1 Pizza,4,5`."""
        if not self.is_hashed:
            return False
        numeric, width, _ = shape
        if shape.starts_with_text:  # a message may start with anything
            return len(self.cells) < width or self.length > width
        if 0 in numeric or self.cells[0].startswith(("# ", "##")) or self.filled == ["#"]:
            return True
        faults = sum(c >= len(self.cells) or is_word(self.cells[c]) for c in numeric)
        return 2 * faults >= len(numeric) or self.length > width

    def without(self, marks: Marks) -> "Record":
        """The record with a standard mark in place of the user's own marks for a blank."""
        if not marks:
            return self
        return self._replace(cells=["NA" if is_marked(c, marks) else c for c in self.cells])

    @property
    def is_rule(self) -> bool:
        return _RULE.fullmatch(self.text) is not None

    @property
    def length(self) -> int:
        """The number of cells, without empty ones at the end."""
        length = len(self.cells)
        while length and not self.cells[length - 1].strip():
            length -= 1
        return length


def split_records(text: str, delimiter: str) -> Iterator[Record]:
    """Every record of `text`, empty lines included. A quoted cell may span lines."""
    lines = io.StringIO(text, newline="").readlines()
    start = 0
    for written, cells in _split_lines(lines, delimiter, quoted='"' in text):
        yield Record(start, written, cells)
        start += len(written)


def numbers_in(rows: Sequence[Record], columns: Sequence[int]) -> Floats:
    """The numbers in those rows that have all the columns, by the decimal mark that reads more."""
    cells = [row.cells[c] for row in rows if len(row.cells) > columns[-1] for c in columns]
    values = parse_numbers(cells, ".")
    if np.isinf(values).any():
        values = min(values, parse_numbers(cells, ","), key=lambda v: np.isinf(v).sum())
    return np.where(np.isinf(values), np.nan, values).reshape(-1, len(columns))


def _split_lines(lines: list[str], delimiter: str, quoted: bool) -> Iterator[tuple[str, list[str]]]:
    if delimiter == SPACES and not quoted:
        yield from ((line, line.split()) for line in lines)
    elif delimiter in _CELL:
        for line in lines:
            found = _CELL[delimiter].findall(line)
            yield line, [bare or inner.replace('""', '"') for inner, bare in found]
    elif not quoted:
        yield from ((line, line.rstrip("\r\n").split(delimiter)) for line in lines)
    else:
        csv.field_size_limit(2 * limits.LINE_BYTES)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        done = 0
        for cells in reader:
            spanned, done = lines[done : reader.line_num], reader.line_num
            if len(spanned) > 1 and _are_whole_rows(spanned, delimiter, len(cells)):
                yield from _split_lines(spanned, delimiter, quoted=False)
            else:
                yield "".join(spanned), cells


def _are_whole_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether a quote that spans these lines is a mere character, as in a dump that quotes nothing.

    Prose is full of commas, so they tell only where the quoting is broken as well.
    """
    counts = [line.count(delimiter) for line in lines if line.strip()]
    return min(counts) >= max(1, width - 1) and (delimiter != "," or _is_misquoted(lines))


def _is_misquoted(lines: list[str]) -> bool:
    try:
        next(csv.reader(lines, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False
