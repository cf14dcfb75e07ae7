"""The Lloyd step within size limits, for as many rows as can be shared out in one go."""

import numpy as np

from ...geometry.distinct import distinct_rows
from ...geometry.nearest.assignment import Assignment
from ...geometry.nearest.priced import lifted_centers, lifted_search
from ...geometry.nearest.search import nearest_centers
from ...geometry.points import Points
from ...geometry.totals import Totals
from ...runtime.arrays import Floats, Indices
from .limits import Limits
from .prices import KERNELS_LOADED
from .transport import Shares, transport


class DistinctRows:
    """Points with equal rows merged, so that a crowd of them moves as one."""

    def __init__(self, points: Points) -> None:
        firsts, self.groups = distinct_rows(points.rows)
        self.rows, self._weights = points.at(firsts), points.weights
        self.weights = np.bincount(self.groups, points.weights).astype(np.float64)

    def labels(self, shares: Shares) -> Indices:
        """A label for each point. Those of a split row take its clusters in turn, by weight."""
        whole = np.empty(len(self.rows), np.int32)
        whole[shares.rows] = shares.labels
        labels, split = whole[self.groups], np.bincount(shares.rows) > 1
        points, portions = np.flatnonzero(split[self.groups]), np.flatnonzero(split[shares.rows])
        points = points[np.argsort(self.groups[points], kind="stable")]
        portions = portions[np.argsort(shares.rows[portions], kind="stable")]
        middles = self._weights[points].cumsum() - self._weights[points] / 2
        ends = shares.masses[portions].cumsum()[:-1]
        labels[points] = shares.labels[portions[ends.searchsorted(middles)]]
        return labels


class LimitedAssignment(Assignment):
    """A weighted row on a border may be split between clusters. `labels` then name one of them.

    The swap search tries more than k centers, and those have no lower limit.
    """

    shares: Shares

    def __init__(self, limits: Limits, points: Points, k: int, steps: float = 0) -> None:
        super().__init__(points)
        self.distinct, self._limits, self._k = DistinctRows(points), limits, k
        self._guesses = np.zeros(len(self.distinct.rows), np.int32)
        self.centers, self.prices = np.empty((0, points.width)), np.zeros(k)

    def step(self, centers: Floats) -> Totals:
        k, distinct = len(centers), self.distinct
        if len(self.centers) not in (0, k):
            self.prices = self.prices[nearest_centers(centers, self.centers).labels]
            self._guesses[:] = 0
        scale = distinct.weights.sum() / self._limits.load.total  # a sample's is not quite 1
        lows, highs = self._limits.each(k)
        if k != self._k:
            lows = np.zeros(k)
        limits = scale * lows, scale * highs
        self.shares = shares = transport(
            distinct.rows, distinct.weights, centers, limits, self.prices, self._guesses
        )
        self._guesses[shares.rows] = shares.labels
        self.centers, self.prices = centers, shares.prices
        self.labels = self._guesses[distinct.groups]
        return shares.totals

    def margins(self) -> tuple[Floats, Floats]:
        """With the prices."""
        search = lifted_search(self.points, len(self.centers), KERNELS_LOADED)
        search.step(lifted_centers(self.centers, self.prices))
        return search.margins()
