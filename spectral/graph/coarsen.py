"""Ever smaller versions of a graph, made by merging each node with its strongest neighbour."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ...runtime.arrays import Indices
from .weighted import Graph, strongest_columns

WORKING_NODES = 25_000  # a larger graph is labelled at a coarser level; more is finer, but slower
_NODES_PER_CLUSTER = 20  # a level with fewer would be quicker, but blur the small clusters


@dataclass(frozen=True, eq=False)
class Level:
    """A graph, and each node's node at the next level. The last has one node per component."""

    graph: Graph
    parents: Indices  # (nodes,)
    coarser: "Level | None" = None

    def coarsened_to(self, nodes: int, at_least: int) -> tuple["Level", Indices]:
        """The first level of at most `nodes` nodes, or the last one of `at_least`.

        Also returns where each node of this level lies in that one.
        """
        level, places = self, np.arange(len(self.graph), dtype=np.int32)
        while len(level.graph) > nodes and level.coarser and len(level.coarser.graph) >= at_least:
            level, places = level.coarser, level.parents[places]
        return level, places

    def working(self, k: int) -> tuple["Level", Indices]:
        """The level at which to compare k clusters, and where this one's nodes lie in it."""
        return self.coarsened_to(WORKING_NODES, _NODES_PER_CLUSTER * k)


def coarsen(graph: Graph) -> Level:
    """The graph with all its coarser levels. Each has about a third of the nodes."""
    if not graph.edges.nnz:
        return Level(graph, np.arange(len(graph)))
    parents = _aggregates(graph)
    coarser = graph.merged(parents)
    # In many dimensions merging saves few edges, so a large level is not worth its memory.
    while len(coarser) > WORKING_NODES and coarser.edges.nnz > graph.edges.nnz / 2:
        further = _aggregates(coarser)
        parents, coarser = further[parents], coarser.merged(further)
    return Level(graph, parents, coarsen(coarser))


def _aggregates(graph: Graph) -> Indices:
    nodes = np.arange(len(graph) + 1, dtype=np.int32)
    # Small partners keep aggregates even, and the jitter keeps ties from forming long chains.
    preference = np.random.default_rng(0).uniform(1, 1.1, len(graph)) / np.sqrt(graph.volumes)
    # These stay apart, so that coarser levels keep their eigenvectors.
    preference[graph.self_contained] = 0

    def choose(at: slice, band: csr_array) -> Indices:
        return strongest_columns(band, band.data * preference[band.indices], nodes[at])

    partners = np.where(graph.self_contained, nodes[:-1], np.concatenate(graph.map_bands(choose)))
    chosen = csr_array((np.ones(len(graph)), partners, nodes), graph.edges.shape)
    parents: Indices = connected_components(chosen, connection="weak")[1]
    return parents
