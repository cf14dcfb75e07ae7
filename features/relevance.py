"""How much each column counts, by the evidence that it has to do with any clusters.

Clusters show as columns that go together, or as groups within one column. A column with neither
can only add noise or, if it is a flag or a category, split the rows by itself.
"""

from statistics import NormalDist

import numpy as np

from ..geometry.groups import any_rows
from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.threads import parallel_map, row_blocks

LEAST_WEIGHT = 0.001  # not 0, so that a center still has a value there, and equal rows stay equal
_BINS, _MOST_VALUES = 5, 12  # quantiles of a measurement; of a category, its commonest values
_CHANCE = 0.001  # that two unrelated columns seem to go together
_FULL = 1 / 8  # of the upper quartile of the evidence earns the full weight
_MOST_PARTNERS = 64  # each column is compared with these, so that time grows linearly
_CELLS, _FEWEST_ROWS = 200_000, 1000  # of the sample; 1,000 rows show a correlation of 0.2
_STEPS, _WINDOW = 24, 3  # a histogram's bins, and how many of them are counted together
_FEWEST_LEVELS = 8  # fewer values are a rating's, whose gaps are no valleys
_VALLEY = 0.5  # of the lower peak: two like Gaussians reach this at 3.3 deviations apart
_VALLEY_ROOTS = 2.1  # between the roots of the two counts, which is 3 standard errors


def evidence_rows(rows: int, columns: int) -> Indices:
    """Those of a sample that are enough to judge its columns by."""
    return any_rows(rows, max(_FEWEST_ROWS, _CELLS // columns))


def relevance(values: Floats, is_category: Mask, has_groups: Mask, spare_class: bool) -> Floats:
    """Each column's weight, from `LEAST_WEIGHT` to 1. All have 1 if none has any evidence.

    Args:
        values: (n, columns), with NaN for a blank.
        is_category: Which of them hold codes.
        has_groups: Which of them have groups of their own.
        spare_class: Whether a category counts little if it is the only one with any evidence.
    """
    codes = np.transpose(
        parallel_map(lambda c: _binned(values[:, c], is_category[c]), range(len(is_category)))
    )
    partners = any_rows(len(is_category), _MOST_PARTNERS)
    shared, is_certain = _shared_information(codes, partners)
    telling = is_category & shared.any(axis=1)
    if spare_class and telling.sum() == 1 and not is_category.all():
        shared[telling] = shared[:, telling[partners]] = 0
        is_certain[telling] = is_certain[:, telling[partners]] = False
    else:
        telling[:] = False
    evidence = shared.sum(axis=1)
    if not (is_certain.any() or has_groups.any()):
        return np.where(telling, LEAST_WEIGHT, 1.0)
    full = _FULL * np.quantile(evidence[evidence > 0], 0.75) if evidence.any() else 1
    return np.where(has_groups, 1.0, np.clip((evidence / full).round(2), LEAST_WEIGHT, 1))


def has_own_groups(column: Floats) -> bool:
    """Whether the values' histogram has a valley that is deep, and deeper than chance."""
    values = np.sort(column[~np.isnan(column)])
    gaps = np.diff(values)
    if np.count_nonzero(gaps) + 1 < _FEWEST_LEVELS:
        return False
    # No bin is narrower than the usual step between two values, or rounding would make valleys.
    bins = int(min(_STEPS, (values[-1] - values[0]) / np.median(gaps[gaps > 0]) + 1))
    counts = np.convolve(np.histogram(values, bins)[0], np.ones(_WINDOW), "same")
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    is_valley = (counts < _VALLEY * peaks) & (np.sqrt(peaks) - np.sqrt(counts) > _VALLEY_ROOTS)
    return bool(is_valley.any())


def _binned(column: Floats, is_category: bool) -> Indices:
    """Codes from 0. Blanks have one of their own, and so do all the rare values of a category."""
    levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(levels) <= (_MOST_VALUES if is_category else _BINS):
        return codes
    if is_category:
        bins = np.argsort(np.argsort(-counts, kind="stable")).clip(max=_MOST_VALUES - 1)
    else:
        bins = ((counts.cumsum() - counts / 2) * _BINS / len(column)).astype(np.intp)
        bins[np.isnan(levels)] = _BINS
    return np.unique(bins, return_inverse=True)[1][codes]


def _shared_information(codes: Indices, partners: Indices) -> tuple[Floats, Mask]:
    """(columns, partners): the share of a column's entropy that each partner tells beyond chance.

    That is the G statistic above its chi-square bound. Also returns which pairs would pass if all
    pairs together were allowed that chance.
    """
    rows, columns = codes.shape
    levels, theirs = codes.max(axis=0) + 1, _indicators(codes[:, partners])
    starts = levels[partners].cumsum() - levels[partners]

    def entropies(at: slice) -> tuple[Floats, Floats]:
        own, firsts = _indicators(codes[:, at]), levels[at].cumsum() - levels[at]
        terms = np.add.reduceat(_entropy_terms(own.T @ theirs, rows), starts, axis=1)
        alone = np.add.reduceat(_entropy_terms(own.sum(axis=0), rows), firsts)
        return alone, np.add.reduceat(terms, firsts, axis=0)

    blocks = row_blocks(columns, rows * _BINS, 1 << 21)
    alone, joint = map(np.concatenate, zip(*parallel_map(entropies, blocks), strict=True))
    statistics = 2 * rows * (alone[:, None] + alone[partners] - joint)
    statistics[partners, np.arange(len(partners))] = 0
    freedom = np.maximum(np.outer(levels - 1, levels[partners] - 1), 1)
    beyond = np.maximum(statistics - _chi_square_bound(freedom, _CHANCE), 0)
    is_certain = statistics > _chi_square_bound(freedom, 2 * _CHANCE / statistics.size)
    return beyond / (2 * rows) / np.where(alone > 0, alone, 1)[:, None], is_certain


def _indicators(codes: Indices) -> Floats:
    """A column of 0 and 1 for each code of each column."""
    levels = codes.max(axis=0) + 1
    found = np.zeros((len(codes), levels.sum()), np.float32)
    np.put_along_axis(found, codes + levels.cumsum() - levels, 1, axis=1)
    return found


def _entropy_terms(counts: Floats, rows: int) -> Floats:
    shares = counts.astype(np.float64) / rows
    return -shares * np.log(np.maximum(shares, 1e-300))


def _chi_square_bound(freedom: Indices, chance: float) -> Floats:
    """By Wilson and Hilferty's cube (1931), since SciPy takes longer to load than a small job."""
    variance = 2 / (9 * freedom)
    bounds: Floats = (
        freedom * (1 - variance + NormalDist().inv_cdf(1 - chance) * variance**0.5) ** 3
    )
    return bounds
