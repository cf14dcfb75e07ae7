"""Each row's nearest other rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..geometry.rows import Rows, stored_width
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .hubs import has_hubs, hub_penalties
from .products import lowest
from .search import Cells, Index, Scan, SparseScan, index_of

_RECALL_SAMPLE = 128  # rows; each costs an exact search, and the figure is only a guide
_EXACT_SPARSE_ROWS = 50_000  # at 60,000, all pairs take six times as long as a shortlist
_HUB_SAMPLE = 1 / 8  # of the rows; with fewer, a small cluster would have none, and seem remote
_SHORTLIST = 4  # candidates for each neighbour; more raise the recall, and the time


@dataclass(frozen=True)
class Neighbours:
    """Node i stands for row `order[i]`. Its neighbours are other nodes, nearest first."""

    order: Indices  # (nodes,)
    nodes: Indices  # (nodes, neighbours)
    distances: Floats  # (nodes, neighbours), squared
    recall: float | None = None  # the share of true neighbours that an approximate search found


def find_neighbours(rows: Rows, count: int, corrects_hubs: bool = False) -> Neighbours:
    """The `count` nearest neighbours of each of some distinct rows.

    If they have hubs, those may be corrected for, which raises the distances at both ends.
    """
    index, near, penalties = index_of(rows, count), None, None
    if corrects_hubs and isinstance(index, Cells):
        penalties = _sampled_penalties(index, count)
    else:
        near = neighbours_in(index, count)
        if corrects_hubs and has_hubs(near.nodes):
            penalties = hub_penalties(near.distances)
    if penalties is not None and isinstance(index, Scan | Cells):
        index.penalties[index.order] = penalties
        near = neighbours_in(index, count)
        np.add(near.distances, penalties[:, None], out=near.distances)
    near = near or neighbours_in(index, count)
    return near if index.exact else replace(near, recall=_recall(rows, near, penalties))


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
    # A row comes first among its own neighbours, but for penalties and ties by underflow.
    is_other = found != np.arange(len(found), dtype=np.int32)[:, None]
    is_other[is_other.all(axis=1), -1] = False
    shape = len(found), count
    return Neighbours(
        index.order, found[is_other].reshape(shape), distances[is_other].reshape(shape)
    )


def _sampled_penalties(index: Cells, count: int) -> Floats | None:
    """By node, or None without hubs. Neighbours among a sample tell that in far less time."""
    is_sampled = np.random.default_rng(0).random(len(index.order)) < _HUB_SAMPLE
    rough = neighbours_in(index.among(is_sampled), count)
    is_sampled = is_sampled[index.order]
    among_sample = np.maximum(is_sampled.cumsum() - 1, 0)[rough.nodes[is_sampled]]
    return hub_penalties(rough.distances) if has_hubs(among_sample) else None


def _recall(rows: Rows, near: Neighbours, penalties: Floats | None = None) -> float:
    """Measured on a sample, against an exact search."""
    sample = np.linspace(0, len(rows) - 1, _RECALL_SAMPLE).astype(int)
    exact: Index = Scan(rows) if isinstance(rows, np.ndarray) else SparseScan(rows)
    if penalties is not None and isinstance(exact, Scan):
        exact.penalties[near.order] = penalties
    true = exact.search(rows[near.order[sample]], near.nodes.shape[1] + 1)[0]
    return float((true[:, :, None] == near.order[near.nodes[sample, None, :]]).any(axis=1).mean())
