"""A graph's communities, and the fewer clusters that they merge into."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.merging import cut_tree
from ...runtime.arrays import Floats, Indices
from ..graph.weighted import Graph
from .leiden import leiden
from .merging import gain, graph_tree, resolution

_CROWDED = 1 / 3  # communities, over the root of the edge ends; fewer never meet that limit
_RESOLVING = 1 / 4  # times their number; a clique breaks up at a resolution of about that number
_SLIGHT_LOSS = 2e-3  # of modularity: as much as two runs differ
_EVENING = 5  # how far even sizes may outweigh a thin cut; at 0, a cluster shrinks to a fringe


@dataclass(frozen=True)
class Communities:
    """The (nodes,) `labels` that Leiden found at a `resolution`."""

    graph: Graph
    labels: Indices
    resolution: float

    @classmethod
    def find(cls, graph: Graph, resolution: float, rng: np.random.Generator) -> "Communities":
        return cls(graph, leiden(graph, rng, resolution), resolution)

    def at_least(self, count: int, rng: np.random.Generator) -> "Communities":
        """The resolution is raised until there are so many, or one for each node."""
        found, step, before = self, 1.0, 0
        while len(found) < min(count, len(self.graph)):
            # Their number grows a little slower than the resolution, or stalls for a while.
            step = max(1.3, (count / len(found)) ** 1.5, step**2 if len(found) <= before else 0)
            found, before = self.find(self.graph, found.resolution * step, rng), len(found)
        return found

    def resolved(self, rng: np.random.Generator) -> "Communities":
        """Finer ones, where those are as modular.

        Among very many communities, a single edge joins two (Fortunato and Barthélemy 2007).
        """
        if len(self) < _CROWDED * self.graph.edges.nnz**0.5:
            return self
        finer = self.find(self.graph, max(1, _RESOLVING * len(self)), rng)
        return finer if self.modularity - finer.modularity < _SLIGHT_LOSS else self

    def __len__(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def merged(self) -> Graph:
        """The graph with a node for each community."""
        return self.graph.merged(self.labels)

    @property
    def modularity(self) -> float:
        return self.merged.modularity(np.arange(len(self)))

    @cached_property
    def tree(self) -> Floats:
        """How they merge as the resolution falls, as `graph_tree` gives it."""
        return graph_tree(self.merged, resolution)

    def thinnest(self, k: int, rng: np.random.Generator) -> Indices:
        """k clusters with little weight between them, however uneven they are."""
        groups = cut_tree(self.tree, len(self), k)
        # The thinner the cuts, the lower the resolution, and the less the sizes count.
        thickness = _EVENING * k * self.merged.cut_share(groups)
        return leiden(self.graph, rng, thickness / (1 + thickness), groups[self.labels])

    def most_modular(self, k: int, rng: np.random.Generator) -> Indices:
        """k clusters of high modularity."""
        groups = cut_tree(graph_tree(self.merged, gain), len(self), k)
        return leiden(self.graph, rng, self.resolution, groups[self.labels])
