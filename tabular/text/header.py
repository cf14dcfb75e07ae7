"""Where the data rows begin: below any titles, the header and its units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...kinds.cells import BOOLEANS, is_blank, is_date, is_number, is_word
from .footer import is_total
from .number_names import has_numbers_for_names
from .records import COMPARED_COLUMNS, COMPARED_ROWS, Record, RowShape, numbers_in
from .second_row import further_rows
from .word_names import describing_rows, is_like

_UNIT = re.compile(
    r"[(\[].*[)\]]|in \S+|\S*[%°$€£/²³µ]\S*|[kcmnud]?[mgls]|units?|count|none|h|min|sec|ft|in|lbs?"
    r"|mph|deg|[kMhm]?(Pa|Hz|Wh?|V|A|J|N|B)|[KCFc]|USD|EUR|GBP|years?|days?|yrs?|pp[mb]|pcs|kcal"
)
_NO_UNITS = re.compile(r'(?=.*-)[-\s,;|"]+')
_MOST_LINES_ABOVE = 200  # a bound on the search, well above an instrument's list of settings


class Top(NamedTuple):
    header: Record | None
    first_row: int  # among the records that were searched
    second_row: Record | None = None  # of the header


def find_top(records: Sequence[Record], shape: RowShape, header: bool | None) -> Top:
    """The header and the first data row among a file's first records, none empty or a comment."""
    described = 0 if header is False else describing_rows(records)
    if described:
        return Top(records[0], 1 + described)
    if header is not False and (further := further_rows(records, shape.width)):
        return Top(records[further.start - 1], further.stop, records[further.start])
    if not shape.numeric:
        return _top_of_text(records, shape.width, header)
    fills = sorted(len(record.filled) for record in records[:COMPARED_ROWS])
    rows = _Rows(records, shape.numeric[:COMPARED_COLUMNS], fills[2 * len(fills) // 3])
    near = range(min(len(records), _MOST_LINES_ABOVE))
    sure = next((i for i in near if rows.is_surely_data(i)), 1)
    start = next((i for i in near if i >= sure or rows.may_be_data(i)), 0)
    headings = [i for i in range(min(sure, len(records))) if rows.is_heading(i)]
    if not headings and rows.is_index_heading(max(0, start - 1)):
        headings = [max(0, start - 1)]
    if header is False:
        return Top(None, headings[-1] if headings else start)
    if not headings:
        if not (header or has_numbers_for_names(records[start], rows.below(start))):
            return Top(None, start)
        headings = [start]
    at, first_row = rows.choose_among(headings)
    while first_row < len(records) and (
        _is_underline(records[first_row]) or rows.is_leading_total(first_row)
    ):
        first_row += 1
    return Top(records[at], first_row)


def _top_of_text(records: Sequence[Record], width: int, header: bool | None) -> Top:
    """With no numbers to go by, the first full row is the header, unless it is like the rest."""
    names = width - 1 if width > 2 else width  # the row names may have none
    full = (
        at
        for at, record in enumerate(records[:_MOST_LINES_ABOVE])
        if len(record.cells) >= names and 2 * len(record.filled) > names
    )
    is_above_index = width > 1 and not records[0].cells[0].strip()
    at = 0 if is_above_index else next(full, 0)
    if header is False or (header is None and is_like(records[at], records[at + 1 :])):
        return Top(None, at)
    is_underlined = at + 1 < len(records) and _is_underline(records[at + 1])
    return Top(records[at], at + 2 if is_underlined else at + 1)


def _is_underline(record: Record) -> bool:
    """A rule under the header, or a row of units that are all dashes."""
    is_units = len(record.cells) > 1 and _NO_UNITS.fullmatch(record.text)
    return bool(is_units or record.is_rule)


@dataclass(frozen=True)
class _Rows:
    """A file's first records, judged by what they have in the numeric columns."""

    records: Sequence[Record]
    numeric: Sequence[int]
    fill: int  # how many cells a typical row fills

    def below(self, row: int) -> Sequence[Record]:
        return self.records[row + 1 : row + COMPARED_ROWS]

    def cells(self, row: int) -> list[str]:
        cells = self.records[row].cells
        return [cells[column] for column in self.numeric if column < len(cells)]

    def count(self, row: int) -> tuple[int, int]:
        """Numbers and words in the numeric columns. `True` above amounts is a word."""
        cells = self.cells(row)
        names = sum(
            cell.strip().lower() in BOOLEANS and self.has_amounts(column, row)
            for column, cell in zip(self.numeric, cells, strict=False)
        )
        return sum(map(is_number, cells)) - names, sum(map(is_word, cells)) + names

    def has_amounts(self, column: int, row: int) -> bool:
        cells = (r.cells[column].strip().lower() for r in self.below(row) if column < len(r.cells))
        return any(is_number(cell) and cell not in (*BOOLEANS, "0", "1") for cell in cells)

    def is_surely_data(self, row: int) -> bool:
        numbers, words = self.count(row)
        return not words and 2 * numbers >= len(self.numeric) and not self.is_setting(row)

    def may_be_data(self, row: int) -> bool:
        """A full row of mostly numbers or of blanks, or any that starts with a number in place."""
        numbers, words = self.count(row)
        is_full = len(self.cells(row)) == len(self.numeric)
        filled = self.records[row].filled
        if not numbers:
            return is_full and not words and (len(filled) > 1 or is_blank(filled[0]))
        return (is_full and numbers >= words) or (0 in self.numeric and is_number(filled[0]))

    def is_setting(self, row: int) -> bool:
        """Whether it is a line such as `Year:,2026`. Above a wider table it needs no colon."""
        filled = self.records[row].filled
        if len(filled) != 2 or not is_word(filled[0]):
            return False
        return self.fill > 2 or filled[0].endswith(":")

    def is_heading(self, row: int) -> bool:
        """Whether it has more words than numbers, and is no title."""
        numbers, words = self.count(row)
        record = self.records[row]
        if len(record.cells) == self.numeric[-1] and not any(map(is_number, record.cells)):
            words = len(record.filled)  # it may lack a name for the first column
        is_title = len(record.filled) == 1 and self.fill > 1 and record.cells[0].strip()
        return words > numbers and not is_title

    def is_index_heading(self, row: int) -> bool:
        """Whether a row is the `,text` that pandas writes above its index and columns of text."""
        first, *names = self.records[row].cells
        if self.numeric != [0] or first or not names or not all(map(is_word, names)):
            return False
        return not is_like(self.records[row], self.below(row))

    def choose_among(self, headings: list[int]) -> tuple[int, int]:
        """Which of several rows of words is the header, and where the data starts."""
        lower = headings[-1]
        if len(headings) < 2 or not self.adjacent(headings[-2], lower):
            return lower, lower + 1
        top = self.top_of_descriptions(headings)
        if top is not None:
            return top, lower + 1
        return self.choose_of_two(headings[-2], lower)

    def choose_of_two(self, upper: int, lower: int) -> tuple[int, int]:
        above, below = self.records[upper].filled, self.records[lower].filled
        has_index_name = self.names_the_index(lower + 1)
        first_row = lower + 2 if has_index_name else lower + 1
        if len(set(above)) < len(below) or self.is_setting(upper):  # a title, or groups of columns
            return lower, first_row
        units = [cell for cell in below if not is_blank(cell)]
        if 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in units) > len(units):
            return upper, lower + 1
        if has_index_name:  # the level that tells more columns apart
            return (upper if len(set(below)) < len(above) else lower), first_row
        if self.describes_columns(lower):
            return upper, first_row
        if len(self.records[lower].cells) == 1 and " " in above[0] and below[0].isidentifier():
            return lower, lower + 1  # a title right above the name of a lone column
        return upper, lower  # too few words to be sure of: they are reported as bad cells

    def describes_columns(self, row: int) -> bool:
        """Whether it has three words or more, or a question for each column, and is no bad row."""
        cells = self.cells(row)
        is_excuse = len(set(cells)) == 1 < len(set(self.records[row].filled))  # Chad,tbd,tbd
        questions = {cell for cell in cells if len(cell.split()) > 2}
        is_asked = len(questions) == len(self.numeric) > 1
        return (self.count(row)[1] > 2 or is_asked) and not is_excuse

    def top_of_descriptions(self, headings: list[int]) -> int | None:
        """The first of three or more full rows of words, as names above a survey's questions."""
        run = headings[-1:]
        for row in reversed(headings[:-1]):
            if not self.adjacent(row, run[0]):
                break
            run.insert(0, row)
        top = max(run, key=lambda row: len(set(self.records[row].filled)))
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
        is_above_dates = is_date(below) and not is_date(name)
        return self.fill > 1 and is_word(name) and (not above or is_above_dates)

    def is_leading_total(self, row: int) -> bool:
        """Whether a row is called a total, and no row below it has a larger number."""
        below = self.records[row + 1 :]
        if 0 in self.numeric or not is_total(self.records[row], below):
            return False
        values = numbers_in([self.records[row], *below], self.numeric)
        return len(values) > 2 and not (values[1:] > values[0]).any()
