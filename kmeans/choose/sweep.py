"""k-means solutions for many k, each started from its neighbour's."""

from collections.abc import Iterator

import numpy as np

from ...geometry.distances import squared_distances
from ...geometry.groups import members
from ...geometry.merging import cut_tree, merge_tree
from ...geometry.points import Points
from ...geometry.projection import along_long_axis
from ...geometry.totals import cluster_means
from ...runtime.arrays import Indices, Mask
from ...runtime.progress import announce, listening
from ..lloyd import run_lloyd
from ..plan import Plan
from ..solution import Solution
from ..solve import solve

SWEEP_ROWS = 10_000  # more show smaller clusters, in proportionally more time
_LLOYD_STEPS = 8  # each k starts near its optimum, and the next one carries on


def split_up(points: Points, top: int, first: int = 1) -> Iterator[Solution]:
    """Solutions from k = `first` to `top`. Each splits the quarter of the clusters that gain most.

    It ends early where no cluster can be split.
    """
    labels: Indices = np.zeros(len(points), np.intp)
    if first > 1:
        plan = Plan(refine="none")
        labels = solve(points, min(first, top), plan, np.random.default_rng(0)).labels
    solution = _settle(points, labels)
    yield solution
    while (k := len(solution.centers)) < top:
        announce("Trying more clusters", k)
        clusters = [rows for rows in members(solution.labels, k) if len(rows) > 1]
        cuts = [(*_best_cut(points.take(rows)), rows) for rows in clusters]
        cuts = sorted((cut for cut in cuts if cut[0] > 0), key=lambda cut: -cut[0])
        labels = solution.labels.astype(np.intp)
        for label, (_, side, rows) in enumerate(cuts[: min(top - k, (k + 3) // 4)], k):
            labels[rows[side]] = label
        solution = _settle(points, labels)
        if len(solution.centers) <= k:
            return
        yield solution


def merge_down(
    points: Points, solution: Solution, bottom: int, stride: float = 0
) -> Iterator[Solution]:
    """Solutions for lower k down to `bottom`. Each merges the pairs that lose least.

    That is one pair, or a `stride` of the clusters if that is more.
    """
    start = len(solution.centers)
    while (k := len(solution.centers)) > bottom:
        announce("Trying fewer clusters", start - k, start - bottom)
        weights = np.bincount(solution.labels, points.weights, k).astype(np.float64)
        fewer = k - int(np.clip(int(stride * k), 1, k - bottom))
        tree = merge_tree(squared_distances(solution.centers, solution.centers), weights, fewer)
        solution = _settle(points, cut_tree(tree, k, fewer)[solution.labels])
        yield solution


def cheapest(*solutions: Solution) -> dict[int, Solution]:
    """The lowest-cost solution for each k, in ascending order of k."""
    ranked = sorted(solutions, key=lambda solution: (len(solution.centers), -solution.cost))
    return {len(solution.centers): solution for solution in ranked}


def _settle(points: Points, labels: Indices) -> Solution:
    """A few Lloyd steps from the means of the groups that `labels` uses."""
    used = np.bincount(labels) > 0
    centers = cluster_means(points, (used.cumsum() - 1)[labels], int(used.sum()))
    with listening(None):
        return run_lloyd(points, centers, _LLOYD_STEPS)


def _best_cut(cluster: Points) -> tuple[float, Mask]:
    """The fall in cost from the best cut across the cluster's long axis, and one side of it."""
    along = along_long_axis(cluster)
    order = np.argsort(along)
    weights = cluster.weights[order]
    left, right = weights.cumsum()[:-1], weights[::-1].cumsum()[-2::-1]
    moments = (weights * along[order]).cumsum()[:-1]
    gains = moments * (moments / left + moments / right)
    return float(gains.max()), along > along[order[gains.argmax()]]
