"""The Lloyd step for sparse rows."""

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.threads import parallel_map
from ..nearest.assignment import Assignment
from ..points import Points
from ..totals import Totals, sparse_totals
from .distances import Targets, blocks_of
from .rows import SparseRows


class SparseAssignment(Assignment):
    """One product of the rows with the centers gives both the labels and the costs."""

    def __init__(self, points: Points) -> None:
        super().__init__(points)
        assert isinstance(points.rows, SparseRows)
        self._rows = points.rows

    def label(self, centers: Floats) -> Indices:
        return Targets(centers).nearest(self._rows)[0]

    def step(self, centers: Floats) -> Totals:
        self.centers, self._targets = centers, Targets(centers)
        self.labels, self._distances = self._targets.nearest(self._rows)
        return sparse_totals(self.points, self.labels, self._distances, len(centers))

    def distances(self) -> Floats:
        return self._distances

    def margins(self) -> tuple[Floats, Floats]:
        rows = self._rows

        def second(at: slice) -> Floats:
            distances = self._targets.block_distances(rows[at])
            distances[np.arange(len(distances)), self.labels[at]] = np.inf
            nearest: Floats = distances.min(axis=1)
            return nearest

        seconds = parallel_map(second, blocks_of(rows, len(self.centers)))
        return self._distances.copy(), np.concatenate(seconds)
