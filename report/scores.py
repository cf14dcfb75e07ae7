"""Scores of a clustering by its own geometry. Each is NaN where it is not defined."""

import math

import numpy as np

from ..geometry.distances import squared_distances, squared_lengths
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices


def calinski_harabasz(points: Points, labels: Indices, means: Floats, squares: Floats) -> float:
    """Variance between clusters over that within. `squares` are squared distances to own means."""
    weights, k = np.bincount(labels, points.weights, len(means)), len(means)
    between = float(weights @ squared_lengths(means - np.average(means, axis=0, weights=weights)))
    within = float(points.weights @ squares)
    return between / within * (len(points) - k) / (k - 1) if k > 1 and within else math.nan


def davies_bouldin(points: Points, labels: Indices, means: Floats, squares: Floats) -> float:
    """The mean over clusters of the worst ratio of two clusters' radii to their distance."""
    weights = np.bincount(labels, points.weights, len(means))
    sums = np.bincount(labels, points.weights * np.sqrt(squares), len(means))
    radii = sums / np.where(weights > 0, weights, 1)
    gaps = np.sqrt(squared_distances(means, means))
    ratios = np.add.outer(radii, radii) / np.where(gaps > 0, gaps, np.inf)
    return float(ratios.max(axis=1).mean()) if len(means) > 1 else math.nan
