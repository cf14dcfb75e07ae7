"""The points of all shards, and samples of them that equal those drawn in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..features.model import Model
from ..features.preparation import Preparation
from ..features.scaling import fit_space
from ..features.space import Space
from ..geometry.distances import distances_to, origin_of, squared_lengths
from ..geometry.points import Points
from ..geometry.totals import weighted_mean
from ..kmeans.coreset import Spread, draw_key, draws, lowest_ranked
from ..kmeans.dataset import Sample
from ..kmeans.effort import effort_for
from ..kmeans.solution import Solution
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import DataError
from ..tabular.table import Table
from .budget import Budget, kmeans_row_bytes
from .labels import ShardedLabels
from .shard import Block, Shard
from .steps import Search, ShardedSteps, bound_cells
from .table import PartitionedTable, Shards
from .values import ShardedValues

_STAGE = "Sampling"
_ROWS_EACH = 4000  # sampled for each center; two or three steps on all rows then finish the job
_FEWEST_ROWS, _MOST_CELLS = 200_000, 1 << 24  # fewer take more steps on all rows, more take longer
_COPIES = 3  # of a sample, while it is gathered
_SHOWN_ROWS = 10_000  # the fewest that figures are made from


class _Cloud(NamedTuple):
    """Some points in brief. `cost` is about their own mean."""

    size: int
    weight: float
    mean: Floats
    cost: float


@dataclass
class ShardedPoints:
    """A prepared table in shards. `lengths` and `counts` are each shard's rows and points."""

    table: Table
    shards: Shards
    space: Space
    budget: Budget
    lengths: list[int]
    counts: list[int]
    cloud: _Cloud
    is_dask: bool
    held: None = None
    largest_sample: Sample | None = field(default=None, init=False)

    def __len__(self) -> int:
        return self.cloud.size

    @property
    def width(self) -> int:
        return len(self.cloud.mean)

    def steps(self, k: int, expected: float = 0) -> ShardedSteps:
        return ShardedSteps(self.shards, Search(self.space, len(self)))

    @property
    def rows(self) -> int:
        return sum(self.lengths)

    def labels(self, model: Model, solution: Solution) -> ShardedLabels:
        return ShardedLabels(self.shards, self.lengths, model, self.is_dask, self._shown)

    def sample_size(self, k: int, asked: int | None) -> int:
        wanted = min(max(_FEWEST_ROWS, _ROWS_EACH * k), _MOST_CELLS // self.width)
        affordable = self.budget.sample_rows(kmeans_row_bytes(_COPIES * self.width, 8))
        fewest = effort_for(len(self), self.width, k, None).sample_rows
        return min(asked or max(wanted, fewest), max(affordable, fewest))

    def _shown(self) -> Sample:
        largest = self.largest_sample
        if largest and len(largest.points) >= min(_SHOWN_ROWS, len(self)):
            return largest
        return self.sample(_SHOWN_ROWS, np.random.default_rng(0))

    def sample(self, size: int, rng: np.random.Generator, rough: Floats | None = None) -> Sample:
        """What `kmeans.coreset` draws from the same points and generator, about `rough` centers.

        Each point meets the random number of its place in the whole, so neither the order of the
        rows nor the way they are cut into shards biases the sample.
        """
        key, rough = (draw_key(rng), rough) if len(self) > size else (0, None)
        gauge = _Gauge(Search(self.space, len(self)), self.cloud.mean, rough)
        spread = Spread(self.cloud.cost, np.array([self.cloud.weight]))
        if rough is not None:
            costs, masses = zip(*self.shards.map(_STAGE, gauge.spread), strict=True)
            spread = Spread(sum(costs), np.sum(masses, axis=0))
        drawn = self._draw(partial(_candidates, gauge, spread, key), size)
        sample = Sample(Points(drawn.values, drawn.weights, self.space.spherical), drawn.rows)
        if len(self) > size:
            points, chosen = lowest_ranked(sample.points, drawn.importance, drawn.ranks, size)
            sample = Sample(points, drawn.rows[chosen])
        if not self.largest_sample or len(sample.points) > len(self.largest_sample.points):
            self.largest_sample = sample
        return sample

    def _draw(self, task: "partial[list[_Drawn]]", size: int) -> "_Drawn":
        """All points that rank under a cut, which rises until they are more than `size`."""
        starts = [np.cumsum([0, *sizes[:-1]]).tolist() for sizes in (self.lengths, self.counts)]
        cut = np.inf if len(self) <= 1.2 * size else 0.6 * size + 50
        while True:
            found = list(chain(*self.shards.map(_STAGE, partial(task, cut), *starts)))
            count = sum(len(drawn.rows) for drawn in found)
            if count > size or cut == np.inf:
                return _joined(found)
            cut *= 1.5 * size / max(count, 1)


def prepare_shards(X: Any, how: Preparation) -> ShardedPoints:
    """The points of a Dask collection, or of a table that was opened with its options."""
    if is_dask := not isinstance(X, PartitionedTable):
        from .backends.collection import partition

        X = partition(X, how.reading, how.given_weights)
    values = ShardedValues(X.shards, len(X.head.columns))
    space = fit_space(values, how.scale, how.metric, how.missing == "mean")
    lengths, clouds = zip(*X.shards.map("Reading", partial(_survey, space)), strict=True)
    if not (whole := _merged([cloud for cloud in clouds if cloud])):
        raise DataError(
            "Every row has a blank, a weight of zero or no direction. "
            "Check --missing, --weights and --metric."
        )
    counts = [cloud.size if cloud else 0 for cloud in clouds]
    return ShardedPoints(X.head, X.shards, space, X.budget, list(lengths), counts, whole, is_dask)


def _survey(space: Space, shard: Shard) -> tuple[int, _Cloud | None]:
    def visit(block: Block) -> _Cloud:
        origin = origin_of(block.points.rows)[None]
        totals = search.assignment(block, 1).step(origin)
        weight, mean = totals.weights[0], totals.means(origin)
        cost = totals.cost - weight * squared_lengths(mean - origin)[0]
        return _Cloud(len(block.points), weight, mean[0], max(cost, 0))

    length = len(shard.stored.values)
    search = Search(space, length)
    cloud = _merged(list(shard.sweep_points(space, visit)))
    shard.is_complete = space.is_identity and cloud is not None and cloud.size == length
    return length, cloud


def _merged(clouds: list[_Cloud]) -> _Cloud | None:
    if not clouds:
        return None
    sizes, weights, means, costs = map(np.array, zip(*clouds, strict=True))
    mean = weighted_mean(Points(means, weights))
    cost = costs.sum() + weights @ distances_to(means, mean)
    return _Cloud(int(sizes.sum()), weights.sum(), mean, cost)


@dataclass(frozen=True)
class _Gauge:
    """Measures points against the `rough` centers, or else against the mean."""

    search: Search
    mean: Floats
    rough: Floats | None

    def sweep(self, shard: Shard) -> Iterator[tuple[Block, Floats, Indices | None]]:
        """Each block with its points' distances and labels."""

        def visit(block: Block) -> tuple[Block, Floats, Indices | None]:
            if self.rough is None:
                return block, distances_to(block.points.rows, self.mean), None
            assignment = self.search.assignment(block, len(self.rough))
            assignment.step(self.rough)
            return block, assignment.margins()[0], assignment.labels

        cells = 0 if self.rough is None else bound_cells(self.rough)
        return shard.sweep_points(self.search.space, visit, cells)

    def spread(self, shard: Shard) -> Spread:
        assert self.rough is not None
        cost, masses = 0.0, np.zeros(len(self.rough))
        for block, distances, labels in self.sweep(shard):
            found = Spread.of(block.points.weights, distances, labels, len(masses))
            cost, masses = cost + found.cost, masses + found.masses
        return Spread(cost, masses)


class _Drawn(NamedTuple):
    values: Matrix
    weights: Floats
    importance: Floats
    ranks: Floats
    rows: Indices


def _candidates(
    gauge: _Gauge,
    spread: Spread,
    key: int,
    cut: float,
    shard: Shard,
    first_row: int,
    first_point: int,
) -> list[_Drawn]:
    rng, found = draws(key, first_point), []
    for (at, points, places), distances, labels in gauge.sweep(shard):
        importance = spread.importance(points.weights, distances, labels)
        ranks = rng.random(len(points)) / importance
        low = np.flatnonzero(ranks <= cut)
        rows = first_row + at.start + (low if places is None else places[low])
        found.append(
            _Drawn(points.rows[low], points.weights[low], importance[low], ranks[low], rows)
        )
    return [_joined(found)] if found else []


def _joined(found: list[_Drawn]) -> _Drawn:
    return _Drawn(*map(np.concatenate, zip(*found, strict=True)))
