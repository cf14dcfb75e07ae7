"""Where the data rows begin: below any titles, the header and its units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.errors import DataError
from .cells import is_blank, is_number, is_word, parse_numbers, plain_numbers
from .records import Record

_UNIT = re.compile(
    r"[(\[].*[)\]]|in \S+|\S*[%°$€£/²³µ]\S*|[kcmnud]?[mgls]|units?|count|none|h|min|sec|ft|in|lbs?"
    r"|mph|deg|[kMhm]?(Pa|Hz|Wh?|V|A|J|N|B)|[KCF]|USD|EUR|GBP|years?|days?|yrs?|pp[mb]|pcs|kcal"
)
_NO_UNITS = re.compile(r'(?=.*-)[-\s,;|"]+')
_MOST_LINES_ABOVE = 200


class Top(NamedTuple):
    header: Record | None
    first_row: int  # among the records that were searched


def find_top(records: Sequence[Record], numeric: Sequence[int], header: bool | None) -> Top:
    """The header and the first data row among a file's first records, none empty or a comment."""
    if not numeric:
        return Top(records[0], 1) if header is not False else Top(None, 0)
    fills = sorted(len(record.filled) for record in records[:50])
    rows = _Rows(records, numeric, fills[2 * len(fills) // 3])
    near = range(min(len(records), _MOST_LINES_ABOVE))
    sure = next((i for i in near if rows.is_surely_data(i)), 1)
    start = next((i for i in near if i >= sure or rows.may_be_data(i)), 0)
    above = [i for i in range(min(sure, len(records))) if rows.is_heading(i)]
    if header is False:
        return Top(None, above[-1] if above else start)
    if not above:
        named = header or rows.has_numbers_for_names(start)
        return Top(records[start], start + 1) if named else Top(None, start)
    at, first_row = rows.choose_among(above)
    while first_row < len(records) and _is_underline(records[first_row]):
        first_row += 1
    return Top(records[at], first_row)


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
        return sum(map(is_number, cells)), sum(map(is_word, cells))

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
        upper = above[-2]
        names, below = self.records[upper].filled, self.records[lower].filled
        if len(set(names)) < len(below) or self.is_setting(upper):  # a title, or groups of columns
            return lower, lower + 1
        units = [cell for cell in below if not is_blank(cell)]
        if 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in units) > len(units):
            return upper, lower + 1
        if self.count(lower)[1] > 2:
            return (upper if len(set(below)) < len(names) else lower), lower + 1
        if len(self.records[lower].cells) == 1 and " " in names[0] and below[0].isidentifier():
            return lower, lower + 1
        return upper, lower  # too few words to be sure of: they are reported as bad cells

    def adjacent(self, upper: int, lower: int) -> bool:
        record = self.records[upper]
        return record.start + len(record.text) == self.records[lower].start

    def has_numbers_for_names(self, row: int) -> bool:
        """Whether a row is quoted, or a series such as years, unlike the rows below it."""
        record, below = self.records[row], self.records[row + 1 : row + 50]
        if (
            below
            and record.text.count('"') == 2 * len(record.cells)
            and not below[0].text.count('"')
        ):
            return True
        columns = [c for c, cell in enumerate(record.cells) if is_number(cell)]
        series = [record.cells[c].strip() for c in columns]
        values = plain_numbers(series, ".")
        rest = [r.cells for r in below if len(r.cells) >= len(record.cells)]
        if values is None or len(values) < 2 or not rest or not _is_series(values):
            return False
        body = np.array([parse_numbers([cells[c] for c in columns], ".") for cells in rest])
        if len(values) > 2 and _is_series(body[0]):
            return False
        if series == list(map(str, range(len(series)))):
            return _are_positions(values, body, record)
        if all(re.fullmatch(r"(19|20)\d\d", cell) for cell in series):
            return bool(np.mean(abs(body - 2000) < 200) < 0.5)
        return len(series) > 3 and not _is_typical(values, body)


def _are_positions(values: Floats, body: Floats, record: Record) -> bool:
    """Whether a row 0,1,2,... is the header that pandas gives to columns without names."""
    known = body[~np.isnan(body)]
    if not record.cells[0].strip() or (known != np.rint(known)).any() or np.isinf(known).any():
        return True
    if len(values) > 2 and _is_typical(values, body):
        raise DataError(
            "The first row, 0,1,2..., could be a header or data. Give --header or --no-header."
        )
    return len(values) > 2


def _is_typical(values: Floats, body: Floats) -> bool:
    """Whether most values lie within the range of the column below them."""
    inside = (np.fmin.reduce(body) <= values) & (values <= np.fmax.reduce(body))
    return bool(inside.mean() >= 0.5)


def _is_series(values: Floats) -> bool:
    steps = [after - before for before, after in pairwise(map(float, values))]
    return steps[0] > 0 and all(abs(step - steps[0]) <= 1e-6 * steps[0] for step in steps)
