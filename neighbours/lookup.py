"""Neighbours read from a matrix of distances."""

from typing import Any

import numpy as np

from ..geometry.groups import any_rows
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .products import lowest

_NIL = 1e-150  # of the peak; the square of anything less would underflow
_LANDMARKS, _MOST_AXES = 500, 64  # more are truer; the time grows as the landmarks' cube
_FAINT_AXIS = 1e-9  # of the first axis's variance: rounding


class Lookup:
    """An index of some `rows` of a square matrix. A query is a row of that matrix."""

    exact = True

    def __init__(self, distances: Matrix, rows: Indices) -> None:
        self.distances, self.rows = distances, rows
        self.order: Indices = np.arange(len(rows))
        self.peak = float(distances[rows[0]].max()) or 1

    def search(self, queries: Any, count: int) -> tuple[Indices, Floats]:
        def answer(at: slice) -> tuple[Indices, Floats]:
            block = self.distances[self.rows[at]] if queries is None else queries[at]
            squares = np.clip(block[:, self.rows] / np.float64(self.peak), _NIL, 1 / _NIL) ** 2
            if queries is None:
                squares[np.arange(len(squares)), self.order[at]] = 0
            return lowest(squares, count)

        blocks = row_blocks(len(self.rows if queries is None else queries), len(self.distances))
        found, squares = zip(*parallel_map(answer, blocks), strict=True)
        return np.vstack(found, dtype=np.int32), np.vstack(squares)


def coordinates(distances: Matrix, rows: Indices) -> Floats:
    """(rows, axes) points whose distances are nearly those among `rows`.

    That is landmark MDS (de Silva and Tenenbaum 2004).
    """
    landmarks = any_rows(len(rows), _LANDMARKS)
    squares = distances[np.ix_(rows, rows[landmarks])].astype(np.float64)
    squares = (squares / (squares.max() or 1)) ** 2
    squares -= squares[landmarks].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(-squares[landmarks])
    # Distances that no points have give negative variances, and positive ones as meaningless.
    real = variances > max(-variances[0], _FAINT_AXIS * variances[-1])
    real[:-_MOST_AXES], real[-1] = False, True
    points: Floats = squares @ (axes[:, real] / np.sqrt(np.maximum(variances[real], _NIL)))
    return points


def distinct_among(distances: Matrix) -> Indices:
    """The rows that are not at distance 0 from an earlier one."""
    rows = np.arange(len(distances))

    def is_first(at: slice) -> Indices:
        is_repeat = ((distances[at] == 0) & (rows < rows[at, None])).any(axis=1)
        return np.compress(~is_repeat, rows[at])

    return np.concatenate(parallel_map(is_first, row_blocks(len(rows), len(distances))))
