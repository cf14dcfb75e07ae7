"""Where the data rows begin: below any titles, the header and its units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...kinds.cells import BOOLEANS, is_blank, is_date, is_number, is_word
from .footer import is_total
from .number_names import has_numbers_for_names
from .records import Record, Shape, numbers_in
from .word_names import describing_rows, is_like

_UNIT = re.compile(
    r"[(\[].*[)\]]|in \S+|\S*[%°$€£/²³µ]\S*|[kcmnud]?[mgls]|units?|count|none|h|min|sec|ft|in|lbs?"
    r"|mph|deg|[kMhm]?(Pa|Hz|Wh?|V|A|J|N|B)|[KCF]|USD|EUR|GBP|years?|days?|yrs?|pp[mb]|pcs|kcal"
)
_NO_UNITS = re.compile(r'(?=.*-)[-\s,;|"]+')
_MOST_LINES_ABOVE = 200


class Top(NamedTuple):
    header: Record | None
    first_row: int  # among the records that were searched


def find_top(records: Sequence[Record], shape: Shape, header: bool | None) -> Top:
    """The header and the first data row among a file's first records, none empty or a comment."""
    if header is not False and (described := describing_rows(records)):
        return Top(records[0], 1 + described)
    if not (numeric := shape.numeric):
        return _top_of_text(records, shape.width, header)
    fills = sorted(len(record.filled) for record in records[:50])
    rows = _Rows(records, numeric, fills[2 * len(fills) // 3])
    near = range(min(len(records), _MOST_LINES_ABOVE))
    sure = next((i for i in near if rows.is_surely_data(i)), 1)
    start = next((i for i in near if i >= sure or rows.may_be_data(i)), 0)
    above = [i for i in range(min(sure, len(records))) if rows.is_heading(i)]
    if not above and rows.is_index_heading(max(0, start - 1)):
        above = [max(0, start - 1)]
    if header is False:
        return Top(None, above[-1] if above else start)
    if not above:
        if not (header or has_numbers_for_names(records[start], records[start + 1 : start + 50])):
            return Top(None, start)
        above = [start]
    at, first_row = rows.choose_among(above)
    while first_row < len(records) and (
        _is_underline(records[first_row]) or rows.is_leading_total(first_row)
    ):
        first_row += 1
    return Top(records[at], first_row)


def _top_of_text(records: Sequence[Record], width: int, header: bool | None) -> Top:
    """With no numbers to go by, the first full row is the header, unless it is like the rest."""
    full = (
        at
        for at, record in enumerate(records[:_MOST_LINES_ABOVE])
        if len(record.cells) >= width - (width > 2) and 2 * len(record.filled) > width - (width > 2)
    )
    at = 0 if width > 1 and not records[0].cells[0].strip() else next(full, 0)
    if header is False or (header is None and is_like(records[at], records[at + 1 :])):
        return Top(None, at)
    return Top(records[at], at + 1 + any(map(_is_underline, records[at + 1 : at + 2])))


def _is_underline(record: Record) -> bool:
    """A rule under the header, or a row of units that are all dashes."""
    is_units = len(record.cells) > 1 and _NO_UNITS.fullmatch(record.text)
    return bool(is_units or record.is_rule)


@dataclass(frozen=True)
class _Rows:
    records: Sequence[Record]
    numeric: Sequence[int]
    fill: int  # how many cells a typical row fills

    def cells(self, row: int) -> list[str]:
        cells = self.records[row].cells
        return [cells[column] for column in self.numeric if column < len(cells)]

    def count(self, row: int) -> tuple[int, int]:
        """Numbers and words in the numeric columns."""
        cells = self.cells(row)
        names = sum(  # True above a column of amounts is a name
            cell.strip().lower() in BOOLEANS and not self.is_boolean(column, row)
            for column, cell in zip(self.numeric, cells, strict=False)
        )
        return sum(map(is_number, cells)) - names, sum(map(is_word, cells)) + names

    def is_boolean(self, column: int, row: int) -> bool:
        below = [
            cell for r in self.records[row + 1 : row + 50] for cell in r.cells[column : column + 1]
        ]
        return not any(
            is_number(cell) and cell.strip().lower() not in (*BOOLEANS, "0", "1") for cell in below
        )

    def is_index_heading(self, row: int) -> bool:
        """Whether a row is the `,text` that pandas writes above its index and columns of text."""
        first, *names = self.records[row].cells
        is_named = not first and bool(names) and all(map(is_word, names))
        return (
            is_named
            and self.numeric == [0]
            and not is_like(self.records[row], self.records[row + 1 : row + 50])
        )

    def is_surely_data(self, row: int) -> bool:
        numbers, words = self.count(row)
        # A line such as "Year:,2026" may stand above the header.
        return not words and 2 * numbers >= len(self.numeric) and not self.is_setting(row)

    def is_setting(self, row: int) -> bool:
        filled = self.records[row].filled
        wide = self.fill > 2
        return len(filled) == 2 and is_word(filled[0]) and (wide or filled[0].endswith(":"))

    def may_be_data(self, row: int) -> bool:
        numbers, words = self.count(row)
        full = len(self.cells(row)) == len(self.numeric)
        filled = self.records[row].filled
        if not full and 0 not in self.numeric and filled[1:] == [str(len(self.numeric))]:
            return False  # word2vec's first line: the numbers of rows and columns
        if not numbers:
            return full and not words and (len(filled) > 1 or is_blank(filled[0]))
        return is_number(filled[0]) or (full and numbers >= words)

    def is_heading(self, row: int) -> bool:
        numbers, words = self.count(row)
        record = self.records[row]
        if len(record.cells) == self.numeric[-1] and not any(map(is_number, record.cells)):
            words = len(record.filled)  # it may lack a name for the first column
        is_title = len(record.filled) == 1 < self.fill and record.cells[0].strip()
        return words > numbers and not is_title

    def choose_among(self, above: list[int]) -> tuple[int, int]:
        """Which of several rows of words is the header, and where the data starts."""
        lower = above[-1]
        if len(above) < 2 or not self.adjacent(above[-2], lower):
            return lower, lower + 1
        if (top := self.top_of_descriptions(above)) is not None:
            return top, lower + 1
        upper = above[-2]
        names, below = self.records[upper].filled, self.records[lower].filled
        first_row = lower + 1 + self.names_the_index(lower + 1)
        if len(set(names)) < len(below) or self.is_setting(upper):  # a title, or groups of columns
            return lower, first_row
        units = [cell for cell in below if not is_blank(cell)]
        if 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in units) > len(units):
            return upper, lower + 1
        is_excuse = len(set(self.cells(lower))) == 1 < len(set(below))  # Chad,no data,no data
        questions = {cell for cell in self.cells(lower) if len(cell.split()) > 2}
        is_asked = len(questions) == len(self.numeric) > 1
        if first_row > lower + 1 or ((self.count(lower)[1] > 2 or is_asked) and not is_excuse):
            return (
                upper if len(set(below)) < len(names) or first_row == lower + 1 else lower
            ), first_row
        if len(self.records[lower].cells) == 1 and " " in names[0] and below[0].isidentifier():
            return lower, lower + 1
        return upper, lower  # too few words to be sure of: they are reported as bad cells

    def top_of_descriptions(self, above: list[int]) -> int | None:
        """The first of three or more full rows of words, as names above a survey's questions."""
        run = above[-1:]
        for row in reversed(above[:-1]):
            if not self.adjacent(row, run[0]):
                break
            run.insert(0, row)
        distinct = [len(set(self.records[row].filled)) for row in run]
        top = run[distinct.index(max(distinct))]
        is_block = run[-1] - top >= 2 and all(self.count(row)[1] > 1 for row in run if row >= top)
        return top if is_block and not self.is_setting(top) else None

    def adjacent(self, upper: int, lower: int) -> bool:
        record = self.records[upper]
        return record.start + len(record.text) == self.records[lower].start

    def names_the_index(self, row: int) -> bool:
        """Whether a row is the `Date,,,` that pandas writes below a header of several rows."""
        if row + 1 >= len(self.records) or self.records[row].length != 1:
            return False
        above, name, below = (record.cells[0] for record in self.records[row - 1 : row + 2])
        return self.fill > 1 and is_word(name) and (not above or is_date(below) > is_date(name))

    def is_leading_total(self, row: int) -> bool:
        """Whether a row is called a total, and no row below it has a larger number."""
        below = self.records[row + 1 :]
        if 0 in self.numeric or not is_total(self.records[row], below):
            return False
        values = numbers_in([self.records[row], *below], self.numeric)
        return len(values) > 2 and not (values[1:] > values[0]).any()
