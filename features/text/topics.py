"""The few directions in which documents differ most (latent semantic analysis).

Each document is first divided by the root of its summed similarity to all, as in Dhillon's
bipartite method (2001). Otherwise the commonest topic takes most of the directions.
"""

from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import diags_array

from ...geometry.projection import gram_times, leading_eigenvectors
from ...runtime.arrays import Floats, Matrix
from ...runtime.progress import announce
from ...runtime.threads import parallel_map, row_blocks

_ADDED_DEGREE = 0.1  # of the mean; less lets a few documents of rare words take a direction
_POWER_STEPS = 6  # more change the leading directions too little to matter
_RESOLVED = 1e-5  # of the largest square; float32's rounding decides the axes of smaller ones
_UNKNOWN_K, _MOST_AXES = 100, 300  # each is a number for every word in the model


def axes_for(k: int | None, documents: int) -> int:
    """A few more than the topics. Further ones hold mostly noise, unless the documents are many."""
    spare = 5 + min(documents // 200, 50)
    return min(_UNKNOWN_K, 4 * spare) if k is None else min(k + k // 8 + spare, _MOST_AXES)


def topic_axes(rows: Any, weights: Floats, count: int) -> Matrix:
    """Up to `count` columns, one entry for each word, each as long as its singular value."""
    weights = weights / weights.mean()
    degrees = rows @ (rows.T @ weights)
    factors = np.sqrt(weights / (degrees + _ADDED_DEGREE * degrees.mean()))
    scaled = (diags_array(factors) @ rows).astype(np.float32).tocsr()
    bands = [
        scaled[at] for at in row_blocks(scaled.shape[0], 1, max(2000, scaled.shape[0] // 4 + 1))
    ]

    def times(vectors: Matrix) -> Matrix:
        announce("Finding topics")
        return reduce(add, parallel_map(lambda band: gram_times(band, vectors), bands))

    size = min(count + count // 4 + 10, *scaled.shape)
    squares, vectors = leading_eigenvectors(times, scaled.shape[1], size, _POWER_STEPS, np.float32)
    real = min(count, np.count_nonzero(squares > _RESOLVED * squares[0]))
    axes: Matrix = vectors[:, :real] * np.sqrt(squares[:real] / squares[0]).astype(np.float32)
    return np.ascontiguousarray(axes)
