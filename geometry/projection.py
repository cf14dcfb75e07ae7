"""Principal components: the directions in which a sample of points varies most."""

from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .points import Points

_WIDEST_EXACT = 256


@dataclass(frozen=True)
class Components:
    """Unit `axes` through `mean`, one a column, and each one's share of the variance."""

    mean: Floats
    axes: Floats
    shares: Floats

    def project(self, rows: Matrix) -> Floats:
        blocks = row_blocks(*rows.shape)
        return np.concatenate(parallel_map(lambda at: (rows[at] - self.mean) @ self.axes, blocks))


def principal_components(sample: Points, most: int) -> Components:
    """The `most` leading components, or as many as the sample has columns or rows."""
    shares = sample.weights / sample.weights.sum()
    mean = shares @ sample.rows
    spread = (sample.rows - mean) * np.sqrt(shares)[:, None]
    spread /= np.abs(spread).max() or 1
    basis = np.eye(sample.width) if sample.width <= _WIDEST_EXACT else _subspace(spread, most)
    reduced = spread @ basis
    variances, turns = np.linalg.eigh(reduced.T @ reduced)
    axes = basis @ turns[:, ::-1][:, :most]
    # Each axis points along its largest entry, so that a figure does not flip between runs.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return Components(mean, axes, variances[::-1][:most] / (np.vdot(spread, spread) or 1))


def _subspace(spread: Floats, size: int) -> Floats:
    """A basis that nearly holds the leading components, by subspace iteration."""
    basis = np.random.default_rng(0).normal(size=(spread.shape[1], 2 * size + 8))
    for _ in range(4):
        basis = np.linalg.qr(spread.T @ (spread @ basis)).Q
    return basis
