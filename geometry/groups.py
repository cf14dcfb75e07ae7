"""Rows picked out for statistics and figures: by cluster, or as a sample."""

import numpy as np

from ..runtime.arrays import Floats, Indices
from ..runtime.threads import row_blocks


def members(labels: Indices, k: int) -> list[Indices]:
    """For each of `k` clusters, the positions of its labels in ascending order."""
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")  # a radix sort
    return np.split(order, np.bincount(labels, minlength=k).cumsum()[:-1])


def thinned(labels: Indices, quotas: Floats, sizes: Indices) -> Indices:
    """Positions of about `quotas[j]` rows of each cluster j: all of them in a smaller cluster."""
    rates, rng = quotas / np.maximum(sizes, 1), np.random.default_rng(0)
    return np.concatenate(
        [
            at.start + np.flatnonzero(rng.random(at.stop - at.start) < rates.take(labels[at]))
            for at in row_blocks(len(labels), 1, 1 << 16)
        ]
    )


def any_rows(rows: int, most: int) -> Indices:
    """Up to `most` positions among `rows`, spread at random yet the same on every run."""
    if rows <= most:
        return np.arange(rows)
    starts = np.arange(most + 1) * rows // most
    return np.random.default_rng(0).integers(starts[:-1], starts[1:])
