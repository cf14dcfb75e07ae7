"""Estimate the number of clusters from the rows: as a mixture, or once they are smoothed."""

import math

import numpy as np

from ...geometry.distances import squared_distances, squared_lengths
from ...geometry.groups import any_rows
from ...geometry.merging import cut_tree, merge_tree
from ...geometry.points import Points
from ...kmeans.lloyd import run_lloyd
from ...kmeans.plan import Plan
from ...kmeans.solution import Solution
from ...runtime.arrays import Floats, Indices
from ...runtime.progress import announce, listening
from ..graph.weighted import group_means
from .agglomerate import cut_into_microclusters, likelihood_cost, tree_of
from .fits import merged_to, microcluster_count, outlier_limit
from .mixture import fit_mixture
from .nodes import Placed
from .valleys import highest_saddles

# For a first sweep and a second one. Ward's tree takes their square in time and memory.
_FIRST_MICROCLUSTERS, _MOST_MICROCLUSTERS = 1500, 9000
# These bound k. With fewer in each cluster, the silhouette rises by chance.
_MICROCLUSTERS_PER_CLUSTER, _ROWS_PER_CLUSTER = 3, 8
_COARSE_STEP, _FINE_TRIES = 1.15, 10  # a finer grid of k misses fewer peaks, in more time
_LLOYD_STEPS = 2  # at each k; more would fit the centers better, in proportionally more time
_SCORED_ROWS = 2000  # the silhouette's standard error is then about 0.01 at most
# Without these, the silhouette prefers two broad clusters or dozens of tight ones, by turns.
_MODULARITY_WEIGHT, _COUNT_PENALTY = 0.4, 0.05
# This share of the clusters must have no higher saddle. Laxer limits would count a shape's parts.
_CLEAR_SADDLE, _CLEAR_SHARE = 0.85, 0.9
_DOMINANT = 0.7  # a cluster with more of the weight gains a high silhouette from a few far rows


def mixture_count(placed: Placed, guess: int, plan: Plan, rng: np.random.Generator) -> int | None:
    """The likeliest number of round clusters, or the `guess`, if valleys surround nearly all."""
    points = placed.sample
    if (count := microcluster_count(len(points), max(guess, 8))) < 3:
        return None
    with listening(None):
        microclusters, own = cut_into_microclusters(placed, count, plan, rng)
    cost, limit = likelihood_cost(microclusters), outlier_limit(points, guess)
    # A cluster's parameters cost nats, as in an information criterion.
    each = (points.width + 2 + math.log(len(points))) * float(points.weights.mean())
    tree = tree_of(microclusters, cost)
    merges = int(np.r_[0, np.cumsum(tree[:, 2] - each)].argmin())
    names = cut_tree(tree, len(microclusters), len(microclusters) - merges)
    likeliest = int(np.count_nonzero(np.bincount(names, microclusters.masses) >= limit))
    # Likelihood cuts a cluster that is not round in parts, so the guess gets a turn too.
    for k in dict.fromkeys([likeliest, guess]):
        if k > 1 and (start := merged_to(points, microclusters, own, k, cost)):
            inliers = points.take(start[0])
            labels = fit_mixture(inliers, start[1]).label(inliers.rows)
            highest = highest_saddles(inliers, labels, k, allows_for_chance=True)
            if np.mean(highest < _CLEAR_SADDLE) >= _CLEAR_SHARE:
                return k
    return None


def smoothed_scores(placed: Placed) -> dict[int, float]:
    """How well some numbers of clusters suit the smoothed rows and the graph."""
    scores = _sweep(placed, _FIRST_MICROCLUSTERS)
    cramped = scores and 2 * max(scores, key=scores.__getitem__) > max(scores)
    finer = len(placed.level.graph) > _FIRST_MICROCLUSTERS and max(scores, default=0) < _most(
        placed
    )
    return _sweep(placed, _MOST_MICROCLUSTERS) if cramped and finer else scores


def _most(placed: Placed) -> int:
    return len(placed.places) // _ROWS_PER_CLUSTER


def _sweep(placed: Placed, most_microclusters: int) -> dict[int, float]:
    """Cut Ward's tree of a coarse level at ever more clusters, and then finely around the best."""
    points, (microclusters, graph) = placed.smoothed, placed.microclusters(most_microclusters)
    top = min(len(microclusters) // _MICROCLUSTERS_PER_CLUSTER, _most(placed))
    if top < 2:
        return {}
    tree = merge_tree(
        squared_distances(microclusters.rows, microclusters.rows), np.ones(len(microclusters))
    )
    sample = points.take(any_rows(len(points), _SCORED_ROWS))
    scores: dict[int, float] = {}

    def score(counts: Floats) -> int:
        for k in sorted(set(counts.round().clip(2, top).astype(int).tolist()) - set(scores)):
            announce("estimating k", k, top)
            fit = _refined(microclusters, cut_tree(tree, len(microclusters), k))
            scores[k] = (
                _simplified_silhouette(sample, fit.centers)
                + _MODULARITY_WEIGHT * graph.modularity(fit.labels)
                - _COUNT_PENALTY * math.log(k)
            )
        return max(scores, key=scores.__getitem__)

    best = score(_COARSE_STEP ** np.arange(math.log(top, _COARSE_STEP) + 1))
    score(np.geomspace(best / _COARSE_STEP, best * _COARSE_STEP, _FINE_TRIES))
    return scores


def _refined(microclusters: Points, labels: Indices) -> Solution:
    """These clusters after a few Lloyd steps."""
    means = group_means(microclusters.rows, labels, microclusters.weights).astype(np.float64)
    with listening(None):
        return run_lloyd(microclusters, means, _LLOYD_STEPS)


def _simplified_silhouette(points: Points, centers: Floats) -> float:
    """The mean of 1 - a/b, for a row's distances a and b to its two nearest centers.

    After Hruschka, de Castro and Campello (2004). The full silhouette chooses nearly the same k,
    but the whole fit then takes up to three times as long.
    """
    if len(centers) == 1:
        return 0.0
    distances = squared_distances(points.rows, centers)
    labels, rows = distances.argmin(axis=1), np.arange(len(points))
    nearest = distances[rows, labels]
    distances[rows, labels] = np.inf
    second = distances.min(axis=1)
    rounding = np.finfo(points.rows.dtype).eps * (squared_lengths(points.rows) + 1e-12)
    ratios = np.sqrt(np.maximum(nearest, rounding) / np.maximum(second, rounding))
    largest = np.bincount(labels, points.weights).max() / points.weights.sum()
    discount = np.interp(largest, [_DOMINANT, 1], [1, 0.3])
    return float(discount * np.average(1 - ratios, weights=points.weights))
