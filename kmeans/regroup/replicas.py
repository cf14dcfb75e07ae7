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
FEW_ROWS = 128  # up to this many, with as many columns, transfers made together clash too often
_FEW_MEMBERS = 3  # so do they in clusters smaller than this
_SINGLE_STEPS = 3  # steps of single transfers in place of each step of many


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
        singly = count <= min(width, FEW_ROWS) or count < _FEW_MEMBERS * k
        transfers *= _SINGLE_STEPS if singly else 1
        blocks = [
            _Block(at, self._lifted[:, at], self._weighted[at])
            for at in row_blocks(count, min(sets * k, 512), _BLOCK_CELLS)
        ]
        probes = np.ones((sets * k, width + 2), self.rows.dtype)
        distances = np.empty((sets, 1, count), self.rows.dtype)
        members = np.empty((sets * k, count), self.rows.dtype) if transfers else None
        means, transferring = centers.reshape(-1, width), False

        def step(block: _Block) -> Matrix:
            scores = probes @ block.lifted
            member = scores if members is None else members[:, block.at]
            by_set = scores.reshape(sets, k, -1)
            if transferring and singly:
                self._allow_exactly(scores, member, self._masses(sums), block.at)
                _move_singly(by_set, member.reshape(sets, k, -1))
                return member @ block.weighted
            if transferring:
                self._allow_for_moves(scores, member, sums[:, -1:], block.at)
            nearest = np.minimum.reduce(by_set, 1, keepdims=True, out=distances[..., block.at])
            np.equal(by_set, nearest, out=member.reshape(sets, k, -1))
            return member @ block.weighted

        for done in range(1, steps + transfers + judged + 1):
            probes[:, :width] = means
            probes[:, width] = lengths = np.vecdot(means, means)
            if self.spherical:  # the origin would be nearer to many rows than any true center
                probes[lengths < 0.5, width] = 3
            sums: Matrix = (
                reduce(np.add, parallel_map(step, blocks)) if blocks[1:] else step(blocks[0])
            )
            means, transferring = self.means(sums), steps <= done < steps + transfers
        costs = np.empty(0)
        if judged:
            shifts = means - probes[:, :width]
            gains = np.vecdot(shifts, shifts) * self._masses(sums)[:, 0]
            costs = np.vecdot(distances[:, 0], self.weights, dtype=float)
            # A row that ties counts in two clusters, and then their gains cannot both be had.
            untied = sums[:, -1].reshape(sets, k).sum(axis=1) < count * (1 + 1e-5)
            costs -= gains.reshape(sets, k).sum(axis=1) * untied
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

        On the sphere that is only rough. Overwrites `member`.
        """
        if self._even:
            join = np.maximum(masses, 1)
            join /= join + 1
            member *= masses / np.maximum(masses - 1, 0.5) - join
            member += join
            scores *= member
            return
        weights = self.weights[at]
        member *= -2 * weights
        member += weights
        member += masses
        scores /= np.maximum(member, weights / 2, out=member)
        scores *= masses + (masses == 0)

    def _allow_exactly(self, scores: Matrix, member: Matrix, masses: Matrix, at: slice) -> None:
        """The same. On the sphere, t = W ± w gives way to its mean with the root of t² ∓ w·W·D."""
        weights = self.weights[at]
        signed = weights - 2 * weights * member
        sizes = masses + signed
        scores *= masses
        if self.spherical:
            sizes = (sizes + np.sqrt(np.abs(sizes**2 - signed * scores))) / 2
        scores /= np.maximum(sizes, 1e-2 * weights)


def _move_singly(scores: Matrix, member: Matrix) -> None:
    """Each cluster takes in only the one row that gains most, of those that like it best."""
    lowest = scores.min(axis=1, keepdims=True)
    gains = (scores == lowest) * ((scores * member).sum(axis=1, keepdims=True) - lowest)
    moves = (gains == gains.max(axis=2, keepdims=True)) & (gains > 0)
    np.copyto(member, moves, where=moves.any(axis=1, keepdims=True))
