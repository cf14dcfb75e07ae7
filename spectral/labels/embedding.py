"""k-means on the directions of a graph's eigenvector rows (Ng, Jordan and Weiss 2002)."""

from dataclasses import dataclass

import numpy as np

from ...geometry.directions import unit_rows
from ...geometry.nearest.search import nearest_centers
from ...geometry.points import Points
from ...kmeans.plan import Plan
from ...kmeans.solve import solve
from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.progress import listening
from ...runtime.threads import row_blocks
from ..graph.coarsen import Level
from ..graph.weighted import membership

_KMEANS_NODES = 1500  # more would place the centers more finely, in each of many runs
_NODES_PER_CLUSTER = 4  # with fewer, the coarsening would decide the clusters
_BLOCK_CELLS = 1 << 22  # bounds the scaled copy of the vectors at 32 MB


@dataclass(frozen=True)
class NodeLabels:
    """Labels from 0 without gaps, and the Lloyd steps that led to them."""

    labels: Indices  # (nodes,)
    iterations: int = 0
    converged: bool = True


def cluster_directions(
    level: Level, vectors: Matrix, k: int, plan: Plan, rng: np.random.Generator
) -> NodeLabels:
    """Exactly k clusters of the rows of (nodes, count) `vectors`, scaled to length 1.

    The centers are fitted to a coarser level, which unlike a sample misses no small cluster.
    """
    coarse, places = level.coarsened_to(_KMEANS_NODES, _NODES_PER_CLUSTER * k)
    means = mean_directions(vectors, places, level.graph.sizes)
    with listening(None):
        fit = solve(Points(means, coarse.graph.sizes), k, plan, rng)
    return NodeLabels(nearest_directions(vectors, fit.centers, k), fit.iterations, fit.converged)


def mean_directions(vectors: Matrix, groups: Indices, sizes: Floats) -> Matrix:
    """Each group's weighted mean of the rows scaled to length 1, as (groups, count)."""
    totals = np.bincount(groups, sizes)
    shares = membership(groups, vectors.dtype)
    shares.data *= sizes / totals[groups]
    blocks = row_blocks(*vectors.shape)
    return np.asarray(sum(shares[at].T @ unit_rows(vectors[at]) for at in blocks))


def nearest_directions(vectors: Matrix, centers: Matrix, k: int) -> Indices:
    """Exactly k clusters: each row, scaled to length 1, goes to its nearest center."""
    blocks = row_blocks(len(vectors), vectors.shape[1], _BLOCK_CELLS)
    labels = [nearest_centers(unit_rows(vectors[at]), centers, len(blocks)).labels for at in blocks]
    return with_k_clusters(np.concatenate(labels, dtype=np.intp), k)


def with_k_clusters(labels: Indices, k: int) -> Indices:
    """Fill each empty cluster with a node of the largest."""
    counts = np.bincount(labels, minlength=k)
    for empty in np.flatnonzero(counts == 0):
        largest = counts.argmax()
        labels[(labels == largest).argmax()] = empty
        counts[largest] -= 1
    return labels
