"""How clearly prices hold each row in its cluster."""

import numpy as np

from ...geometry.nearest.assignment import Assignment
from ...geometry.nearest.priced import lifted_centers, lifted_search
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices

KERNELS_LOADED = 1e3  # as a count of steps: the transport has loaded Numba anyway
_NUDGES = 64  # each frees the ties one cluster further along a chain


def priced_margins(points: Points, centers: Floats, prices: Floats) -> tuple[Indices, Floats]:
    """Each point's cheapest center, and at most how much dearer the next is: 0 for a tie."""
    search = lifted_search(points, len(centers), KERNELS_LOADED)
    search.step(lifted_centers(centers, prices))
    return search.labels, margins_of(search)


def margins_of(search: Assignment) -> Floats:
    """At most how much dearer each point's second center is than its first, as (points,)."""
    nearest, second = search.margins()
    return np.maximum(second * (1 - 1e-9) - nearest, 0)


def untied(prices: Floats, least: Floats, most: float) -> Floats:
    """Prices that differ by under `most` and leave rows clearly on their side of each border.

    Shortest paths end with a row on many borders. `least` is that of `Shares`.
    """
    slack = least + (prices - prices[:, None])
    np.fill_diagonal(slack, np.inf)
    a, b = np.nonzero(slack < 2 * most)
    nudges, slack = np.zeros(len(prices)), slack[a, b]
    for _ in range(_NUDGES):
        now = slack + nudges[b] - nudges[a]
        up, down = np.full((2, len(prices)), 4 * most / _NUDGES)
        np.minimum.at(up, a, now)
        np.minimum.at(down, b, now)
        nudges += (up - down) / 4
    return prices + nudges
