"""ORSS seeding (Ostrovsky, Rabani, Schulman and Swamy 2006)."""

import numpy as np

from ..geometry.distances import distances_to
from ..geometry.points import Points
from ..geometry.totals import weighted_mean
from .contract import SeedOptions, Seeds
from .draws import draw
from .growth import grow
from .similarity import log_remoteness, seed_by_remoteness


def orss(points: Points, k: int, rng: np.random.Generator, options: SeedOptions) -> Seeds:
    """Start from a pair drawn by w(x)·w(y)·|x-y|², then draw by w·D."""
    trials = options.trials or 1
    if remoteness := log_remoteness(options):
        return Seeds(seed_by_remoteness(points, k, rng, remoteness, trials))
    # Summed over y, a pair's mass is w(x)·(S + T·|x-m|²), so its first row takes only one pass.
    shares = points.weights / points.weights.sum()
    from_mean = distances_to(points.rows, weighted_mean(points))
    masses = shares * (shares @ from_mean + from_mean)
    seeds = draw(masses if masses.any() else shares, rng).tolist()
    ceilings = 2.001 * (from_mean + from_mean[seeds[0]])  # by the triangle inequality
    if trials != 1:
        seeds = grow(points, seeds, min(k, 2), rng, 1, ceilings)
    return Seeds(grow(points, seeds, k, rng, trials, ceilings))
