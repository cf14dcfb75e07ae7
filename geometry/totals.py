"""What a Lloyd step needs to know of a block of rows: sums, weights and cost per cluster."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from ..runtime.arrays import Floats, Indices
from ..runtime.threads import parallel_map, row_blocks
from .distances import squared_lengths
from .points import Points


@dataclass(frozen=True)
class Totals:
    """Per cluster, over its rows x with center c: the sums of w·(x-c), of w, and of w·|x-c|².

    Summing offsets from the center, not rows, keeps every digit under a large common offset.
    """

    offsets: Floats
    weights: Floats
    costs: Floats

    @classmethod
    def zero(cls, centers: Floats) -> "Totals":
        return cls(np.zeros_like(centers), np.zeros(len(centers)), np.zeros(len(centers)))

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.offsets + other.offsets, self.weights + other.weights, self.costs + other.costs
        )

    @property
    def cost(self) -> float:
        return float(self.costs.sum())

    def means(self, centers: Floats, spherical: bool = False) -> Floats:
        """The best center for each cluster. An empty one keeps its center."""
        means = centers + self.offsets / np.where(self.weights > 0, self.weights, 1)[:, None]
        if not spherical:
            return means
        lengths = np.sqrt(squared_lengths(means))[:, None]
        # A center that has not moved is left to the last digit, and opposite rows have no mean.
        turned = (lengths > 0) & (means != centers).any(axis=1, keepdims=True)
        return np.divide(means, lengths, out=centers.copy(), where=turned)


def cluster_totals(points: Points, labels: Indices, centers: Floats) -> Totals:
    """The totals of the labelled points about their centers."""
    k, width = centers.shape

    def total(at: slice) -> Totals:
        own, weights = labels[at], points.weights[at]
        offsets = points.rows[at] - centers.take(own, axis=0)
        costs = np.bincount(own, weights * squared_lengths(offsets), k)
        offsets *= weights[:, None]
        cells = (own[:, None] * width + np.arange(width)).ravel()
        sums = np.bincount(cells, offsets.ravel(), k * width).reshape(k, width)
        return Totals(sums, np.bincount(own, weights, k), costs)  # type: ignore[arg-type]

    blocks = row_blocks(len(points), width, max(1 << 17, 32 * centers.size))
    return reduce(add, parallel_map(total, blocks))


def cluster_means(points: Points, labels: Indices, k: int) -> Floats:
    """The best center of each of k non-empty clusters."""
    members = np.zeros(k, np.intp)
    members[labels] = np.arange(len(labels))
    start = points.at(members)
    return cluster_totals(points, labels, start).means(start, points.spherical)


def weighted_mean(points: Points) -> Floats:
    """The mean of all points."""
    start = points.at([0])[0]
    sums = parallel_map(
        lambda at: points.weights[at] @ (points.rows[at] - start),
        row_blocks(*points.rows.shape),
    )
    mean: Floats = start + np.sum(sums, axis=0) / points.weights.sum()
    return mean
