"""Merge a graph's components down to k, by the distances between their rows."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ...neighbours.search import Index
from ...runtime.arrays import Floats, Indices

Locate = Callable[[Indices], Index]  # an index of the rows that some nodes stand for

# A tiny component has under this share of the k-th largest, or under half of it in a few nodes.
# Higher shares would merge away small true clusters, and lower ones spend clusters on outliers.
_TINY, _FEW_NODES = 0.05, 20
# For a group, and in all. More probes measure the gaps more truly, in more time and memory.
_MOST_PROBES, _PROBE_PAIRS = 256, 1 << 20


def merge_by_distance(components: Indices, sizes: Floats, k: int, locate: Locate) -> Indices:
    """Labels by single linkage. Tiny components join first, so that no cluster is spent on one.

    `components`, `sizes` and the labels are (nodes,).
    """
    masses = np.bincount(components, sizes)
    few = np.bincount(components) <= _FEW_NODES
    solid = masses >= np.where(few, 0.5, _TINY) * np.sort(masses)[-k]
    groups = DisjointSet(range(len(masses)))
    between_solids = []
    for a, b in _spanning_links(components, locate):
        both = solid[groups[a]], solid[groups[b]]
        if all(both):
            between_solids.append((a, b))
        else:
            groups.merge(a, b)
            solid[groups[a]] = any(both)
    for a, b in between_solids[: groups.n_subsets - k]:
        groups.merge(a, b)
    return _numbered(groups)[components]


def _spanning_links(components: Indices, locate: Locate) -> list[tuple[int, int]]:
    """Pairs of components that connect them all, shortest first, after Borůvka (1926).

    A few nodes probe for each group. Each looks at one more neighbour than its group has probes,
    so it sees another group, and every round at least halves their number.
    """
    groups = DisjointSet(range(components.max() + 1))
    shuffled = np.random.default_rng(0).permutation(len(components))
    links: list[tuple[float, int, int]] = []
    while groups.n_subsets > 1:
        each = int(np.clip((_PROBE_PAIRS / groups.n_subsets) ** 0.5, 1, _MOST_PROBES))
        group_of = _numbered(groups)[components]
        probes = shuffled[_first_of_each(group_of[shuffled], each)]
        index = locate(probes)
        probes = probes[index.order]
        own = group_of[probes]
        found, distances = index.search(None, np.bincount(own).max() + 1)
        distances[own[found] == own[:, None]] = np.inf
        gaps = distances.min(axis=1)
        partners = probes[found[np.arange(len(probes)), distances.argmin(axis=1)]]
        by_gap = gaps.argsort(kind="stable")
        for probe in by_gap[np.sort(_first_of_each(own[by_gap], 1))]:
            a, b = int(components[probes[probe]]), int(components[partners[probe]])
            if groups.merge(a, b):
                links.append((gaps[probe], a, b))
    return [(a, b) for _, a, b in sorted(links)]


def _first_of_each(labels: Indices, count: int) -> Indices:
    """The positions of the first `count` entries with each label."""
    order = labels.argsort(kind="stable")
    ranks = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return order[ranks < count]


def _numbered(groups: DisjointSet) -> Indices:
    return np.unique([groups[member] for member in groups], return_inverse=True)[1]
