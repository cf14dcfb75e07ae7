"""Each row's nearest other rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..geometry.rows import Rows, stored_width
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .products import lowest
from .search import Index, Scan, SparseScan, index_of

_RECALL_SAMPLE = 128  # rows; each costs an exact search, and the figure is only a guide
_EXACT_SPARSE_ROWS = 50_000  # at 60,000, all pairs take six times as long as a shortlist
_SHORTLIST = 4  # candidates for each neighbour; more raise the recall, and the time


@dataclass(frozen=True)
class Neighbours:
    """Node i stands for row `order[i]`. Its neighbours are other nodes, nearest first."""

    order: Indices  # (nodes,)
    nodes: Indices  # (nodes, neighbours)
    distances: Floats  # (nodes, neighbours), squared
    recall: float | None = None  # the share of true neighbours that an approximate search found


def find_neighbours(rows: Rows, count: int) -> Neighbours:
    """The `count` nearest neighbours of each of some distinct rows."""
    index = index_of(rows, count)
    near = neighbours_in(index, count)
    return near if index.exact else replace(near, recall=_recall(rows, near))


def sparse_neighbours(rows: Rows, leading: Matrix, count: int) -> Neighbours:
    """The same for sparse rows. For many, their `leading` components give a shortlist."""
    if len(rows) <= max(_EXACT_SPARSE_ROWS, _SHORTLIST * count):
        return find_neighbours(rows, count)
    near = neighbours_in(index_of(leading, _SHORTLIST * count), _SHORTLIST * count)
    ordered: Any = rows[near.order]

    def rank(at: slice) -> tuple[Indices, Floats]:
        listed = near.nodes[at]
        askers = np.arange(at.start, at.stop).repeat(listed.shape[1])
        squares = (ordered[askers] - ordered[listed.ravel()]).lengths
        columns, distances = lowest(squares.reshape(listed.shape), count)
        return np.take_along_axis(listed, columns, 1), distances

    blocks = row_blocks(len(rows), _SHORTLIST * count * stored_width(rows))
    nodes, distances = map(np.vstack, zip(*parallel_map(rank, blocks), strict=True))
    near = Neighbours(near.order, nodes, distances)
    return replace(near, recall=_recall(rows, near))


def neighbours_in(index: Index, count: int) -> Neighbours:
    """The `count` nearest neighbours of each row of an index."""
    found, distances = index.search(None, count + 1)
    # A row comes first among its own neighbours, unless a distance has underflowed to a tie.
    tied = np.flatnonzero(found[:, 0] != np.arange(len(found), dtype=np.int32))
    found[tied] = np.where(found[tied] == tied[:, None], found[tied, :1], found[tied])
    return Neighbours(index.order, found[:, 1:].copy(), distances[:, 1:])


def _recall(rows: Rows, near: Neighbours) -> float:
    """Measured on a sample, against an exact search."""
    sample = np.linspace(0, len(rows) - 1, _RECALL_SAMPLE).astype(int)
    exact: Index = Scan(rows) if isinstance(rows, np.ndarray) else SparseScan(rows)
    true = exact.search(rows[near.order[sample]], near.nodes.shape[1] + 1)[0]
    return float((true[:, 1:, None] == near.order[near.nodes[sample, None, :]]).any(axis=2).mean())
