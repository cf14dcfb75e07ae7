"""Merge the parts of a partition, two at a time, so as to lower its normalized cut most."""

from collections.abc import Iterator

import numpy as np

from ...runtime.arrays import Indices
from ..graph.weighted import Graph, edge_sources


def mergers(parts: Graph) -> Iterator[tuple[Graph, Indices]]:
    """The graph of parts before and after each merger, and where the first parts lie in it."""
    places = np.arange(len(parts))
    yield parts, places
    while parts.edges.nnz:
        a, b = edge_sources(parts.edges), parts.edges.indices
        leaving = parts.strengths[a] + parts.strengths[b] - 2 * parts.edges.data
        together = leaving / (parts.volumes[a] + parts.volumes[b])
        best = (parts.conductances[a] + parts.conductances[b] - together).argmax()
        kept, absorbed = sorted((a[best], b[best]))
        groups = np.insert(np.arange(len(parts) - 1), absorbed, kept)
        parts, places = parts.merged(groups), groups[places]
        yield parts, places
