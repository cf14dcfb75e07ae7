"""Estimate the number of clusters from the rows: as a mixture, or once they are smoothed."""

import math

import numpy as np

from ...geometry.distances import squared_distances, squared_lengths
from ...geometry.groups import any_rows
from ...geometry.merging import cut_tree, merge_tree
from ...geometry.points import Points
from ...kmeans.plan import Plan
from ...runtime.arrays import Floats, Indices, Matrix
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
            centers = _settled(pieces, cut_tree(tree, len(pieces), k))
            scores[k] = _silhouette(sample, centers) - _THRIFT * math.log(k)
        return max(scores, key=scores.__getitem__)

    best = score(_COARSE_STEP ** np.arange(math.log(top, _COARSE_STEP) + 1))
    score(np.geomspace(best / _COARSE_STEP, best * _COARSE_STEP, _FINE_TRIES))
    return scores


def _settled(pieces: Points, labels: Indices) -> Matrix:
    """The centers after a few Lloyd steps."""
    for left in reversed(range(_LLOYD_STEPS + 1)):
        labels = (np.bincount(labels) > 0).cumsum()[labels] - 1
        centers = group_means(pieces.rows, labels, pieces.weights)
        if left:
            labels = _scores(pieces.rows, centers).argmin(axis=1)
    return centers


def _scores(rows: Matrix, centers: Matrix) -> Matrix:
    """Squared distances less each row's squared length. Smoothed rows lie about 0."""
    scores: Matrix = rows @ (-2 * centers.T)
    scores += squared_lengths(centers)
    return scores


def _silhouette(points: Points, centers: Matrix) -> float:
    """The mean of 1 - a/b, for a row's distances a and b to its two nearest centers."""
    scores, rows = _scores(points.rows, centers), np.arange(len(points))
    nearest = rows, scores.argmin(axis=1)
    own, scores[nearest] = scores[nearest], np.inf
    next_best, lengths = scores[rows, scores.argmin(axis=1)], squared_lengths(points.rows)
    blur = np.finfo(scores.dtype).eps * (lengths + 1e-12)
    ratios = np.sqrt(np.maximum(own + lengths, blur) / np.maximum(next_best + lengths, blur))
    largest = np.bincount(nearest[1], points.weights).max() / points.weights.sum()
    discount = np.interp(largest, [_HOARDED, 1], [1, 0.3]) if len(centers) > 1 else 0
    return float(discount * np.average(1 - ratios, weights=points.weights))
