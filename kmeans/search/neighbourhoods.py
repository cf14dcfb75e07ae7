"""The search for many centers on wide rows, where no row can afford to meet them all.

A row meets only the neighbours of its own center. Each round starts new clusters at far rows, lets
rows transfer, and merges clusters until k are left.
"""

import numpy as np

from ...geometry.directions import unit_rows
from ...geometry.distances import distances_to, origin_of
from ...geometry.nearest.fresh import padded_frame
from ...geometry.nearest.kernels.listed import Factors
from ...geometry.nearest.listed import FramedRows
from ...geometry.nearest.relabelling import frame
from ...geometry.nearest.search import nearest_centers
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.progress import announce

_NEIGHBOURS = 384  # on a cluster's list; meeting them takes about as long as reading the row
_ENTRIES = 512  # centers that every row meets first
_ADDED = 0.5  # clusters in each round, as a share of k; more place the centers better
_SWEEPS = 2  # before and after clusters are added
_PARTNERS = 24  # near centers with which a merge is considered
_RENEWAL = 3  # sweeps on one set of lists
_WORTHWHILE = 2e-4  # of the cost; a sweep that gains less is the last
_RESOLUTION = 0.05  # of a row's squared length: bytes cannot rank distances below this


def neighbourhood_search(
    points: Points, centers: Floats, rng: np.random.Generator, rounds: int, sweeps: int
) -> tuple[Floats, int] | None:
    """Better centers, and the passes over the rows that they took. `sweeps` of those come last.

    None if the centers lie too close together to be told apart by rounded distances.
    """
    if not _are_resolved(points.rows, centers):
        return None
    # On the sphere too, plain means serve until the end: they rank the moves nearly alike.
    rows, k = (
        FramedRows(points.rows, points.weights, padded_frame(*frame(points.rows, centers))),
        len(centers),
    )
    clusters = Clusters(rows, centers, rng)
    for done in range(rounds):
        announce("Splitting and merging clusters", done, rounds)
        clusters.sweep(_SWEEPS)
        clusters.grow(int(_ADDED * k) + 1, rng)
        clusters.sweep(_SWEEPS)
        clusters.merge(k)
    clusters.sweep(sweeps)
    found = rows.outside(clusters.means)
    if points.spherical:
        found = unit_rows(found)
        found[~found.any(axis=1)] = centers[~found.any(axis=1)]
    # Lists miss some centers. A cluster that would lose even its nearest row starts there anew.
    owners, nearest = clusters.nearest_rows()
    lost = nearest_centers(points.rows[nearest], found).labels != owners
    found[owners[lost]] = points.at(nearest[lost])
    return found, clusters.passes


def _are_resolved(rows: Matrix, centers: Floats) -> bool:
    few = rows[:: len(rows) // 500 + 1]
    nearest = nearest_centers(few, centers).distances
    lengths = distances_to(few, origin_of(centers, 255))
    return bool(nearest.any() and np.mean((nearest < _RESOLUTION * lengths)[nearest > 0]) <= 0.05)


class Clusters:
    """The rows' `labels` and the clusters' `means`, after so many `passes` over the rows."""

    def __init__(self, rows: FramedRows, centers: Floats, rng: np.random.Generator) -> None:
        """Rows enter at the nearest of a few centers, and walk on to the nearest of its list."""
        self.rows, self.means, self.passes = rows, rows.inside(centers), 1
        ones = np.ones(len(centers))
        best, squares = rows.best_of_all(self.means[:_ENTRIES], ones, 1)
        self.labels, self._squares = best[:, 0], squares[:, 0]
        if len(centers) > _ENTRIES:
            lists = self._neighbours(ones)
            self.labels, self._squares = rows.best_listed(
                self.labels, self.means, lists, Factors(ones, ones)
            )
        self.grow(0, rng)

    def sweep(self, most: int) -> None:
        """Offer every row its best listed center, until that gains little."""
        masses = self._masses()
        for done in range(most):
            # A light cluster is cheaper to join, and gains more when a row leaves.
            sizes = (masses / self.rows.weights.mean()).clip(1.001)
            factors = Factors(sizes / (sizes + 1), sizes / (sizes - 1))
            if not done % _RENEWAL:
                lists = self._neighbours(factors.joining)
            targets, squares = self.rows.best_listed(self.labels, self.means, lists, factors)
            stays = targets == self.labels
            squares /= np.where(stays, factors.staying[targets], factors.joining[targets])
            self._squares, self.passes = squares.clip(0), self.passes + 1
            cost = float(self.rows.weights @ self._squares)
            if self.rows.transfer(self.labels, targets, self.means, masses) < _WORTHWHILE * cost:
                break

    def grow(self, count: int, rng: np.random.Generator) -> None:
        """Start new clusters at rows that are drawn by their costs. Empty ones restart so too."""
        self.means = np.vstack([self.means, np.zeros((count, self.means.shape[1]), np.float32)])
        costs = self.rows.weights * self._squares.clip(0)
        costs[self.nearest_rows()[1]] = 0  # so that no cluster is emptied
        empty = np.flatnonzero(self._masses() == 0)[: np.count_nonzero(costs)]
        ranks = -costs / rng.exponential(size=len(costs))
        self.labels[np.argpartition(ranks, len(empty) - 1)[: len(empty)]] = empty
        self.rows.average(self.labels, self.means)

    def merge(self, k: int) -> None:
        """Ward's merges down to k, many separate pairs at a time."""
        masses = self._masses()
        masses += 1e-6 * masses.mean()
        while (surplus := len(masses) - k) > 0:
            each, rows = np.arange(len(masses)), FramedRows.of_means(self.means, masses)
            shares = masses / (masses + masses.mean()) + 0.01
            near, squares = rows.best_of_all(self.means, shares, min(_PARTNERS, len(masses)))
            rises = squares / shares[near] / (1 / masses[:, None] + 1 / masses[near])
            rises[near == each[:, None]] = np.inf
            partners = near[each, rises.argmin(axis=1)]
            cheapest = np.argsort(rises.min(axis=1), kind="stable")[: 2 * surplus]
            into, taken = each.copy(), set[int]()
            for pair in zip(cheapest.tolist(), partners[cheapest].tolist(), strict=True):
                if len(taken) < 2 * surplus and taken.isdisjoint(pair):
                    taken.update(pair)
                    into[pair[0]] = pair[1]
            kept, into = np.unique(into, return_inverse=True)
            self.means, self.labels = self.means[kept], into.astype(np.int32)[self.labels]
            rows.average(into, self.means)
            masses = np.bincount(into, masses).astype(float)

    def nearest_rows(self) -> tuple[Indices, Indices]:
        """The clusters that have rows, and about the nearest row of each."""
        order = np.argsort(self._squares)
        owners, firsts = np.unique(self.labels[order], return_index=True)
        return owners, order[firsts]

    def _masses(self) -> Floats:
        return np.bincount(self.labels, self.rows.weights, len(self.means)).astype(float)

    def _neighbours(self, joining: Floats) -> Indices:
        """The centers that a usual row of each cluster would best join.

        Each is the best of its part of the centers: not quite the best of all, but quicker to find.
        """
        parts = min(_NEIGHBOURS, len(self.means))
        return FramedRows.of_means(self.means, joining).best_of_all(
            self.means, joining, parts, float(self._squares.mean())
        )[0]
