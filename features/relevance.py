"""How much each column counts, by the evidence that it has to do with any clusters.

Clusters show as columns that go together, or as groups within one column. A column with neither
can only add noise or, if it is a flag or a category, split the rows by itself.
"""

from collections.abc import Callable
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry.distinct import distinct_rows
from ..geometry.groups import any_rows
from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.threads import parallel_map, row_blocks

LEAST_WEIGHT = 0.001  # not 0, so that a center still has a value there, and equal rows stay equal
_BINS, _MOST_VALUES = 5, 12  # quantiles of a measurement; of a category, its commonest values
_CHANCE = 0.001  # that two unrelated columns seem to go together
_BY_CHANCE = 0.001  # were all values equally common; real rows coincide far more often
_COPY = 0.9  # of a measurement's entropy; only the same one in another unit tells this much
_FULL = 1 / 8  # of the upper quartile of the evidence earns the full weight
_MOST_PARTNERS = 64  # each column is compared with these, so that time grows linearly
_CELLS, _FEWEST_ROWS = 120_000, 600  # of the sample; 600 rows show a correlation of 0.25
_STEPS = 24  # of a histogram; three together are an eighth of the range, which parts four groups
_FEWEST_LEVELS = 4  # fewer values are flags or codes, whose gaps are no valleys
_VALLEY = 0.5  # of the lower peak: two like Gaussians reach this at 3.3 deviations apart
_VALLEY_ROOTS = 2.1  # between the roots of the two counts, which is 3 standard errors


