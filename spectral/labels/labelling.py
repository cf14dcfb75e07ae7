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
from .embedding import (
    NodeLabels,
    cluster_directions,
    mean_directions,
    nearest_directions,
    with_k_clusters,
)
from .merging import mergers
from .regroup import badness, regrouped

_DIFFUSION_TIMES = 0.125, 4  # the shortest and longest, in units of 1/λ(k+1)
_FEW_CLUSTERS = 32  # with more, errors average out: fewer candidates lose little and save much
_MANY_CLUSTERS = 250  # with more, a few dozen further eigenvectors change little
_LENIENCE = 1.3  # votes lower a cut by about this factor without making it truer
_SLICING = 4  # a normalized cut this many times the lowest was made only to even the sizes


def vectors_wanted(k: int) -> int:
    """How many eigenvectors `best_partition` can use."""
    return k if k > _MANY_CLUSTERS else k + int(np.clip(2 * k, 10, 50))


def best_partition(
    level: Level, spectrum: Spectrum, k: int, plan: Plan, rng: np.random.Generator, is_alone: bool
) -> NodeLabels:
    """The candidate that cuts least, allowing for how uneven it is.

    Candidates around centers keep small far clusters apart. A cut that `is_alone` must do so
    itself, at the risk of spending clusters on clumps.
    """
    if len(spectrum.values) == k:
        return cluster_directions(level, spectrum.vectors, k, replace(plan, restarts=1), rng)
    found = []
    for candidate, smooth in _candidates(level, spectrum, k, plan, rng):
        announce("labelling")
        found.append((level.graph.merged(smooth), candidate))
    if is_alone:
        limit = _SLICING * min(clusters.conductances.sum() for clusters, _ in found)
        found = [entry for entry in found if entry[0].conductances.sum() <= limit]
    even = min(found, key=lambda entry: badness(entry[0]))
    # Where all cuts are thick, a ratio of two hides what slicing a large cluster costs.
    modular = max(found, key=lambda entry: entry[0].modularity)
    return min(even, modular, key=lambda entry: entry[0].cut_share)[1]


def full_labels(level: Level, coarse_labels: Indices, vectors: Matrix) -> Indices:
    """Labels for this level from a coarser one's, given this level's first k eigenvectors.

    The eigenvectors draw the truest borders, unless they would cut a long cluster in two.
    """
    graph, voted = level.graph, lifted(level, coarse_labels)
    centers = mean_directions(vectors, voted, graph.sizes)
    nearest = nearest_directions(vectors, centers, len(centers))
    truer = badness(graph.merged(nearest)) < _LENIENCE * badness(graph.merged(voted))
    return nearest if truer else voted


def _candidates(
    level: Level, spectrum: Spectrum, k: int, plan: Plan, rng: np.random.Generator
) -> Iterator[tuple[NodeLabels, Indices]]:
    """Partitions, and their labels once redrawn, so that no ragged border hides a good one."""
    graph, values, vectors = level.graph, spectrum.values, spectrum.vectors
    most, once, few, starts = len(values), replace(plan, restarts=1), k <= _FEW_CLUSTERS, []
    # A short time weighs all eigenvectors alike, which favours even clusters. A long one leaves
    # the first k, as in the textbook method.
    shortest, longest = _DIFFUSION_TIMES
    for time in np.geomspace(
        longest, shortest, plan.restarts + 2 if few else -(-plan.restarts // 4)
    ):
        fading = np.exp(-time * values / (values[k] + 1e-12)).astype(vectors.dtype)
        found = cluster_directions(level, vectors * fading, k, once, rng)
        starts.append(redrawn(graph, found.labels))
        yield found, starts[-1]
    for count in sorted({min(k + 2, most), min(2 * k, most), most}) if few else [most]:
        found = cluster_directions(level, vectors[:, :count], count, once, rng)
        own = redrawn(graph, found.labels)
        microclusters = graph.merged(own)
        for places in mergers(microclusters):
            if places.max() + 1 == k:
                starts.append(redrawn(graph, places[own]))
                yield replace(found, labels=places[own]), starts[-1]
                break
    if few:
        labels = _best_regrouping(microclusters, own, starts, k)[own]
        yield replace(found, labels=labels), redrawn(graph, labels)


def _best_regrouping(
    microclusters: Graph, own: Indices, partitions: list[Indices], k: int
) -> Indices:
    """Labels for the microclusters, by a search from each partition. `own` maps nodes to them."""
    starts = {}
    for labels in partitions:
        votes = np.bincount(own * k + labels, minlength=len(microclusters) * k).reshape(-1, k)
        start = with_k_clusters(votes.argmax(axis=1), k)
        starts[(start[:, None] == start).tobytes()] = start
    found = (regrouped(microclusters, start) for start in starts.values())
    return min(found, key=lambda labels: badness(microclusters.merged(labels)))
