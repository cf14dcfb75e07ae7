"""Where trimming cuts, and which rows to keep away from the seeder."""

import numpy as np

from ...geometry.nearest.search import assignment_for
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices

HAIR = 1 + 1e-9  # rounding must neither cost a whole row of the allowance nor part equal distances
_PILOTS_EACH = 8  # more tell a small cluster from outliers better, at a Lloyd step each
_CAUTION = 1.5  # times the share; more keeps small clusters from the seeder too


def last_kept(distances: Floats, weights: Floats, allowance: float) -> float:
    """The least of the distances beyond which lies at most `allowance` of weight."""
    count = int(min(allowance * HAIR / weights.min() + 1, len(distances)))
    far = np.argpartition(distances, -count)[-count:]
    if weights.min() < weights.max():
        far = far[np.argsort(-distances[far])]
        far = far[weights[far[:-1]].cumsum().searchsorted(allowance * HAIR, "right") :]
    return float(distances[far[0]])


def trusted_rows(points: Points, k: int, share: float, rng: np.random.Generator) -> Indices:
    """The points that may be seeds: all but those far from two rows drawn at random.

    Seeders favour far rows, so they would pick the very rows that are to be trimmed.
    """
    count = min(_PILOTS_EACH * k + 32, len(points))
    if count < 2:
        return np.arange(len(points))
    pilots = np.argsort(rng.exponential(size=len(points)) / points.weights)[:count]
    assignment = assignment_for(points, count, 1)
    assignment.step(points.at(pilots))
    distances = assignment.margins()[1]  # an outlying pilot is near to itself alone
    allowance = min(_CAUTION * share, (1 + share) / 2) * points.weights.sum()
    trusted = np.flatnonzero(distances <= last_kept(distances, points.weights, allowance))
    return trusted if len(trusted) >= k else np.arange(len(points))
