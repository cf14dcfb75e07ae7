"""Cut rows into many pieces, and merge those two at a time.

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

_LLOYD_STEPS = 8


def cut_into_pieces(
    placed: Placed, count: int, plan: Plan, rng: np.random.Generator
) -> tuple[Groups, Indices]:
    """About `count` pieces by a short run of k-means, and the piece of each row of the sample.

    In many noisy columns k-means would overlook a small cluster, so it sees only the leading ones.
    """
    # Light landmarks stand for rare clusters, whose pieces must not come free to merge.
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


def likelihood_cost(pieces: Groups) -> Cost:
    """The nats that it takes to name a row's group and to place it in that Gaussian."""
    half_width, prior = pieces.centers.shape[1] / 2, pieces.prior
    return lambda masses, scatters: (
        masses * (half_width * np.log(spreads(masses, scatters, prior)) - np.log(masses))
    )


def tree_of(pieces: Groups, cost: Cost | None, fewest: int = 1) -> Floats:
    """The merge tree of the pieces. Without a `cost` it is Ward's."""
    distances = squared_distances(pieces.centers, pieces.centers)
    return merge_tree(distances, pieces.masses, fewest, cost, pieces.scatters)
