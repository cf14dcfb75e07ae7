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
# A date is stray if it lies past the limit: the keys' last date at a near rank from the latest,
# plus a month, plus some times its lead over that at a far rank. Last dates that merely thin out
# stay within it. Each rank is a number of keys, and one more for every so many keys.
NEAR_RANK, FAR_RANK = (3, 100), (13, 10)
GRACE_DAYS, LEADS = 31.5, 5  # the half keeps whole days off the limit, where rounding would decide


def last_day(latest: Floats) -> float:
    """The log's, from each key's, without stray dates. The first is of the rows with no key."""
    last, days = float(np.fmax.reduce(latest)), np.sort(latest[1:][~np.isnan(latest[1:])])
    near, far = (rank + len(days) // keys for rank, keys in (NEAR_RANK, FAR_RANK))
    if far > len(days):
        return last
    limit = days[-near] + GRACE_DAYS + LEADS * (days[-near] - days[-far])
    return last if last <= limit else float(days[days <= limit][-1])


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
