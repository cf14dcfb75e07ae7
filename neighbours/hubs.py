"""Correct for hubs: rows that are among nearly everyone's neighbours.

In many noisy columns, a row's nearest are whichever lie closest to a center, even another
cluster's. A tight cluster then holds all the neighbours of a loose one.
See Radovanović, Nanopoulos and Ivanović (2010).
"""

import numpy as np

from ..runtime.arrays import Floats, Indices

_UNCHOSEN = 0.04  # the share of rows in no list; in embeddings it is about 0.01, in images 0.03
_FEWEST_NEIGHBOURS = 10  # with fewer, many rows are in no list even without hubs
_BULK = 0.99  # the quantile past which a row's remoteness counts no more: outliers stay out


def has_hubs(neighbours: Indices) -> bool:
    """`neighbours` is (rows, count), and lists others of the same rows."""
    unchosen = np.mean(np.bincount(neighbours.ravel(), minlength=len(neighbours)) == 0)
    return bool(unchosen > _UNCHOSEN and neighbours.shape[1] >= _FEWEST_NEIGHBOURS)


def hub_penalties(distances: Floats) -> Floats:
    """What to add to squared distances to each row, so that all are as remote as the most remote.

    `distances` is (rows, count), squared, to each row's nearest.
    """
    remoteness = distances.mean(axis=1)
    penalties: Floats = np.maximum(np.quantile(remoteness, _BULK) - remoteness, 0)
    return penalties
