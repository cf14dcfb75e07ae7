"""The baseline seeder: k distinct rows, drawn by weight."""

import numpy as np

from ..geometry.points import Points
from .contract import SeedOptions, Seeds
from .draws import Draws, draw
from .growth import grow_by_draws


def random_rows(points: Points, k: int, rng: np.random.Generator, options: SeedOptions) -> Seeds:
    first = draw(points.weights, rng).tolist()
    return Seeds(grow_by_draws(Draws(points, first, rng, flat=True), k, trials=1))
