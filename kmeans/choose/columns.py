"""What the rule for k must know of columns: which hold categories, and how fine the others are."""

from typing import NamedTuple

import numpy as np

from ...geometry.distinct import distinct_rows
from ...geometry.points import Points
from ...geometry.rounding import FEWEST_STEPS
from ...runtime.arrays import Floats, Indices, Mask

_MOST_CATEGORIES = 64  # more are pixels or words, which go together too much to count one by one
_SKEWED = 1.5  # how much longer one tail is than the other before a logarithm is tried


class Columns(NamedTuple):
    """`steps` are the least gaps between the values of the `measured` columns, and 0 elsewhere."""

    measured: Mask
    steps: Floats
    categories: Indices  # a column of codes from 0 for each


def columns_of(points: Points) -> Columns:
    """A number of few values, such as a flag, counts as a category too."""
    rows = points.rows
    gaps = np.diff(np.sort(rows, axis=0).astype(np.float64), axis=0)
    counts = np.count_nonzero(gaps, axis=0)
    is_number, codes = counts > 0, []
    for own in points.categories:
        is_number[own] = False
        codes.append(distinct_rows(rows[:, own])[1])
    measured = is_number & (counts >= FEWEST_STEPS)
    codes += _codes(rows.T[is_number & ~measured])
    if len(codes) > _MOST_CATEGORIES:
        measured, codes = measured if measured.any() else counts > 0, []
    steps = np.where(measured, gaps.min(axis=0, where=gaps > 0, initial=np.inf), 0)
    return Columns(measured, steps, np.array(codes, np.intp).reshape(-1, len(rows)).T)


def _codes(columns: Floats) -> list[Indices]:
    """Neighbouring flags of which no row has two are a category that the user encoded."""
    found: list[Indices] = []
    is_open = False  # whether the last one found may take another flag
    for values in columns:
        codes = np.unique(values, return_inverse=True)[1]
        is_flag = codes.max() == 1
        if is_open and is_flag and not found[-1][codes == 1].any():
            found[-1] += codes * (found[-1].max() + 1)
        else:
            found.append(codes)
            is_open = is_flag
    return [np.unique(codes, return_inverse=True)[1] for codes in found]


def without_skew(rows: Floats) -> Floats | None:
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
        offset = max(short * long / (long - short), short + 1e-4 * long)
        inside = np.maximum(values, -short)  # beyond, the logarithm would plunge
        logs = np.log1p(inside / offset) + (values - inside) / (offset - short)
        rows[:, column] = logs * ((short + long) / logs.std() / 3)  # about as wide as it was
    return rows
