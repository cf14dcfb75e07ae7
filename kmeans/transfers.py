"""Hartigan's transfers: move a row although its center is the nearest, as both means then move.

This matters only where clusters have few rows, and there it escapes many of Lloyd's resting points.
"""

import numpy as np

from ..geometry.distances import squared_distances
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices

_MOST_ROUNDS = 30  # each measures all distances; later rounds rarely move a row


def transfer_rows(points: Points, labels: Indices, centers: Floats) -> Floats:
    """The means after moving rows one at a time, best first. `centers` are the labels' means."""
    labels, centers, weights = labels.copy(), centers.copy(), points.weights
    masses, everyone = np.bincount(labels, weights, len(centers)), np.arange(len(points))
    for _ in range(_MOST_ROUNDS):
        distances = squared_distances(points.rows, centers)
        rest = masses[labels] - weights
        rest[rest <= 1e-9 * weights] = np.inf  # a cluster keeps its last row
        saved = distances[everyone, labels] * masses[labels] / rest
        distances *= masses / (masses + weights[:, None])
        distances[everyone, labels] = np.inf
        targets = distances.argmin(axis=1)
        gains = weights * (saved * (1 - 1e-9) - distances[everyone, targets])
        touched: set[int] = set()
        for row in np.argsort(-gains)[: np.count_nonzero(gains > 0)]:
            pair = labels[row], targets[row]
            if touched.isdisjoint(pair):  # otherwise its gain is out of date
                touched.update(pair)
                labels[row] = targets[row]
                for cluster, weight in zip(pair, (-weights[row], weights[row]), strict=True):
                    masses[cluster] += weight
                    centers[cluster] += (
                        weight / masses[cluster] * (points.rows[row] - centers[cluster])
                    )
        if not touched:
            break
    return centers
