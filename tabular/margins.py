"""Where the data rows begin and end: titles, header and units above, totals and notes below."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..geometry.errors import DataError
from .cells import is_blank, is_number, is_word, parse_numbers, plain_numbers
from .records import Record

_UNIT = re.compile(
    r"[(\[].*[)\]]|in \S+|\S*[%°$€£/²³µ]\S*|[kcmnud]?[mgls]|units?|count|none|h|min|sec|ft|in|lbs?"
    r"|mph|deg|[kMhm]?(Pa|Hz|Wh?|V|A|J|N|B)|[KCF]|USD|EUR|GBP|years?|days?|yrs?|pp[mb]|pcs|kcal"
)
_RULE = re.compile(r"[\s|+:]*([-=_]{2,}[\s|+:]*)+")
_TOTAL = re.compile(
    r"(?i)\W*((grand |sub-?|overall )?(totals?|sum)( \(.*| of .*| all.*)?|average|mean|avg|median"
    r"|(gesamt)?summe|(ins)?gesamt|mittelwert|total(e|es)|totaal|moyenne|somme|suma)\W*"
)
_NOTE = re.compile(
    r"(?i)```|~~~|\x1a|[©*†] ?\w|\(?\d+ (rows?|records?)\b|\[\d+ rows|\W*end of\b"
    r"|(sources?|notes?|quelle)(:| -)|(generated|exported|printed|created|updated) ?(:|on |by |at )"
)
_MOST_LINES_ABOVE = 200


@dataclass(frozen=True)
class Top:
    header: Record | None
    first_row: int  # among the records that were searched


def find_top(
    records: Sequence[Record], numeric: Sequence[int], header: bool | None, name: str
) -> Top:
    """The header and the first data row among a file's first records, none empty or a comment."""
    if not numeric:
        return Top(records[0], 1) if header is not False else Top(None, 0)
    rows = _Rows(records, numeric)
    near = range(min(len(records), _MOST_LINES_ABOVE))
    sure = next((i for i in near if rows.is_surely_data(i)), 1)
    start = next((i for i in near if i >= sure or rows.may_be_data(i)), 0)
    above = [i for i in range(min(sure, len(records))) if rows.is_heading(i)]
    if header is False:
        return Top(None, above[-1] if above else start)
    if rows.has_numbers_for_names(sure if above else start, bool(above), header, name):
        at = sure if above else start
        return Top(records[at], at + 1)
    if not above:
        return Top(records[start], start + 1) if header else Top(None, start)
    at, first_row = rows.choose_among(above)
    while first_row < len(records) and _RULE.fullmatch(records[first_row].text):
        first_row += 1
    return Top(records[at], first_row)


@dataclass(frozen=True)
class _Rows:
    records: Sequence[Record]
    numeric: Sequence[int]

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
        wide = len(self.records[-1].filled) > 2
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
        is_title = (
            len(record.filled) == 1 < len(self.records[-1].filled) and record.cells[0].strip()
        )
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

    def has_numbers_for_names(self, row: int, headed: bool, header: bool | None, name: str) -> bool:
        """Whether a row is 0,1,2,... or a series such as years, unlike the rows below it."""
        if headed or row + 1 >= len(self.records):
            return False
        cells = self.records[row].cells
        labelled = not is_number(cells[0])
        series = [cell for cell in cells if is_number(cell)]
        values = plain_numbers(series, ".")
        if values is None or len(values) < 2 or not _is_series(values):
            return False
        below = range(row + 1, min(len(self.records), row + 50))
        columns = [c for c, cell in enumerate(cells) if is_number(cell)]
        rest = [self.records[i].cells for i in below if len(self.records[i].cells) >= len(cells)]
        body = np.array([parse_numbers([r[c] for c in columns], ".") for r in rest])
        if not rest or (len(values) > 2 and _is_series(body[0])):
            return False
        usual = bool(((np.fmin.reduce(body) <= values) & (values <= np.fmax.reduce(body))).any())
        if series == [str(position) for position in range(len(series))]:
            whole = not (body != np.rint(body))[~np.isnan(body)].any() and np.isfinite(body).any()
            if whole and usual and len(series) > 2 and header is None and cells[0].strip():
                raise DataError(
                    f"{name}: the first row, {','.join(series[:3])}..., could be a header or data. "
                    "Give --header or --no-header."
                )
            return not whole or len(series) > 2 or not cells[0].strip()
        years = all(re.fullmatch(r"(19|20)\d\d", cell.strip()) for cell in series)
        return not usual and (years or (len(series) > 3 and (labelled or len(series) > 7)))


def _is_series(values: Sequence[float] | np.ndarray) -> bool:
    steps = [after - before for before, after in pairwise(map(float, values))]
    return steps[0] > 0 and all(abs(step - steps[0]) <= 1e-6 * steps[0] for step in steps)


def find_bottom(records: Sequence[Record], numeric: Sequence[int], width: int) -> int:
    """How many of a file's last records come before its totals, notes and empty lines."""
    end = len(records)
    while end > 1 and _is_footer(records[:end], numeric, width):
        end -= 1
    return end


def _is_footer(records: Sequence[Record], numeric: Sequence[int], width: int) -> bool:
    """Whether the last of `records` is no data row."""
    *earlier, last = records
    if last.is_empty or last.text.startswith("# "):
        return True
    filled = last.filled
    if width > 1 and _TOTAL.fullmatch(filled[0]):
        # A class called "average" comes back in other rows, and a totals row does not.
        return not any(filled[0] in record.cells for record in earlier)
    is_prose = is_word(filled[0]) and len(filled) <= 2
    measured = any(is_number(last.cells[c]) for c in numeric if c < len(last.cells))
    if _NOTE.match(last.text.lstrip('" ')) or (_RULE.fullmatch(last.text) and len(last.text) > 6):
        return not (measured and is_number(filled[-1])) or filled[0].endswith(":")
    if width == 1 or not is_prose or measured:
        return False
    is_sentence = " " in filled[0] and (len(last.cells) == 1 or 0 in numeric)
    return is_sentence or (earlier[-1].is_empty and (" " in filled[0] or 0 in numeric))
