"""Ever smaller versions of a graph, made by merging each node with its strongest neighbour."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..geometry.arrays import Indices
from .graph import Graph, strongest_columns

_ALOOF = 0.1  # of the median conductance


@dataclass(frozen=True, eq=False)
class Level:
    """A graph, and each node's node at the next level. The last level has one node per component."""

    graph: Graph
    parents: Indices | None = None
    coarser: "Level | None" = None

    def descend(self, nodes: int, at_least: int) -> tuple["Level", Indices]:
        """The first level of at most `nodes` nodes, or the last one of `at_least`.

        Also returns where each node of this level lies in that one.
        """
        level, places = self, np.arange(len(self.graph), dtype=np.int32)
        while len(level.graph) > nodes and level.coarser and len(level.coarser.graph) >= at_least:
            level, places = level.coarser, level.parents[places]
        return level, places


def coarsen(graph: Graph) -> Level:
    """The graph with all its coarser levels. Each has about a third of the nodes."""
    if not graph.edges.nnz:
        return Level(graph)
    parents = _aggregates(graph)
    return Level(graph, parents, coarsen(graph.merged(parents)))


def _aggregates(graph: Graph) -> Indices:
    nodes = np.arange(len(graph) + 1, dtype=np.int32)
    # Favouring small partners keeps aggregates even. The jitter keeps ties from forming long chains.
    appeal = np.random.default_rng(0).uniform(1, 1.1, len(graph)) / np.sqrt(graph.volumes)
    # A node that is a cluster by now stays apart, so that coarser levels keep its eigenvector.
    conductances = graph.conductances
    aloof = conductances < _ALOOF * np.median(conductances[graph.strengths > 0])
    appeal[aloof] = 0

    def choose(at: slice, band: csr_array) -> Indices:
        return strongest_columns(band, band.data * appeal[band.indices], nodes[at])

    partners = np.where(aloof, nodes[:-1], np.concatenate(graph.map_bands(choose)))
    chosen = csr_array((np.ones(len(graph)), partners, nodes), graph.edges.shape)
    parents: Indices = connected_components(chosen, connection="weak")[1]
    return parents
