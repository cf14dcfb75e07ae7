"""Fit clusters around centers, and choose between them and the graph's own cut."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.merging import Cost, cut_tree
from ...geometry.points import Points
from ...kmeans.lloyd import run_lloyd
from ...kmeans.plan import Plan
from ...kmeans.solve import solve
from ...runtime.arrays import Indices, Mask
from ...runtime.progress import announce, listening
from ..graph.weighted import Graph
from ..labels.borders import redrawn
from ..labels.embedding import NodeLabels, with_k_clusters
from .agglomerate import (
    cut_into_microclusters,
    groups_of,
    likelihood_cost,
    tree_of,
)
from .mixture import Groups, Mixture, fit_mixture
from .nodes import Placed
from .valleys import saddles

_MOST_SPARE_MICROCLUSTERS = 500  # merging takes their square in time and memory
_ROWS_PER_MICROCLUSTER = 3  # with fewer, a microcluster has next to no spread to judge it by
_LLOYD_STEPS, _POLISH_STEPS = 30, 4  # from merged and from searched centers; more cost time
# k-means searches at most the first many, or the second for each cluster. More take longer.
_MICROCLUSTERS, _MICROCLUSTERS_PER_CLUSTER = 1500, 4
# A group of fewer rows than this share, within these bounds, is taken for outliers.
# Higher limits spare clusters from clumps of outliers, and lose small true ones.
_OUTLIER_SHARE, _OUTLIER_ROWS = 0.002, (4, 11)
# Cuts below a floor are about equally good. A discrete column's gaps mean nothing, and raise it.
_FLOOR, _DISCRETE_FLOOR, _DISCRETE_NODES = 1e-5, 1e-2, 3000
_LIKELIHOOD_WEIGHT = 0.3  # of up to one nat a row; more would let centers cut through shapes
_LENIENCE = 1.35  # smoothed embeddings cut up to this much more than the graph, yet are truer
_SLICED = 0.1  # a larger cut may run through a round cluster, which a mixture would keep whole
# Topics cut about this much. Clumps of near repeats must not win by cutting less.
_CLUMP_FLOOR = 0.05


@dataclass(frozen=True)
class CenteredClusters:
    """Clusters of a level's nodes. `mixture`, if any, labels the rows of finer levels."""

    partition: NodeLabels
    mixture: Mixture | None = None


def better_candidate(
    placed: Placed, own: Indices, plan: Plan, rng: np.random.Generator
) -> CenteredClusters | None:
    """Clusters around centers, or None where the graph's `own` clusters are better."""
    announce("comparing with centers")
    graph, k = placed.level.graph, int(own.max()) + 1
    with listening(None):
        if not placed.positions.directional:
            return _best_mixture(placed, own, plan, rng)
        smoothed = _smoothed_partition(placed, k, plan, rng)
        topics = graph.merged(redrawn(graph, smoothed.labels))
        sound = topics.cut_share < _SLICED and _holds_up(topics, graph, own)
        best = None if sound else _best_mixture(placed, own, plan, rng)
    if sound or _holds_up(topics, graph, best.partition.labels if best else own):
        return CenteredClusters(smoothed)
    return best


def _smoothed_partition(placed: Placed, k: int, plan: Plan, rng: np.random.Generator) -> NodeLabels:
    """k-means on the smoothed rows. The search runs on microclusters, whose rows nearly agree."""
    points, microclusters = (
        placed.smoothed,
        placed.microclusters(_MICROCLUSTERS, _MICROCLUSTERS_PER_CLUSTER * k),
    )
    start = solve(microclusters, k, replace(plan, refine="swap", restarts=1), rng)
    fit = run_lloyd(points, start.centers, min(plan.max_iter or _POLISH_STEPS, _POLISH_STEPS))
    return NodeLabels(with_k_clusters(fit.labels, k), start.iterations, start.converged)


def _holds_up(topics: Graph, graph: Graph, labels: Indices) -> bool:
    """Whether `topics` cut little more than these labels, allowing for how uneven each is."""
    other = graph.merged(redrawn(graph, labels))
    evener = topics.evenness / other.evenness
    close = topics.cut_share < _LENIENCE * evener * other.cut_share
    return close or topics.cut_share + _CLUMP_FLOOR < evener * (other.cut_share + _CLUMP_FLOOR)


