"""From a graph to k clusters: read the spectrum in several ways, and keep the best cut.

k-means on the first k eigenvectors alone splits a long cluster, whose own slow waves come before
the eigenvector that parts it from its neighbour, and spends clusters on tight clumps of a few rows.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...kmeans.plan import Plan
from ...runtime.arrays import Indices, Matrix
from ...runtime.progress import announce
from ..eigen.solve import Spectrum
from ..graph.coarsen import Level
from ..graph.weighted import Graph
from .borders import lifted, redrawn
from .embedding import Partition, cluster_directions, mean_directions, nearest_directions
from .merging import mergers

_DIFFUSION_TIMES = (0.125, 0.25, 0.5, 1, 2, 4)  # in units of 1/λ(k+1)
_EVENNESS_POWER = 5  # steep, since cutting off a speck is cheap and useless
_LENIENCE = 1.3  # votes lower a cut by about this factor without making it truer


def vectors_wanted(k: int) -> int:
    """How many eigenvectors `best_partition` can use."""
    return k + int(np.clip(2 * k, 10, 50))


def best_partition(
    level: Level, spectrum: Spectrum, k: int, plan: Plan, rng: np.random.Generator
) -> Partition:
    """The candidate that cuts least, allowing for how uneven it is. Needs over k eigenvectors."""
    graph = level.graph
    # Redrawing first keeps a ragged border from hiding a good partition.
    return min(
        _candidates(level, spectrum, k, plan, rng),
        key=lambda candidate: _badness(graph, redrawn(graph, candidate.labels)),
    )


def full_labels(level: Level, coarse_labels: Indices, vectors: Matrix) -> Indices:
    """Labels for this level from a coarser one's, given this level's first k eigenvectors.

    The eigenvectors draw the truest borders, unless they would cut a long cluster in two.
    """
    graph, voted = level.graph, lifted(level, coarse_labels)
    centers = mean_directions(vectors, voted, graph.sizes)
    nearest = nearest_directions(vectors, centers, len(centers))
    return nearest if _badness(graph, nearest) < _LENIENCE * _badness(graph, voted) else voted


def _badness(graph: Graph, labels: Indices) -> float:
    """The share of all edge weight that is cut, and steeply more for uneven clusters."""
    announce("labelling")
    clusters = graph.merged(labels)
    cut = float(clusters.strengths.sum() / clusters.volumes.sum())
    return cut / clusters.evenness**_EVENNESS_POWER


def _candidates(
    level: Level, spectrum: Spectrum, k: int, plan: Plan, rng: np.random.Generator
) -> Iterator[Partition]:
    values, vectors = spectrum.values, spectrum.vectors
    most = len(values)
    # A short time weighs all eigenvectors alike, which favours even clusters. A long one leaves
    # the first k, as in the textbook method.
    for time in _DIFFUSION_TIMES:
        fading = np.exp(-time * values / (values[k] + 1e-12)).astype(vectors.dtype)
        yield cluster_directions(level, vectors * fading, k, plan, rng)
    once = replace(plan, restarts=1)
    for count in sorted({min(k + 2, most), min(2 * k, most), most}):
        pieces = cluster_directions(level, vectors[:, :count], count, once, rng)
        labels = redrawn(level.graph, pieces.labels)
        for parts, places in mergers(level.graph.merged(labels)):
            if len(parts) == k:
                yield replace(pieces, labels=places[labels])
                break