def evidence_rows(values: Floats) -> Indices:
    """Enough rows of a sample to judge its columns by, without copies, which prove nothing new.

    Equal rows are copies unless the columns have so few values that rows meet by chance.
    """
    most = max(_FEWEST_ROWS, _CELLS // values.shape[1])
    rows = any_rows(len(values), most)
    kinds = distinct_rows(np.nan_to_num(values[rows], nan=np.pi))[0]
    if len(kinds) == len(rows):
        return rows
    levels = 1 + (np.diff(np.sort(values[rows[kinds]], axis=0), axis=0) > 0).sum(axis=0)
    return rows[kinds] if np.log(levels).sum() > np.log(len(kinds) / _BY_CHANCE) else rows


def relevance(
    values: Floats, is_number: Mask, is_category: Mask, has_groups: Mask, spare_class: bool
) -> Floats:
    """Each column's weight, from `LEAST_WEIGHT` to 1. All have 1 if none has any evidence.

    Args:
        values: (n, columns), with NaN for a blank.
        is_number, is_category: The columns to weigh. Others, such as places, only vouch for them.
        has_groups: Which of them have groups of their own.
        spare_class: Whether a category counts little if it is the only one with any evidence, or
            if all others repeat it.
    """
    codes = by_column_blocks(_quantile_codes, values).T
    for column in np.flatnonzero(is_category):
        codes[:, column] = _category_codes(values[:, column])
    partners = any_rows(len(is_category), _MOST_PARTNERS)
    shared, is_certain, is_copy = _shared_information(codes, partners)
    is_measure, is_other = is_number & (codes.max(axis=0) == _BINS - 1), ~(is_number | is_category)
    is_void = is_other[:, None] | (is_copy & is_measure[:, None] & is_measure[partners])
    shared[is_void], is_certain[is_void] = 0, False
    follows = _follows(values, is_category, partners) & (shared > 0)
    is_echo, is_repeat = _echoes(follows, shared > 0, partners)
    shared[is_echo], is_certain[is_echo] = 0, False
    is_lone = is_repeat.any() and (is_category & ~is_repeat).sum() == 1
    telling = is_category & (shared.any(axis=1) | is_lone)
    if spare_class and (is_lone or telling.sum() == 1) and not is_category.all():
        shared[telling] = shared[:, telling[partners]] = 0
        is_certain[telling] = is_certain[:, telling[partners]] = False
    else:
        telling[:] = False
    evidence = shared.sum(axis=1)
    if not (is_certain.any() or has_groups.any()):
        return np.where(telling | is_echo.any(axis=1) & is_repeat, LEAST_WEIGHT, 1.0)
    full = _FULL * np.quantile(evidence[evidence > 0], 0.75) if evidence.any() else 1
    weights = np.clip((evidence / full).round(2), LEAST_WEIGHT, 1)
    return np.where(has_groups | is_other, 1.0, weights)


def _follows(values: Floats, is_category: Mask, partners: Indices) -> Mask:
    """(columns, partners): whether one category settles another, as a country does its currency."""
    found = np.zeros((len(is_category), len(partners)), bool)
    categories = values[:, is_category]
    for at in np.flatnonzero(is_category[partners]):
        own = values[:, partners[at]]
        order = np.argsort(own)[: np.count_nonzero(~np.isnan(own))]
        if len(order):
            rows, starts = categories[order], np.unique(own[order], return_index=True)[1]
            varies = np.fmin.reduceat(rows, starts) < np.fmax.reduceat(rows, starts)
            found[is_category, at] = ~varies.any(axis=0)
    return found


def _echoes(follows: Mask, is_told: Mask, partners: Indices) -> tuple[Mask, Mask]:
    """The (columns, partners) that only repeat each other, and the columns that add nothing.

    Categories that also go with some other column are evidence for each other as usual. Of two
    that are one and the same, the first stands for both.
    """
    leads = np.zeros_like(follows)
    leads[partners] = follows[partners].T
    is_alone = (is_told & ~(follows | leads)).sum(axis=1) == 0
    is_later = np.arange(len(follows))[:, None] > partners
    is_echo = (follows | leads) & is_alone[:, None] & is_alone[partners]
    return is_echo, (follows & (is_later | ~leads)).sum(axis=1) > 0


def have_own_groups(columns: Floats) -> Mask:
    """For (columns, n): whether each histogram has a deep valley that chance would not make."""
    values, each = np.sort(columns), np.arange(len(columns))
    gaps = np.fmax(np.diff(values, prepend=values[:, :1]), 0)
    steps = np.count_nonzero(gaps, axis=1)
    # No bin is narrower than the usual step between two values, or rounding would make valleys.
    usual, spans = np.sort(gaps)[each, -1 - steps // 2] + 1e-300, gaps.sum(axis=1) + 1e-300
    bins = np.minimum(_STEPS, spans / usual + 1).astype(np.intp)[:, None]
    places = np.minimum((values - values[:, :1]) / spans[:, None] * bins, bins - 1)
    # Values that pile up at a floor or a cap, right beside the next ones, are no group.
    rises = gaps > 0
    for at, step in ((rises.argmax(axis=1), 1), (-1 - rises[:, ::-1].argmax(axis=1), 0)):
        end = np.where(gaps[each, at] < 2 * spans / bins[:, 0], values[each, at - step], np.nan)
        places[values == end[:, None]] = np.nan
    places = np.fmin(places, _STEPS).astype(np.intp)
    counts = np.pad(_counts(places, _STEPS + 1)[:, :-1], ((0, 0), (1, 1)))
    counts = counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:]  # evens out the noise
    left, right = np.maximum.accumulate(counts, 1), np.maximum.accumulate(counts[:, ::-1], 1)
    peaks = np.minimum(left, right[:, ::-1])
    is_valley = (counts < _VALLEY * peaks) & (np.sqrt(peaks) - np.sqrt(counts) > _VALLEY_ROOTS)
    found: Mask = is_valley.any(axis=1) & (steps + 1 >= _FEWEST_LEVELS)
    return found


def _counts(codes: Indices, levels: int) -> Indices:
    """How often each code occurs in each row of `codes`."""
    places = codes + levels * np.arange(len(codes))[:, None]
    return np.bincount(places.ravel(), minlength=levels * len(codes)).reshape(-1, levels)


def _quantile_codes(columns: Floats) -> Indices:
    """For (columns, n): codes from 0, without gaps, and -1 for a blank."""
    is_blank, each = np.isnan(columns), np.arange(len(columns))[:, None]
    filled = columns.shape[1] - is_blank.sum(axis=1)
    cuts = np.sort(columns)[each, np.outer(filled, np.arange(1, _BINS)) // _BINS]
    halves = np.zeros(columns.shape, np.int8)  # a value that is a cut lies between its bins
    for cut in cuts.T:
        halves += columns > cut[:, None]
        halves += columns >= cut[:, None]
    bins = np.where(is_blank, _BINS, halves // 2).astype(np.intp)
    codes = (_counts(bins, _BINS + 1) > 0).cumsum(axis=1) - 1
    codes[:, _BINS] = -1
    return np.take_along_axis(codes, bins, axis=1)


def _category_codes(column: Floats) -> Indices:
    """The same for one category. All its rare values share a code."""
    levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts * ~np.isnan(levels), kind="stable"))
    return np.where(np.isnan(levels), -1, ranks.clip(max=_MOST_VALUES - 1))[codes]


def by_column_blocks(measure: Callable[[Floats], NDArray[Any]], values: Floats) -> NDArray[Any]:
    """`measure` of (columns, n), on as many columns of (n, columns) at a time as fit the cache."""
    blocks = row_blocks(values.shape[1], len(values), 1 << 18) or [slice(0)]
    return np.concatenate(parallel_map(lambda at: measure(values[:, at].T.copy()), blocks))


def _shared_information(codes: Indices, partners: Indices) -> tuple[Floats, Mask, Mask]:
    """(columns, partners): the share of a column's entropy that each partner tells beyond chance.

    That is the G statistic above its chi-square bound, on the rows where neither is blank. Also
    returns which pairs would pass if all pairs together were allowed that chance, and in which
    the partner tells nearly all.
    """
    rows, columns = codes.shape
    levels = codes.max(axis=0).clip(0) + 1
    theirs, starts = _indicators(codes[:, partners], levels[partners])
    terms = np.arange(rows + 1) * np.log(np.arange(rows + 1).clip(1))  # n log n, by n

    def sums(at: slice) -> tuple[Floats, Floats]:
        """The entropy, and the part of it that is told, each times the number of rows."""
        own, firsts = _indicators(codes[:, at], levels[at])
        down = partial(np.add.reduceat, indices=firsts, axis=0)
        across = partial(np.add.reduceat, indices=starts, axis=1)
        joint = (own @ theirs.T).astype(np.intp)
        margins = across(joint)
        entropy = terms[down(margins)] - down(terms[margins])
        return entropy, entropy - across(terms[down(joint)] - down(terms[joint]))

    blocks = row_blocks(columns, rows * _BINS, 1 << 19)
    entropy, told = map(np.concatenate, zip(*parallel_map(sums, blocks), strict=True))
    told[partners, np.arange(len(partners))] = 0
    freedom = np.maximum(np.outer(levels - 1, levels[partners] - 1), 1)
    beyond = np.maximum(told - _chi_square_bound(freedom, _CHANCE) / 2, 0)
    is_certain = 2 * told > _chi_square_bound(freedom, 2 * _CHANCE / told.size)
    whole = entropy.max(axis=1, keepdims=True).clip(1)
    return beyond / whole, is_certain, told > _COPY * entropy


def _indicators(codes: Indices, levels: Indices) -> tuple[Floats, Indices]:
    """A row of 0 and 1 for each code of each column, and each column's first row."""
    found, firsts = np.zeros((levels.sum(), len(codes)), np.float32), levels.cumsum() - levels
    np.put_along_axis(found, codes.T.clip(0) + firsts[:, None], codes.T >= 0, axis=0)
    return found, firsts


def _chi_square_bound(freedom: Indices, chance: float) -> Floats:
    """By Wilson and Hilferty's cube (1931), since SciPy takes longer to load than a small job."""
    variance = 2 / (9 * freedom)
    bounds: Floats = (
        freedom * (1 - variance + NormalDist().inv_cdf(1 - chance) * variance**0.5) ** 3
    )
    return bounds
