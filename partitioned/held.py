"""A table that is in memory as one piece: its points and its labels."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from ..features.model import Assigned, Model, renumbered
from ..features.preparation import Preparation
from ..features.space import Space
from ..geometry.distances import own_distances
from ..kmeans.dataset import HeldPoints, Sample
from ..kmeans.solution import Solution
from ..runtime.arrays import Floats, Indices, Matrix
from .dataset import Changes, Labelled, Labels, Result, Tally, without_trimmed
from .labels import ShardedLabels, write_in_parts
from .shard import Projected
from .table import PartitionedTable

if TYPE_CHECKING:
    from ..tabular.writers.parts import PartWriter


@dataclass(frozen=True)
class HeldTable(HeldPoints):
    """`idle` rows have no say, but get a label. With `is_sample`, so do all that were not drawn."""

    source: PartitionedTable
    how: Preparation
    space: Space
    changes: Changes
    idle: Indices
    idle_rows: Matrix
    is_sample: bool = False

    @classmethod
    def of(
        cls,
        source: PartitionedTable,
        how: Preparation,
        space: Space,
        rows: Projected,
        drawn: Indices | None = None,
    ) -> "HeldTable":
        """`rows` are the projection of all rows, or of those that were `drawn`."""
        points, places = rows.points(space)
        if drawn is not None:
            places = drawn if places is None else drawn[places]
        filled = 0 if drawn is not None else space.filled_cells(source.head.values, rows.usable)
        idle = np.flatnonzero(rows.usable & ~rows.fitted)
        changes, held = Changes(filled, rows.wild), Sample(points, places)
        return cls(held, source, how, space, changes, idle, rows.rows[idle], drawn is not None)

    def labels(self, model: Model, solution: Solution) -> Labels:
        if self.is_sample:
            return ShardedLabels.of(self.source, model, solution, lambda: self.held)
        return HeldLabels(self, model, solution)


@dataclass(frozen=True)
class HeldLabels:
    """The points' labels are those of `solution`."""

    data: HeldTable
    model: Model
    solution: Solution

    def tally(self) -> Tally:
        own, idle, k = self.solution.labels, self._idle_labels, len(self.model.centers)
        fitted, firsts = np.bincount(own + 1, minlength=k + 1), np.zeros(k + 1)
        if len(set(fitted[1:].tolist())) < k:  # only equal sizes need their first rows
            firsts[own[::-1] + 1] = np.arange(len(own))[::-1]
        sizes = fitted + np.bincount(idle + 1, minlength=k + 1)
        cost = self.model.space.restore_cost(self.solution.cost)
        return Tally(sizes[1:], fitted[1:], firsts[1:], cost, int(sizes[0]))

    def renumbered(self, order: Indices) -> "HeldLabels":
        model, tied = self.model.renumbered(order), self.solution.maybe_tied
        own = renumbered(self.solution.labels, order)
        if tied is not None and len(tied):
            own[tied] = model.label(self.data.held.points.rows[tied]).labels
        return HeldLabels(self.data, model, replace(self.solution, labels=own))

    def blocks(self, extras: Collection[str] = ()) -> Iterator[dict[str, Any]]:
        squares = self._squares if "distance" in extras else np.empty(0)
        sure = self._per_row(self.model.confidence, np.nan) if "confidence" in extras else None
        yield Assigned(self.array(), squares, sure).columns(self.model.space, extras)

    def array(self) -> Indices:
        labels: Indices = self._per_row(lambda _, labels: labels, -1)
        return labels

    def fold(
        self, measure: Callable[[Labelled], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        labels, squares, (shard,) = self.array(), self._squares, self.data.source.shards.handles

        def visit(at: slice) -> Result:
            return measure(Labelled(at.start, shard.stored.take(at), labels[at], squares[at]))

        results: Iterator[Result] = shard.sweep(visit)
        return reduce(merge, results)

    def shown(self) -> tuple[Sample, Indices]:
        return without_trimmed(self.data.held, self.solution.labels)

    def write_parts(
        self, writers: "Mapping[str, PartWriter]", extras: Collection[str]
    ) -> list[list[str]]:
        return write_in_parts(self.blocks(extras), self.data.source.head.part_rows, writers)

    @cached_property
    def _idle_labels(self) -> Indices:
        idle = self.data.idle
        return self.model.label(self.data.idle_rows).labels if len(idle) else idle

    @cached_property
    def _squares(self) -> Floats:
        def measure(rows: Matrix, labels: Indices) -> Floats:
            squares = own_distances(rows, self.model.centers, np.maximum(labels, 0))
            if len(trimmed := np.flatnonzero(labels < 0)):
                squares[trimmed] = self.model.label(rows[trimmed]).distances
            return self.model.space.restore_cost(squares)

        squares: Floats = self._per_row(measure, np.nan)
        return squares

    def _per_row(self, measure: Callable[[Any, Indices], Any], skipped: float) -> Any:
        """`measure(rows, labels)` of the points and of the idle rows, in the input's order."""
        (points, numbers), idle = self.data.held, self.data.idle
        own = measure(points.rows, self.solution.labels)
        if numbers is None:
            return own
        whole = np.full(self.data.source.rows, skipped, own.dtype)
        whole[numbers] = own
        if len(idle):
            whole[idle] = measure(self.data.idle_rows, self._idle_labels)
        return whole
