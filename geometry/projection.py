"""Principal components: the directions in which a sample of points varies most."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.threads import parallel_map, row_blocks
from .distances import distances_to
from .points import Points
from .rows import Rows
from .totals import weighted_mean

_WIDEST_EXACT = 256


@dataclass(frozen=True)
class Components:
    """Unit `axes` through `mean`, one a column, and each one's share of the variance."""

    mean: Floats
    axes: Floats
    shares: Floats

    def project(self, rows: Rows) -> Floats:
        if not isinstance(rows, np.ndarray):
            return rows @ self.axes - self.mean @ self.axes
        blocks = row_blocks(*rows.shape)
        return np.concatenate(parallel_map(lambda at: (rows[at] - self.mean) @ self.axes, blocks))


def principal_components(sample: Points, most: int) -> Components:
    """The `most` leading components, or as many as the sample has columns or rows."""
    mean = weighted_mean(sample)
    spread = _sparse_spread(sample, mean) if sample.sparse else _dense_spread(sample, mean)
    basis = None if sample.width <= max(_WIDEST_EXACT, 4 * most) else _subspace(spread, most)
    reduced = spread.times(basis)
    variances, turns = np.linalg.eigh(reduced.T @ reduced)
    axes = turns[:, ::-1][:, :most].copy() if basis is None else basis @ turns[:, ::-1][:, :most]
    # Each axis points along its largest entry, so that a figure does not flip between runs.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return Components(mean, axes, variances[::-1][:most] / (spread.variance or 1))


class _Spread(NamedTuple):
    """The rows less their mean, times the root of their share of the weight, in some unit."""

    width: int
    times: Callable[[Floats | None], Floats]  # None for the identity
    transposed_times: Callable[[Floats], Floats]
    variance: float


def _dense_spread(sample: Points, mean: Floats) -> _Spread:
    spread = (sample.rows - mean) * np.sqrt(sample.weights / sample.weights.sum())[:, None]
    spread /= np.abs(spread).max() or 1

    def times(axes: Floats | None) -> Floats:
        return np.asarray(spread if axes is None else spread @ axes)

    return _Spread(sample.width, times, spread.T.dot, float(np.vdot(spread, spread)))


def _sparse_spread(sample: Points, mean: Floats) -> _Spread:
    """The mean comes off each product, so that the rows stay sparse."""
    rows = sample.rows
    assert not isinstance(rows, np.ndarray)
    shares = sample.weights / sample.weights.sum()
    variance = shares @ distances_to(rows, mean)
    roots = np.sqrt(shares / (variance or 1))[:, None]

    def times(axes: Floats | None) -> Floats:
        axes = np.eye(sample.width) if axes is None else axes
        product: Floats = roots * (rows @ axes - mean @ axes)
        return product

    def transposed_times(table: Floats) -> Floats:
        scaled = roots * table
        product: Floats = rows.combine(scaled) - np.outer(mean, scaled.sum(axis=0))
        return product

    return _Spread(sample.width, times, transposed_times, 1)


def _subspace(spread: _Spread, size: int) -> Floats:
    """A basis that nearly holds the leading components, by subspace iteration."""
    basis = np.random.default_rng(0).normal(size=(spread.width, 2 * size + 8))
    for left in range(3, -1, -1):
        image = spread.times(basis)
        if left and len(image) < spread.width:  # the shorter side is quicker to make orthogonal
            basis = spread.transposed_times(np.linalg.qr(image).Q)
        else:
            basis = np.linalg.qr(spread.transposed_times(image)).Q
    return basis
