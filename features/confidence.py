"""How clearly each row belongs to its cluster: 0 on a border, and 1 at best."""

from typing import Any

import numpy as np

from ..geometry.distances import squared_distances
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks

_VOTERS = 15  # more give finer steps, and reach across narrower gaps


def by_centers(rows: Matrix, centers: Floats, labels: Indices, prices: Floats | None) -> Floats:
    """One less the ratio of the distances to the row's own center and to the next."""
    surcharges = 0 if prices is None else prices - prices.min()

    def measure(at: slice) -> Floats:
        squares = squared_distances(rows[at], centers) + surcharges
        own = np.arange(len(squares)), labels[at]
        nearest, squares[own] = squares[own], np.inf
        with np.errstate(invalid="ignore", divide="ignore"):
            ratios = np.nan_to_num(nearest / squares.min(axis=1), nan=1)
        sure: Floats = 1 - np.sqrt(ratios.clip(0, 1))
        return sure

    # Each call lays the centers out anew, which a block must outweigh.
    blocks = row_blocks(len(rows), len(centers), max(1 << 18, min(centers.size, 1 << 23)))
    return np.concatenate(parallel_map(measure, blocks))


def by_anchors(rows: Matrix, index: Any, anchor_labels: Indices, labels: Indices) -> Floats:
    """The share of the nearest fitted rows that are in the row's cluster, less that of the rest."""
    voters = int(np.clip(np.bincount(anchor_labels).min(), 1, _VOTERS))
    votes = anchor_labels[index.order][index.search(rows, voters)[0]] == labels[:, None]
    sure: Floats = np.maximum(2 * votes.mean(axis=1) - 1, 0)
    return sure
