"""Each row's nearest other rows."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.groups import any_rows
from ...runtime.arrays import Floats, Indices, Matrix
from .search import Index, Scan, index_of

_RECALL_SAMPLE = 128


@dataclass(frozen=True)
class Neighbours:
    """Node i stands for row `order[i]`. Its neighbours are other nodes, nearest first."""

    order: Indices
    nodes: Indices
    distances: Floats  # squared
    recall: float | None = None  # the share of true neighbours that an approximate search found

    @property
    def dimension(self) -> float:
        """That of the rows around a typical one, from how fast its neighbours recede.

        After Levina and Bickel (2004).
        """
        distances = self.distances[any_rows(len(self.distances), 1000), :10] + np.finfo(float).tiny
        logs = np.log(distances)
        rate = np.median((logs[:, -1:] - logs).sum(axis=1)) / max(1, logs.shape[1] - 1)
        return 2 / float(rate) if rate > 0 else np.inf


def find_neighbours(rows: Matrix, count: int) -> Neighbours:
    """The `count` nearest neighbours of each of some distinct rows."""
    index = index_of(rows, count)
    near = neighbours_in(index, count)
    return near if index.exact else replace(near, recall=_recall(rows, near))


def neighbours_in(index: Index, count: int) -> Neighbours:
    """The `count` nearest neighbours of each row of an index."""
    found, distances = index.search(None, count + 1)
    # A row comes first among its own neighbours, unless a distance has underflowed to a tie.
    tied = np.flatnonzero(found[:, 0] != np.arange(len(found), dtype=np.int32))
    found[tied] = np.where(found[tied] == tied[:, None], found[tied, :1], found[tied])
    return Neighbours(index.order, found[:, 1:].copy(), distances[:, 1:])


def _recall(rows: Matrix, near: Neighbours) -> float:
    """Measured on a sample, against an exact search."""
    sample = np.linspace(0, len(rows) - 1, _RECALL_SAMPLE).astype(int)
    true = Scan(rows).search(rows[near.order[sample]], near.nodes.shape[1] + 1)[0]
    return float((true[:, 1:, None] == near.order[near.nodes[sample, None, :]]).any(axis=2).mean())
