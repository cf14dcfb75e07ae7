"""The trimmed Lloyd step (Cuesta-Albertos, Gordaliza and Matrán 1997).

It is the usual search, less the totals of the farthest rows.
"""

from dataclasses import replace

import numpy as np

from ...geometry.distances import own_distances, squared_lengths
from ...geometry.nearest.assignment import Assignment
from ...geometry.nearest.search import assignment_for
from ...geometry.points import Points
from ...geometry.totals import Totals, cluster_totals
from ...labelling.centers import WithinRadius
from ...runtime.arrays import Floats, Indices
from ..solution import Solution
from .radius import HAIR, last_kept

_ERODED = 1e-4  # a difference below this share of its terms has lost too many digits
_WATCHED = 0.05  # of the weight, inside the radius; more slows each step, less brings full passes


class TrimmedAssignment(Assignment):
    """`labels` name every point's nearest center. Those in `trimmed` are beyond `radius`."""

    radius: float
    trimmed: Indices

    def __init__(self, share: float, points: Points, k: int, steps: float) -> None:
        super().__init__(points)
        self._share, self._total, self._steps = share, float(points.weights.sum()), steps
        self._search = assignment_for(points, k, steps)
        self._aside: Indices = np.empty(0, np.intp)  # rows that the search gives no weight
        self._measured: Floats = np.empty(0)  # the centers by which all rows were last measured

    def step(self, centers: Floats) -> Totals:
        totals = self._search.step(centers)
        self.centers, self.labels = centers, self._search.labels
        if not self._cut_among_watched():
            self._cut_among_all()
        back = np.setdiff1d(self._aside, self.trimmed, assume_unique=True)
        out = self._totals(np.setdiff1d(self.trimmed, self._aside, assume_unique=True))
        totals += self._totals(back)
        kept = totals + Totals(-out.offsets, -out.weights, -out.costs)
        if np.all([kept.costs >= _ERODED * out.costs, kept.weights >= _ERODED * out.weights]):
            return kept
        weights, self._aside = self.points.weights.copy(), self.trimmed
        weights[self._aside] = 0
        self._search = assignment_for(
            replace(self.points, weights=weights), len(centers), self._steps
        )
        totals = self._search.step(centers)
        self.labels = self._search.labels
        return totals

    def margins(self) -> tuple[Floats, Floats]:
        """No row can cost more than the radius: another would be kept in its place."""
        nearest, second = self._search.margins()
        return np.minimum(nearest, self.radius), np.minimum(second, self.radius)

    def maybe_tied(self) -> Indices:
        return np.setdiff1d(self._search.maybe_tied(), self.trimmed, assume_unique=True)

    def far_rows(self, count: int) -> Floats:
        kept = np.setdiff1d(np.arange(len(self.points)), self.trimmed, assume_unique=True)
        assignment = assignment_for(self.points.take(kept), len(self.centers), 1)
        assignment.step(self.centers)
        return assignment.far_rows(count)

    def trim(self, solution: Solution) -> Solution:
        """The solution of the last step, with -1 for the rows that it trimmed."""
        labels = solution.labels.copy()
        labels[self.trimmed] = -1
        return replace(solution, labels=labels, rule=WithinRadius(float(self.radius)))

    def _cut_among_all(self) -> None:
        weights = self.points.weights
        distances = self._search.distances()
        self._inside = last_kept(distances, weights, (2 * self._share + _WATCHED) * self._total)
        self._watched = np.flatnonzero(distances >= self._inside)
        self._measured, self._outer = self.centers, self.points.take(self._watched)
        self._cut(distances[self._watched])

    def _cut_among_watched(self) -> bool:
        """False if the centers have moved so far that another row may be beyond the radius."""
        if self._measured.shape != self.centers.shape:
            return False
        self._cut(own_distances(self._outer.rows, self.centers, self.labels[self._watched]))
        drift = squared_lengths(self.centers - self._measured).max()
        return bool(np.sqrt(self._inside) + np.sqrt(drift) <= np.sqrt(self.radius / HAIR))

    def _cut(self, distances: Floats) -> None:
        self.radius = HAIR * last_kept(distances, self._outer.weights, self._share * self._total)
        self.trimmed = self._watched[distances > self.radius]

    def _totals(self, rows: Indices) -> Totals:
        if not len(rows):
            return Totals.zero(self.centers)
        return cluster_totals(self.points.take(rows), self.labels[rows], self.centers)
