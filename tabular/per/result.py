"""The rolled-up table, from what a pass through the log has tallied."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...kinds.date import Date
from ...kinds.kind import Reason
from ...runtime.arrays import Floats, Indices
from ..arrow_arrays import as_arrow
from ..columns.finder import listing
from ..readers.reader import claim_name
from .days import last_day
from .plan import COUNT, DAYS_SINCE_LAST, SPEND, Rollup, share_name
from .sweep import Sweep
from .tallies import is_steady

_DIGITS = 12  # of a total; the rest is what summing fractions leaves
_UNEVEN = (
    1.25  # times the variance by chance: a fifth of the shares' variance is then the keys' own
)
_CERTAIN = 3  # standard errors


@dataclass
class Columns:
    """Those of the rolled-up table, and for each of the log's the positions of what it became."""

    arrays: dict[str, Any] = field(default_factory=dict)
    groups: dict[str, tuple[int, ...]] = field(default_factory=dict)
    shares: list[range] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    taken: Counter[str] = field(default_factory=Counter)

    def add(self, name: str, cells: Any, source: str | None = None) -> None:
        if source is not None:
            self.groups[source] = (*self.groups.get(source, ()), len(self.arrays))
        array = as_arrow(cells) if isinstance(cells, np.ndarray) else cells
        self.arrays[claim_name(name, self.taken)] = array


def keys_in_order(sweep: Sweep) -> Indices:
    """The numbers of the keys, by their first mention."""
    keys = 1 + np.flatnonzero(sweep.counts[1:])
    return keys[np.argsort(sweep.firsts[keys], kind="stable")]


def settled(draft: Rollup, sweep: Sweep) -> Rollup:
    """The plan that the whole log calls for."""
    keys = keys_in_order(sweep)
    numbers = [n for n in draft.numbers if sweep.amounts[n].is_constant(keys, sweep.counts[keys])]
    words = [
        name
        for name, own in sweep.words.items()
        if own.kept and own.last.any() and is_steady(*own.changes(sweep.counts))
    ]
    shares = {
        name: own.values.spellings.take(as_arrow(values)).to_pylist()
        for name, own in sweep.words.items()
        if name not in words and len(values := own.commonest())
    }
    plan = replace(
        draft,
        amounts=[name for name in draft.amounts if name not in numbers],
        means=[name for name in draft.means if name not in numbers],
        numbers=numbers,
        words=words,
        shares=shares,
    )
    used = {*plan.numeric, *words, *shares, plan.date}
    return replace(plan, kinds={name: kind for name, kind in plan.kinds.items() if name in used})


def has_tallied(plan: Rollup, sweep: Sweep) -> bool:
    """False if a value that gets a share was rare in the first rows."""
    tallies = (sweep.words[name] for name in plan.shares)
    return all(
        own.tracked is not None and np.isin(own.commonest(), own.tracked).all() for own in tallies
    )


def columns_of(plan: Rollup, sweep: Sweep, is_draft: bool, has_numbers_as_keys: bool) -> Columns:
    keys, found = keys_in_order(sweep), Columns()
    counts, names = sweep.counts[keys], sweep.keys.spellings.take(as_arrow(keys))
    found.add(plan.key, _as_integers(names) if has_numbers_as_keys else names)
    found.add(COUNT, counts)
    if plan.date:
        latest = np.where(np.isfinite(sweep.latest), sweep.latest, np.nan)
        last = last_day(latest)
        if spelled := Date().spell(np.floor(last)):
            found.notes.append(f"{DAYS_SINCE_LAST} counts up to {spelled}.")
        found.warnings += _stray_dates(plan.date, last, latest[keys], names)
        days = np.floor((last - latest[keys]).round(8)).clip(min=0)  # to a millisecond
        found.add(
            DAYS_SINCE_LAST, days if np.isnan(days).any() else days.astype(np.int64), plan.date
        )
    if plan.spend:
        found.add(f"{SPEND}_total", _rounded(sweep.spend.totals[keys]), SPEND)
        found.add(f"{SPEND}_mean", _rounded(sweep.spend.means(keys, counts)), SPEND)
    for name in (*plan.amounts, *plan.means):
        if name in plan.amounts:
            if name in plan.spend[:1]:
                found.left_out[len(found.arrays)] = Reason.SUM_OF_PRICES
            found.add(f"{name}_total", _rounded(sweep.amounts[name].totals[keys]), name)
        found.add(f"{name}_mean", _rounded(sweep.amounts[name].means(keys, counts)), name)
    for name, values in plan.shares.items():
        words, start = sweep.words[name], len(found.arrays)
        assert words.tracked is not None
        tallied = words.counts_of(words.commonest() if is_draft else words.tracked, keys)
        for value, own in zip(values, tallied.T, strict=True):
            found.add(share_name(name, value), own / counts, name)
        found.shares.append(range(start, len(found.arrays)))
        if not _differ_by_key(tallied, counts):
            found.left_out |= dict.fromkeys(found.shares[-1], Reason.CHANCE)
    for name in plan.numbers:
        found.add(name, _rounded(sweep.amounts[name].means(keys, counts), only_whole=True))
    for name in plan.words:
        words = sweep.words[name]
        found.add(name, words.values.spellings.take(as_arrow(words.last[keys])))
    return found


def _stray_dates(column: str, last: float, latest: Floats, names: Any) -> Iterator[str]:
    """`latest` has the last date of each key with these `names`."""
    if len(strays := np.flatnonzero(latest > last)):
        day = Date().spell(np.floor(latest[strays].min())) or "a date"
        keys = listing([str(name) for name in names.take(as_arrow(strays)).to_pylist()], 3)
        yield (
            f"{column!r} reaches {day}{' or later' * (len(strays) > 1)} for {keys}, far past the "
            f"other dates. Check that: {DAYS_SINCE_LAST} is 0 there."
        )


def _as_integers(names: Any) -> Any:
    """Unless that would change one, as it would 007."""
    try:
        numbers = names.cast(pa.int64())
    except pa.ArrowInvalid:
        return names
    return numbers if pc.all(pc.equal(numbers.cast(pa.string()), names)).as_py() else names


@np.errstate(all="ignore")
def _rounded(values: Floats, only_whole: bool = False) -> Any:
    """Whole numbers as integers."""
    if (np.abs(values) < 2**53).all() and not (values % 1).any():
        return values.astype(np.int64)
    factors = 10 ** (_DIGITS - np.ceil(np.log10(np.abs(values)))).clip(0, 22)
    return values if only_whole else np.rint(values * factors) / factors


def _differ_by_key(tallied: Indices, counts: Indices) -> bool:
    """Whether keys have their own mix of values, by Pearson's chi-square on (keys, values)."""
    is_several = counts > 1
    tallied, counts = tallied[is_several], counts[is_several]
    columns = [own for own in (*tallied.T, counts - tallied.sum(axis=1)) if own.any()]
    if (freedom := (len(counts) - 1) * (len(columns) - 1)) <= 0:
        return False
    statistic = counts.sum() * (sum((own / counts) @ own / own.sum() for own in columns) - 1)
    return bool(statistic > max(_UNEVEN * freedom, freedom + _CERTAIN * (2 * freedom) ** 0.5))
