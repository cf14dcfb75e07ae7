"""From a graph to k clusters: read the spectrum in several ways, and keep the best cut.

k-means on the first k eigenvectors alone splits a long cluster, whose own slow waves come before
the eigenvector that parts it from its neighbour, and spends clusters on tight clumps of a few rows.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ..geometry.arrays import Floats, Indices
from ..geometry.progress import announce
from ..kmeans.plan import Plan
from .coarsen import Level
from .eigen import Spectrum
from .embedding import Partition, cluster_directions, with_k_clusters
from .graph import Graph, membership, strongest_columns
from .merging import mergers

_DIFFUSION_TIMES = (0.125, 0.25, 0.5, 1, 2, 4)  # in units of 1/λ(k+1)
_EVENNESS_POWER = 8  # steep, since cutting off a speck is cheap and useless
_VOTES = 2


def vectors_wanted(k: int) -> int:
    """How many eigenvectors `best_partition` can use."""
    return k + int(np.clip(2 * k, 10, 50))


def best_partition(
    level: Level, spectrum: Spectrum, k: int, plan: Plan, rng: np.random.Generator
) -> Partition:
    """The candidate that cuts least, allowing for how uneven it is. Needs over k eigenvectors."""

    def badness(candidate: Partition) -> float:
        announce("labelling")
        clusters = level.graph.merged(candidate.labels)
        cut = clusters.strengths.sum() / clusters.volumes.sum()
        return float(cut / _evenness(clusters.sizes) ** _EVENNESS_POWER)

    return min(_candidates(level, spectrum, k, plan, rng), key=badness)


def _evenness(sizes: Floats) -> float:
    """e to the entropy of the sizes, over their number: 1 where all are equal."""
    shares = sizes / sizes.sum()
    return float(np.prod(shares**-shares)) / len(sizes)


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
        for parts, places in mergers(level.graph.merged(pieces.labels)):
            if len(parts) == k:
                yield replace(pieces, labels=places[pieces.labels])
                break


def lift(level: Level, labels: Indices) -> Indices:
    """Labels for this level from those of a coarser one, with the borders redrawn on the way."""
    if len(labels) == len(level.graph):
        return labels
    labels = lift(level.coarser, labels)[level.parents]
    for _ in range(_VOTES):
        labels = _vote(level.graph, labels)
    return labels


def _vote(graph: Graph, labels: Indices) -> Indices:
    """Each node joins the cluster that it is most strongly tied to."""
    members = membership(labels, graph.edges.dtype)

    def choose(at: slice, band: csr_array) -> Indices:
        ties = band @ members
        return strongest_columns(ties, ties.data, labels[at])

    return with_k_clusters(np.concatenate(graph.map_bands(choose)), members.shape[1])
