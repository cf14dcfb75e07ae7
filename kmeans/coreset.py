"""A weighted sample on which any centers cost about what they cost on all points."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Floats, Indices
from ..geometry.distances import distances_to
from ..geometry.nearest import Nearest
from ..geometry.points import Points
from ..geometry.totals import weighted_mean


def coreset(
    points: Points, size: int, rng: np.random.Generator, rough: Nearest | None = None
) -> tuple[Points, Indices]:
    """At most `size` of the points, weighted to stand for all, and their indices.

    Rows far from their `rough` center (by default the mean) and rows of light clusters are
    favoured, so that a rare far group is kept (sensitivity sampling).
    """
    if len(points) <= size:
        return points, np.arange(len(points))
    importance = _importance(points, rough)
    # Priority sampling gives a fixed size and unbiased weights.
    ranks = rng.random(len(points))
    ranks /= importance
    cut = np.partition(ranks, size)[size]
    chosen = np.flatnonzero(ranks < cut)
    chances = np.minimum(1, cut * importance[chosen])
    return replace(points.take(chosen), weights=points.weights[chosen] / chances), chosen


def _importance(points: Points, rough: Nearest | None) -> Floats:
    distances = rough.distances if rough else distances_to(points.rows, weighted_mean(points))
    importance = distances / (points.weights @ distances or 1)
    importance += 1 / points.weights.sum()
    if rough:
        weights = np.bincount(rough.labels, points.weights)
        importance += 0.25 / len(weights) / weights[rough.labels]
    importance *= points.weights
    return importance
