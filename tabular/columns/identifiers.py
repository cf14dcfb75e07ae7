"""Numeric columns that measure nothing. The name suggests a reading, and the values must agree.

The stronger the values' own evidence, the less the name has to say.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kinds.kind import Reason
from ...kinds.names import words_of
from ...runtime.arrays import Floats, Indices

_AMOUNT = {"of", "per", "to", "since", "until", "count", "total", "sum", "mean", "avg"}
_CODE = re.compile(r"(u|uu|gu)?id|identifier|code|key|ref|sku|isbn|ean|upc|ssn|fips|zip|plz|nbr")
_NUMBER = re.compile(r"no|nr|#|num|number|nummer|numero|account|acct|mrn")
CUSTOMER = re.compile(
    r"customer|cust|client|member|user|account|buyer|shopper|card|household|donor"
)
_COUNTER = re.compile(r"index|idx|row|rownames|obs|seq|serial|case")
_PHONE = re.compile(r"(tele)?phone|tel|mobile|fax")
_DATE = re.compile(r"date|datum|datetime|timestamp|dob")
_EVENT = re.compile(r"time|ts|epoch|at|on|day|created|updated|modified|joined|born")
# Whole words that are often written as one, such as `customerid` or `CLIENTNUM`.
_COMPOUND = re.compile(
    r"(account|bar|birth|book|case|client|cust|customer|emp|employee|end|game|invoice|item|member"
    r"|household|movie|order|patient|person|player|post|postal|product|record|respondent|sample|session|ship|site|start"
    r"|store|student|subject|team|transaction|user|zip)"
    r"(id|code|key|no|num|number|date|time)"
)
_SERIALS, _RECENT_SERIALS = (10_000, 73_000), (36_500, 51_200)  # a spreadsheet's days
_UNIX_SECONDS = (3e8, 4e9)  # from 1979 to 2096
_SHORTEST_RUN = 10  # fewer whole numbers in a row may well be measurements
_MANY_KEYS = 50  # fewer do not show how they are spread
_CLASHES = 12  # so many equal pairs would be expected of measurements, and there are none


@dataclass(frozen=True)
class Evidence:
    """A column's sampled values that are not blank, and their rows."""

    values: Floats
    rows: Indices

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.values))

    @property
    def is_unique(self) -> bool:
        return self.distinct >= 0.9 * len(self.values)

    def within(self, low: float, high: float) -> bool:
        return bool(low < self.values.min() and self.values.max() < high)

    @property
    def has_fixed_width(self) -> bool:
        """Five digits or more, and as many in every value."""
        low = self.values.min()
        return bool(low >= 1e4 and self.values.max() < 10 ** (np.floor(np.log10(low)) + 1))

    @property
    def is_spread_evenly(self) -> bool:
        """As numbers that were handed out are. Counts and amounts thin out towards their top."""
        if self.distinct < _MANY_KEYS:
            return False
        quartiles = np.quantile(self.values, [0.25, 0.5, 0.75]) - self.values.min()
        return bool(np.abs(quartiles / np.ptp(self.values) - [0.25, 0.5, 0.75]).max() < 0.15)

    @property
    def never_clashes(self) -> bool:
        count, span = len(self.values), np.ptp(self.values) + 1
        return bool(count**2 / 2 >= _CLASHES * span) and self.distinct == count

    @property
    def counts_rows(self) -> bool:
        """Whether each row has its own number, from a run with few gaps. Any order will do."""
        if not _SHORTEST_RUN <= self.distinct == len(self.values):
            return False
        gained, passed = np.sort(self.values) - self.values.min(), self.rows - self.rows[0]
        is_even = np.abs(gained - passed).max() <= 0.1 * passed[-1]  # as far as a sample tells
        return bool(is_even or np.mean(np.diff(gained) == 1) >= 0.8)

    @property
    def are_calendar_dates(self) -> bool:
        """As yyyymmdd or yyyymm."""
        if self.within(195_000, 210_000):
            return bool(np.isin(self.values % 100, range(1, 13)).all())
        if not self.within(19e6, 21e6):
            return False
        month, day = np.divmod(self.values % 10_000, 100)
        return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())

    @property
    def are_unix_times(self) -> bool:
        low, high = _UNIX_SECONDS
        return any(self.within(low * unit, high * unit) for unit in (1, 1e3, 1e6, 1e9))


