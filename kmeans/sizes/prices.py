"""Labels by squared distance plus a price for each cluster.

A price is the squared distance in one more column, where rows are 0 and a center is the price's
root. So the usual searches serve.
"""

import numpy as np

from ...geometry.distances import own_distances
from ...geometry.nearest.assignment import Assignment
from ...geometry.nearest.search import Nearest, assignment_for
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import row_blocks

KERNELS_LOADED = 1e3  # as a count of steps: the transport has loaded Numba anyway
_NUDGES = 64  # each frees the ties one cluster further along a chain


def priced_centers(rows: Matrix, centers: Floats, prices: Floats, repeats: float = 1) -> Nearest:
    """Each row's cheapest center, and its squared distance to that, without the price."""
    labels, blocks = np.empty(len(rows), np.int32), row_blocks(len(rows), rows.shape[1], 1 << 22)
    lifted = lifted_centers(centers, prices)
    for at in blocks:
        points = Points(rows[at], np.empty(0))
        labels[at] = lifted_search(points, len(centers), repeats * len(blocks)).label(lifted)
    return Nearest(labels, own_distances(rows, centers, labels))


def lifted_centers(centers: Floats, prices: Floats) -> Floats:
    return np.column_stack([centers, np.sqrt(prices - prices.min())])


def lifted_search(points: Points, k: int, steps: float) -> Assignment:
    """An assignment whose steps take `lifted_centers`."""
    rows = np.zeros((len(points), points.width + 1), points.rows.dtype)
    rows[:, :-1] = points.rows
    return assignment_for(Points(rows, points.weights), k, steps)


def priced_margins(points: Points, centers: Floats, prices: Floats) -> tuple[Indices, Floats]:
    """Each point's cheapest center, and at most how much dearer the next is: 0 for a tie."""
    search = lifted_search(points, len(centers), KERNELS_LOADED)
    search.step(lifted_centers(centers, prices))
    return search.labels, margins_of(search)[1]


def margins_of(search: Assignment) -> tuple[Floats, Floats]:
    """Each point's lowest distance plus price, and its margin."""
    nearest, second = search.margins()
    return nearest, np.maximum(second * (1 - 1e-9) - nearest, 0)


def untied(prices: Floats, least: Floats, most: float) -> Floats:
    """Prices that differ by under `most` and leave rows clearly on their side of each border.

    Shortest paths end with a row on many borders. `least` is that of `Shares`.
    """
    slack = least + (prices - prices[:, None])
    np.fill_diagonal(slack, np.inf)
    a, b = np.nonzero(slack < 2 * most)
    nudges, slack = np.zeros(len(prices)), slack[a, b]
    for _ in range(_NUDGES):
        now, (up, down) = (
            slack + nudges[b] - nudges[a],
            np.full((2, len(prices)), 4 * most / _NUDGES),
        )
        np.minimum.at(up, a, now)
        np.minimum.at(down, b, now)
        nudges += (up - down) / 4
    return prices + nudges
