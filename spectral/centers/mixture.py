"""Mixtures of round Gaussians, each with a size and a spread of its own.

They are fitted by EM (Dempster, Laird and Rubin 1977).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...geometry.distances import squared_distances, squared_lengths
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks

Result = TypeVar("Result")

_PRIOR_ROWS = 3  # a tiny cluster's spread leans on that of the others
# Bounds on EM's time: its steps, and their rows x clusters x (columns + 64) in all.
_MOST_STEPS, _STEP_WORK = 15, 2e9
_TIGHTEST = 1e-290  # a spread whose inverse still fits float64
_SETTLED = 1e-3  # a center's squared move, in variances; less takes steps that move few labels


@dataclass(frozen=True)
class Groups:
    """Each group's weight, mean, and sum of squared distances from that mean."""

    masses: Floats  # (groups,)
    centers: Floats  # (groups, columns)
    scatters: Floats  # (groups,)

    def __len__(self) -> int:
        return len(self.masses)

    def __getitem__(self, chosen: Indices) -> "Groups":
        return Groups(self.masses[chosen], self.centers[chosen], self.scatters[chosen])

    @property
    def prior(self) -> float:
        """The scatter of a few typical rows. A median, so that no outlier inflates it."""
        spreads = self.scatters / self.masses
        typical = np.quantile(spreads, 0.5, weights=self.masses, method="inverted_cdf")
        return _PRIOR_ROWS * float(typical or spreads.max() or 1)


def spreads(masses: Floats, scatters: Floats, prior: float) -> Floats:
    """Each group's mean squared distance from its true center."""
    return np.maximum((scatters + prior) / (masses + _PRIOR_ROWS - 1), _TIGHTEST)


@dataclass(frozen=True)
class Mixture:
    """A row's label is that of the lowest `offsets` + `scales` x squared distance to `centers`."""

    centers: Floats  # (k, columns)
    scales: Floats  # (k,)
    offsets: Floats  # (k,)

    @classmethod
    def of(cls, groups: Groups) -> "Mixture":
        half_width = groups.centers.shape[1] / 2
        spread = spreads(groups.masses, groups.scatters, groups.prior)
        offsets = half_width * np.log(spread) - np.log(groups.masses)
        return cls(groups.centers, half_width / spread, offsets)

    @classmethod
    def even(cls, centers: Floats) -> "Mixture":
        """The model of k-means: a row's label is that of its nearest center."""
        return cls(centers, np.ones(len(centers)), np.zeros(len(centers)))

    def label(self, rows: Matrix) -> Indices:
        return np.concatenate(self._map(rows, lambda _, __, costs: costs.argmin(axis=0)))

    def step(self, points: Points) -> Groups:
        """One step of EM: the groups that the rows make, each shared out by its odds."""
        origin = self.centers[0]

        def total(at: slice, distances: Floats, costs: Floats) -> Floats:
            odds = np.exp(np.maximum(costs.min(axis=0) - costs, -700), out=costs)
            odds *= points.weights[at] / odds.sum(axis=0)
            scatters = np.einsum("ij,ij->i", odds, distances)
            return np.column_stack([odds.sum(axis=1), scatters, odds @ (points.rows[at] - origin)])

        totals = np.sum(self._map(points.rows, total), axis=0)
        masses = totals[:, 0] + np.finfo(float).tiny
        centers = origin + totals[:, 2:] / masses[:, None]
        scatters = totals[:, 1] - masses * squared_lengths(centers - self.centers)
        return Groups(masses, centers, np.maximum(scatters, 0))

    def _map(self, rows: Matrix, use: Callable[[slice, Floats, Floats], Result]) -> list[Result]:
        """`use(block, squared distances, costs)`, with a row for each center."""

        def measure(at: slice) -> Result:
            distances = squared_distances(self.centers, rows[at])
            with np.errstate(over="ignore"):
                costs = distances * self.scales[:, None]
            costs += self.offsets[:, None]
            return use(at, distances, costs)

        return parallel_map(measure, row_blocks(len(rows), min(sum(self.centers.shape), 512)))


def fit_mixture(points: Points, groups: Groups) -> Mixture:
    """Refine `groups` by a few steps of EM."""
    mixture = Mixture.of(groups)
    work = len(points) * len(groups) * (points.width + 64)
    for _ in range(int(np.clip(_STEP_WORK / work, 1, _MOST_STEPS))):
        before, mixture = mixture, Mixture.of(mixture.step(points))
        if (squared_lengths(mixture.centers - before.centers) * mixture.scales).max() < _SETTLED:
            break
    return mixture
