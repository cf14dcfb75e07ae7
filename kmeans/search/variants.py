"""Lloyd steps and merges for many clusterings of the same few rows, which share NumPy's calls.

Arrays have a first axis of v variants. Both halves of a step are matrix products: all distances,
then the sums of each cluster's rows.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ...geometry.distances import squared_lengths
from ...geometry.merging import TINY, ward_rises
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks

_BLOCK_CELLS = 1 << 17  # distances that stay in the cache


class Variants(NamedTuple):
    centers: Matrix  # (v, k, width)
    sums: Matrix  # (v, k, width + 1): of each cluster's weighted rows, then its weight
    costs: Floats  # (v,)
    distances: Matrix  # (v, n): squared, from each row to its center

    def only(self, index: int) -> "Variants":
        at = slice(index, index + 1)
        return Variants(self.centers[at], self.sums[at], self.costs[at], self.distances[at])


class VariantSteps:
    """On points whose mean squared length and mean weight are about 1, in a type of choice."""

    def __init__(self, points: Points, dtype: Any) -> None:
        count, width = points.rows.shape
        self.rows, self.weights = points.rows.astype(dtype), points.weights.astype(dtype)
        self.spherical = points.spherical
        # Columns (-2x, 1, |x|²), whose product with (c, |c|², 1) is the squared distance.
        self._lifted = np.ones((width + 2, count), dtype)
        self._lifted[:width], self._lifted[-1] = -2 * self.rows.T, squared_lengths(self.rows)
        self._weighted = np.column_stack([self.rows * self.weights[:, None], self.weights])

    def means(self, sums: Matrix) -> Matrix:
        """An empty cluster's center is the origin."""
        means: Matrix = sums[..., :-1] / (self._masses(sums) + TINY)
        return means

    def run(self, centers: Matrix, steps: int, transfers: int) -> Variants:
        """Lloyd steps from each set of centers, then steps of transfers (Hartigan and Wong 1979).

        A last Lloyd step measures the costs.
        """
        (sets, k, width), count = centers.shape, len(self.rows)
        blocks = row_blocks(count, min(sets * k, 512), _BLOCK_CELLS)
        probes = np.ones((sets * k, width + 2), self.rows.dtype)
        distances = np.empty((sets, 1, count), self.rows.dtype)
        members = np.empty((sets * k, count), self.rows.dtype)
        means, is_transfer = centers.reshape(-1, width), False

        def step(at: slice) -> Matrix:
            scores, member = probes @ self._lifted[:, at], members[:, at]
            if is_transfer:
                _allow_for_moves(scores, member, sums[:, -1:], self.weights[at])
            by_set = scores.reshape(sets, k, -1)
            nearest = np.minimum.reduce(by_set, 1, keepdims=True, out=distances[..., at])
            np.equal(by_set, nearest, out=member.reshape(sets, k, -1))
            totals: Matrix = member @ self._weighted[at]
            return totals

        for done in range(1, steps + transfers + 2):
            probes[:, :width] = means
            probes[:, width] = lengths = np.vecdot(means, means)
            if self.spherical:  # the origin would be nearer to many rows than any true center
                probes[lengths < 0.5, width] = 3
            sums: Matrix = reduce(
                np.add, parallel_map(step, blocks) if blocks[1:] else [step(blocks[0])]
            )
            means, is_transfer = self.means(sums), steps <= done < steps + transfers
        shifts = means - probes[:, :width]
        gains = np.vecdot(shifts, shifts) * self._masses(sums)[:, 0]
        costs = np.vecdot(distances[:, 0], self.weights, dtype=float)
        # A row that ties counts in two clusters, and then their gains cannot both be had.
        untied = sums[:, -1].reshape(sets, k).sum(axis=1) < count * (1 + 1e-5)
        costs -= gains.reshape(sets, k).sum(axis=1) * untied
        return Variants(
            means.reshape(sets, k, -1), sums.reshape(sets, k, -1), costs, distances[:, 0]
        )

    def merged(self, sums: Matrix, k: int, factors: Floats) -> Matrix:
        """Each variant's k centers after Ward's merges, by weights times `factors`, (v, m)."""
        weights = sums[..., -1].astype(float) + TINY
        means = sums[..., :-1] / weights[..., None]
        homes = _ward_homes(means, weights * factors, k)
        return self.means((homes[:, None] == np.arange(k)[:, None]).astype(sums.dtype) @ sums)

    def _masses(self, sums: Matrix) -> Matrix:
        """As a column: each cluster's weight, or on the sphere the length of its sum."""
        if not self.spherical:
            return sums[..., -1:]
        lengths: Matrix = np.sqrt(np.vecdot(sums[..., :-1], sums[..., :-1]))[..., None]
        return lengths


def _allow_for_moves(scores: Matrix, member: Matrix, masses: Matrix, weights: Matrix) -> None:
    """A row of weight w adds D·W/(W+w) to a cluster of weight W, and D·W/(W-w) to its own.

    On the sphere that is only rough. Overwrites `member`.
    """
    member *= -2 * weights
    member += weights
    member += masses
    scores /= np.maximum(member, weights / 2, out=member)
    scores *= masses + (masses == 0)


def _ward_homes(means: Floats, weights: Floats, k: int) -> Indices:
    """(v, m): what a cut of each variant's `merge_tree` at k gives, in a fraction of the calls."""
    (count, size), products = weights.shape, means @ means.mT
    lengths = products.diagonal(axis1=1, axis2=2)
    distances = lengths[:, None] + lengths[..., None] - 2 * products
    rises = ward_rises(distances, weights[..., None], weights[:, None])
    each, flat, homes = (
        np.arange(count),
        rises.reshape(count, -1),
        np.tile(np.arange(size), (count, 1)),
    )
    flat[:, :: size + 1] = np.inf
    for left in reversed(range(size - k)):
        a, b = np.divmod(flat.argmin(axis=1), size)
        np.copyto(homes, a[:, None], where=homes == b[:, None])
        if not left:
            break
        first, second = weights[each, a][:, None], weights[each, b][:, None]
        joined = (first + weights) * rises[each, a] + (second + weights) * rises[each, b]
        joined -= weights * rises[each, a, b][:, None]
        rises[each, a] = rises[each, :, a] = joined / (first + second + weights)
        rises[each, b] = rises[each, :, b] = np.inf
        weights[each, a] = (first + second)[:, 0]
    numbers: Indices = (homes == np.arange(size)).cumsum(axis=1) - 1
    return numbers[each[:, None], homes]
