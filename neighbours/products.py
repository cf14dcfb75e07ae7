"""The nearest rows of a block of queries, by matrix product."""

from collections.abc import Callable
from math import isqrt

import numpy as np

from ..geometry.distances import origin_of, squared_distances, squared_lengths
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks

_TILE = 4096  # candidates scored at once: 4 MB of scores for a block of queries
_CACHED_CELLS = 1 << 16  # half a megabyte of floats, which stays in cache
_SPARE = 2  # rows shortlisted beyond those asked for, since float32 may misorder near ties
# Float32 ranks squared distances that lie in its range and are not dwarfed by the query's length.
_SMALLEST, _LARGEST, _DWARFED = 1e-30, 1e30, 1e-3


def closest(
    queries: Matrix, rows: Matrix, pool: Indices, count: int, penalties: Floats
) -> tuple[Indices, Floats]:
    """Each query's `count` nearest among `rows[pool]`, nearest first, and squared distances.

    Both are (queries, count). The (rows,) `penalties` are added to the squared distances.
    """
    if count > len(pool) // 8:  # too many for a shortlist to pay
        found = np.broadcast_to(pool, (len(queries), len(pool)))
        distances = squared_distances(queries, rows[pool])
    else:
        found = _shortlist(queries, rows, pool, count + _SPARE, penalties)
        distances = np.empty(found.shape)
        for at in row_blocks(len(queries), found.shape[1] * rows.shape[1], _CACHED_CELLS):
            offsets = rows[found[at]].astype(np.float64, copy=False)
            offsets -= queries[at, None].astype(np.float64)
            distances[at] = np.einsum("ijk,ijk->ij", offsets, offsets)
    distances += penalties[found]
    order = distances.argsort(axis=1)[:, :count]
    return np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)


def lowest(distances: Floats, count: int) -> tuple[Indices, Floats]:
    """The columns of each row's `count` lowest distances, lowest first, and those distances."""
    columns = _contenders(distances, count)
    values = np.take_along_axis(distances, columns, 1)
    order = values.argsort(axis=1, kind="stable")[:, :count]
    return np.take_along_axis(columns, order, 1), np.take_along_axis(values, order, 1)


def _shortlist(
    queries: Matrix, rows: Matrix, pool: Indices, count: int, penalties: Floats
) -> Indices:
    """Each query's `count` nearest among `rows[pool]`, nearest first but for near ties."""
    origin = origin_of(queries).astype(np.promote_types(rows.dtype, np.float32))

    @np.errstate(over="ignore", invalid="ignore")
    def scores_of(tile: Indices) -> Matrix:
        """Squared distances less the query's own squared length, all in one product."""
        right = np.empty((len(tile), len(origin) + 1), np.float32)
        for at in row_blocks(*right.shape, _CACHED_CELLS):
            np.subtract(rows[tile[at]], origin, out=right[at, :-1], casting="same_kind")
            right[at, -1] = squared_lengths(right[at, :-1]) + penalties[tile[at]]
        right[right[:, -1] > 100 * _LARGEST] = np.r_[np.zeros(len(origin)), np.inf]
        return left @ right.T

    with np.errstate(over="ignore", invalid="ignore"):
        shifted = (queries - origin).astype(np.float32, copy=False)
        left = np.column_stack([-2 * shifted, np.ones(len(queries), np.float32)])
        found, scores = _lowest_of_tiles(scores_of, pool, count)
        lengths = squared_lengths(shifted)
        reach = scores[:, -1] + lengths
        sure = (reach > _DWARFED * lengths + _SMALLEST) & (reach + lengths < _LARGEST)
    if not sure.all():
        doubtful = queries[~sure]
        found[~sure] = _lowest_of_tiles(
            lambda tile: squared_distances(doubtful, rows[tile]) + penalties[tile], pool, count
        )[0]
    return found


def _lowest_of_tiles(
    scores_of: Callable[[Indices], Matrix], pool: Indices, count: int
) -> tuple[Indices, Matrix]:
    """Per query, the `count` members of the pool that score lowest, in order, and their scores."""

    def contend(tile: Indices) -> tuple[Indices, Matrix]:
        scores = scores_of(tile)
        columns = _contenders(scores, count)
        return tile[columns], np.take_along_axis(scores, columns, 1)

    tiles = np.array_split(pool, -(-len(pool) // _TILE))
    members, scores = map(np.hstack, zip(*parallel_map(contend, tiles), strict=True))
    best = scores.argsort(axis=1)[:, :count]
    return np.take_along_axis(members, best, 1), np.take_along_axis(scores, best, 1)


def _contenders(scores: Matrix, count: int) -> Indices:
    """A few columns for each row, among which are its `count` lowest.

    Those lie in the `count` groups of columns with the lowest minima, and taking minima is many
    times quicker than selecting among all columns.
    """
    height, width = scores.shape
    size = isqrt(width // count) // 2
    if size < 2:
        return np.broadcast_to(np.arange(width), scores.shape)
    groups = width // size
    minima = scores[:, : size * groups].reshape(height, size, groups).min(axis=1)
    best = minima.argpartition(count - 1, axis=1)[:, :count]
    columns = (best[:, None, :] + groups * np.arange(size)[:, None]).reshape(height, -1)
    ungrouped = np.arange(size * groups, width)
    return np.hstack([columns, np.broadcast_to(ungrouped, (height, len(ungrouped)))])
