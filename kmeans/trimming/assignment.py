"""The trimmed Lloyd step in memory: the usual search, less the totals of the farthest rows."""

from dataclasses import replace

import numpy as np

from ...geometry.distances import own_distances, squared_lengths
from ...geometry.nearest.assignment import Assignment
from ...geometry.nearest.search import assignment_for, nearest_centers
from ...geometry.points import Points
from ...geometry.totals import Totals, cluster_totals
from ...runtime.arrays import Floats, Indices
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
        return farthest_within(self.radius, self.points, self.centers, count)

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


def farthest_within(radius: float, points: Points, centers: Floats, count: int) -> Floats:
    """`Assignment.far_rows` of the points that are kept."""
    kept = np.flatnonzero(nearest_centers(points.rows, centers).distances <= radius)
    if not len(kept):
        return centers[:0]
    assignment = assignment_for(points.take(kept), len(centers), 1)
    assignment.step(centers)
    return assignment.far_rows(count)
