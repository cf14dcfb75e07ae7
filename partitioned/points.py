"""The points of all shards, and samples of them that equal those drawn in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..features.outliers import MOST_FAR_ROWS, OutlierFilter
from ..features.space import Space
from ..geometry.distances import distances_to, origin_of, squared_lengths
from ..geometry.groups import any_rows
from ..geometry.points import Points
from ..geometry.totals import weighted_mean
from ..kmeans.coreset import Spread, draw_key, draws, lowest_ranked
from ..kmeans.dataset import Result, Sample, Visit
from ..kmeans.effort import effort_for
from ..runtime.arrays import Floats, Indices, Matrix
from .budget import Budget, kmeans_row_bytes
from .shard import Block, RowCounts, Shard, merged_list
from .steps import Search, ShardedSteps, bound_cells
from .table import PartitionedTable

_STAGE = "Sampling"
_ROWS_EACH = 4000  # sampled for each center; two or three steps on all rows then finish the job
_FEWEST_ROWS, _MOST_CELLS = 200_000, 1 << 24  # fewer take more steps on all rows, more take longer
_GATHER_CELLS = 8  # a visit's own arrays, for each row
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
    """A `Dataset` in shards. `counts` are each shard's points."""

    source: PartitionedTable
    space: Space
    budget: Budget
    counts: list[int]
    cloud: _Cloud
    in_memory: None = None
    largest_sample: Sample | None = field(default=None, init=False)

    def __len__(self) -> int:
        return self.cloud.size

    @property
    def width(self) -> int:
        return len(self.cloud.mean)

    def steps(self, k: int, expected: float = 0) -> ShardedSteps:
        return ShardedSteps(self.source.shards, Search(self.space, len(self)))

    def gather(
        self, stage: str, visit: Visit[Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        task = partial(_gather, self.space, visit, merge)
        return reduce(merge, chain(*self.source.shards.map(stage, task, self.source.starts)))

    def sample_size(self, k: int, asked: int | None) -> int:
        wanted = min(max(_FEWEST_ROWS, _ROWS_EACH * k), _MOST_CELLS // self.width)
        affordable = self.budget.sample_rows(kmeans_row_bytes(_COPIES * self.width, 8))
        fewest = effort_for(len(self), self.width, k, None).sample_rows
        return min(asked or max(wanted, fewest), max(affordable, fewest))

    def shown(self) -> Sample:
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
            costs, masses = zip(*self.source.shards.map(_STAGE, gauge.spread), strict=True)
            spread = Spread(sum(costs), np.sum(masses, axis=0))
        drawn = self._draw(partial(_candidates, gauge, spread, key), size)
        sample = Sample(self.space.points(drawn.values, drawn.weights), drawn.rows)
        if len(self) > size:
            points, chosen = lowest_ranked(sample.points, drawn.importance, drawn.ranks, size)
            sample = Sample(points, drawn.rows[chosen])
        if not self.largest_sample or len(sample.points) > len(self.largest_sample.points):
            self.largest_sample = sample
        return sample

    def _draw(self, task: "partial[list[_Drawn]]", size: int) -> "_Drawn":
        """All points that rank under a cut, which rises until they are more than `size`."""
        starts = self.source.starts, np.cumsum([0, *self.counts[:-1]]).tolist()
        cut = np.inf if len(self) <= 1.2 * size else 0.6 * size + 50
        while True:
            found = list(chain(*self.source.shards.map(_STAGE, partial(task, cut), *starts)))
            count = sum(len(drawn.rows) for drawn in found)
            if count > size or cut == np.inf:
                return _joined(found)
            cut *= 1.5 * size / max(count, 1)


def survey(source: PartitionedTable, space: Space) -> tuple[ShardedPoints, RowCounts] | None:
    """The points of the shards in this space, or None if there are none."""
    assert source.budget
    task = partial(_survey, Search(space, source.rows))
    clouds, counts = zip(*source.shards.map("Reading", task), strict=True)
    if not (whole := _merged(clouds)):
        return None
    sizes = [cloud.size if cloud else 0 for cloud in clouds]
    points = ShardedPoints(source, space, source.budget, sizes, whole)
    return points, reduce(RowCounts.merged, counts)


def far_points(
    source: PartitionedTable, space: Space, unit_weight: float, outliers: OutlierFilter
) -> Points:
    """Those beyond the filter's radius, or some from each shard where they are many."""
    far = _stacked(list(chain(*source.shards.map(_STAGE, partial(_far, space, outliers)))))
    return Points(far.rows, far.weights / unit_weight)


def _far(space: Space, outliers: OutlierFilter, shard: Shard) -> list[Points]:
    def thinned(points: Points) -> Points:
        return points.take(any_rows(len(points), MOST_FAR_ROWS))

    def visit(at: slice) -> Points:
        block = shard.projected(at, space)
        is_far = block.fitted & outliers.beyond(block.rows)
        return thinned(Points(block.rows, block.weights).take(is_far))

    found = list(shard.sweep(visit))
    return [thinned(_stacked(found))] if found else []


def _gather(
    space: Space,
    visit: Visit[Result],
    merge: Callable[[Result, Result], Result],
    shard: Shard,
    start: int,
) -> list[Result]:
    def visited(block: Block) -> Result:
        places = np.arange(len(block.points)) if block.places is None else block.places
        return visit(block.points, start + block.at.start + places)

    return merged_list(merge, shard.sweep_points(space, visited, _GATHER_CELLS))


def _stacked(pieces: list[Points]) -> Points:
    return Points(
        np.concatenate([p.rows for p in pieces]), np.concatenate([p.weights for p in pieces])
    )


def _survey(search: Search, shard: Shard) -> tuple[_Cloud | None, RowCounts]:
    space = search.space

    def visit(at: slice) -> tuple[_Cloud | None, RowCounts]:
        rows = shard.projected(at, space)
        block = Block(at, *rows.points(space))
        counts = RowCounts.of(shard.stored.values[at], rows, space)
        if not len(block.points):
            return None, counts
        origin = origin_of(block.points.rows)[None]
        totals = search.assignment(block, 1).step(origin)
        weight, mean = totals.weights[0], totals.means(origin)
        cost = totals.cost - weight * squared_lengths(mean - origin)[0]
        return _Cloud(len(block.points), weight, mean[0], max(cost, 0)), counts

    clouds, counts = zip((None, RowCounts()), *shard.sweep(visit), strict=True)
    return _merged(clouds), reduce(RowCounts.merged, counts)


def _merged(found: Iterable[_Cloud | None]) -> _Cloud | None:
    if not (clouds := [cloud for cloud in found if cloud]):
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
