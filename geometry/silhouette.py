"""The silhouette (Rousseeuw 1987): how much nearer rows are to their cluster than to the next."""

import math
from functools import cached_property

import numpy as np

from ..runtime.arrays import Floats, Indices
from .distances import squared_distances
from .groups import any_rows
from .points import Points

_SAMPLED_EACH = 5  # with fewer rows per cluster than this, a sample tells little


class Silhouette:
    """Mean silhouettes on up to `most` of the points, whose distances are measured only once."""

    def __init__(self, points: Points, most: int) -> None:
        self._chosen = any_rows(len(points), most)
        self._sample = points.take(self._chosen)
        self._weights = self._sample.weights / self._sample.weights.sum()
        self._most_clusters = len(points) - 1 if len(points) <= most else most // _SAMPLED_EACH

    @cached_property
    def _distances(self) -> Floats:
        squares = squared_distances(self._sample.rows, self._sample.rows)
        return np.sqrt(squares, out=squares)

    def of(self, labels: Indices) -> float:
        """The score of `labels`, which has one label for each of the points."""
        present, own = np.unique(labels[self._chosen], return_inverse=True)
        if not 1 < len(present) <= self._most_clusters:
            return math.nan
        weights, places = self._weights, (np.arange(len(own)), own)
        shares = np.zeros((len(own), len(present)), self._distances.dtype)
        shares[places] = weights
        sums, totals = self._distances @ shares, shares.sum(axis=0)
        means = sums / totals
        means[places] = np.inf
        with np.errstate(divide="ignore", invalid="ignore"):
            inside, outside = sums[places] / (totals[own] - weights), means.min(axis=1)
            values = np.nan_to_num((outside - inside) / np.maximum(inside, outside))
        return float(weights @ np.where(np.bincount(own)[own] > 1, values, 0))
