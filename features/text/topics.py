"""The few directions in which documents differ most (latent semantic analysis).

Each document is first divided by the root of its summed similarity to all, as in Dhillon's
bipartite method (2001). Otherwise the commonest topic takes most of the directions.
"""

from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import diags_array

from ...runtime.arrays import Floats, Matrix
from ...runtime.progress import announce
from ...runtime.threads import parallel_map, row_blocks

_ADDED_DEGREE = 0.1  # of the mean; less lets a few documents of rare words take a direction
_POWER_STEPS = 5  # more change the leading directions too little to matter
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
    size = min(count + count // 4 + 10, *scaled.shape)
    basis = np.random.default_rng(0).standard_normal((scaled.shape[1], size), np.float32)
    for step in range(_POWER_STEPS + 1):
        announce("Finding topics", step, _POWER_STEPS + 1)
        source = _orthonormal(basis)
        basis = reduce(add, parallel_map(partial(_image, source), bands))
    squares, turns = np.linalg.eigh((source.T @ basis).astype(np.float64))
    real = min(count, np.count_nonzero(squares > 1e-5 * squares[-1]))
    lengths = np.sqrt(squares[::-1][:real])
    # The last images are one step better than their source, and longer by the squares.
    axes: Matrix = basis @ (turns[:, ::-1][:, :real] / lengths / lengths[0]).astype(np.float32)
    return axes


def _image(vectors: Matrix, rows: Any) -> Any:
    return rows.T @ (rows @ vectors)


def _orthonormal(vectors: Matrix) -> Matrix:
    """By their products, which is several times quicker than QR. Dependent ones are dropped."""
    wide = vectors.astype(np.float64)
    squares, turns = np.linalg.eigh(wide.T @ wide)
    kept = squares > 1e-11 * squares[-1]
    found: Matrix = (wide @ (turns[:, kept] / np.sqrt(squares[kept]))).astype(np.float32)
    return found
