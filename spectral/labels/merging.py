"""Merge the parts of a partition, two at a time, so as to lower its normalized cut most."""

from collections.abc import Iterator

import numpy as np

from ...runtime.arrays import Indices
from ..graph.weighted import Graph, edge_sources, group_sums


def mergers(parts: Graph) -> Iterator[Indices]:
    """Each part's cluster, before and after each merger of two that are linked."""
    places = np.arange(len(parts))
    a, b, links = edge_sources(parts.edges), parts.edges.indices, parts.edges.data
    yield places
    while len(links):
        volumes = group_sums(places, parts.volumes)
        count = len(volumes)
        table = np.bincount(a * count + b, links, count**2).reshape(count, count)
        (a, b), strengths = np.nonzero(table), table.sum(axis=1)
        links, conductances = table[a, b], strengths / volumes
        together = (strengths[a] + strengths[b] - 2 * links) / (volumes[a] + volumes[b])
        best = (conductances[a] + conductances[b] - together).argmax()
        kept, absorbed = sorted((a[best], b[best]))
        groups = np.insert(np.arange(count - 1), absorbed, kept)
        apart = groups[a] != groups[b]
        a, b, links, places = groups[a[apart]], groups[b[apart]], links[apart], groups[places]
        yield places
