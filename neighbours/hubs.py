"""Correct for hubs: rows that are among nearly everyone's neighbours.

In many noisy columns, a row's nearest are whichever lie closest to a center, even another
cluster's. A tight cluster then holds all the neighbours of a loose one.
See Radovanović, Nanopoulos and Ivanović (2010).
"""

from dataclasses import replace

import numpy as np

from ..runtime.arrays import Matrix
from .find import Neighbours
from .search import index_of

_UNCHOSEN = 0.04  # the share of rows in no list; in embeddings it is about 0.01, in images 0.03
_FEWEST_NEIGHBOURS = 10  # with fewer, many rows are in no list even without hubs
_BULK = 0.99  # the quantile past which a row's remoteness counts no more: outliers stay out


def has_hubs(near: Neighbours) -> bool:
    unchosen = np.mean(np.bincount(near.nodes.ravel(), minlength=len(near.nodes)) == 0)
    return bool(unchosen > _UNCHOSEN and near.nodes.shape[1] >= _FEWEST_NEIGHBOURS)


def without_hubs(rows: Matrix, near: Neighbours) -> Neighbours:
    """Search again, with each row's mean squared distance to its neighbours taken off all to it."""
    remoteness, count = near.distances.mean(axis=1), near.nodes.shape[1]
    remoteness = np.minimum(remoteness, np.quantile(remoteness, _BULK))
    # One more column, in which the queries are 0, adds what each row lacks of the most remote.
    lifted = np.zeros((2, len(rows), rows.shape[1] + 1), np.promote_types(rows.dtype, np.float32))
    lifted[:, :, :-1] = rows[near.order]
    lifted[0, :, -1] = np.sqrt(remoteness.max() - remoteness)
    index = index_of(lifted[0], count)
    found, distances = index.search(lifted[1], count + 1)
    nodes = index.order[found].astype(np.int32)
    others = nodes != np.arange(len(rows))[:, None]
    others[others.all(axis=1), -1] = False
    nodes, distances = nodes[others].reshape(-1, count), distances[others].reshape(-1, count)
    distances += (remoteness.max() - remoteness)[:, None]  # which makes them symmetric
    return replace(near, nodes=nodes, distances=distances)
