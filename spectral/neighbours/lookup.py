"""Neighbours read from a matrix of distances."""

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks

_NIL = 1e-150  # of the peak; the square of anything less would underflow


class Lookup:
    """An index of some `rows` of a square matrix. A query is a row of that matrix."""

    exact = True

    def __init__(self, distances: Matrix, rows: Indices) -> None:
        self.distances, self.rows = distances, rows
        self.order: Indices = np.arange(len(rows))
        self.peak = float(distances[rows[0]].max()) or 1

    def search(self, queries: Matrix | None, count: int) -> tuple[Indices, Floats]:
        def answer(at: slice) -> tuple[Indices, Floats]:
            block = self.distances[self.rows[at]] if queries is None else queries[at]
            squares = np.clip(block[:, self.rows] / np.float64(self.peak), _NIL, 1 / _NIL) ** 2
            if queries is None:
                squares[np.arange(len(squares)), self.order[at]] = 0
            found = squares.argpartition(count - 1, axis=1)[:, :count]
            found = np.take_along_axis(found, np.take_along_axis(squares, found, 1).argsort(), 1)
            return found.astype(np.int32), np.take_along_axis(squares, found, 1)

        blocks = row_blocks(len(self.rows if queries is None else queries), len(self.distances))
        found, squares = zip(*parallel_map(answer, blocks), strict=True)
        return np.vstack(found), np.vstack(squares)


def distinct_among(distances: Matrix, rows: Indices) -> Indices:
    """Those of `rows` that are not at distance 0 from an earlier one."""

    def is_first(at: slice) -> Indices:
        earlier = rows < rows[at, None]
        return np.compress(~((distances[rows[at]][:, rows] == 0) & earlier).any(axis=1), rows[at])

    return np.concatenate(parallel_map(is_first, row_blocks(len(rows), len(distances))))