def _best_mixture(
    placed: Placed, own: Indices, plan: Plan, rng: np.random.Generator
) -> CenteredClusters | None:
    """Compare by log(cut + floor) + the highest saddle + a little for a worse likelihood.

    The graph's clusters may have any shape, so they get no credit for valleys along straight lines.
    """
    graph, k = placed.level.graph, int(own.max()) + 1
    mixtures, kept = _mixtures(placed, k, plan, rng)
    inliers, floor = placed.sample.take(kept), _FLOOR
    if placed.positions.has_discrete_column:
        floor = _DISCRETE_FLOOR * min(1, _DISCRETE_NODES / len(placed.places)) ** 0.5
    candidates = [CenteredClusters(NodeLabels(m.label(placed.sample.rows)), m) for m in mixtures]
    candidates = [c for c in candidates if np.bincount(c.partition.labels[kept], minlength=k).all()]
    if not candidates:
        return None
    labellings = [own, *(candidate.partition.labels for candidate in candidates)]
    cuts = np.array([graph.merged(labels).cut_share for labels in labellings])
    highest = [1, *(saddles(inliers, labels[kept], k).max() for labels in labellings[1:])]
    nats = np.array([_nats(inliers, labels[kept]) for labels in labellings])
    scores = np.log(cuts + floor) + highest + _LIKELIHOOD_WEIGHT * np.minimum(nats - nats.min(), 1)
    return [None, *candidates][int(scores.argmin())]


def microcluster_count(rows: int, k: int) -> int:
    """How many microclusters to merge down to k clusters."""
    return min(k + min(2 * k + 4, _MOST_SPARE_MICROCLUSTERS), rows // _ROWS_PER_MICROCLUSTER)


def outlier_limit(points: Points, k: int) -> float:
    """The weight below which a group is outliers, not one of k clusters."""
    total = float(points.weights.sum())
    return min(float(np.clip(_OUTLIER_SHARE * total, *_OUTLIER_ROWS)), total / k / 6)


def merged_to(
    points: Points, microclusters: Groups, own: Indices, k: int, cost: Cost | None
) -> tuple[Mask, Groups] | None:
    """Which points are no outliers, and their k groups. `own` gives each point's microcluster."""
    limit, tree = outlier_limit(points, k), tree_of(microclusters, cost, k)
    # A light landmark stands for a rare cluster, so each node counts as one row at least.
    masses = np.bincount(own, np.maximum(points.weights, 1))
    for count in range(k, len(microclusters) + 1):
        names = cut_tree(tree, len(microclusters), count)
        solid: Mask = np.bincount(names, masses) >= limit
        if solid.sum() == k:
            break
    else:
        return None
    kept = solid[names[own]]
    return kept, groups_of(points.take(kept), (solid.cumsum() - 1)[names[own[kept]]])


def _mixtures(
    placed: Placed, k: int, plan: Plan, rng: np.random.Generator
) -> tuple[list[Mixture], Mask]:
    """One with free sizes and spreads, and k-means, which oddly shaped clusters mislead less.

    Also returns which points neither took for outliers.
    """
    mixtures: list[Mixture] = []
    points = placed.sample
    kept = np.ones(len(points), bool)
    if (count := microcluster_count(len(points), k)) < k:
        return mixtures, kept
    microclusters, own = cut_into_microclusters(placed, count, plan, rng)
    if start := merged_to(points, microclusters, own, k, likelihood_cost(microclusters)):
        mixtures.append(fit_mixture(points.take(start[0]), start[1]))
        kept &= start[0]
    if start := merged_to(points, microclusters, own, k, None):
        fit = run_lloyd(points.take(start[0]), start[1].centers, _LLOYD_STEPS)
        mixtures.append(Mixture.even(fit.centers))
        kept &= start[0]
    return mixtures, kept


def _nats(points: Points, labels: Indices) -> float:
    """What a row costs under the mixture with these clusters, but for a constant."""
    groups = groups_of(points, np.unique(labels, return_inverse=True)[1])
    costs = likelihood_cost(groups)(groups.masses, groups.scatters)
    return float(costs.sum() / groups.masses.sum())
