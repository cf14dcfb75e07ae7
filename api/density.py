"""Dense groups of rows: hot spots, near-duplicates, and clusters among noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, NamedTuple, Unpack

import numpy as np

from ..density.dbscan import dbscan, usual_radius
from ..features.preparation import Preparation
from ..features.space import Space, complete_rows
from ..geometry.distances import own_distances
from ..geometry.distinct import distinct_rows
from ..geometry.groups import any_rows, members
from ..geometry.points import Points
from ..geometry.rounding import rounded_columns
from ..geometry.totals import cluster_means
from ..kmeans.solution import Solution
from ..labelling.anchors import WithinReach
from ..labelling.numbering import NOISE, by_size, first_rows
from ..partitioned.prepared import Prepared
from ..partitioned.table import is_partitioned
from ..report.density import DensityFindings, DensityFit
from ..report.fit import Origin
from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.errors import UsageError
from ..runtime.memory import require_memory
from ..runtime.notes import option
from ..runtime.threads import parallel_map, row_blocks, thread_limit
from .keywords import Call, Shared, takes_shared
from .prepare import prepare
from .result import Clustering, model_of

_ROUNDING = 1e-9  # so that 0.3 is within 0.1 of 0.2, and ten weights of 0.1 make 1
_FEWEST_ROWS = 10  # distinct ones; fewer have no densities to compare
_MOSTLY = 0.5  # of the rows; fewer may miss clusters
_SAMPLE_ROWS = 2000  # steps that seldom repeat among so many are too fine for stripes
_MOST_ROUNDED = 10  # columns; with more, neighbours differ in some anyway, and noise would add up
_CENTER_BYTES = 32  # for each cell of the centers, which are copied a few times


@dataclass(frozen=True, eq=False, repr=False)
class DensityClustering(DensityFit, Clustering):
    """A `Clustering` with label -1 also for noise, and perhaps with no cluster at all.

    Its centers are its clusters' means. `assign` gives a new row the label of the nearest fitted
    one, or -1 if that is too far.

    Attributes:
        noise_rows: How many rows are in no cluster, not counting those that were skipped.
        min_size: The one that was given, or else chosen.
        recall: The share of true neighbours found, on a sample; None where the search was exact.
    """

    @cached_property
    def findings(self) -> DensityFindings:
        return DensityFindings(self)

    @property
    def picks(self) -> Indices:
        """Each cluster's typical row, without the profiles, as there may be very many."""
        rows = self.prepared.shown.numbers(np.arange(len(self.prepared.points)))
        rows = rows[self.labels[rows] >= 0]
        rows = rows[self.distance[rows].argsort(kind="stable")]
        return rows[first_rows(self.labels[rows], self.k)]

    def _score(self) -> str:
        return f"and {self.noise_rows:,} of noise"


class _Grouped(NamedTuple):
    """By distinct row: a number that its cluster shares or -1, and its squared reach."""

    clusters: Indices
    is_anchor: Mask
    reaches: Floats
    least: float
    recall: float | None


@takes_shared
def fit_density(
    X: Any,
    within: float | None = None,
    *,
    min_size: float | None = None,
    describe: Sequence[str] = (),
    **shared: Unpack[Shared],
) -> DensityClustering:
    """Find dense groups of rows, and give label -1 to the rows that are in none.

    Args:
        X: Rows in memory, as for `fit_kmeans`.
        within: Link rows at up to this distance (DBSCAN). It is in the data's units, so nothing is
            scaled or filled by default: km for places, and 1 - similarity for cosine and text.
            None finds the clusters that stand out, whatever their density.
        min_size: With `within`, the rows, or the weight, that a core row has within that distance,
            itself included; 2 by default. Otherwise the least size of a cluster; None suits it.
        describe: Columns that are not clustered, but appear in the profiles.
    """
    call = Call.checked(fit_density, locals())
    check_density(within, min_size)
    options = Preparation.of(call.options).keeping_outliers()
    if is_partitioned(X) and options.per is None:
        raise UsageError("Density needs all rows in memory. Use X.compute(), or a sample of them.")
    with thread_limit(call.threads):
        data = prepare(X, options, all_rows=True)
        points = data.shown.points
        # In an order of their own, so that no tie or sample depends on that of the input.
        distinct, kinds = distinct_rows(points.rows, by_hash=True)
        weights = np.bincount(kinds, points.weights).astype(np.float64)
        if within is None:
            whole = np.bincount(kinds, points.weights * _are_whole(data)).astype(np.float64)
            merged = replace(points, rows=points.rows[distinct], weights=whole)
            grouped = _standing_out(merged, data.space, min_size)
        else:
            radius = _radius(data, within) * (1 + _ROUNDING)
            grouped = _linked(points, distinct, weights, radius, min_size or 2)
        solution = _solution(points, distinct, kinds, grouped)
        fit = DensityClustering.of(
            data, model_of(data, solution), solution, Origin(str(call), "density"), renumber=False
        )
        return replace(
            fit,
            outlier_rows=0,
            noise_rows=fit.outlier_rows,
            within=within,
            min_size=grouped.least,
            recall=grouped.recall,
            usual_distance=partial(_usual_distance, data, distinct, weights, grouped.least),
        )


def check_density(within: object, min_size: object) -> None:
    def is_number(value: object) -> bool:
        return (
            isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf
        )

    if within is not None and not is_number(within):
        raise UsageError(f"{option('within')} takes a distance of 0 or more, not {within!r}.")
    if min_size is not None and not (is_number(min_size) and min_size):
        raise UsageError(f"{option('min_size')} takes a number above 0, not {min_size!r}.")


