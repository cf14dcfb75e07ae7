"""Smooth the borders of a partition by letting each node follow its neighbours."""

import numpy as np
from scipy.sparse import csr_array, issparse

from ...runtime.arrays import Indices
from ..graph.coarsen import Level
from ..graph.weighted import Graph, membership, strongest_columns

_VOTES = 3
_FEW_CLUSTERS = 24  # for no more, a dense product is the quicker


def redrawn(graph: Graph, labels: Indices) -> Indices:
    """The labels after a few votes, short of emptying a cluster."""
    voters = None
    for _ in range(_VOTES):
        voted = np.where(graph.self_contained, labels, _vote(graph, labels, voters))
        moved = np.flatnonzero(voted != labels)
        if not len(moved) or not np.bincount(voted, minlength=labels.max() + 1).all():
            break
        # Only a node whose neighbour moved can change its mind.
        labels, voters = voted, np.flatnonzero(np.bincount(graph.edges[moved].indices))
    return labels


def lifted(level: Level, labels: Indices) -> Indices:
    """Labels for this level from those of a coarser one, redrawn at each level on the way."""
    if len(labels) == len(level.graph) or not level.coarser:
        return labels
    return redrawn(level.graph, lifted(level.coarser, labels)[level.parents])


def _vote(graph: Graph, labels: Indices, voters: Indices | None) -> Indices:
    """The cluster that each node is most strongly tied to. Only `voters`, if given, are asked."""
    members = membership(labels, graph.edges.dtype)

    def choose(at: slice | Indices, band: csr_array) -> Indices:
        ties = band @ members
        if issparse(ties):
            return strongest_columns(ties, ties.data, labels[at])
        return np.where(graph.strengths[at] > 0, ties.argmax(axis=1), labels[at])

    if voters is not None:
        voted = labels.copy()
        voted[voters] = choose(voters, graph.edges[voters])
        return voted
    if members.shape[1] <= _FEW_CLUSTERS:
        members = members.toarray()
    return np.concatenate(graph.map_bands(choose))
