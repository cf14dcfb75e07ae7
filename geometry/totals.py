"""What a Lloyd step needs to know of a block of rows: sums, weights and cost per cluster."""

from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats, Indices
from ..runtime.threads import parallel_map, row_blocks
from .distances import own_distances, squared_lengths
from .points import Points

_FEW_SUMS = 1 << 12  # centers x columns; with more, sorting the rows by label pays


@dataclass(frozen=True)
class Totals:
    """Per cluster, over its rows x with center c: the sums of w·(x-c), of w, and of w·|x-c|².

    Summing offsets from the center, not rows, keeps every digit under a large common offset.
    Sparse rows would not stay sparse that way, so their `offsets` are `from_zero`: sums of w·x.
    """

    offsets: Floats  # (k, columns)
    weights: Floats  # (k,)
    costs: Floats  # (k,)
    from_zero: bool = False

    @classmethod
    def zero(cls, centers: Floats) -> "Totals":
        return cls(np.zeros_like(centers), np.zeros(len(centers)), np.zeros(len(centers)))

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.offsets + other.offsets,
            self.weights + other.weights,
            self.costs + other.costs,
            self.from_zero or other.from_zero,
        )

    @property
    def cost(self) -> float:
        return float(self.costs.sum())

    def means(self, centers: Floats, spherical: bool = False) -> Floats:
        """The best center for each cluster. An empty one keeps its center."""
        if self.from_zero:
            return self._means_of_sums(centers, spherical)
        means = centers + self.offsets / np.where(self.weights > 0, self.weights, 1)[:, None]
        if not spherical:
            return means
        lengths = np.sqrt(squared_lengths(means))[:, None]
        # A center that has not moved is left to the last digit, and opposite rows have no mean.
        turned = (lengths > 0) & (means != centers).any(axis=1, keepdims=True)
        return np.divide(means, lengths, out=centers.copy(), where=turned)

    def _means_of_sums(self, centers: Floats, spherical: bool) -> Floats:
        sizes = np.sqrt(squared_lengths(self.offsets)) if spherical else self.weights
        kept = (sizes == 0) | (self.costs == 0)  # the mean of equal rows may round away from them
        means: Floats = self.offsets / np.where(kept, 1, sizes)[:, None]
        means[kept] = centers[kept]
        return means


def cluster_totals(points: Points, labels: Indices, centers: Floats) -> Totals:
    """The totals of the points about (k, columns) centers, by their (points,) labels."""
    k, width = centers.shape
    if points.sparse:
        return sparse_totals(points, labels, own_distances(points.rows, centers, labels), k)

    # Among many centers, a block of rows in order of label needs sums for only a few.
    order = np.argsort(labels, kind="stable") if centers.size > _FEW_SUMS else None

    def total(block: slice) -> tuple[slice, Totals]:
        at = block if order is None else order[block]
        own, weights = labels[at], points.weights[at]
        first, count = (0, k) if order is None else (own[0], own[-1] - own[0] + 1)
        offsets = points.rows[at] - centers.take(own, axis=0)
        own = own - np.intp(first)
        costs = np.bincount(own, weights * squared_lengths(offsets), count)
        offsets *= weights[:, None]
        cells = (own[:, None] * width + np.arange(width)).ravel()
        sums = np.bincount(cells, offsets.ravel(), count * width).reshape(count, width)
        masses = np.bincount(own, weights, count)
        return slice(first, first + count), Totals(sums, masses, costs)  # type: ignore[arg-type]

    whole = Totals.zero(centers)
    for span, part in parallel_map(total, row_blocks(len(points), width, 32 * _FEW_SUMS)):
        whole.offsets[span] += part.offsets
        whole.weights[span] += part.weights
        whole.costs[span] += part.costs
    return whole


def sparse_totals(points: Points, labels: Indices, distances: Floats, k: int) -> Totals:
    """The same for sparse rows, from their squared distances to their centers."""
    from .sparse.sums import cluster_sums

    assert not isinstance(points.rows, np.ndarray)
    weights = points.weights
    masses, costs = (
        np.bincount(labels, w, k).astype(float) for w in (weights, weights * distances)
    )
    return Totals(cluster_sums(points.rows, weights, labels, k), masses, costs, from_zero=True)


def means_of(points: Points, labels: Indices, centers: Floats) -> Floats:
    """The best center of each cluster. An empty one keeps its center."""
    if points.sparse:  # their means need no distances
        totals = sparse_totals(points, labels, np.ones(len(points)), len(centers))
    else:
        totals = cluster_totals(points, labels, centers)
    return totals.means(centers, points.spherical)


def cluster_means(points: Points, labels: Indices, k: int) -> Floats:
    """The best center of each of k non-empty clusters, as (k, columns)."""
    members = np.zeros(k, np.intp)
    members[labels] = np.arange(len(labels))
    start = points.at(members)
    return cluster_totals(points, labels, start).means(start, points.spherical)


def weighted_mean(points: Points) -> Floats:
    """The mean of all points, as (columns,)."""
    if not isinstance(points.rows, np.ndarray):
        return np.asarray(points.rows.combine(points.weights) / points.weights.sum())
    start = points.at([0])[0]
    sums = parallel_map(
        lambda at: points.weights[at] @ (points.rows[at] - start),
        row_blocks(*points.rows.shape),
    )
    mean: Floats = start + np.sum(sums, axis=0) / points.weights.sum()
    return mean
