"""A sample's columns cut into bins: numbers at round thresholds, and categories by value."""

from typing import NamedTuple

import numpy as np

from ...geometry.groups import members
from ...kinds.category import Category
from ...kinds.date import Date
from ...kinds.duration import Duration
from ...kinds.kind import Kind
from ...runtime.arrays import Floats, Indices, Matrix

_STEPS = np.array([1000, 500, 100, 50, 10, 5, 1])[:, None]  # times the gap's power of ten
_CLOCK_STEPS = np.array([3600, 1800, 600, 300, 60, 30, 10])[:, None]  # seconds
_DIGIT_COST = 0.008  # of a rule's score: 52,000 beats 52,300 unless it errs on 2 more rows in 100
_VALUE_COST = 0.01  # the same for each value in a list
_LONGEST_LIST = 3  # values of a category; more would not fit a name


class Bins(NamedTuple):
    """Of one column. `codes`, (rows,), have each row's bin, and the last bin is that of blanks.

    `marks` are a category's codes, or the thresholds between a number's bins. `costs`, (bins,), are
    the share of its score that a condition loses if it parts the bins up to that one from the rest.
    """

    codes: Indices
    marks: Matrix
    costs: Floats
    is_category: bool


def cut(values: Matrix, kind: Kind, clusters: list[Indices], count: int) -> Bins:
    """`count` bins for the `values`, (rows,). `clusters` are those of `knot_rows`."""
    costs = np.ones(count)
    if isinstance(kind, Category):
        found, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
        marks = np.sort(found[np.argsort(-sizes, kind="stable")[: count - 1]])
        codes = np.where(np.isin(values, marks), marks.searchsorted(values), count - 1)
        taken = np.arange(1, len(marks))
        listed = np.minimum(taken, taken[::-1]) if len(found) < count else taken
        costs[: len(taken)] = np.where(listed <= _LONGEST_LIST, listed * _VALUE_COST, 1)
        return Bins(codes, marks, costs, True)
    knots = _knots(values, clusters, count - 2)
    marks, digits = _days(knots) if isinstance(kind, Date) else _round(knots, kind)
    costs[: len(marks)] = digits * _DIGIT_COST
    codes = marks.astype(values.dtype).searchsorted(values, "right")
    codes[np.isnan(values)] = count - 1
    return Bins(codes, marks, costs, False)


def knot_rows(labels: Indices, count: int) -> list[Indices]:
    """Each cluster's rows, so that a small one gets as many thresholds as a large one.

    Too many clusters for that share the thresholds of all rows.
    """
    if np.count_nonzero(np.bincount(labels + 1)) > count // 4:
        return [np.arange(len(labels))]
    return [rows for rows in members(labels + 1, labels.max() + 2) if len(rows)]


def _knots(values: Matrix, clusters: list[Indices], most: int) -> Matrix:
    """Distinct ascending values, with a threshold to be found between each two."""
    ordered = np.unique(values)
    ordered = ordered[: np.count_nonzero(~np.isnan(ordered))]
    if len(ordered) <= most:
        return ordered
    shares = np.linspace(0, 1, (most - 2) // len(clusters))
    knots = [ordered[:2]]  # amounts are often 0 or more than 0
    for rows in clusters:
        own = np.sort(values[rows])
        if filled := int(own.searchsorted(np.nan)):
            knots.append(own[(shares * (filled - 1)).astype(np.intp)])
    return np.unique(np.concatenate(knots))


@np.errstate(all="ignore")
def _round(knots: Matrix, kind: Kind) -> tuple[Floats, Floats]:
    """The roundest number above each knot and up to the next, and about how many digits it has."""
    low, high = knots[:-1], knots[1:].astype(np.float64)
    power = np.floor(np.log10(high - low) + 1e-4)
    up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)  # 0.1 is not exact
    steps = _STEPS * up
    if isinstance(kind, Duration):
        steps = np.vstack([_CLOCK_STEPS * down, steps])
    slack = 1 + np.copysign(2 * np.finfo(knots.dtype).eps, high)
    marks = np.floor(high * slack * down / steps) * steps / down + 0.0
    fits = (marks.astype(knots.dtype) > low) & (marks.astype(knots.dtype) <= high)
    first = fits.argmax(axis=0), np.arange(len(high))
    digits = np.log10(np.abs(marks[first]) * down / steps[first]).clip(0, 3)
    return marks[first][fits[first]], digits[fits[first]]


def _days(knots: Matrix) -> tuple[Floats, Floats]:
    """The same for dates: the first of a year or of a month, or else a midnight."""
    days = np.floor(knots[1:]).astype(np.int64).astype("datetime64[D]")
    marks = np.array([days.astype(f"datetime64[{unit}]").astype(days.dtype) for unit in "YMD"])
    fits = marks.astype(np.float64) > knots[:-1]
    first = fits.argmax(axis=0), np.arange(len(days))
    return marks[first][fits[first]].astype(np.float64), first[0][fits[first]].astype(np.float64)
