"""A fit as the user sees it: numbered, in their units, with a label for every input row."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..geometry.arrays import Floats, Indices
from ..geometry.nearest import nearest_centers
from ..geometry.points import Points
from ..kmeans.solution import Solution
from ..tabular.model import Model
from .assign import assign_labels, label_rows
from .prepare import Prepared


@dataclass(frozen=True)
class Census:
    """The counts of data in shards, and the rows and labels of the sample that describes it."""

    rows: int
    sizes: Indices
    sample_rows: Indices
    sample_labels: Indices


@dataclass(frozen=True, eq=False)
class Clustering:
    """The result of a fit.

    Attributes:
        labels: One per input row; -1 for a skipped row. A Dask array if the input came from Dask.
        centers: One row per cluster, in the units of the input.
        cost: The weighted sum of squared distances to the centers, after `scale` and `metric`.
        iterations: Lloyd steps in the last refinement.
        converged: Whether that refinement came to rest.
        seed_rows: The input rows that the seeder picked, in order; None with `init`.
        notes: What was approximated or assumed.
    """

    labels: Indices
    centers: Floats
    cost: float
    iterations: int
    converged: bool
    seed_rows: Indices | None
    notes: tuple[str, ...]
    model: Model = field(repr=False)
    prepared: Prepared = field(repr=False)  # only a sample, where there is a census
    census: Census | None = field(default=None, repr=False, kw_only=True)

    @property
    def k(self) -> int:
        return len(self.centers)

    @property
    def sizes(self) -> Indices:
        """The number of rows in each cluster."""
        if self.census:
            return self.census.sizes
        return np.bincount(self.labels + 1, minlength=self.k + 1)[1:]

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        """Label new rows. A DataFrame's columns are matched by name."""
        return assign_labels(self.model, X, threads)


def present(
    prepared: Prepared,
    solution: Solution,
    renumber: bool = True,
    anchors: Indices | slice | None = None,
) -> Clustering:
    """Return a solution to the user's rows and units. `anchors` are points that label new rows."""
    table, points, space, fitted = prepared.table, prepared.points, prepared.space, prepared.fitted
    if renumber:
        solution = _largest_first(solution, points)
    model = Model(
        table.columns, table.named, space, solution.centers, input_width=table.input_width
    )
    if anchors is not None:
        model = replace(model, anchors=points.rows[anchors], anchor_labels=solution.labels[anchors])
    labels, seed_rows = solution.labels, solution.seed_rows
    if not fitted.all():
        labels = np.full(len(fitted), -1, np.int32)
        labels[fitted] = solution.labels
        if len(prepared.idle_rows):
            labels[prepared.usable & ~fitted] = label_rows(model, prepared.idle_rows).labels
        seed_rows = None if seed_rows is None else np.flatnonzero(fitted)[seed_rows]
    return Clustering(
        labels,
        space.restore(solution.centers),
        space.restore_cost(solution.cost),
        solution.iterations,
        solution.converged,
        seed_rows,
        solution.notes,
        model,
        prepared,
    )


def _largest_first(solution: Solution, points: Points) -> Solution:
    """Number clusters by falling size, and equal ones by their first row."""
    centers, labels, tied = solution.centers, solution.labels, solution.maybe_tied
    while True:
        sizes = np.bincount(labels, minlength=len(centers))
        first = np.zeros(len(centers), np.intp)
        if len(set(sizes.tolist())) < len(sizes):
            first[labels[::-1]] = np.arange(len(labels))[::-1]
        order = np.lexsort((first, -sizes))
        centers, labels = centers[order], np.argsort(order).astype(np.int32)[labels]
        if tied is None or not len(tied):
            break
        # A tie goes to the lowest number, so that `assign` repeats these labels.
        settled = nearest_centers(points.rows[tied], centers).labels
        if np.array_equal(settled, labels[tied]):
            break
        labels[tied] = settled
    return replace(solution, centers=centers, labels=labels)
