"""Estimate the number of clusters.

An eigengap alone misleads, since a long cluster has gaps of its own. At the true k the cheapest
further cut also costs far more than those made so far.
"""

import numpy as np

from ..kmeans.plan import Plan
from .coarsen import Level
from .eigen import Spectrum
from .embedding import cluster_directions
from .labelling import evenness
from .merging import mergers

MOST_CLUSTERS = 64
_NODES_PER_CLUSTER = 10
_NOISE = 0.01  # times 1/√nodes: cuts and eigenvalues below this are as good as 0
_SHOWN = 3


def vectors_to_estimate(nodes: int, components: int) -> int:
    """How many eigenvectors `rank_counts` should get: one more than the largest k it considers."""
    largest = np.clip(nodes // _NODES_PER_CLUSTER, min(nodes // 3, 6), MOST_CLUSTERS)
    return int(min(nodes, max(largest, components, 2) + 1))


def rank_counts(
    level: Level, spectrum: Spectrum, plan: Plan, rng: np.random.Generator
) -> tuple[int, ...]:
    """The likeliest few numbers of clusters, best first."""
    graph, most = level.graph, len(spectrum.values)
    pieces = cluster_directions(level, spectrum.vectors, most, plan, rng)
    cuts = {len(parts): parts for parts, _ in mergers(graph.merged(pieces.labels))}
    noise = _NOISE / len(graph) ** 0.5

    def difficulty(k: int) -> float:
        return float((spectrum.values[k - 1] + noise) * (cuts[k].conductances.mean() + noise))

    def merit(k: int) -> float:
        return difficulty(k + 1) / difficulty(k) * evenness(cuts[k])

    ranked = sorted((k for k in cuts if 1 < k < most), key=merit, reverse=True)
    return tuple(ranked[:_SHOWN]) or (most,)
