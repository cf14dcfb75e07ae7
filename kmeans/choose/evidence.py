"""How much better clusters describe the rows than one cloud does."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.distances import squared_distances, squared_lengths
from ...geometry.groups import members
from ...geometry.points import Points
from ...geometry.totals import cluster_means
from ...runtime.arrays import Floats, Indices
from .view import View

FEWEST_ROWS_EACH = 3  # on average; fewer show no spread
_PRIOR_ROWS = 3  # a tiny cluster's spread leans on that of the others
_RIDGE = 0.01  # keeps a column of few distinct values from passing for clusters
_LUCKY_ROWS = 6  # k-means finds groups of this size that look twice as separate as they are
_LEAST_EVIDENCE = 0.02  # what cutting a uniform cloud into hexagons gains
_NEIGHBOURS = 16  # a farther center is hardly ever the least separate
_RETOLD = 2  # evidence of twice the labels' entropy takes three categories that agree
_TAIL = 0.1  # less of the weight than this may be the far end of a skewed cloud
_SPLIT_BELL, _CLEAR_GAP = 1.5, 2.0  # separations: of parts of one Gaussian, and of two at 4 sigma


@dataclass(frozen=True)
class Support:
    """How strongly the data backs one clustering.

    `evidence` is in nats per row, and near or below 0 for any cut of a single cloud.
    `distinctness` runs from 0.1, where clusters look like parts of one, to 1, where each stands
    clear of its neighbours. Categories count only where there are no measurements.
    """

    evidence: float
    distinctness: float

    @property
    def backed(self) -> bool:
        return self.evidence > _LEAST_EVIDENCE

    @property
    def merit(self) -> float:
        return self.evidence * self.distinctness**2


def measure_support(view: View, labels: Indices, to_beat: float = -np.inf) -> Support:
    """The support for labels of the view's points. Short of a merit `to_beat`, it is rough."""
    labels = np.unique(labels, return_inverse=True)[1]
    k, points = int(labels.max()) + 1, view.points
    if not 1 < k <= len(points) // FEWEST_ROWS_EACH:
        return Support(0.0, 0.0)
    shares = np.bincount(labels, points.weights).astype(np.float64)
    per_row = points.weights @ points.weights  # 1/n, or more where weights are uneven
    luck = (k - 1) * 4 * per_row + np.sqrt(per_row)
    base = _category_gain(view, labels, shares) - _entropy(shares) - luck
    evidence = float(base + (_gaussian_gain(view.measures, labels, k) if view.measures else 0))
    if evidence < to_beat:
        return Support(evidence, 0.0)
    points = view.measures or points
    centers = cluster_means(points, labels, k)
    residuals = replace(points, rows=points.rows - centers[labels])
    trust = np.interp(_separations(residuals, labels, centers), [_SPLIT_BELL, _CLEAR_GAP], [0.1, 1])
    clear = shares @ (trust == 1) - shares.max()  # the weight that stands clear of the bulk
    if view.unskewed and evidence > _LEAST_EVIDENCE and clear < _TAIL:
        unskewed = float(base + _gaussian_gain(view.unskewed, labels, k))
        evidence = evidence if unskewed > _LEAST_EVIDENCE else unskewed  # it was only the skew
    if not view.measures:  # any two categories lie apart, so several must tell the same clusters
        trust *= np.clip(evidence / _entropy(shares) / _RETOLD, 0, 1)
    return Support(evidence, float(shares @ trust))


def _category_gain(view: View, labels: Indices, shares: Floats) -> float:
    """What the labels tell of each category, less luck.

    Cutting along a category that goes with nothing else gains just what the labels cost.
    """
    gain, weights, k = 0.0, view.points.weights, len(shares)
    for codes in view.categories.T:
        levels = np.bincount(codes, weights).astype(np.float64)
        joint = np.bincount(labels * len(levels) + codes, weights).astype(np.float64)
        told = _entropy(levels) + _entropy(shares) - _entropy(joint)
        cells = min((k - 1) * (len(levels) - 1), int(np.count_nonzero(joint)))
        gain += max(0, told - cells * float(weights @ weights))
    return gain


def _entropy(shares: Floats) -> float:
    return float(-shares[shares > 0] @ np.log(shares[shares > 0]))


def _gaussian_gain(view: Points, labels: Indices, k: int) -> float:
    """Log-likelihood gained over one Gaussian, less what luck would gain.

    The clusters are Gaussians that share one shape, each at a scale of its own.
    """
    n, width = view.rows.shape
    residuals = replace(view, rows=view.rows - cluster_means(view, labels, k)[labels])
    view = replace(view, rows=view.rows - view.weights @ view.rows)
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
    return float(gain - (k - 1) * width / 2 * (view.weights @ view.weights))


def _covariance(centered: Points) -> Floats:
    return (centered.rows.T * centered.weights) @ centered.rows


def _separations(residuals: Points, labels: Indices, centers: Floats) -> Floats:
    """Each cluster's least separation from another.

    That is the distance between two centers, less what chance puts between the means of a few
    rows, over the sum of the clusters' standard deviations along the line that joins them.
    Small clusters are discounted, since any few rows that were picked for being close look tight.
    """
    k, counts = len(centers), np.bincount(labels)
    own, other = _neighbours(centers)
    lines, starts = centers[other] - centers[own], own.searchsorted(np.arange(k + 1))
    squares, reaches = squared_lengths(lines), np.empty(len(own))
    for cluster, rows in enumerate(members(labels, k)):
        at, weights = slice(starts[cluster], starts[cluster + 1]), residuals.weights[rows]
        reaches[at] = weights @ (residuals.rows[rows] @ lines[at].T) ** 2
    # This is the deviation along each line, times that line's length.
    reaches = np.sqrt(reaches / np.bincount(labels, residuals.weights)[own])
    chance = np.bincount(labels, squared_lengths(residuals.rows)) / counts**2
    real = np.maximum(squares - chance[own] - chance[other], 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        separations = np.sqrt(real * squares) / (reaches + reaches[np.argsort(other * k + own)])
    least: Floats = np.minimum.reduceat(np.nan_to_num(separations), starts[:-1])
    return least / (1 + _LUCKY_ROWS / counts)


def _neighbours(centers: Floats) -> tuple[Indices, Indices]:
    """Pairs of near centers, both ways round and in ascending order."""
    k, squares = len(centers), squared_distances(centers, centers)
    np.fill_diagonal(squares, np.inf)
    count = min(_NEIGHBOURS, k - 1)
    other, own = squares.argpartition(count - 1)[:, :count], np.arange(k)[:, None]
    return np.divmod(np.union1d(own * k + other, other * k + own), k)
