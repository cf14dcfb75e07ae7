"""Hand a job to the search that suits it."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...geometry.nearest.search import kernels_import
from ...geometry.points import Points
from ...runtime.arrays import Floats
from ...runtime.errors import KernelError
from ..effort import Effort, Search
from .population import population_search
from .swap import swap_search

_WEIGHT_RANGE = 1e6  # lighter rows would vanish in the float32 sums of all but the swap search


class Start(NamedTuple):
    """`rough_steps` were taken in place of Lloyd steps."""

    centers: Floats
    rough_steps: int = 0


def improve(points: Points, centers: Floats, rng: np.random.Generator, effort: Effort) -> Start:
    """Centers for a last Lloyd run, at least as good as Lloyd's method finds from `centers`."""
    if len(centers) == 1:
        return Start(centers)
    is_even = points.weights.max() <= _WEIGHT_RANGE * points.weights.min()
    if is_even and effort.search == Search.NEIGHBOURHOODS and kernels_import():
        from .neighbourhoods import neighbourhood_search

        with suppress(KernelError):
            if rough := neighbourhood_search(points, centers, rng, effort.rounds, effort.sweeps):
                return Start(*rough)
    if not effort.search_steps:
        return Start(centers)
    found = _in_float32(points, centers, rng, effort) if is_even else None
    return Start(swap_search(points, centers, rng, effort) if found is None else found)


def _in_float32(
    points: Points, centers: Floats, rng: np.random.Generator, effort: Effort
) -> Floats | None:
    """None where no quicker search suits the job, or the clusters are too tight for it."""
    if effort.search == Search.POPULATION:
        return population_search(points, centers, rng, effort.variants, effort.rounds)
    if effort.search == Search.SPARSE:
        from .sparse import sparse_search

        return sparse_search(points, centers, rng, effort.rounds)
    return None
