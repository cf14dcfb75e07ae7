"""k-means++ (Arthur and Vassilvitskii 2007), keeping the best of a few draws at each step."""

import math

import numpy as np

from ..geometry.points import Points
from .contract import SeedOptions, Seeds
from .draws import draw
from .growth import grow


def kmeanspp(points: Points, k: int, rng: np.random.Generator, options: SeedOptions) -> Seeds:
    first = draw(points.weights, rng).tolist()
    trials = options.trials or 2 + int(math.log(k))
    return Seeds(grow(points, first, k, rng, trials, searched=options.searched))
