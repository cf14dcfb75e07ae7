"""Categories and dates as numbers, so that they travel with the others."""

import hashlib
import re
import unicodedata
import warnings
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

import numpy as np

from ...runtime.arrays import Floats
from ...runtime.errors import DataError
from ..cells import BAD, is_blank

_REAL_ANSWERS = ("none", "nil")  # blanks among numbers, but answers among words
_WHOLE = re.compile(r"0*(\d+)(\.0*)?")
_EPOCH = datetime(1970, 1, 1)


def category_code(cell: str, na: Collection[str] = (), declared: bool = False) -> float:
    """A hash that is the same in every piece of a table and in later ones. NaN for a blank.

    Letter case, spaces and a last period make no new value. Nor does a number's spelling.
    Among `declared` values, a mark such as NA is a value like any other.
    """
    word = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    is_answer = word in _REAL_ANSWERS or (declared and word != "")
    if word in na or (is_blank(word) and not is_answer):
        return np.nan
    word = whole[1] if (whole := _WHOLE.fullmatch(word)) else word.removesuffix(".")
    digest = hashlib.blake2b(word.encode(errors="replace"), digest_size=6).digest()
    return float(int.from_bytes(digest, "little"))


def days_of(cells: Sequence[str], column: str, na: Collection[str] = ()) -> Floats:
    """Days from 1970 by the one format that reads most of the cells; BAD for any that it cannot."""
    import pandas as pd

    filled = [not (is_blank(cell) or cell.strip().casefold() in na) for cell in cells]
    dates = pd.Series(cells, dtype=object)[filled].str.strip()
    days = np.full(len(cells), np.nan)
    if not len(dates):
        return days

    def read(form: str) -> Floats:
        times = pd.to_datetime(dates, format=form, errors="coerce", utc=True)
        since = (times - pd.Timestamp(_EPOCH, tz="UTC")) / pd.Timedelta(days=1)
        found: Floats = since.fillna(BAD).to_numpy(float)
        return found

    best = read("ISO8601")
    if (best == BAD).any():
        orders = (True,) if re.match(r"\d\d?\.", dates.iloc[0]) else (False, True)
        with warnings.catch_warnings(action="ignore"):  # of a guess against the order asked for
            guess = pd.tseries.api.guess_datetime_format
            forms = dict.fromkeys(guess(dates.iloc[0], dayfirst=order) for order in orders)
        readings = [best, *map(read, filter(None, forms))]
        best, *others = sorted(readings, key=lambda reading: (reading == BAD).sum())
        if (best < BAD).all() and others and (others[0] < BAD).all() and (best != others[0]).any():
            raise DataError(
                f"Column {column!r}: {dates.iloc[(best != others[0]).argmax()]!r} could have the "
                "day or the month first. Write the dates as 2026-01-31."
            )
    days[filled] = best
    return days


def date_of(days: float) -> str:
    """As ISO 8601, to the second, and without a time of 0."""
    if not -719_000 < days < 2_932_000:  # the years 1 to 9999
        return ""
    moment = _EPOCH + timedelta(seconds=round(days * 86_400))
    return moment.isoformat(" ").removesuffix(" 00:00:00")
