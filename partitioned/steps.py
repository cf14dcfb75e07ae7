"""Lloyd steps over shards: centers go out, and each shard's totals come back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add

import numpy as np

from ..features.space import Space
from ..geometry.nearest.assignment import Assignment
from ..geometry.nearest.search import assignment_for
from ..geometry.nearest.work import is_wide
from ..geometry.points import Points
from ..geometry.totals import Totals
from ..kmeans.lloyd import EXPECTED_STEPS
from ..runtime.arrays import Floats, Indices
from .shard import Block, Shard
from .table import Shards


@dataclass(frozen=True)
class Search:
    """How a shard's blocks find their nearest centers, in a job with `count` points in all."""

    space: Space
    count: int

    def assignment(self, block: Block, k: int) -> Assignment:
        """The strategy that all the points together would take."""
        return assignment_for(block.points, k, EXPECTED_STEPS * self.count / len(block.points))


def bound_cells(centers: Floats) -> int:
    """The memory of a row's bounds, in cells of 8 bytes."""
    k, width = centers.shape
    return int(k // 2 + 10) if is_wide(width, k) else 2


class ShardedSteps:
    """`Steps` for one run."""

    def __init__(self, shards: Shards, search: Search) -> None:
        self.spherical = search.space.spherical
        self._shards, self._search = shards, search
        self._trail: list[Floats] = []
        self.labels: Indices = np.empty(0, np.int32)

    def maybe_tied(self) -> Indices:
        return self.labels

    def step(self, centers: Floats) -> Totals:
        """Totals are carried from step to step, so their last digits depend on the steps before.

        A shard that was lost with its worker therefore takes those steps again.
        """
        self._trail.append(centers)
        stage, recent = f"Lloyd step {len(self._trail)}", self._trail[-1:]
        while True:
            answers = self._shards.map(
                stage, partial(_step, self._search, len(self._trail), recent)
            )
            if all(answer is not None for answer in answers):
                return reduce(add, filter(None, answers))
            recent = self._trail

    def far_rows(self, count: int) -> Floats:
        centers = self._trail[-1]
        task = partial(_far_rows, self._search, centers, count)
        return _farthest(self._shards.map("Filling empty clusters", task), centers, count)


@dataclass
class _Progress:
    """A shard's part in a run. `kept` has the blocks that fit in `room`, by first row."""

    room: float
    steps: int = 0
    kept: dict[int, Assignment] = field(default_factory=dict)
    totals: Totals | None = None


def _step(search: Search, number: int, recent: Sequence[Floats], shard: Shard) -> Totals | None:
    """The totals of step `number`, or None if the shard is further behind than `recent` goes."""
    if number == 1 or shard.memo is None:
        shard.memo = _Progress(shard.allowance)
    progress: _Progress = shard.memo
    if (behind := number - progress.steps) > len(recent):
        return None
    for centers in recent[len(recent) - behind :]:
        progress.totals = _advance(search, centers, shard, progress)
        progress.steps += 1
    return progress.totals


def _advance(search: Search, centers: Floats, shard: Shard, progress: _Progress) -> Totals:
    k, cells, totals = len(centers), bound_cells(centers), Totals.zero(centers)

    def visit(at: slice) -> tuple[int, Assignment, Totals] | None:
        if not (assignment := progress.kept.get(at.start)):
            block = shard.block(at, search.space)
            if not len(block.points):
                return None
            assignment = search.assignment(block, k)
        return at.start, assignment, assignment.step(centers)

    for start, assignment, found in filter(None, shard.sweep(visit, cells)):
        totals += found
        points = assignment.points
        copied = not np.may_share_memory(points.rows, shard.stored.values)
        size = 8 * cells * len(points) + 2 * centers.nbytes
        size += copied * (points.rows.nbytes + points.weights.nbytes)
        if start not in progress.kept and size <= progress.room:
            progress.kept[start] = assignment
            progress.room -= size
    return totals


def _far_rows(search: Search, centers: Floats, count: int, shard: Shard) -> Floats:
    def visit(block: Block) -> Floats:
        assignment = search.assignment(block, len(centers))
        assignment.step(centers)
        return assignment.far_rows(count)

    found = shard.sweep_points(search.space, visit, bound_cells(centers))
    return reduce(lambda a, b: _farthest([a, b], centers, count), found, centers[:0])


def _farthest(candidates: Sequence[Floats], centers: Floats, count: int) -> Floats:
    rows = np.concatenate(candidates)
    if not len(rows):
        return rows
    assignment = Assignment(Points.unweighted(rows))
    assignment.step(centers)
    return assignment.far_rows(count)
