"""Each row's nearest other rows."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Floats, Indices, Matrix
from ..geometry.distances import squared_distances
from ..geometry.threads import parallel_map, row_blocks
from .search import Scan, index_of

_RECALL_SAMPLE = 200


@dataclass(frozen=True)
class Neighbours:
    """Node i stands for row `order[i]`. Its neighbours are nodes too, and never include itself."""

    order: Indices
    nodes: Indices
    distances: Floats  # squared
    recall: float | None = None  # the share of true neighbours that an approximate search found


def find_neighbours(rows: Matrix, count: int) -> Neighbours:
    """The `count` nearest neighbours of each of some distinct rows."""
    if count == len(rows) - 1:
        return _all_others(rows)
    index = index_of(rows)
    found, distances = index.search(None, count + 1)
    recall = None if index.exact else _recall(rows, index.order, found)
    node_of = np.empty(len(rows), np.int32)
    node_of[index.order] = np.arange(len(rows))
    # A row comes first among its own neighbours, unless a distance has underflowed to a tie.
    found = np.where(found[:, 1:] == index.order[:, None], found[:, :1], found[:, 1:])
    return Neighbours(index.order, node_of[found], distances[:, 1:], recall)


def _all_others(rows: Matrix) -> Neighbours:
    everyone = np.arange(len(rows), dtype=np.int32)
    nodes = everyone[:-1] + (everyone[:-1] >= everyone[:, None])
    distances = np.empty(nodes.shape)

    def measure(at: slice) -> None:
        distances[at] = np.take_along_axis(squared_distances(rows[at], rows), nodes[at], 1)

    parallel_map(measure, row_blocks(len(rows), len(rows), 1 << 20))
    return Neighbours(everyone, nodes, distances)


def _recall(rows: Matrix, order: Indices, found: Indices) -> float:
    """Measured on a sample, against an exact search."""
    sample = np.linspace(0, len(rows) - 1, _RECALL_SAMPLE).astype(int)
    true = Scan(rows).search(rows[order[sample]], found.shape[1])[0]
    return float((true[:, 1:, None] == found[sample, None, :]).any(axis=2).mean())
