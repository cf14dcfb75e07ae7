"""Rough steps for many clusterings of the same few rows at once, so that they share NumPy's calls.

Both halves of a step are matrix products: all distances, then the sums of each cluster's rows.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ...geometry.distances import squared_lengths
from ...geometry.points import Points
from ...runtime.arrays import Floats, Matrix
from ...runtime.threads import parallel_map, row_blocks
from .ward import TINY

_BLOCK_CELLS = 1 << 17  # distances that stay in the cache
_CROWDED = 3000  # (rows a cluster)² over the columns, from which one row hardly moves its center


class Population(NamedTuple):
    """Each array has one entry for each clustering."""

    centers: Matrix
    sums: Matrix  # of each cluster's weighted rows, with its weight as a last column
    costs: Floats
    distances: Matrix  # squared, from each row to its center

    def only(self, index: int) -> "Population":
        at = slice(index, index + 1)
        return Population(self.centers[at], self.sums[at], self.costs[at], self.distances[at])


class _Block(NamedTuple):
    at: slice
    lifted: Matrix  # columns (-2x, 1, |x|²), whose product with (c, |c|², 1) is the distance
    weighted: Matrix  # rows (w·x, w)


class Replicas:
    """Points whose mean squared length and mean weight are about 1, in a type of choice."""

    def __init__(self, points: Points, dtype: Any) -> None:
        count, width = points.rows.shape
        self.rows, self.weights = points.rows.astype(dtype), points.weights.astype(dtype)
        self.spherical, self._even = points.spherical, not np.ptp(self.weights)
        self._lifted = np.ones((width + 2, count), dtype)
        self._lifted[:width], self._lifted[-1] = -2 * self.rows.T, squared_lengths(self.rows)
        self._weighted = np.ones((count, width + 1), dtype)
        self._weighted[:, :width] = self.rows
        if not self._even:
            self._weighted *= self.weights[:, None]

    def means(self, sums: Matrix) -> Matrix:
        """An empty cluster's center is the origin."""
        means: Matrix = sums[..., :-1] / (self._masses(sums) + TINY)
        return means

    def run(self, centers: Matrix, steps: int, transfers: int, judged: bool = True) -> Population:
        """Lloyd steps from each set of centers, then steps of Hartigan's transfers.

        Costs and distances are only set if `judged`, which takes one more Lloyd step.
        """
        (sets, k, width), count = centers.shape, len(self.rows)
        if (count / k) ** 2 > _CROWDED * width:
            steps, transfers = steps + transfers, 0
        blocks = [
            _Block(at, self._lifted[:, at], self._weighted[at])
            for at in row_blocks(count, min(sets * k, 512), _BLOCK_CELLS)
        ]
        probes = np.ones((sets * k, width + 2), self.rows.dtype)
        distances = np.empty((sets, 1, count), self.rows.dtype)
        members = np.empty((sets * k, count), self.rows.dtype) if transfers else None
        means, masses = centers.reshape(-1, width), None

        def step(block: _Block) -> Matrix:
            scores = probes @ block.lifted
            member = scores if members is None else members[:, block.at]
            if masses is not None:
                self._allow_for_moves(scores, member, masses, block.at)
            by_set = scores.reshape(sets, k, -1)
            nearest = np.minimum.reduce(by_set, 1, keepdims=True, out=distances[..., block.at])
            np.equal(by_set, nearest, out=member.reshape(sets, k, -1))
            return member @ block.weighted

        for done in range(1, steps + transfers + judged + 1):
            probes[:, :width] = means
            probes[:, width] = np.vecdot(means, means)
            sums = reduce(np.add, parallel_map(step, blocks)) if blocks[1:] else step(blocks[0])
            means = self.means(sums)
            masses = self._masses(sums) if steps <= done < steps + transfers else None
        costs = np.empty(0)
        if judged:
            shifts = means - probes[:, :width]
            pulls = np.vecdot(sums[:, :-1], means) if self.spherical else sums[:, -1]
            costs = np.vecdot(distances[:, 0], self.weights, dtype=float)
            costs -= (np.vecdot(shifts, shifts) * pulls).reshape(sets, k).sum(axis=1)
        return Population(
            means.reshape(sets, k, -1), sums.reshape(sets, k, -1), costs, distances[:, 0]
        )

    def _masses(self, sums: Matrix) -> Matrix:
        """As a column: each cluster's weight, or on the sphere the length of its sum."""
        if not self.spherical:
            return sums[..., -1:]
        lengths: Matrix = np.sqrt(np.vecdot(sums[..., :-1], sums[..., :-1]))[..., None]
        return lengths

    def _allow_for_moves(self, scores: Matrix, member: Matrix, masses: Matrix, at: slice) -> None:
        """A row of weight w adds D·W/(W+w) to a cluster of weight W, and D·W/(W-w) to its own.

        On the sphere, that denominator t becomes the mean of t and the root of t² ∓ w·W·D.
        """
        weights = self.weights[at]
        if self.spherical:
            masses = masses + (masses == 0)
            signed = weights - 2 * weights * member
            sizes = masses + signed
            scores *= masses
            scores /= np.maximum(
                sizes + np.sqrt(np.abs(sizes**2 - signed * scores)), 1e-3 * weights
            )
            return
        if self._even:
            join = np.maximum(masses, 1)
            join /= join + 1
            member *= masses / np.maximum(masses - 1, 0.5) - join
            member += join
            scores *= member
            return
        member *= -2 * weights
        member += weights
        member += masses
        scores /= np.maximum(member, weights / 2, out=member)
        scores *= masses + (masses == 0)
