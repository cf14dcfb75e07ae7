"""The search for sparse rows: cut clusters into random parts, let those find topics, merge back."""

import numpy as np

from ...geometry.distances import squared_lengths
from ...geometry.merging import cut_tree, merge_tree, spherical_cost
from ...geometry.nearest.search import nearest_centers
from ...geometry.points import Points
from ...geometry.totals import means_of
from ...runtime.arrays import Floats, Indices
from ...runtime.progress import announce
from .transfers import Partition

_MOST_PARTS = 256  # added in one round; more find better splits, and the merges take their cube
_SWEEPS = 3  # before and after the merges; more let the parts converge better
_LAST_SWEEPS = 30  # a bound on the time; most runs come to rest sooner
_WORTHWHILE = 1e-4  # of the cost; a round that gains less counts as a failure
_CONVERGED = 3e-5  # of the cost: a sweep that gains less is the last
_TIGHTEST = 1e-2  # the least cost, as a share of the squared lengths, that float32 sums resolve


def sparse_search(
    points: Points, centers: Floats, rng: np.random.Generator, rounds: int
) -> Floats | None:
    """Better centers, or None if the clusters are too tight to be told apart by their sums."""
    k, (best, distances) = len(centers), nearest_centers(points.rows, centers)
    if points.weights @ distances <= _TIGHTEST * (points.weights @ squared_lengths(points.rows)):
        return None
    partition, failures = Partition(points, k), 0
    partition.assign(best, k)
    costs, count = partition.costs(), k + min(k, max(_MOST_PARTS, k // 10))
    for done in range(rounds):
        announce("Splitting and merging clusters", done, rounds)
        # The first round starts afresh: a seed's few words say little about the topics.
        cut = _cut(best, costs, count, rng) if done else rng.integers(count, size=len(best))
        partition.assign(cut, count)
        for _ in range(_SWEEPS):
            partition.sweep()
        partition.assign(_merged(partition, k, points.spherical)[partition.labels], k)
        for _ in range(_SWEEPS - 1):
            partition.sweep()
        found = partition.costs()
        failures = 0 if found.sum() < costs.sum() * (1 - _WORTHWHILE) else failures + 1
        if found.sum() < costs.sum():
            best, costs = partition.labels, found
        if failures == 2:
            break
    if best is not partition.labels:
        partition.assign(best, k)
    cost = costs.sum()
    for _ in range(_LAST_SWEEPS):
        partition.sweep()
        before, cost = cost, partition.costs().sum()
        if before - cost <= _CONVERGED * cost:
            break
    return means_of(points, partition.labels, centers)


def _merged(partition: Partition, k: int, spherical: bool) -> Indices:
    """Which of k clusters each of the partition's goes into."""
    weights, products = partition.masses, partition.mean_products()
    lengths = products.diagonal()
    distances = lengths[:, None] + lengths - 2 * products
    cost, scatters = (spherical_cost, weights * (1 - lengths)) if spherical else (None, None)
    return cut_tree(merge_tree(distances, weights, k, cost, scatters), len(weights), k)


def _cut(labels: Indices, costs: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Labels of `count` random parts of the clusters, more of them where the cost is."""
    shares = np.maximum(costs, 1e-30)
    parts = 1 + rng.multinomial(count - len(costs), shares / shares.sum())
    cut: Indices = (parts.cumsum() - parts)[labels] + rng.integers(parts[labels])
    return cut
