"""Scores of a clustering by its own geometry. Each is NaN where it is not defined."""

import math

import numpy as np

from ..geometry.distances import squared_distances, squared_lengths
from ..geometry.groups import any_rows
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices

_SAMPLED_EACH = 5  # with fewer rows per cluster than this, a sample says little


class Silhouette:
    """Mean silhouettes on up to `most` of the points, whose distances are measured only once."""

    def __init__(self, points: Points, most: int) -> None:
        self._chosen = any_rows(len(points), most)
        sample = points.take(self._chosen)
        self._weights = sample.weights / sample.weights.sum()
        self._distances = squared_distances(sample.rows, sample.rows)
        np.sqrt(self._distances, out=self._distances)
        self._most_clusters = len(points) - 1 if len(points) <= most else most // _SAMPLED_EACH

    def of(self, labels: Indices) -> float:
        """The score of `labels`, which has one label for each of the points."""
        present, own = np.unique(labels[self._chosen], return_inverse=True)
        if not 1 < len(present) <= self._most_clusters:
            return math.nan
        weights, places = self._weights, (np.arange(len(own)), own)
        shares = np.zeros((len(own), len(present)))
        shares[places] = weights
        sums, totals = self._distances @ shares, shares.sum(axis=0)
        means = sums / totals
        means[places] = np.inf
        with np.errstate(divide="ignore", invalid="ignore"):
            inside, outside = sums[places] / (totals[own] - weights), means.min(axis=1)
            values = np.nan_to_num((outside - inside) / np.maximum(inside, outside))
        return float(weights @ np.where(np.bincount(own)[own] > 1, values, 0))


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
