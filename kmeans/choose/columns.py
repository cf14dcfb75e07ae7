"""What the rule for k must know of columns: which hold categories, and how fine the others are."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Indices, Mask

_FEWEST_STEPS = 4  # a column with fewer holds categories, not rounded measures
_MOST_CATEGORIES = 64  # more are pixels or words, which go together too much to count one by one
_SKEWED = 1.5  # how much longer one tail is than the other before a logarithm is tried


class Columns(NamedTuple):
    """`steps` are the least gaps between the values of the `measured` columns, and 0 elsewhere."""

    measured: Mask
    steps: Floats
    categories: Indices  # a column of codes from 0 for each


def columns_of(rows: Floats) -> Columns:
    gaps = np.diff(np.sort(rows, axis=0), axis=0)
    counts = np.count_nonzero(gaps, axis=0)
    measured = counts >= _FEWEST_STEPS
    categories = _categories(rows, np.flatnonzero(~measured & (counts > 0)))
    if len(categories) > _MOST_CATEGORIES:
        measured, categories = measured if measured.any() else counts > 0, []
    steps = np.where(measured, gaps.min(axis=0, where=gaps > 0, initial=np.inf), 0)
    return Columns(measured, steps, np.array(categories, np.intp).reshape(-1, len(rows)).T)


def _categories(rows: Floats, columns: Indices) -> list[Indices]:
    """Neighbouring columns of which no row has two at their highest are one category's flags."""
    found: list[Indices] = []
    flags = 0  # in the last one found, unless it has more than flags
    for values in (rows[:, column] for column in columns):
        on = values == values.max()
        if flags and not found[-1][on].any():
            flags += 1
            found[-1][on] = flags
            continue
        levels, codes = np.unique(values, return_inverse=True)
        flags = int(len(levels) == 2 or _is_filled_flag(levels, codes))
        found.append(on.astype(np.intp) if flags else codes)
    return [np.unique(codes, return_inverse=True)[1] for codes in found]


def _is_filled_flag(levels: Floats, codes: Indices) -> bool:
    """Whether the middle one of three values is about the mean, as where it fills a blank."""
    if len(levels) != 3:
        return False
    share = (levels[1] - levels[0]) / (levels[2] - levels[0])
    return bool(abs(share - (codes[codes != 1] == 2).mean()) < 0.1 and abs(share - 0.5) > 1e-6)


def unskewed(rows: Floats) -> Floats | None:
    """Each skewed column as the shifted logarithm that evens its tails. None if there is none."""
    low, middle, high = np.quantile(rows, [0.05, 0.5, 0.95], axis=0)
    below, above = middle - low, high - middle
    skewed = np.flatnonzero(np.maximum(below, above) > _SKEWED * np.minimum(below, above))
    if not len(skewed):
        return None
    rows = rows.copy()
    for column in skewed:
        short, long = sorted([below[column], above[column]])
        values = (rows[:, column] - middle[column]) * (1 if above[column] == long else -1)
        knee = max(short * long / (long - short), short + 1e-4 * long)
        inside = np.maximum(values, -short)  # beyond, the logarithm would plunge
        logs = np.log1p(inside / knee) + (values - inside) / (knee - short)
        rows[:, column] = logs * ((short + long) / logs.std() / 3)  # about as wide as it was
    return rows
