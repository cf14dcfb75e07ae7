"""Estimate the number of clusters.

An eigengap alone misleads, since a long cluster has gaps of its own. At the true k the cheapest
further cut also costs far more than those made so far.
"""

import math
from dataclasses import replace

import numpy as np

from ...kmeans.plan import Plan
from ..eigen.solve import Spectrum
from ..graph.coarsen import Level
from .borders import redrawn
from .embedding import cluster_directions
from .merging import mergers

_NODES_PER_CLUSTER = 10  # bounds k: a smaller cluster cannot hold its own rows' neighbours
# Cuts and eigenvalues under these are as good as 0. Both shrink as a graph grows past some size.
_FAINT_CUT, _FAINT_VALUE, _LARGE_GRAPH = 1e-3, 3e-4, 20_000
_SMALL_CLUSTER = 30  # rows; chance alone sets clumps smaller than this apart


def vectors_to_estimate(nodes: int, components: int, most: int) -> int:
    """How many eigenvectors `merits_of_counts` should get: one more than its largest k."""
    largest = np.clip(nodes // _NODES_PER_CLUSTER, min(nodes // 3, 6), most)
    return int(min(nodes, max(largest, components, 2) + 1))


def merits_of_counts(
    level: Level, spectrum: Spectrum, nodes: int, plan: Plan, rng: np.random.Generator
) -> dict[int, float]:
    """How well each number of clusters suits the graph. `nodes` counts the full graph's."""
    graph, most = level.graph, len(spectrum.values)
    microclusters = cluster_directions(
        level, spectrum.vectors, most, replace(plan, restarts=1), rng
    )
    parts = graph.merged(redrawn(graph, microclusters.labels))
    cuts = {int(places.max()) + 1: parts.merged(places) for places in mergers(parts)}
    shrink = min(1, _LARGE_GRAPH / nodes)

    def difficulty(k: int) -> float:
        value = spectrum.values[k - 1] + shrink * _FAINT_VALUE
        return math.log(value * (cuts[k].conductances.mean() + shrink * _FAINT_CUT))

    def merit(k: int) -> float:
        substance = math.sqrt(min(1, cuts[k].sizes.min() / _SMALL_CLUSTER))
        return (difficulty(k + 1) - difficulty(k)) * cuts[k].evenness * substance

    return {k: merit(k) for k in cuts if 1 < k < most} or {most: 0}
