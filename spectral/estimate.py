"""Estimate the number of clusters.

An eigengap alone misleads, since a long cluster has gaps of its own. At the true k the cheapest
further cut also costs far more than those made so far.
"""

import math
from dataclasses import replace

import numpy as np

from ..kmeans.plan import Plan
from .coarsen import Level
from .eigen import Spectrum
from .embedding import cluster_directions
from .merging import mergers

MOST_CLUSTERS = 64
_NODES_PER_CLUSTER = 10
_NOISE_NODES = 4000  # cuts and eigenvalues under about 1 in this many are as good as 0
_SHOWN = 3


def vectors_to_estimate(nodes: int, components: int) -> int:
    """How many eigenvectors `rank_counts` should get: one more than the largest k it considers."""
    largest = np.clip(nodes // _NODES_PER_CLUSTER, min(nodes // 3, 6), MOST_CLUSTERS)
    return int(min(nodes, max(largest, components, 2) + 1))


def rank_counts(
    level: Level, spectrum: Spectrum, nodes: int, plan: Plan, rng: np.random.Generator
) -> tuple[int, ...]:
    """The likeliest few numbers of clusters, best first. `nodes` counts the full graph's."""
    graph, most = level.graph, len(spectrum.values)
    pieces = cluster_directions(level, spectrum.vectors, most, replace(plan, restarts=1), rng)
    cuts = {len(g): g.conductances.mean() for g, _ in mergers(graph.merged(pieces.labels))}
    noise = 1 / (_NOISE_NODES + nodes / 2)

    def difficulty(k: int) -> float:
        return math.log((spectrum.values[k - 1] + noise) * (cuts[k] + noise))

    def merit(k: int) -> float:
        # Any data shows its largest jumps at the first few k, so those count for less.
        return (difficulty(k + 1) - difficulty(k)) * (1 - 1 / k)

    ranked = sorted((k for k in cuts if 1 < k < most), key=merit, reverse=True)
    return tuple(ranked[:_SHOWN]) or (most,)
