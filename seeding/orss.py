"""ORSS seeding (Ostrovsky, Rabani, Schulman and Swamy 2006)."""

import numpy as np

from ..geometry.distances import distances_to, squared_distances
from ..geometry.points import Points
from ..runtime.arrays import Floats
from .contract import SeedOptions, Seeds
from .draws import draw
from .growth import grow
from .similarity import log_remoteness, seed_by_remoteness

_PROPOSALS = 16  # pairs at a time; about a quarter are accepted
_NARROW = 8  # columns, of which a pass takes less time than the rejections


def orss(points: Points, k: int, rng: np.random.Generator, options: SeedOptions) -> Seeds:
    """Start from a pair drawn by w(x)·w(y)·|x-y|², then draw by w·D."""
    trials = options.trials or 1
    if remoteness := log_remoteness(options):
        return Seeds(seed_by_remoteness(points, k, rng, remoteness, trials))
    pivot = draw(points.weights, rng).tolist()
    distances = distances_to(points.rows, points.at(pivot)[0])
    if not points.weights @ distances:
        return Seeds(pivot)
    seeds = _far_pair(points, distances, rng)[:k]
    # By the triangle inequality. They spare a pass over the rows, but more draws are rejected.
    ceilings = 2.001 * (distances + distances[seeds].min()) if points.width > _NARROW else None
    return Seeds(grow(points, seeds, k, rng, trials, ceilings))


def _far_pair(points: Points, distances: Floats, rng: np.random.Generator) -> list[int]:
    """An exact draw by rejection, from the rows' squared `distances` d to any one point.

    Pairs are proposed by w(x)·w(y)·(d(x) + d(y)), and |x-y|² is at most twice that sum.
    """
    while True:
        far = draw(points.weights * distances, rng, _PROPOSALS)
        other = draw(points.weights, rng, _PROPOSALS)
        gaps = squared_distances(points.rows[far], points.rows[other]).diagonal()
        accepted = gaps > 2 * (distances[far] + distances[other]) * rng.random(_PROPOSALS)
        if accepted.any():
            pair = [int(rows[accepted.argmax()]) for rows in (far, other)]
            return pair if rng.random() < 0.5 else pair[::-1]
