"""k-means on the directions of a graph's eigenvector rows."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Indices, Matrix
from ..geometry.distances import squared_lengths
from ..geometry.points import Points
from ..geometry.progress import listening
from ..kmeans.plan import Plan
from ..kmeans.solve import solve
from .coarsen import Level
from .graph import membership

_KMEANS_NODES = 1500
_NODES_PER_CLUSTER = 8


@dataclass(frozen=True)
class Partition:
    """Labels from 0 without gaps, and the Lloyd steps that led to them."""

    labels: Indices
    iterations: int = 0
    converged: bool = True


def cluster_directions(
    level: Level, vectors: Matrix, k: int, plan: Plan, rng: np.random.Generator
) -> Partition:
    """Exactly k clusters of the rows, scaled to length 1.

    The centers are fitted to a coarser level, which unlike a sample misses no small cluster.
    """
    lengths = np.sqrt(squared_lengths(vectors)) + np.finfo(vectors.dtype).tiny
    directions = vectors / lengths[:, None]
    coarse, places = level.descend(_KMEANS_NODES, _NODES_PER_CLUSTER * k)
    shares = membership(places, vectors.dtype)
    shares.data *= level.graph.sizes / coarse.graph.sizes[places]
    with listening(None):
        fit = solve(Points(shares.T @ directions, coarse.graph.sizes), k, plan, rng)
    centers = fit.centers.astype(vectors.dtype)
    scores = directions @ centers.T
    scores -= squared_lengths(centers) / 2
    return Partition(with_k_clusters(scores.argmax(axis=1), k), fit.iterations, fit.converged)


def with_k_clusters(labels: Indices, k: int) -> Indices:
    """Fill each empty cluster with a node of the largest."""
    counts = np.bincount(labels, minlength=k)
    for empty in np.flatnonzero(counts == 0):
        largest = counts.argmax()
        labels[(labels == largest).argmax()] = empty
        counts[largest] -= 1
    return labels
