"""Cells of similar size, each with a list of the rows where its members look for neighbours.

A list holds the few thousand rows nearest to the cell's center, which in many dimensions are the
likeliest neighbours of all its members, and the rows that have this cell among their nearest few,
which serve its fringe.
"""

from collections.abc import Callable
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from ..geometry.distances import origin_of, squared_distances, squared_lengths
from ..geometry.groups import any_rows
from ..geometry.nearest.products import nearest_labels
from ..geometry.points import Points
from ..geometry.projection import along_long_axis
from ..geometry.totals import means_of
from ..runtime.arrays import Floats, Indices, Mask, Matrix
from ..runtime.threads import parallel_map, row_blocks

_CELL_ROWS = 256  # more make larger, quicker products, but share one list less well
_SAMPLE_ROWS = 32  # per cell; more place the centers better, in more time
_CENTRAL_ROWS, _CENTRAL_SHARE = 3072, 1 / 12  # a list takes the lesser; longer buys recall
_SPILL = 4  # cells that list each row; more raise the recall at the fringes, and the time
_STEPS_MISSED = 0.07**2  # by all ends that look for a pair; most pairs are closer, and fare better
_MOST_SPILL = 32  # cells that list a row, on average; it bounds the time for a wide distance


def draw_cells(rows: Matrix) -> tuple[Floats, Indices, list[Indices]]:
    """The (cells, columns) centers, the (rows,) own cell of each row, and each cell's list."""
    centers, sample = _centers(rows, min(len(rows) // _CELL_ROWS, isqrt(2 * len(rows))))
    count = len(centers)
    gauge = sample[::4]
    rank = int(len(gauge) * min(_CENTRAL_ROWS / len(rows), _CENTRAL_SHARE))
    radii = np.concatenate(
        parallel_map(
            lambda at: np.partition(squared_distances(centers[at], gauge), rank)[:, rank].copy(),
            row_blocks(count, 1, 64),
        )
    )

    def place(at: slice) -> tuple[Indices, Mask]:
        distances = squared_distances(rows[at], centers)
        homes, listed = distances.argmin(axis=1), distances < radii
        for _ in range(_SPILL):
            nearest = np.arange(len(distances)), distances.argmin(axis=1)
            listed[nearest], distances[nearest] = True, np.inf
        return homes, listed

    return centers, *_homes_and_lists(place, len(rows), count)


def cells_for_steps(rows: Matrix, steps: Matrix, chances: int) -> tuple[Indices, list[Indices]]:
    """The own cell of each row, and lists that hold nearly all rows within a step of a member.

    `steps`, (n, columns), are offsets as long as the distance that is searched. A row is listed
    wherever the center is farther than its own by less than a margin, which those steps set.
    The lists can be shorter if a pair has two `chances`, one from each of its ends.
    """
    centers, sample = _centers(rows, min(len(rows) // _CELL_ROWS, isqrt(len(rows))))
    # One Lloyd step shortens the lists by a fifth, and swallows no cell yet.
    centers = means_of(Points.unweighted(sample), nearest_labels(sample, centers), centers)
    origin = origin_of(sample).astype(rows.dtype)
    centers = centers - origin
    probes = np.c_[-2 * centers, squared_lengths(centers)].astype(rows.dtype)

    def scores_of(block: Matrix) -> tuple[Matrix, Indices, Matrix]:
        """Squared distances to the centers but for a constant, the nearest, and its score."""
        scores = np.c_[block - origin, np.ones(len(block), rows.dtype)] @ probes.T
        homes = scores.argmin(axis=1)
        return scores, homes, np.take_along_axis(scores, homes[:, None], 1)

    starts = rows[any_rows(len(rows), len(steps))]
    (scores, _, least), ends = scores_of(starts), scores_of(starts + steps[: len(starts)])[1]
    margins = scores - least
    margin = min(
        np.quantile(margins[np.arange(len(ends)), ends], 1 - _STEPS_MISSED ** (1 / chances)),
        np.quantile(margins, min(_MOST_SPILL / len(centers), 1)),
    )

    def place(at: slice) -> tuple[Indices, Mask]:
        scores, homes, least = scores_of(rows[at])
        return homes, scores <= least + margin

    return _homes_and_lists(place, len(rows), len(centers))


def _centers(rows: Matrix, count: int) -> tuple[Floats, Matrix]:
    """With the sample that placed them."""
    size = count * _SAMPLE_ROWS
    sample = rows[np.random.default_rng(0).choice(len(rows), size, replace=False)]
    return np.array(_centers_by_halving(sample, count)), sample


def _homes_and_lists(
    place: Callable[[slice], tuple[Indices, Mask]], rows: int, count: int
) -> tuple[Indices, list[Indices]]:
    """`place` gives some rows' own cells, and as (rows, count) the cells that list them."""

    def entries(at: slice) -> tuple[Indices, Indices, Indices]:
        homes, listed = place(at)
        row, cell = np.divmod(np.flatnonzero(listed).astype(np.int32), count)
        return homes, np.bincount(row), cell.astype(np.min_scalar_type(count))

    found = parallel_map(entries, row_blocks(rows, 1, 512))
    homes, lengths, cells = map(np.concatenate, zip(*found, strict=True))
    starts = np.r_[0, lengths.cumsum()].astype(np.min_scalar_type(-len(cells) - 1))
    by_cell = csr_array((np.ones(len(cells), bool), cells, starts), (rows, count)).tocsc()
    return homes, np.split(by_cell.indices, by_cell.indptr[1:-1])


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
