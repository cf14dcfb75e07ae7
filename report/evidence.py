"""The rule for choosing k: how much better clusters describe the rows than one cloud does."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Floats, Indices
from ..geometry.distances import squared_lengths
from ..geometry.points import Points
from ..geometry.totals import cluster_means
from .groups import members
from .projection import principal_components

_MOST_COMPONENTS = 32
_ROWS_PER_COMPONENT = 10
_PRIOR_ROWS = 3  # a tiny cluster's spread leans on that of the others
_RIDGE = 0.01  # keeps a column of few distinct values from passing for clusters
_LEAST_EVIDENCE = 0.04  # cutting up a uniform cloud gains up to half of this
_SPLIT_BELL, _CLEAR_GAP = 1.3, 2.0  # separations of one Gaussian's halves, and of two at 4 sigma


@dataclass(frozen=True)
class Support:
    """How strongly the data backs one clustering.

    `evidence` is in nats per row, and near or below 0 for any cut of a single cloud.
    `separation` is that of the closest two clusters: the distance between their centers over the
    sum of their standard deviations along the line that joins them.
    """

    evidence: float
    separation: float

    def merit(self, k: int) -> float:
        """Evidence, discounted where two clusters look like halves of one, and a little by k."""
        trust = np.interp(self.separation, [_SPLIT_BELL, _CLEAR_GAP], [0.1, 1])
        return float(self.evidence * trust * k**-0.05)


def recommend(supports: Mapping[int, Support]) -> int | None:
    """The k of most merit, or None where no k beats a single cloud."""
    backed = [k for k, support in supports.items() if support.evidence > _LEAST_EVIDENCE]
    return max(backed, key=lambda k: supports[k].merit(k), default=None)


def leading_view(sample: Points) -> Points:
    """The sample in as many principal components as its rows can pin down, scaled to about 1."""
    most = np.clip(len(sample) // _ROWS_PER_COMPONENT, 2, _MOST_COMPONENTS)
    components = principal_components(sample, int(most))
    real = max(1, np.count_nonzero(components.shares > 1e-12))
    rows = replace(components, axes=components.axes[:, :real]).project(sample.rows)
    return Points(rows / (np.abs(rows).max() or 1), sample.weights / sample.weights.sum())


def measure_support(view: Points, labels: Indices) -> Support:
    """The support for `labels` on a `leading_view`."""
    labels = np.unique(labels, return_inverse=True)[1]
    k = int(labels.max()) + 1
    if not 1 < k < len(view):
        return Support(0.0, 0.0)
    centers = cluster_means(view, labels, k)
    residuals = replace(view, rows=view.rows - centers[labels])
    return Support(_evidence(view, residuals, labels, k), _separation(residuals, labels, centers))


def _evidence(view: Points, residuals: Points, labels: Indices, k: int) -> float:
    """Log-likelihood gained over one Gaussian, less the price of the labels and of the centers.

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
    center_price = (k - 1) * (width / 2 + 4) * (view.weights @ view.weights)
    return float(gain - label_price - center_price)


def _covariance(centered: Points) -> Floats:
    return (centered.rows.T * centered.weights) @ centered.rows


def _separation(residuals: Points, labels: Indices, centers: Floats) -> float:
    gaps, reaches = np.empty((2, len(centers), len(centers)))
    for cluster, rows in enumerate(members(labels, len(centers))):
        lines, weights = centers - centers[cluster], residuals.weights[rows]
        gaps[cluster] = squared_lengths(lines)
        # Both terms carry one factor of the line's length, which cancels.
        reaches[cluster] = np.sqrt(weights @ (residuals.rows[rows] @ lines.T) ** 2 / weights.sum())
    np.fill_diagonal(gaps, np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.nanmin(gaps / (reaches + reaches.T)))
