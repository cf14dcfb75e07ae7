"""A table that is in memory as one piece: its points and its labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..features.model import Model
from ..features.space import Space
from ..kmeans.dataset import HeldPoints, Sample
from ..kmeans.solution import Solution
from ..runtime.arrays import Indices, Matrix
from ..tabular.table import Table
from .dataset import Tally

if TYPE_CHECKING:
    from ..tabular.writers.parts import PartWriter


@dataclass(frozen=True)
class HeldTable(HeldPoints):
    """`idle` rows have no say, but get a label. A large disposable table may be overwritten."""

    table: Table
    space: Space
    idle: Indices
    idle_rows: Matrix

    @property
    def rows(self) -> int:
        return len(self.table.values)

    def labels(self, model: Model, solution: Solution) -> "HeldLabels":
        return HeldLabels(self, model, solution)


@dataclass(frozen=True)
class HeldLabels:
    """The points' labels are those of `solution`."""

    data: HeldTable
    model: Model
    solution: Solution

    def tally(self) -> Tally:
        own, k = self.solution.labels, len(self.model.centers)
        fitted, firsts = np.bincount(own, minlength=k), np.zeros(k)
        if len(set(fitted.tolist())) < k:  # only equal sizes need their first rows
            firsts[own[::-1]] = np.arange(len(own))[::-1]
        sizes = fitted + np.bincount(self._idle_labels(), minlength=k)
        return Tally(sizes, fitted, firsts, self.model.space.restore_cost(self.solution.cost))

    def renumbered(self, order: Indices) -> "HeldLabels":
        model, tied = self.model.renumbered(order), self.solution.maybe_tied
        own = np.argsort(order).astype(np.int32)[self.solution.labels]
        if tied is not None and len(tied):
            own[tied] = model.label(self.data.held.points.rows[tied]).labels
        return HeldLabels(self.data, model, replace(self.solution, labels=own))

    def blocks(self) -> Iterator[Indices]:
        yield self.array()

    def array(self) -> Indices:
        if self.data.held.rows is None:
            return self.solution.labels
        labels = np.full(self.data.rows, -1, np.int32)
        labels[self.data.held.rows] = self.solution.labels
        labels[self.data.idle] = self._idle_labels()
        return labels

    def shown(self) -> tuple[Sample, Indices]:
        return self.data.held, self.solution.labels

    def write_parts(self, writers: "Mapping[str, PartWriter]") -> list[list[str]]:
        by_part = np.split(self.array(), np.cumsum(self.data.table.part_rows)[:-1])
        pairs = zip(writers.values(), by_part, strict=True)
        return [write([{"cluster": own}]) for write, own in pairs]

    def _idle_labels(self) -> Indices:
        idle = self.data.idle
        return self.model.label(self.data.idle_rows).labels if len(idle) else idle
