"""A graph's first k eigenpairs, which are found only when something asks for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.memory import require_memory
from ...runtime.notes import Note
from ...runtime.threads import thread_limit
from ..graph.coarsen import coarsen
from ..graph.weighted import Graph
from .solve import Accuracy, Spectrum, bytes_needed, smallest_eigenpairs


@dataclass(frozen=True, eq=False)
class Embedding:
    graph: Graph
    count: int
    accuracy: Accuracy

    @cached_property
    def spectrum(self) -> Spectrum:
        graph, count = self.graph, self.count
        require_memory(
            bytes_needed(len(graph), count, self.accuracy),
            f"Finding {count:,} eigenvectors of {len(graph):,} nodes",
            "Ask for fewer clusters, or for no output that needs them.",
        )
        pieces, components = connected_components(graph.edges, directed=False)
        if pieces >= count:
            return self._null_space(components)
        with thread_limit(None):
            spectrum = smallest_eigenpairs(coarsen(graph), count, self.accuracy)
        spectrum.values[:pieces] = 0
        return spectrum

    @property
    def is_known(self) -> bool:
        return "spectrum" in vars(self)

    def _null_space(self, components: Indices) -> Spectrum:
        """Each of the largest components is an eigenvector of eigenvalue 0, as is the rest."""
        ranks = (-np.bincount(components, self.graph.sizes)).argsort(kind="stable").argsort()
        groups = np.minimum(ranks, self.count - 1)[components]
        volumes = np.bincount(groups, self.graph.volumes)
        heights = np.diag(volumes**-0.5).astype(self.accuracy.dtype)
        return Spectrum(np.zeros(self.count), heights[groups])


@dataclass(frozen=True, eq=False)
class RowEigenpairs:
    """An embedding by input row. `nodes` has each row's node, or -1."""

    embedding: Embedding
    nodes: Indices

    @property
    def are_known(self) -> bool:
        return self.embedding.is_known

    @property
    def values(self) -> Floats:
        return self.embedding.spectrum.values

    @cached_property
    def vectors(self) -> Matrix:
        vectors: Matrix = self.embedding.spectrum.vectors[self.nodes]
        vectors[self.nodes < 0] = np.nan
        return vectors

    @property
    def notes(self) -> tuple[Note, ...]:
        if not self.are_known or (spectrum := self.embedding.spectrum).converged:
            return ()
        return (Note(f"The eigenvectors did not converge (residual {spectrum.residual:.1e})."),)
