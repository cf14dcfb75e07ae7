"""A log's dates as days from 1970, however they are written."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from ...kinds.cells import BAD
from ...kinds.date import Date
from ...runtime.arrays import Floats
from ..arrow_arrays import viewed
from ..texts import Texts
from .numbering import strings_of

SPREADSHEET_1970 = 25_569  # a spreadsheet's number for 1 January 1970
LAST_UNIX_SECOND = 4e9  # in 2096; larger times count thousandths or less
# Stray dates follow a gap that is longer than the span of all the keys' last dates before it.
GRACE_DAYS = 31.5  # by this much; the half keeps whole days off the limit, where rounding decides
NEAR_RANK = 3, 20  # the gap starts among this many latest keys, and one more in every so many
FEWEST_KEYS = 14  # fewer tell too little of the span


def last_day(latest: Floats) -> float:
    """The log's, from each key's, without stray dates. The first is of the rows with no key."""
    last, days = float(np.fmax.reduce(latest)), np.sort(latest[1:][~np.isnan(latest[1:])])
    if len(days) < FEWEST_KEYS:
        return last
    near = days[-(NEAR_RANK[0] + len(days) // NEAR_RANK[1]) :]
    has_gap = np.diff(near, append=last) > near - days[0] + GRACE_DAYS
    return float(near[has_gap].min(initial=last))


def iso_days(texts: Texts) -> Floats | None:
    """Of each spelling, if Arrow can read them all: stored as dates, or as ISO 8601."""
    stored = getattr(texts.spellings, "array", None)
    array = (
        stored if stored is not None and pa.types.is_temporal(stored.type) else strings_of(texts)
    )
    for zone in (None, "UTC"):
        with suppress(pa.ArrowException):
            days: Floats = viewed(array.cast(pa.timestamp("us", zone)).view(pa.int64())) / 86_400e6
            return days
    return None


def days_of_text(blocks: Sequence[Texts], kind: Date, na: Collection[str]) -> Floats:
    """Of each row."""
    quick = [iso_days(texts) if kind.format in (None, "ISO8601") else None for texts in blocks]
    slow = (texts.spellings for texts, days in zip(blocks, quick, strict=True) if days is None)
    cells = list({cell for spellings in slow for cell in spellings})
    known = dict(zip(cells, kind.parse(cells, na).tolist(), strict=True)) if cells else {}
    return np.concatenate(
        [
            (np.array([known[c] for c in texts.spellings]) if days is None else days).take(
                texts.codes
            )
            for texts, days in zip(blocks, quick, strict=True)
        ]
    )


@np.errstate(all="ignore")
def days_of_numbers(values: Floats) -> Floats:
    """Their size tells a spreadsheet's days, yyyymm, yyyymmdd and Unix times apart."""
    typical = np.fmax.reduce(values[values < BAD], initial=0)
    if typical < 1e5:
        return values - SPREADSHEET_1970
    if typical > 1e8:
        unit = 1000 ** max(0, np.ceil(np.log(typical / LAST_UNIX_SECOND) / np.log(1000)))
        return values / float(86_400 * unit)
    months, days = np.divmod(values, 100) if typical > 1e6 else (values, 1)
    since = np.nan_to_num((months // 100 - 1970) * 12 + months % 100 - 1, posinf=0)
    firsts = since.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(np.isfinite(values), firsts + days - 1, values)
