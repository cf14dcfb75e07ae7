"""Estimate the number of clusters from the rows: as a mixture, or once they are smoothed."""

import math

import numpy as np

from ...geometry.distances import squared_distances, squared_lengths
from ...geometry.groups import any_rows
from ...geometry.merging import cut_tree, merge_tree
from ...geometry.points import Points
from ...kmeans.lloyd import run_lloyd
from ...kmeans.plan import Plan
from ...runtime.arrays import Floats, Indices
from ...runtime.progress import announce, listening
from ..graph.weighted import group_means
from .agglomerate import cut_into_pieces, likelihood_cost, tree_of
from .candidates import merged_to, outlier_limit, piece_count
from .mixture import fit_mixture
from .nodes import Placed
from .valleys import saddles

_FIRST_PIECES, _MOST_PIECES = 1500, 9000  # Ward's tree takes their square in time and memory
_PIECES_PER_CLUSTER, _ROWS_PER_CLUSTER = 3, 8
_COARSE_STEP, _FINE_TRIES = 1.15, 10
_LLOYD_STEPS = 2
_SCORED_ROWS = 2000
_THRIFT = 0.015  # the silhouette that e times as many clusters must gain
_CLEAR_SADDLE, _CLEAR_SHARE = 0.85, 0.9  # this share of the clusters must have no higher saddle
_HOARDED = 0.7  # a cluster with more of the weight gains a high silhouette from a few far rows


def mixture_count(placed: Placed, guess: int, plan: Plan, rng: np.random.Generator) -> int | None:
    """The likeliest number of round clusters, if a valley surrounds nearly every one."""
    points = placed.sample
    if (count := piece_count(len(points), max(guess, 8))) < 3:
        return None
    with listening(None):
        pieces, own = cut_into_pieces(placed, count, plan, rng)
    cost, limit = likelihood_cost(pieces), outlier_limit(points, guess)
    each = (points.width + 2 + math.log(len(points))) * float(points.weights.mean())
    tree = tree_of(pieces, cost)
    merges = int(np.r_[0, np.cumsum(tree[:, 2] - each)].argmin())
    names = cut_tree(tree, len(pieces), len(pieces) - merges)
    k = int(np.count_nonzero(np.bincount(names, pieces.masses) >= limit))
    if k < 2 or not (start := merged_to(points, pieces, own, k, cost)):
        return None
    inliers = points.take(start[0])
    labels = fit_mixture(inliers, start[1]).label(inliers.rows)
    counts, ratios = np.maximum(np.bincount(labels, minlength=k), 1), saddles(inliers, labels, k)
    highest = (ratios + np.minimum.outer(counts, counts) ** -0.5).max(
        axis=1
    )  # few rows, chance gaps
    return k if np.mean(highest < _CLEAR_SADDLE) >= _CLEAR_SHARE else None


def silhouettes(placed: Placed) -> dict[int, float]:
    """How well some numbers of clusters suit the smoothed rows, with a slight bias to few."""
    scores = _sweep(placed, _FIRST_PIECES)
    cramped = scores and 2 * max(scores, key=scores.__getitem__) > max(scores)
    finer = len(placed.level.graph) > _FIRST_PIECES and max(scores, default=0) < _most(placed)
    return _sweep(placed, _MOST_PIECES) if cramped and finer else scores


def _most(placed: Placed) -> int:
    return len(placed.places) // _ROWS_PER_CLUSTER


def _sweep(placed: Placed, most_pieces: int) -> dict[int, float]:
    """Cut Ward's tree of a coarse level at ever more clusters, and then finely around the best."""
    points, pieces = placed.smoothed, placed.pieces(most_pieces)
    top = min(len(pieces) // _PIECES_PER_CLUSTER, _most(placed))
    if top < 2:
        return {}
    tree = merge_tree(squared_distances(pieces.rows, pieces.rows), np.ones(len(pieces)))
    sample = points.take(any_rows(len(points), _SCORED_ROWS))
    scores: dict[int, float] = {}

    def score(counts: Floats) -> int:
        for k in sorted(set(counts.round().clip(2, top).astype(int).tolist()) - set(scores)):
            announce("estimating k", k, top)
            centers = _refined_centers(pieces, cut_tree(tree, len(pieces), k))
            scores[k] = _simplified_silhouette(sample, centers) - _THRIFT * math.log(k)
        return max(scores, key=scores.__getitem__)

    best = score(_COARSE_STEP ** np.arange(math.log(top, _COARSE_STEP) + 1))
    score(np.geomspace(best / _COARSE_STEP, best * _COARSE_STEP, _FINE_TRIES))
    return scores


def _refined_centers(pieces: Points, labels: Indices) -> Floats:
    """The centers of these clusters after a few Lloyd steps."""
    means = group_means(pieces.rows, labels, pieces.weights).astype(np.float64)
    with listening(None):
        return run_lloyd(pieces, means, _LLOYD_STEPS).centers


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
    discount = np.interp(largest, [_HOARDED, 1], [1, 0.3])
    return float(discount * np.average(1 - ratios, weights=points.weights))
