"""Cells of similar size, each with a list of the rows where its members look for neighbours.

A list holds the few thousand rows nearest to the cell's center, which in many dimensions are the
likeliest neighbours of all its members, and the rows that have this cell among their nearest few,
which serve its fringe.
"""

from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from ..geometry.distances import squared_distances
from ..geometry.points import Points
from ..geometry.projection import along_long_axis
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks

_CELL_ROWS = 256  # more make larger, quicker products, but share one list less well
_SAMPLE_ROWS = 32  # per cell; more place the centers better, in more time
_CENTRAL_ROWS, _CENTRAL_SHARE = 3072, 1 / 12  # a list takes the lesser; longer buys recall
_SPILL = 4  # cells that list each row; more raise the recall at the fringes, and the time


def draw_cells(rows: Matrix) -> tuple[Floats, Indices, list[Indices]]:
    """The (cells, columns) centers, the (rows,) own cell of each row, and each cell's list."""
    count = min(len(rows) // _CELL_ROWS, isqrt(2 * len(rows)))
    sample = rows[np.random.default_rng(0).choice(len(rows), count * _SAMPLE_ROWS, replace=False)]
    centers = np.array(_centers_by_halving(sample, count))
    gauge = sample[::4]
    rank = int(len(gauge) * min(_CENTRAL_ROWS / len(rows), _CENTRAL_SHARE))
    radii = np.concatenate(
        parallel_map(
            lambda at: np.partition(squared_distances(centers[at], gauge), rank)[:, rank].copy(),
            row_blocks(count, 1, 64),
        )
    )

    def place(at: slice) -> tuple[Indices, Indices, Indices]:
        distances = squared_distances(rows[at], centers)
        homes, listed = distances.argmin(axis=1), distances < radii
        for _ in range(_SPILL):
            nearest = np.arange(len(distances)), distances.argmin(axis=1)
            listed[nearest], distances[nearest] = True, np.inf
        row, cell = np.divmod(np.flatnonzero(listed).astype(np.int32), count)
        return homes, np.bincount(row), cell.astype(np.min_scalar_type(count))

    blocks = row_blocks(len(rows), 1, 512)
    homes, lengths, cells = map(np.concatenate, zip(*parallel_map(place, blocks), strict=True))
    starts = np.r_[0, lengths.cumsum()].astype(np.min_scalar_type(-len(cells) - 1))
    by_cell = csr_array((np.ones(len(cells), bool), cells, starts), (len(rows), count)).tocsc()
    return centers, homes, np.split(by_cell.indices, by_cell.indptr[1:-1])


def _centers_by_halving(sample: Matrix, count: int) -> list[Floats]:
    """The means of `count` equal parts, cut across the directions of most spread.

    Lloyd steps will not do: in many dimensions a few of their cells swallow most of the rows.
    """
    if count == 1:
        return [sample.mean(axis=0, dtype=np.float64)]
    heights = along_long_axis(Points.unweighted(sample))
    half = count // 2
    low, high = np.split(sample[heights.argsort(kind="stable")], [half * _SAMPLE_ROWS])
    return _centers_by_halving(low, half) + _centers_by_halving(high, count - half)
