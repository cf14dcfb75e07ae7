"""Merge a graph's nodes two at a time, in memory that grows with its edges."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from itertools import pairwise

import numpy as np

from ...runtime.arrays import Floats
from ..graph.weighted import Graph

# Of the weight between two groups and of their volumes, all as shares of the graph's volume.
Priority = Callable[[float, float, float], float]


def resolution(tie: float, volume: float, other: float) -> float:
    """The resolution below which modularity prefers the two together (Bonald et al. 2018)."""
    return tie / volume / other


def gain(tie: float, volume: float, other: float) -> float:
    """Half of what their merger adds to modularity (Clauset, Newman and Moore 2004)."""
    return tie - volume * other


def graph_tree(graph: Graph, priority: Priority) -> Floats:
    """The mergers, highest priority first, as a linkage matrix for `cut_tree`.

    It is (nodes - 1, 4): two groups, the weight between them, and their volumes' product.
    """
    total, edges = graph.volumes.sum(), graph.edges
    volumes = dict(enumerate((graph.volumes / total).tolist()))
    targets, weights = edges.indices.tolist(), (edges.data / total).tolist()
    ties = {
        node: dict(zip(targets[start:stop], weights[start:stop], strict=True))
        for node, (start, stop) in enumerate(pairwise(edges.indptr.tolist()))
    }

    def offer(group: int) -> None:
        if own := ties[group]:
            volume = volumes[group]
            best, partner = max((priority(tie, volume, volumes[g]), g) for g, tie in own.items())
            heappush(offers, (-best, group, partner))

    def smallest_two() -> tuple[int, int]:
        found: list[tuple[float, int]] = []
        while len(found) < 2:
            if (entry := heappop(by_volume))[1] in volumes:
                found.append(entry)
        for entry in found:
            heappush(by_volume, entry)
        return found[0][1], found[1][1]

    offers: list[tuple[float, int, int]] = []
    heapify(by_volume := [(volume, group) for group, volume in volumes.items()])
    for group in volumes:
        offer(group)
    tree = np.empty((len(graph) - 1, 4))
    for step in range(len(tree)):
        while offers and not (offers[0][1] in volumes and offers[0][2] in volumes):
            if (group := heappop(offers)[1]) in volumes:
                offer(group)
        a, b = smallest_two()  # no other two without a tie have a higher priority
        if offers and -offers[0][0] > priority(ties[a].get(b, 0), volumes[a], volumes[b]):
            _, a, b = heappop(offers)
        tree[step] = a, b, ties[a].get(b, 0), volumes[a] * volumes[b]
        union = len(graph) + step
        volumes[union] = volumes.pop(a) + volumes.pop(b)
        _unite(ties, a, b, union)
        heappush(by_volume, (volumes[union], union))
        offer(union)
    return tree


def _unite(ties: dict[int, dict[int, float]], a: int, b: int, union: int) -> None:
    own = ties.pop(a)
    for group, tie in ties.pop(b).items():
        own[group] = own.get(group, 0) + tie
    ties[union] = {group: tie for group, tie in own.items() if group not in (a, b)}
    for group, tie in ties[union].items():
        theirs = ties[group]
        theirs.pop(a, 0)
        theirs.pop(b, 0)
        theirs[union] = tie
