"""A sample as the rule for k sees it: without copies, unrounded, and in a few components."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.distinct import distinct_rows
from ...geometry.points import Points
from ...geometry.projection import principal_components
from ...runtime.arrays import Floats, Indices
from .columns import Columns, columns_of, without_skew

MOST_COMPONENTS = 32  # the evidence takes time with their square
_ROWS_PER_COMPONENT = 10  # with fewer, a covariance is mostly noise
_FEW_KINDS = 10  # up to so many distinct rows, all of categories, are each a cluster
_BY_CHANCE = 0.1  # rows that would coincide less often than this are copies
_CROWD = 0.05  # equal rows that are such a share of all are a group, such as the inactive


@dataclass(frozen=True)
class View:
    """`points` are the sample's `rows`, scaled to about 1, with weights that sum to 1.

    The columns of numbers alone make `measures`, and with logarithms for skewed ones, `unskewed`.
    """

    rows: Indices
    points: Points
    measures: Points | None
    unskewed: Points | None
    categories: Indices


def leading_view(sample: Points) -> View:
    everyone, no_codes = np.arange(len(sample)), np.empty((len(sample), 0), np.intp)
    if sample.sparse:
        points = _leading(sample)
        rows = _uncopied(distinct_rows(points.rows)[1])
        points = _shares(points.take(rows))
        return View(rows, points, points, None, no_codes[rows])
    values = sample.rows.astype(np.float64)
    kinds, columns = distinct_rows(values)[1], columns_of(sample)
    if kinds.max() < _FEW_KINDS and not columns.measured.any():
        points = _leading(sample)
        return View(everyone, points, points, None, no_codes)
    rows = _uncopied(kinds) if _has_copies(values, kinds, columns) else everyone
    # Each value is spread over its column's step, so that a grid of ratings is not all clusters.
    values = values[rows]
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, values.shape)
    values += noise[:, values.max(axis=0).argsort().argsort()] * columns.steps  # in any order
    weights, categories = sample.weights[rows], columns.categories[rows]
    points = _leading(Points(values, weights))
    if not columns.measured.any():
        return View(rows, points, None, None, categories)
    numbers = values[:, columns.measured]
    measures = _leading(Points(numbers, weights)) if categories.size else points
    logs = without_skew(numbers)
    return View(
        rows,
        points,
        measures,
        None if logs is None else _leading(Points(logs, weights)),
        categories,
    )


def _leading(sample: Points) -> Points:
    """In as many principal components as the rows can pin down."""
    most = np.clip(len(sample) // _ROWS_PER_COMPONENT, 2, MOST_COMPONENTS)
    components = principal_components(sample, int(most))
    real = max(1, np.count_nonzero(components.shares > 1e-12))
    rows = replace(components, axes=components.axes[:, :real]).project(sample.rows)
    return _shares(Points(rows / (np.abs(rows).max() or 1), sample.weights))


def _shares(points: Points) -> Points:
    return replace(points, weights=np.maximum(points.weights / points.weights.sum(), 1e-100))


def _has_copies(values: Floats, kinds: Indices, columns: Columns) -> bool:
    """Whether equal rows are one thing listed again: the values are too fine to meet by chance."""
    if not columns.measured.any() and np.median(np.bincount(kinds)) < 3:
        return False  # people of one kind give the same answers
    spans = np.ptp(np.quantile(values[:, columns.measured], [0.02, 0.98], axis=0), axis=0)
    steps = columns.steps[columns.measured]
    chances = [((np.bincount(codes) / len(codes)) ** 2).sum() for codes in columns.categories.T]
    return bool((kinds.max() + 1) * np.prod(np.r_[steps / (spans + steps), chances]) < _BY_CHANCE)


def _uncopied(kinds: Indices) -> Indices:
    """One row of each kind, and of a crowd as many as it outnumbers the usual kind."""
    counts = np.bincount(kinds)
    kept = np.where(counts > _CROWD * len(kinds), counts // np.median(counts), 1).clip(1)
    if len(counts) <= _FEW_KINDS:
        kept = counts
    order = np.argsort(kinds, kind="stable")
    turns = np.arange(len(kinds)) - (counts.cumsum() - counts)[kinds[order]]
    return np.sort(order[turns < kept[kinds[order]]])
