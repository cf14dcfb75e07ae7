"""Agglomerate weighted groups: join the two whose union raises the cost least, and repeat.

By default that is Ward's method (1963). Distances follow Lance and Williams (1967).
"""

from collections.abc import Callable

import numpy as np

from ..runtime.arrays import Floats, Indices

Cost = Callable[[Floats, Floats], Floats]  # of groups, from their weights and scatters

TINY = 1e-30  # of the mean weight; it stands in for that of an empty group


def ward_rises(distances: Floats, weights: Floats, others: Floats) -> Floats:
    """The scatter that a merger adds, from the squared distance between the two means."""
    return distances * (weights * (others / (weights + others)))


def spherical_cost(weights: Floats, scatters: Floats) -> Floats:
    """The cost of rows of length 1 about a center of length 1."""
    costs: Floats = 2 * scatters / (1 + np.sqrt(np.maximum(1 - scatters / weights, 0)))
    return costs


def merge_tree(
    distances: Floats,
    weights: Floats,
    fewest: int = 1,
    cost: Cost | None = None,
    scatters: Floats | None = None,
) -> Floats:
    """The mergers from m groups down to `fewest`, as a linkage matrix like SciPy's.

    Args:
        distances: (m, m), squared, between the groups' means. It is overwritten.
        weights: (m,).
        cost: In place of the scatter. It needs `scatters`.
        scatters: (m,), each group's weighted sum of squared distances from its mean.

    Returns:
        (m - fewest, 4): two nodes, the rise in cost, and their union's weight. The groups are nodes
        0 to m - 1, and merger i makes node m + i.
    """
    count, weights = len(weights), weights + TINY * weights.mean()
    scatters = np.zeros(count) if scatters is None else scatters.copy()
    costs = cost(weights, scatters) if cost else scatters
    nodes, tree = list(range(count)), np.empty((max(count - fewest, 0), 4))
    is_left = np.ones(count, bool)
    np.fill_diagonal(distances, np.inf)

    def find_partners(groups: Indices | slice) -> tuple[Indices, Floats]:
        own = weights[groups, None]
        rises = ward_rises(distances[groups], own, weights)
        if cost:
            is_barred = np.isinf(rises)
            together = scatters[groups, None] + scatters + np.where(is_barred, 0, rises)
            rises = cost(own + weights, together) - costs[groups, None] - costs
            rises[is_barred] = np.inf
        return rises.argmin(axis=1), rises.min(axis=1)

    partners, least = find_partners(slice(None))
    for step in range(len(tree)):
        first = int(least.argmin())
        a, b = sorted((first, int(partners[first])))
        total, gap = weights[a] + weights[b], distances[a, b]
        share, rest = weights[b] / total, weights[a] / total
        tree[step] = nodes[a], nodes[b], least[first], total
        nodes[a], is_left[b], least[b] = count + step, False, np.inf
        if step + 1 == len(tree):
            break
        scatters[a] += scatters[b] + gap * share * weights[a]
        weights[a] = total
        if cost:
            costs[a] = cost(weights[a : a + 1], scatters[a : a + 1])[0]
        distances[a] = distances[:, a] = (
            rest * distances[a] + share * distances[b] - rest * share * gap
        )
        distances[:, b] = np.inf
        # Other groups may now prefer `a`, but then the partner of `a` gives a merger as cheap.
        partners[a] = b
        stale = np.flatnonzero(is_left & ((partners == a) | (partners == b)))
        partners[stale], least[stale] = find_partners(stale)
    return tree


def cut_tree(tree: Floats, leaves: int, count: int) -> Indices:
    """Each leaf's cluster when `count` are left, numbered in the order of their first leaves."""
    children = tree[: leaves - count, :2].astype(np.intp)
    roots = np.arange(leaves + len(children))
    roots[children] = leaves + np.arange(len(children))[:, None]
    while not np.array_equal(higher := roots[roots], roots):
        roots = higher
    firsts = np.full(len(roots), leaves)
    np.minimum.at(firsts, roots[:leaves], np.arange(leaves))
    own = firsts[roots[:leaves]]
    clusters: Indices = ((own == np.arange(leaves)).cumsum() - 1)[own]
    return clusters


class Forest:
    """Disjoint sets of nodes, many of which are joined at once. A set's root is its lowest node."""

    def __init__(self, nodes: int) -> None:
        self._parents: Indices = np.arange(nodes)

    def roots(self, nodes: Indices) -> Indices:
        found: Indices = self._parents[nodes]
        while not np.array_equal(higher := self._parents[found], found):
            self._parents[nodes] = found = higher
        return found

    def join(self, first: Indices, second: Indices) -> None:
        while (apart := (first := self.roots(first)) != (second := self.roots(second))).any():
            first, second = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
            np.minimum.at(self._parents, second, first)
            self.roots(second)  # which halves the new paths at each step