def _linked(
    points: Points, distinct: Indices, weights: Floats, radius: float, least: float
) -> _Grouped:
    roots, is_core, recall = dbscan(points.rows, distinct, weights, radius, least * (1 - _ROUNDING))
    return _Grouped(roots, is_core, np.broadcast_to(radius, len(roots)), least, recall)


def _standing_out(points: Points, space: Space, least: float | None) -> _Grouped:
    """Points of weight 0 shape no cluster, and are labelled as new rows would be."""
    from ..density.hdbscan import hdbscan

    if len(points) < _FEWEST_ROWS:  # only equal rows are then known to belong together
        return _linked(points, np.arange(len(points)), points.weights, 0, least or 2)
    is_whole = points.weights > 0
    own = points if is_whole.all() else points.take(is_whole)
    found = hdbscan(own, least, _rounded(own, space))
    clusters, reaches = np.full(len(points), -1), np.zeros(len(points))
    clusters[is_whole], reaches[is_whole] = found.clusters, found.reaches
    if not is_whole.all():
        rule = _rule(own.rows, found.clusters, found.reaches, found.clusters.max() + 1)
        clusters[~is_whole] = rule.reached(points.rows[~is_whole]).labels
    return _Grouped(clusters, is_whole, reaches, found.least, found.recall)


def _are_whole(data: Prepared) -> Mask:
    """The points with no filled number, as those make a dense sheet. All, if too few are left."""
    numbers, shown = data.space.numbers, data.shown
    if numbers and numbers.fills and data.counts.filled_cells:
        values = data.source.take(shown.numbers(np.arange(len(shown.points)))).values
        is_whole = complete_rows(data.space.cleaned(values)[:, numbers.inputs])
        are_many = _MOSTLY <= is_whole.mean() < 1
        if are_many and len(distinct_rows(shown.points.rows[is_whole])[0]) >= _FEWEST_ROWS:
            return is_whole
    return np.ones(len(shown.points), bool)


def _rounded(points: Points, space: Space) -> Indices:
    """The coordinates that hold counts or ratings. Those of numbers come first."""
    if points.sparse or space.spherical or not (numbers := space.numbers):
        return np.empty(0, np.intp)
    sample = points.at(any_rows(len(points), _SAMPLE_ROWS))
    found = rounded_columns(numbers.decode(sample[:, : numbers.width] / space.unit))
    return found if len(found) <= _MOST_ROUNDED else found[:0]


def _solution(points: Points, distinct: Indices, kinds: Indices, grouped: _Grouped) -> Solution:
    """With the clusters in their final order."""
    found = grouped.clusters[kinds]
    sizes = np.bincount(found + 1)[1:]
    used, numbers = np.flatnonzero(sizes), np.full(len(sizes) + 1, -1, np.int32)
    order, k = by_size(sizes[used], first_rows(found, len(sizes))[used]), len(used)
    numbers[used[order]] = np.arange(k)
    clusters, anchors = numbers[grouped.clusters], np.flatnonzero(grouped.is_anchor)
    rule = _rule(points.rows[distinct[anchors]], clusters[anchors], grouped.reaches[anchors], k)
    labels = clusters[kinds]
    centers, cost = _centers(points, labels, k)
    return Solution(centers, np.where(labels < 0, NOISE, labels), cost, converged=True, rule=rule)


def _rule(anchors: Any, clusters: Indices, reaches: Floats, k: int) -> WithinReach:
    """Each cluster reaches as far as the farthest of its anchors does."""
    farthest = np.zeros(k + 1)  # the last is that of the noise
    np.maximum.at(farthest, clusters, reaches)
    return WithinReach(anchors, clusters, farthest[:k])


def _centers(points: Points, labels: Indices, k: int) -> tuple[Floats, float]:
    """The means and the cost, for a few clusters at a time, as there may be very many."""
    require_memory(
        k * points.width * _CENTER_BYTES,
        f"Describing {k:,} clusters in {points.width:,} columns",
        f"Raise {option('min_size')}, or use fewer columns.",
    )
    centers = np.empty((k, points.width))
    blocks = row_blocks(*centers.shape, 1 << 16)
    size = blocks[0].stop if blocks else 1
    by_block = members(labels // size + 1, len(blocks) + 1)[1:]

    def measure(block: int) -> float:
        at, own = blocks[block], points.take(by_block[block])
        numbers = labels[by_block[block]] - at.start
        centers[at] = cluster_means(own, numbers, at.stop - at.start)
        return float(own.weights @ own_distances(own.rows, centers[at], numbers))

    return centers, sum(parallel_map(measure, range(len(blocks))), 0.0)


def _radius(data: Prepared, within: float) -> float:
    """The squared distance between points that lie `within` of each other."""
    space = data.space
    if space.metric == "haversine":
        return (2 * math.sin(min(within * space.unit, math.pi) / 2)) ** 2
    length = float(within) * space.unit
    return 2 * float(within) if space.spherical else length * length


def _usual_distance(data: Prepared, distinct: Indices, weights: Floats, least: float) -> float:
    space, radius = data.space, usual_radius(data.shown.points.rows, distinct, weights, least)
    if space.metric == "haversine" and radius < math.inf:
        return float(space.distances(space.restore_cost(np.array(radius))))
    return radius / 2 if space.spherical else radius**0.5 / space.unit
