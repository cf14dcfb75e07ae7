"""Labels by squared distance plus a price for each cluster.

A price is the squared distance in one more column, where rows are 0 and a center is the price's
root. So the usual searches serve.
"""

import numpy as np

from ...runtime.arrays import Floats, Matrix
from ...runtime.threads import row_blocks
from ..distances import own_distances
from ..points import Points
from .assignment import Assignment
from .search import Nearest, assignment_for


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
