"""Lengths of time, such as 0:15:25, in seconds."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.stored import require
from .cells import BAD, is_blank, mostly, parse_number, plain_numbers
from .kind import Kind
from .names import words_of
from .sql import Sql, with_digits

_AMOUNT = r"(\d+(?:[.,]\d+)?)"
# With days as Python and pandas print them, which alone have the sign in "-1 days +23:59:00".
_CLOCK = re.compile(r"(?:(-?\d+) days?,? \+?)?(-?)(?:(\d+):(?=\d\d?:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_WORDED = re.compile(  # 1h 30m, 2 hours 5 min, and ISO 8601's PT1H30M
    r"(?!\d+[A-Z]$|P[^T]*M)"  # 12D is a seat or a flat, and P3M is three months
    rf"(?i:p?(?:{_AMOUNT} ?d(?:ays?)?,? ?)?t?(?:{_AMOUNT} ?h(?:(?:ou)?rs?)?,? ?)?"
    rf"(?:{_AMOUNT} ?m(?:in(?:ute)?s?)?,? ?)?(?:{_AMOUNT} ?s(?:ec(?:ond)?s?)?)?)"
)
_SECONDS = (86_400, 3600, 60, 1)
_LENGTHS = {"duration", "length", "elapsed", "spent", "total", "avg", "average", "pace", "lap"}
_LENGTHS |= {"runtime", "wait", "sleep", "asleep", "worked", "hours", "delay", "split", "official"}
_MOMENTS = {"start", "end", "begin", "at", "clock", "arrival", "departure", "bedtime", "timestamp"}
_SCORE = re.compile(r"(\d\d?):(\d\d?)")
# Seconds have a deviation of 17. Ten of them fall below 10 about once in a hundred times.
_FEWEST_SCORES, _SCORE_SPREAD = 10, 10
_MORNING = 6  # most times of day lie past this hour, and most durations below it


@dataclass(frozen=True)
class Duration(Kind):
    """Two fields, as in 15:25, are minutes and seconds. A bare number is seconds."""

    shows_hours: bool = True

    description = "duration in seconds"
    expected = "a duration such as 0:15:25"

    @classmethod
    def of(cls, column: str, cells: Counter[str]) -> "Duration | None":
        """If the `cells`, none blank, are durations and no times of day."""
        if not mostly(cells, lambda cell: _seconds(cell.strip()) < BAD):
            return None
        clocks = [found for cell in cells if (found := _CLOCK.fullmatch(cell.strip()))]
        if not clocks:  # with one unit, such as m, they are a quantity
            units = {re.sub(r"[\d.,\s]|(?<=[a-z]{2})s", "", cell) for cell in cells}
            return cls() if len(units) > 1 or min(units).startswith("P") else None
        hours = sorted(int(clock[3] or clock[4]) for clock in clocks)
        if len(clocks) > 10 and np.ptp(np.diff([_seconds(clock[0]) for clock in clocks])) == 0:
            return None  # a clock that ticks with the rows
        words = set(words_of(column))
        if not words & _LENGTHS and ("score" in words or are_scores(cells)):
            return None
        is_no_clock = hours[-1] > 24 or any(clock[1] or clock[2] for clock in clocks)
        is_short = hours[len(hours) // 2] < _MORNING
        if is_no_clock or (not words & _MOMENTS and (is_short or words & _LENGTHS)):
            return cls(any(clock[3] for clock in clocks))
        return None

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        def value(cell: str) -> float:
            if (seconds := _seconds(text := cell.strip())) < BAD:
                return math.nan if text in na else seconds
            return math.nan if is_blank(text) or text.casefold() in na else parse_number(text, ".")

        plain = plain_numbers(cells, ".")
        return np.array(list(map(value, cells)), np.float64) if plain is None else plain

    def sql(self, sql: Sql, name: str) -> str:
        """Of seconds, M:S or H:M:S. Days and words stop the query."""
        # A database may have loaded 15:25 as a time of day, which must then not pass for hours.
        text = with_digits(sql, name, takes_any_type=self.shows_hours)
        colons = f"LENGTH({text}) - LENGTH(REPLACE({text}, ':', ''))"
        missing = f"CASE {colons} WHEN 0 THEN '0:0:' WHEN 1 THEN '0:' ELSE '' END"
        rest = f"{missing} || REPLACE(REPLACE({text}, '-', ''), ',', '.')"
        fields = []
        for unit in ("hours", "minutes"):
            rest = sql.define(f"{name}_from_{unit}", rest)
            colon = f"POSITION(':' IN {rest})"
            fields.append(sql.define(f"{name}_{unit}", f"SUBSTRING({rest}, 1, {colon} - 1)"))
            rest = f"SUBSTRING({rest}, {colon} + 1)"
        hours, minutes, seconds = map(sql.parsed, [*fields, sql.define(f"{name}_seconds", rest)])
        sign = f"CASE WHEN {text} LIKE '-%' THEN -1 ELSE 1 END"
        return f"{sign} * ({hours} * 3600 + {minutes} * 60 + {seconds})"

    def spell(self, value: float, spread: float = 0) -> str:
        """To the millisecond, or to the second among values that are further apart than ten."""
        if not math.isfinite(value):
            return ""
        minutes, seconds = divmod(round(abs(value), 0 if spread > 10 else 3), 60)
        hours, within = divmod(int(minutes), 60)
        start = f"{hours}:{within:02}" if self.shows_hours else f"{minutes:.0f}"
        return f"{'-' if value < 0 else ''}{start}:{seconds:06.3f}".removesuffix(".000")

    def for_pandas(self, value: float) -> Any:
        import pandas as pd

        return pd.to_timedelta(value, "s")

    def check(self) -> None:
        require(isinstance(self.shows_hours, bool), "a duration's form is wrong")


def are_scores(cells: Collection[str]) -> bool:
    """Whether distinct cells such as 24:25 are two like counts. Seconds would fill the minute."""
    found = [pair.groups() for cell in cells if (pair := _SCORE.fullmatch(cell.strip()))]
    if len(found) < max(_FEWEST_SCORES, len(cells) / 2):
        return False
    pairs = np.array(found, np.float64)
    means, spreads = pairs.mean(axis=0), pairs.std(axis=0)
    is_alike = np.ptp(means) < spreads.max() < 2 * spreads.min()
    return bool(is_alike and spreads[1] < _SCORE_SPREAD)


def _seconds(text: str) -> float:
    if clock := _CLOCK.fullmatch(text):
        days, sign, hours, minutes, seconds = clock.groups()
        within = int(hours or 0) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        return int(days or 0) * 86_400 + (-within if sign else within)
    worded = _WORDED.fullmatch(text)
    if not worded or not worded.lastindex:
        return BAD
    amounts = (float(amount.replace(",", ".")) for amount in worded.groups("0"))
    return sum(amount * unit for amount, unit in zip(amounts, _SECONDS, strict=True))
