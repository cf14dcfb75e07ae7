"""The candidates around centers: two mixtures, or k-means on smoothed rows."""

from dataclasses import replace

import numpy as np

from ...geometry.merging import Cost, cut_tree
from ...geometry.points import Points
from ...kmeans.lloyd import run_lloyd
from ...kmeans.plan import Plan
from ...kmeans.solve import solve
from ...runtime.arrays import Indices, Mask
from ..candidates import Candidate, Way
from ..graph.weighted import with_k_clusters
from .agglomerate import cut_into_microclusters, groups_of, likelihood_cost, tree_of
from .mixture import Groups, Mixture, fit_mixture
from .nodes import Placed

_MOST_SPARE_MICROCLUSTERS = 500  # merging takes their square in time and memory
_ROWS_PER_MICROCLUSTER = 3  # with fewer, a microcluster has next to no spread to judge it by
_LLOYD_STEPS, _POLISH_STEPS = 30, 4  # from merged and from searched centers; more cost time
# k-means searches at most the first many, or the second for each cluster. More take longer.
_MICROCLUSTERS, _MICROCLUSTERS_PER_CLUSTER = 1500, 4
# A group of fewer rows than this share, within these bounds, is taken for outliers.
# Higher limits spare clusters from clumps of outliers, and lose small true ones.
_OUTLIER_SHARE, _OUTLIER_ROWS = 0.002, (4, 11)


def smoothed_kmeans(placed: Placed, k: int, plan: Plan, rng: np.random.Generator) -> Candidate:
    """k-means on the smoothed rows. The search runs on microclusters, whose rows nearly agree."""
    points = placed.smoothed
    microclusters = placed.microclusters(_MICROCLUSTERS, _MICROCLUSTERS_PER_CLUSTER * k)[0]
    start = solve(microclusters, k, replace(plan, refine="swap", restarts=1), rng)
    fit = run_lloyd(points, start.centers, min(plan.max_iter or _POLISH_STEPS, _POLISH_STEPS))
    return Candidate(
        Way.SMOOTHED, with_k_clusters(fit.labels, k), start.iterations, start.converged
    )


def mixtures_of(
    placed: Placed, k: int, plan: Plan, rng: np.random.Generator
) -> tuple[list[Candidate], Mask]:
    """One with free sizes and spreads, and k-means, which oddly shaped clusters mislead less.

    Also returns which points neither took for outliers.
    """
    points, mixtures = placed.sample, {}
    kept = np.ones(len(points), bool)
    if (count := microcluster_count(len(points), k)) < k:
        return [], kept
    microclusters, own = cut_into_microclusters(placed, count, plan, rng)
    if start := merged_to(points, microclusters, own, k, likelihood_cost(microclusters)):
        mixtures[Way.MIXTURE] = fit_mixture(points.take(start[0]), start[1])
        kept &= start[0]
    if start := merged_to(points, microclusters, own, k, None):
        fit = run_lloyd(points.take(start[0]), start[1].centers, _LLOYD_STEPS)
        mixtures[Way.KMEANS] = Mixture.even(fit.centers)
        kept &= start[0]
    found = [Candidate(way, own.label(points.rows), mixture=own) for way, own in mixtures.items()]
    return [own for own in found if np.bincount(own.labels[kept], minlength=k).all()], kept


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