def why_no_measurement(names: Sequence[str], column: int, seen: Evidence) -> Reason | None:
    """What a numeric column holds instead, if so."""
    name = names[column]
    if name in ("distance", "confidence") and any(map(_is_labels, names[:column][-2:])):
        return Reason.EARLIER_LABELS
    if not len(seen.values):
        return None
    words = words_in(name)
    if _AMOUNT & set(words) and words[0] != "date":  # lines of code, revenue to date
        words = [""]
    if _holds_times(words, seen):
        return Reason.DATES
    if (seen.values != np.rint(seen.values)).any() or not seen.within(-1e19, 1e19):
        return None
    if re.fullmatch(r"Unnamed: 0(\.\d+)*", name):
        return Reason.ROW_INDEX
    if _is_labels(name) and seen.values.min() >= -1:
        return Reason.EARLIER_LABELS
    if seen.are_calendar_dates and (seen.distinct >= 5 or _DATE.fullmatch(words[-1])):
        return Reason.DATES
    is_diameter = words[-1] == "id" and any([*words[:-1], "od"] == words_of(n) for n in names)
    if not is_diameter and _is_named_code(words, seen):
        return Reason.IDENTIFIER
    is_run = np.ptp(seen.values) < seen.distinct  # "number" may also be a count
    is_counter = _COUNTER.fullmatch(words[-1]) or (_NUMBER.fullmatch(words[-1]) and is_run)
    if seen.counts_rows or (len(words) == 1 and is_counter and seen.is_unique):
        return Reason.RUNNING_NUMBER
    return Reason.IDENTIFIER if seen.never_clashes else None


def words_in(name: str) -> list[str]:
    """Without numbers, and never none."""
    words: list[str] = []
    for word in words_of(name):
        compound = _COMPOUND.fullmatch(word)
        words += compound.groups() if compound else [word]
    return [word for word in words if not word.isdigit()] or [""]


def names_a_code(name: str) -> bool:
    """Whether the name alone says so, as `sku` and `order_id` do."""
    words = words_in(name)
    return not _AMOUNT & set(words) and _is_code_word(words)


def _is_code_word(words: list[str]) -> bool:
    return _CODE.fullmatch(words[-1]) is not None or words[0] == "id"


def _is_labels(name: str) -> bool:
    return re.fullmatch(r"cluster(_\d+)?", name) is not None


def _holds_times(words: list[str], seen: Evidence) -> bool:
    last = words[-1]
    if _DATE.fullmatch(last) or words[0] == "date":
        return seen.within(*_SERIALS) or seen.are_unix_times
    if not _EVENT.fullmatch(last):
        return False
    # "joined" is a day, but "jobs created" is a count, and a time may be a duration.
    is_day = last != "time" and (len(words) == 1 or last in ("at", "on"))
    return (
        seen.are_unix_times
        or (is_day and seen.within(*_SERIALS))
        or (last != "time" and seen.within(*_RECENT_SERIALS) and seen.distinct >= 50)
    )


def _is_named_code(words: list[str], seen: Evidence) -> bool:
    last = words[-1]
    if seen.within(-1, 2) and not seen.is_unique:  # a flag, such as has_id
        return False
    if _is_code_word(words):
        return True
    if any(map(_PHONE.fullmatch, words)):
        return seen.within(1e8, np.inf)
    is_person = CUSTOMER.fullmatch(words[0]) and all(map(_NUMBER.fullmatch, words[1:]))
    if is_person and seen.is_spread_evenly:
        return True
    # "patient number" may be a count, and NO is a gas.
    is_key = seen.has_fixed_width or (len(words) > 1 and seen.is_unique)
    return _NUMBER.fullmatch(last) is not None and is_key
