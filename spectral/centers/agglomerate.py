"""Cut rows into many microclusters, and merge those two at a time.

Unlike k-means from k seeds, this finds a small cluster beside a large one.
"""

from dataclasses import replace

import numpy as np

from ...geometry.distances import own_distances, squared_distances
from ...geometry.merging import Cost, merge_tree
from ...geometry.points import Points
from ...geometry.rows import dense
from ...kmeans.plan import Plan
from ...kmeans.solve import solve
from ...runtime.arrays import Floats, Indices
from ..graph.weighted import group_means, group_sums
from .mixture import Groups, spreads
from .nodes import Placed

_LLOYD_STEPS = 8  # microclusters are merged anyway, so more steps would mostly cost time


def cut_into_microclusters(
    placed: Placed, count: int, plan: Plan, rng: np.random.Generator
) -> tuple[Groups, Indices]:
    """About `count` microclusters by a short run of k-means, and that of each row of the sample.

    In many noisy columns k-means would overlook a small cluster, so it sees only the leading ones.
    """
    # Light landmarks stand for rare clusters, whose microclusters must not come free to merge.
    points = replace(placed.sample, weights=np.maximum(placed.sample.weights, 1))
    view = Points(placed.leading(points.rows, count), points.weights)
    steps = min(plan.max_iter or _LLOYD_STEPS, _LLOYD_STEPS)
    fit = solve(view, count, replace(plan, restarts=1, max_iter=steps), rng)
    labels = np.unique(fit.labels, return_inverse=True)[1]
    return groups_of(points, labels), labels


def groups_of(points: Points, labels: Indices) -> Groups:
    centers = np.asarray(group_means(dense(points.rows), labels, points.weights), np.float64)
    scatters = group_sums(labels, points.weights * own_distances(points.rows, centers, labels))
    return Groups(group_sums(labels, points.weights), centers, scatters)


def likelihood_cost(microclusters: Groups) -> Cost:
    """The nats that it takes to name a row's group and to place it in that Gaussian."""
    half_width, prior = microclusters.centers.shape[1] / 2, microclusters.prior
    return lambda masses, scatters: (
        masses * (half_width * np.log(spreads(masses, scatters, prior)) - np.log(masses))
    )


def nats(points: Points, labels: Indices) -> float:
    """What a row costs under the mixture with these clusters, but for a constant."""
    groups = groups_of(points, np.unique(labels, return_inverse=True)[1])
    costs = likelihood_cost(groups)(groups.masses, groups.scatters)
    return float(costs.sum() / groups.masses.sum())


def tree_of(microclusters: Groups, cost: Cost | None, fewest: int = 1) -> Floats:
    """The microclusters' linkage matrix. Without a `cost` it is Ward's."""
    distances = squared_distances(microclusters.centers, microclusters.centers)
    return merge_tree(distances, microclusters.masses, fewest, cost, microclusters.scatters)
