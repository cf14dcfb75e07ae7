"""Smooth the borders of a partition by letting each node follow its neighbours."""

import numpy as np
from scipy.sparse import csr_array

from ...runtime.arrays import Indices
from ..graph.coarsen import Level
from ..graph.weighted import Graph, membership, strongest_columns

_VOTES = 3


def redrawn(graph: Graph, labels: Indices) -> Indices:
    """The labels after a few votes, short of emptying a cluster."""
    for _ in range(_VOTES):
        voted = np.where(graph.aloof, labels, _vote(graph, labels))
        emptied = not np.bincount(voted, minlength=labels.max() + 1).all()
        if emptied or np.array_equal(voted, labels):
            break
        labels = voted
    return labels


def lifted(level: Level, labels: Indices) -> Indices:
    """Labels for this level from those of a coarser one, redrawn at each level on the way."""
    if len(labels) == len(level.graph) or not level.coarser:
        return labels
    return redrawn(level.graph, lifted(level.coarser, labels)[level.parents])


def _vote(graph: Graph, labels: Indices) -> Indices:
    """The cluster that each node is most strongly tied to."""
    members = membership(labels, graph.edges.dtype)

    def choose(at: slice, band: csr_array) -> Indices:
        ties = band @ members
        return strongest_columns(ties, ties.data, labels[at])

    return np.concatenate(graph.map_bands(choose))
