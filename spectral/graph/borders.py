"""Smooth the borders of a partition by letting each node follow its neighbours."""

import numpy as np
from scipy.sparse import csr_array

from ...runtime.arrays import Indices
from .coarsen import Level
from .weighted import Graph, membership, strongest_columns

_VOTES = 3  # rounds; more would straighten borders further, each at a pass over the edges


def redrawn(graph: Graph, labels: Indices) -> Indices:
    """The (nodes,) labels after a few votes, short of emptying a cluster.

    A vote is one round of label propagation (Raghavan, Albert and Kumara 2007).
    """
    for _ in range(_VOTES):
        voted = np.where(graph.self_contained, labels, _vote(graph, labels))
        empties_a_cluster = not np.bincount(voted, minlength=labels.max() + 1).all()
        if empties_a_cluster or np.array_equal(voted, labels):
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
