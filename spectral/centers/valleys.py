"""Whether density falls between two clusters, seen along the line through their means.

This view is not misled where the neighbour graph is: by a column of few values, which cuts the
graph into layers, or by tight clusters that hold everyone's neighbours in many columns.
"""

import numpy as np

from ...geometry.distances import squared_distances, squared_lengths
from ...geometry.groups import members
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices
from .agglomerate import groups_of

_NEAREST = 12  # clusters farther down a cluster's list count as well apart from it
_STEPS = 32  # bins from one mean to the other: four to the blur's deviation
_BLUR = 1 / 8  # of that distance; less would see narrower gaps, and more that are chance
_BINS = np.arange(-_STEPS // 2, _STEPS + _STEPS // 2 + 1)
_KERNEL = np.exp(-0.5 * ((_BINS[:, None] / _STEPS - np.linspace(0, 1, 9)) / _BLUR) ** 2)
_KERNEL[[0, -1]] = 0  # these bins also hold all that lies beyond


def highest_saddles(
    points: Points, labels: Indices, k: int, allows_for_chance: bool = False
) -> Floats:
    """Each cluster's highest, up to 1. Few rows leave gaps by chance, which may be allowed for."""
    ratios = saddles(points, labels, k)
    if allows_for_chance:
        counts = np.maximum(np.bincount(labels, minlength=k), 1)
        ratios += np.minimum.outer(counts, counts) ** -0.5
    highest: Floats = np.minimum(ratios, 1).max(axis=1)
    return highest


def saddles(points: Points, labels: Indices, k: int) -> Floats:
    """For each two clusters, the lowest density between their means over that at the thinner mean.

    It is 0 across a wide gap, 0.4 for Gaussians 4 deviations apart, and 1 for halves of one cloud.
    The result is (k, k).
    """
    if not np.bincount(labels, minlength=k).all():
        return np.ones((k, k))
    centers = groups_of(points, labels).centers
    gaps = squared_distances(centers, centers)
    near = gaps <= np.sort(gaps, axis=1)[:, [min(_NEAREST, k - 1)]]
    near |= near.T
    np.fill_diagonal(near, False)
    profiles = np.concatenate(
        [
            _profiles(points.take(rows), centers[own], centers[near[own]])
            for own, rows in enumerate(members(labels, k))
        ]
    )
    a, b = np.nonzero(near)
    densities = profiles + profiles[np.lexsort((a, b)), ::-1]
    ratios, tiny = np.zeros((k, k)), np.finfo(float).tiny
    ratios[a, b] = (densities.min(axis=1) + tiny) / (densities[:, [0, -1]].min(axis=1) + tiny)
    return ratios


def _profiles(cluster: Points, center: Floats, others: Floats) -> Floats:
    """The cluster's density at a few stops on the way to each of the other centers."""
    offsets, lines, weights = cluster.rows - center, others - center, cluster.weights
    # A row draws its mean towards itself, so in many columns any few rows look set apart.
    pull = squared_lengths(offsets) * weights / np.maximum(weights.sum() - weights, weights)
    with np.errstate(all="ignore"):
        along = np.nan_to_num(_STEPS * (offsets @ lines.T + pull[:, None]) / squared_lengths(lines))
    bins = (along.clip(_BINS[0], _BINS[-1]) + (0.5 - _BINS[0])).astype(np.intp)
    bins += len(_BINS) * np.arange(len(lines))
    counts = np.bincount(bins.ravel(), weights.repeat(len(lines)), len(lines) * len(_BINS))
    return np.asarray(counts.reshape(-1, len(_BINS)) @ _KERNEL, np.float64)
