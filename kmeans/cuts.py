"""Cutting a cluster in two across its long axis."""

import numpy as np

from ..geometry.distances import squared_lengths
from ..geometry.points import Points
from ..geometry.projection import principal_components
from ..runtime.arrays import Floats

_POWER_STEPS = 3


def along_long_axis(cluster: Points) -> Floats:
    """Each row's offset from the mean, in about the direction in which they vary most."""
    weights = cluster.weights
    if cluster.sparse:
        return principal_components(cluster, 1).project(cluster.rows)[:, 0]
    offsets = cluster.rows - cluster.at([0])  # equal rows then give exact zeros
    offsets -= weights @ offsets / weights.sum()
    axis = offsets[squared_lengths(offsets).argmax()]
    for _ in range(_POWER_STEPS):
        axis = (weights * (offsets @ (axis / (np.abs(axis).max() or 1)))) @ offsets
    axis /= np.abs(axis).max() or 1
    along: Floats = offsets @ axis / (np.linalg.norm(axis) or 1)
    return along


def cut_gains(along: Floats, weights: Floats) -> Floats:
    """The fall in cost from a cut after each row but the last. They are in order `along`."""
    left, right = weights.cumsum()[:-1], weights[::-1].cumsum()[-2::-1]
    moments = (weights * along).cumsum()[:-1]
    gains: Floats = moments * (moments / left + moments / right)
    return gains
