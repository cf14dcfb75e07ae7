"""Dates and times, as days from 1970."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.errors import DataError
from ..runtime.stored import require
from .cells import BAD, is_blank
from .kind import Kind
from .sql import Sql

_EPOCH = datetime(1970, 1, 1)
_ISO = "ISO8601"  # pandas' name for every form of that standard
_SHORT_YEAR = re.compile(r"^(\d\d?[-/.](?:\d\d?|[A-Za-z]{3})[-/.])(?=\d\d\b)")
_DAY_AND_MONTH = re.compile(r"^(\d\d?)[-/](\d\d?)[-/]")
_CLOCK = re.compile(r"\d\d?:\d\d[\d:.]* ?([ap]m)?", re.IGNORECASE)
_HOURS_MATTER = 3  # days; among dates that are further apart, the time of day is noise


@dataclass(frozen=True)
class Date(Kind):
    """`format` is that of `strptime`, or None until a date has been seen."""

    format: str | None = None

    is_amount = False
    description = "date in days"
    expected = "a date in the format of the others"

    def fitted(self, cells: Sequence[str], column: str, na: Collection[str]) -> "Date":
        """The format that reads most of the cells. A model's own wins a tie."""
        dates = [cell.strip() for cell in cells if not _is_blank(cell, na)]
        if not dates:
            return self
        if all(map(_CLOCK.fullmatch, dates)):
            raise DataError(
                f"Column {column!r}: {dates[0]!r} seems to be a time of day with no date, and "
                "those cannot be clustered. Write them as hours, or rename a column of lengths "
                "of time to 'duration'."
            )
        readings = {}
        for form in dict.fromkeys([self.format or _ISO, _ISO]):
            readings[form] = _days(dates, form)
            if (readings[form] < BAD).all():
                return Date(form)
        readings |= {form: _days(dates, form) for form in _guesses(dates[0])}
        best, *others = sorted(readings, key=lambda form: (readings[form] == BAD).sum())
        if others and (readings[others[0]] < BAD).all():
            differs = readings[best] != readings[others[0]]
            if differs.any():
                raise DataError(
                    f"Column {column!r}: {dates[differs.argmax()]!r} could have the day or the "
                    "month first. Write the dates as 2026-01-31."
                )
        return Date(best)

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        filled = [at for at, cell in enumerate(cells) if not _is_blank(cell, na)]
        days = np.full(len(cells), np.nan)
        days[filled] = _days([cells[at].strip() for at in filled], self.format or _ISO)
        return days

    def sql(self, sql: Sql, name: str) -> str:
        return sql.days(name)

    def spell(self, value: float, spread: float = 0) -> str:
        """As ISO 8601, to the second, and without a time of 0."""
        try:
            moment = _EPOCH + timedelta(seconds=round(value * 86_400))
        except (OverflowError, ValueError):  # a blank, or outside the years 1 to 9999
            return ""
        if spread > _HOURS_MATTER:
            return moment.date().isoformat()
        return moment.isoformat(" ").removesuffix(" 00:00:00")

    def for_pandas(self, value: float) -> Any:
        import pandas as pd

        return pd.Timestamp(self.spell(value))

    def check(self) -> None:
        require(isinstance(self.format, str | None), "a date's format is no text")
        _days([], self.format or _ISO)  # pandas raises ValueError for one that it cannot follow


def _is_blank(cell: str, na: Collection[str]) -> bool:
    return is_blank(cell) or cell.strip().casefold() in na


def _guesses(date: str) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    orders = (True,) if re.match(r"\d\d?\.", date) else (False, True)  # 1.2.2026 has the day first
    whole = _SHORT_YEAR.sub(r"\g<1>20", date)  # pandas guesses no year of two digits
    with warnings.catch_warnings(action="ignore"):  # of a guess against the order asked for
        forms = [guess_datetime_format(whole, dayfirst=order) for order in orders]
    return [form if whole == date else form.replace("%Y", "%y") for form in forms if form]


def _days(dates: list[str], form: str) -> Floats:
    import pandas as pd

    if sign := re.match(r"%[dm]([-/])%[dm]", form):  # a spreadsheet respells some of the cells
        dates = [_DAY_AND_MONTH.sub(rf"\1{sign[1]}\2{sign[1]}", date) for date in dates]
    times = pd.to_datetime(pd.Series(dates, dtype=object), format=form, errors="coerce", utc=True)
    since = (times - pd.Timestamp(_EPOCH, tz="UTC")) / pd.Timedelta(days=1)
    days: Floats = since.fillna(BAD).to_numpy(float)
    return days
