"""Principal components: the directions in which a sample of points varies most."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..runtime.arrays import Floats, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .directions import unit_rows
from .distances import distances_to, squared_lengths
from .points import Points
from .rows import Rows
from .totals import weighted_mean

_WIDEST_EXACT = 256  # columns; up to this, all eigenvectors take a few milliseconds
_POWER_STEPS = 4  # Halko and others find two or three enough beyond the first
_DEPENDENT = 1e-11  # of the largest square: below this, a direction is float32's rounding


@dataclass(frozen=True)
class Components:
    """Unit `axes` through `mean`, one a column, and each one's share of the variance."""

    mean: Floats  # (columns,)
    axes: Floats  # (columns, components)
    shares: Floats  # (components,)

    def project(self, rows: Rows) -> Floats:
        """From (n, columns) to (n, components)."""
        if not isinstance(rows, np.ndarray):
            return rows @ self.axes - self.mean @ self.axes
        blocks = row_blocks(*rows.shape)
        return np.concatenate(parallel_map(lambda at: (rows[at] - self.mean) @ self.axes, blocks))


def principal_components(sample: Points, most: int) -> Components:
    """The `most` leading components, or as many as the sample has columns or rows."""
    mean, shares = weighted_mean(sample), sample.weights / sample.weights.sum()
    if sample.sparse:
        times, variance = _sparse_covariance(sample.rows, shares, mean), 1.0
    else:
        offsets = (sample.rows - mean) * np.sqrt(shares)[:, None]
        offsets /= np.abs(offsets).max() or 1
        times, variance = partial(gram_times, offsets), float(np.vdot(offsets, offsets))
    if sample.width <= max(_WIDEST_EXACT, 4 * most):
        covariance = times(np.eye(sample.width)) if sample.sparse else offsets.T @ offsets
        variances, axes = _descending(covariance)
    else:
        variances, axes = leading_eigenvectors(times, sample.width, 2 * most + 8, _POWER_STEPS)
    variances, axes = variances[:most], axes[:, :most].copy()
    # Each axis points along its largest entry, so that a figure does not flip between runs.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return Components(mean, axes, variances / (variance or 1))


def leading_eigenvectors(
    times: Callable[[Matrix], Matrix], width: int, count: int, steps: int, dtype: Any = np.float64
) -> tuple[Floats, Any]:
    """The largest eigenvalues of a Gram matrix, and their vectors as (width, count) columns.

    That is a randomized SVD (Halko, Martinsson and Tropp 2011). `times` multiplies by the matrix.
    Ask for some spare ones, as the last are rough.
    """
    image = np.random.default_rng(0).standard_normal((width, count), dtype)
    for _ in range(steps):
        basis = _orthonormal(image)
        image = times(basis)
    values, turns = _descending(basis.T @ image)
    # The image is one step closer to the eigenvectors than the basis is.
    return values, unit_rows(turns.T.astype(dtype) @ image.T).T


def gram_times(rows: Any, vectors: Matrix) -> Matrix:
    product: Matrix = rows.T @ (rows @ vectors)
    return product


def along_long_axis(cluster: Points) -> Floats:
    """Each row's offset from the mean, in about the direction in which they vary most."""
    if cluster.sparse:
        return principal_components(cluster, 1).project(cluster.rows)[:, 0]
    weights = cluster.weights
    offsets = cluster.rows - cluster.at([0])  # equal rows then give exact zeros
    offsets -= weights @ offsets / weights.sum()
    axis = offsets[squared_lengths(offsets).argmax()]
    for _ in range(_POWER_STEPS - 1):
        axis = (weights * (offsets @ (axis / (np.abs(axis).max() or 1)))) @ offsets
    along: Floats = offsets @ unit_rows(axis[None])[0]
    return along


def _descending(symmetric: Matrix) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(symmetric.astype(np.float64))
    return values[::-1], vectors[:, ::-1]


def _orthonormal(vectors: Matrix) -> Matrix:
    """For float32, products in float64 are as good as QR, and several times quicker."""
    if vectors.dtype == np.float64:
        return np.linalg.qr(vectors).Q
    wide = vectors.astype(np.float64)
    squares, turns = np.linalg.eigh(wide.T @ wide)
    kept = squares > _DEPENDENT * squares[-1]
    found: Matrix = (wide @ (turns[:, kept] / np.sqrt(squares[kept]))).astype(vectors.dtype)
    return found


def _sparse_covariance(rows: Any, shares: Floats, mean: Floats) -> Callable[[Matrix], Matrix]:
    """Products with it, at a trace of 1. The mean comes off each, so that the rows stay sparse."""
    factors = (shares / (shares @ distances_to(rows, mean) or 1))[:, None]

    def times(vectors: Matrix) -> Matrix:
        images = factors * (rows @ vectors - mean @ vectors)
        product: Matrix = rows.combine(images) - np.outer(mean, images.sum(axis=0))
        return product

    return times
