"""The rule for choosing k: how much better clusters describe the rows than one cloud does."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.distances import squared_lengths
from ...geometry.groups import members
from ...geometry.points import Points
from ...geometry.projection import principal_components
from ...geometry.totals import cluster_means
from ...runtime.arrays import Floats, Indices

FEWEST_ROWS_EACH = 3
_MOST_COMPONENTS = 32
_ROWS_PER_COMPONENT = 10
_PRIOR_ROWS = 3  # a tiny cluster's spread leans on that of the others
_RIDGE = 0.01  # keeps a column of few distinct values from passing for clusters
_FEWEST_STEPS = 4  # a column with fewer holds categories, not rounded measures
_FEW_KINDS = 10  # more distinct rows than this, all of categories, are a grid as well
_LUCKY_ROWS = 6  # k-means finds groups of this size that look twice as separate as they are
_LEAST_EVIDENCE = 0.02  # what cutting a uniform cloud into hexagons gains
_SPLIT_BELL, _CLEAR_GAP = 1.5, 2.0  # separations: of parts of one Gaussian, and of two at 4 sigma


@dataclass(frozen=True)
class Support:
    """How strongly the data backs one clustering.

    `evidence` is in nats per row, and near or below 0 for any cut of a single cloud.
    `distinctness` runs from 0.1, where clusters look like parts of one, to 1, where each stands
    clear of its neighbours.
    """

    evidence: float
    distinctness: float

    def merit(self, k: int) -> float:
        """What the rule maximises. The less distinct the clusters, the more it prefers few."""
        return float(self.evidence * self.distinctness**2 * k ** (self.distinctness - 1.05))


def recommend(supports: Mapping[int, Support]) -> int | None:
    """The k of most merit, or None where no k beats a single cloud."""
    backed = [k for k, support in supports.items() if support.evidence > _LEAST_EVIDENCE]
    return max(backed, key=lambda k: supports[k].merit(k), default=None)


def leading_view(sample: Points) -> Points:
    """The sample in as many principal components as its rows can pin down, scaled to about 1."""
    most = np.clip(len(sample) // _ROWS_PER_COMPONENT, 2, _MOST_COMPONENTS)
    sample = _unrounded(sample)
    components = principal_components(sample, int(most))
    real = max(1, np.count_nonzero(components.shares > 1e-12))
    rows = replace(components, axes=components.axes[:, :real]).project(sample.rows)
    shares = np.maximum(sample.weights / sample.weights.sum(), 1e-100)
    return Points(rows / (np.abs(rows).max() or 1), shares)


def measure_support(view: Points, labels: Indices) -> Support:
    """The support for `labels` on a `leading_view`."""
    labels = np.unique(labels, return_inverse=True)[1]
    k = int(labels.max()) + 1
    if not 1 < k <= len(view) // FEWEST_ROWS_EACH:
        return Support(0.0, 0.0)
    centers = cluster_means(view, labels, k)
    residuals = replace(view, rows=view.rows - centers[labels])
    trust = np.interp(_separations(residuals, labels, centers), [_SPLIT_BELL, _CLEAR_GAP], [0.1, 1])
    return Support(_evidence(view, residuals, labels, k), float(view.weights @ trust[labels]))


def _unrounded(sample: Points) -> Points:
    """Spread each value over its column's step, so that a grid of ratings is not all clusters."""
    steps = np.diff(np.sort(sample.rows.astype(np.float64), axis=0), axis=0)
    graded = np.count_nonzero(steps, axis=0) >= _FEWEST_STEPS
    if not graded.any() and len(np.unique(sample.rows, axis=0)) > _FEW_KINDS:
        graded = steps.any(axis=0)
    step = np.where(graded, steps.min(axis=0, where=steps > 0, initial=np.inf), 0)
    shifts = np.random.default_rng(0).uniform(-0.5, 0.5, sample.rows.shape)
    return replace(sample, rows=sample.rows + shifts * step)


def _evidence(view: Points, residuals: Points, labels: Indices, k: int) -> float:
    """Log-likelihood gained over one Gaussian, less the labels' price and what luck would gain.

    The clusters are Gaussians that share one shape, each at a scale of its own.
    """
    n, width = view.rows.shape
    shares, counts = np.bincount(labels, view.weights), np.bincount(labels)
    within, whole = _covariance(residuals) * n / (n - k), _covariance(view) * n / (n - 1)
    ridge = np.eye(width) * (_RIDGE * within.trace() + 1e-14 * whole.trace()) / width
    within, whole = within + ridge, whole + ridge

    lengths = np.einsum("ij,ij->i", residuals.rows @ np.linalg.inv(within), residuals.rows)
    scales = np.bincount(labels, view.weights * lengths) / shares
    scales *= (n - k) / n / (shares @ scales or 1)
    scales = (counts * scales + _PRIOR_ROWS) / (counts - 1 + _PRIOR_ROWS)

    narrowing = np.linalg.slogdet(whole).logabsdet - np.linalg.slogdet(within).logabsdet
    gain = (narrowing - width * shares @ np.log(scales)) / 2
    label_price = -shares @ np.log(shares)
    per_row = view.weights @ view.weights  # 1/n, or more where weights are uneven
    luck = (k - 1) * (width / 2 + 4) * per_row + np.sqrt(per_row)
    return float(gain - label_price - luck)


def _covariance(centered: Points) -> Floats:
    return (centered.rows.T * centered.weights) @ centered.rows


def _separations(residuals: Points, labels: Indices, centers: Floats) -> Floats:
    """Each cluster's least separation from another.

    That is the distance between two centers, less what chance puts between the means of a few
    rows, over the sum of the clusters' standard deviations along the line that joins them.
    Small clusters are discounted, since any few rows that were picked for being close look tight.
    """
    k, counts = len(centers), np.bincount(labels)
    squares, reaches = np.empty((2, k, k))
    for cluster, rows in enumerate(members(labels, k)):
        lines, weights = centers - centers[cluster], residuals.weights[rows]
        squares[cluster] = squared_lengths(lines)
        # This is the deviation along each line, times that line's length.
        reaches[cluster] = np.sqrt(weights @ (residuals.rows[rows] @ lines.T) ** 2 / weights.sum())
    chance = np.bincount(labels, squared_lengths(residuals.rows)) / counts**2
    real = np.maximum(squares - np.add.outer(chance, chance), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        separations = np.sqrt(real * squares) / (reaches + reaches.T)
    np.fill_diagonal(separations, np.inf)
    least: Floats = np.nan_to_num(separations).min(axis=1) / (1 + _LUCKY_ROWS / counts)
    return least
