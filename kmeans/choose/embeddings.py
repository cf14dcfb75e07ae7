"""The choice of k for embeddings, whose clusters hold ever smaller ones.

Evidence then rises with k without end, and a few components do not show which level stands out.
The silhouette in all columns does.
"""

from collections.abc import Mapping

import numpy as np

from ...geometry.directions import have_one_length
from ...geometry.distances import squared_lengths
from ...geometry.groups import members
from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices

_FEWEST_COLUMNS = 200  # with fewer, silhouettes rise until there is a cluster for each column
_THRIFT = 0.08  # twice the clusters must have about this much higher a silhouette


def is_embedding(sample: Points) -> bool:
    """Whether the rows are dense, wide and equally long, and not counts or pixels."""
    if sample.sparse or sample.width < _FEWEST_COLUMNS or sample.rows.min() >= 0:
        return False
    return have_one_length(sample.rows)


def best_silhouette(sample: Points, labellings: Mapping[int, Indices]) -> int:
    """The k whose labels have the best silhouette, with a lean towards few."""
    rows = sample.rows.astype(np.float64)
    rows -= rows.mean(axis=0)
    rows = (rows / (np.abs(rows).max() or 1)).astype(np.float32)
    weights = sample.weights / sample.weights.sum()
    merits = {k: _silhouette(rows, weights, own) / k**_THRIFT for k, own in labellings.items()}
    return max(merits, key=merits.__getitem__)


def _silhouette(rows: Floats, weights: Floats, labels: Indices) -> float:
    """By squared distances, whose mean over a cluster needs only its center and spread."""
    labels, lengths = np.unique(labels, return_inverse=True)[1], squared_lengths(rows)
    masses, everyone = np.bincount(labels, weights), np.arange(len(rows))
    shares = (weights / masses[labels]).astype(rows.dtype)
    centers = np.array([shares[own] @ rows[own] for own in members(labels, len(masses))])
    means = lengths[:, None] - 2 * rows @ centers.T + np.bincount(labels, shares * lengths)
    own = means[everyone, labels] / np.maximum(1 - shares, 1e-6)  # less the row itself
    means[everyone, labels] = np.inf
    other = means.min(axis=1)
    scores = (other - own) / np.maximum(np.maximum(own, other), 1e-30)
    return float(weights @ np.where(shares < 1, scores, 0))
