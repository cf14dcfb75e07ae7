"""The stages of a fit for data in shards: streamed files, and Dask arrays and DataFrames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..geometry.arrays import Floats, Indices
from ..geometry.errors import DataError
from ..geometry.nearest import nearest_centers
from ..geometry.scaling import fit_space
from ..geometry.space import Space
from ..partitioned.budget import spectral_row_bytes
from ..partitioned.census import ShardedLabels, totals_by
from ..partitioned.points import Sample, ShardedPoints, survey
from ..partitioned.solve import ShardedSolution
from ..partitioned.table import PartitionedTable
from ..partitioned.values import ShardedValues
from ..tabular.model import Model
from ..tabular.table import Table
from .assign import assign_rows, label_rows
from .prepare import Prepared, read_options
from .result import Census, Clustering, present

Fit = TypeVar("Fit", bound=Clustering)

_DESCRIBED_ROWS = 10_000  # the fewest that profiles and figures are made from
_MOST_LANDMARKS = 200_000
_BLOCK_ROWS = 50_000  # about as many as are labelled at a time


@dataclass(frozen=True)
class PreparedShards:
    """As `Prepared`, but `table` has no rows. Labels go back as a Dask array if `is_dask`."""

    table: Table
    points: ShardedPoints
    space: Space
    is_dask: bool

    def of_sample(self, sample: Sample) -> Prepared:
        everyone, rows = np.ones(len(sample.rows), bool), sample.points.rows
        return Prepared(self.table, sample.points, self.space, everyone, everyone, rows[:0])


def prepare_shards(
    X: Any,
    weights: Any,
    scale: str,
    metric: str,
    missing: str,
    columns: Sequence[str],
    exclude: Sequence[str],
) -> PreparedShards:
    """As `prepare`, for a Dask collection, or for a table that was opened with its options."""
    options, fill = read_options(weights, missing, columns, exclude), missing == "mean"
    if is_dask := not isinstance(X, PartitionedTable):
        from ..partitioned.collection import partition

        X = partition(X, options, None if options.weights else weights)
    space = fit_space(ShardedValues(X.shards, len(X.head.columns)), scale, metric, fill)
    if (points := survey(X.shards, space, X.budget)) is None:
        raise DataError(
            "Every row has a blank, a weight of zero or no direction. "
            "Check --missing, --weights and --metric."
        )
    return PreparedShards(X.head, points, space, is_dask)


def present_shards(
    prepared: PreparedShards, solution: ShardedSolution, renumber: bool
) -> Clustering:
    """As `present`, for k-means."""
    sample = prepared.points.largest_sample
    if not sample or len(sample.rows) < min(_DESCRIBED_ROWS, len(prepared.points)):
        sample = prepared.points.coreset(_DESCRIBED_ROWS, np.random.default_rng(0))
    labels = nearest_centers(sample.points.rows, solution.centers).labels
    fit = present(prepared.of_sample(sample), replace(solution, labels=labels), renumber=False)
    return _extended(fit, sample, prepared, solution.masses if renumber else None)


def fit_landmarks(
    prepared: PreparedShards, fitter: Callable[[Prepared], Fit], rng: np.random.Generator
) -> Fit:
    """Fit a weighted sample, and give each row the label of the nearest row in that."""
    points = prepared.points
    most = points.budget.sample_rows(spectral_row_bytes(points.width, 8))
    sample = points.coreset(min(most, _MOST_LANDMARKS), rng)
    fit = fitter(prepared.of_sample(sample))
    model = fit.model
    totals = totals_by(points.shards, model, partial(label_rows, model))
    model = replace(model, centers=totals.means(model.centers, model.space.spherical))
    notes = fit.notes
    if len(sample.rows) < len(points):
        notes += (
            f"The graph and its cut are those of {len(sample.rows):,} weighted landmarks, and "
            "each row took the label of its nearest landmark.",
        )
    return _extended(replace(fit, model=model, notes=notes), sample, prepared, totals.weights)


def _extended(fit: Fit, sample: Sample, prepared: PreparedShards, masses: Floats | None) -> Fit:
    """A fit of the sample as one of all rows, numbered largest first unless `masses` is None."""
    points, model, sample_labels = prepared.points, fit.model, fit.labels
    unchanged = np.arange(fit.k)
    # The masses nearly always give the final order. Ties go to the lowest number, which can change
    # the sizes, so those are counted again after every renumbering.
    order = unchanged if masses is None else np.argsort(-masses, kind="stable")
    while True:
        model, sample_labels = _renumbered(model, order), np.argsort(order)[sample_labels]
        assign = partial(assign_rows, model, repeats=len(points) / _BLOCK_ROWS)
        labels: Any = ShardedLabels(points.shards, points.lengths, assign)
        tally = labels.tally(fit.k)
        order = np.lexsort((tally.firsts, -tally.fitted))
        if masses is None or np.array_equal(order, unchanged):
            break
    if prepared.is_dask:
        from ..partitioned.collection import lazy_labels

        labels = lazy_labels(points.shards, points.lengths, labels.of_shard)
    return replace(
        fit,
        labels=labels,
        centers=model.space.restore(model.centers),
        cost=tally.cost,
        model=model,
        census=Census(sum(points.lengths), tally.sizes, sample.rows, sample_labels),
    )


def _renumbered(model: Model, order: Indices) -> Model:
    numbers = np.argsort(order).astype(np.int32)
    anchor_labels = None if model.anchor_labels is None else numbers[model.anchor_labels]
    return replace(model, centers=model.centers[order], anchor_labels=anchor_labels)
