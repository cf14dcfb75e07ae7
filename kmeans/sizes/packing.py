"""Whole weighted rows within the limits, from labels that nearly are.

This is bin packing, so it is a search: a cluster that is off trades rows with a neighbour, which
passes the difference on until a cluster can keep it. A solver takes the small cases that are left.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ...geometry.distances import distances_to, squared_distances
from ...runtime.arrays import Floats, Indices
from .limits import ROUNDING
from .transport import Bounds

_NEIGHBOURS, _OFFERED_ROWS = 24, 48  # with 6 and 16, two more of 40 tight jobs found no packing
_MOST_CHOICES, _MOST_NODES = 2000, 300  # of the solver, which then takes seconds at most


class _Chain(NamedTuple):
    """Trades that end in `cluster` and add `extra` to its load. `moves` maps rows to clusters."""

    cost: float
    cluster: int
    extra: float
    moves: tuple[tuple[int, int], ...]


def packed(
    rows: Floats, weights: Floats, centers: Floats, prices: Floats, limits: Bounds, labels: Indices
) -> bool:
    """Change `labels` towards the limits. Returns whether they now hold."""
    packing = _Packing(rows, weights, centers, prices, limits, labels)
    while packing.is_off().any() and packing.improve():
        pass
    if packing.is_off().any() and len(rows) * len(centers) <= _MOST_CHOICES:
        packing.solve()
    return not packing.is_off().any()


class _Packing:
    def __init__(
        self,
        rows: Floats,
        weights: Floats,
        centers: Floats,
        prices: Floats,
        limits: Bounds,
        labels: Indices,
    ) -> None:
        self._rows, self._centers, self._prices, self._labels = rows, centers, prices, labels
        self._weights = np.r_[weights, 0]  # row -1 is no row
        self._lows, self._highs = limits
        self._crumb = ROUNDING * np.abs(limits).max()
        self._offers: dict[int, dict[int, tuple[Indices, Floats]]] = {}
        self._neighbours: dict[int, Indices] = {}
        self._weigh()

    def is_off(self) -> Floats:
        return self._miss(np.arange(len(self._loads)), 0)

    def improve(self) -> bool:
        """Try each cluster that is off. Every chain of trades lowers the sum of the misses."""
        improved = False
        for cluster in np.flatnonzero(self.is_off()).tolist():
            while self._miss(cluster, 0) and (chain := self._chain(cluster)):
                for row, target in chain.moves:
                    for changed in (self._labels[row], target):
                        self._offers.pop(changed, None)
                    self._labels[row] = target
                self._weigh()
                improved = True
        return improved

    def solve(self) -> None:
        from scipy import optimize, sparse

        weights, (count, k) = self._weights[:-1], (len(self._rows), len(self._centers))
        costs = weights[:, None] * squared_distances(self._rows, self._centers)
        unit = weights.mean()
        once = sparse.kron(sparse.eye(count), np.ones((1, k)))
        loads = sparse.kron(weights[None] / unit, sparse.eye(k))
        found = optimize.milp(
            costs.ravel() / (costs.max() or 1),
            integrality=1,
            bounds=(0, 1),
            constraints=[(once, 1, 1), (loads, self._lows / unit, self._highs / unit)],
            options={"node_limit": _MOST_NODES, "mip_rel_gap": 0.05},
        )
        if found.x is not None:
            self._labels[:] = found.x.reshape(count, k).argmax(axis=1)
            self._weigh()

    def _weigh(self) -> None:
        self._loads = np.bincount(self._labels, self._weights[:-1], len(self._centers))

    def _miss(self, cluster: int | Indices, extra: float | Floats) -> Floats:
        """How far the load would be outside the limits."""
        load = self._loads[cluster] + extra
        miss = np.maximum(self._lows[cluster] - load, load - self._highs[cluster])
        return np.where(miss > self._crumb, miss, 0)

    def _chain(self, source: int) -> _Chain | None:
        """Dijkstra's search for trades that help `source` and leave no other cluster worse off."""
        queue, seen = [_Chain(0.0, source, 0.0, ())], set()
        while queue:
            chain = heapq.heappop(queue)
            is_bearable = self._miss(chain.cluster, chain.extra) <= self._miss(chain.cluster, 0)
            if chain.moves and is_bearable:
                return chain
            if chain.cluster not in seen:
                seen.add(chain.cluster)
                for other in self._nearest(chain.cluster)[:_NEIGHBOURS].tolist():
                    if other not in seen:
                        for longer in self._trades(chain, other):
                            heapq.heappush(queue, longer)
        return None

    def _trades(self, chain: _Chain, b: int) -> list[_Chain]:
        """The best trade with b that b can bear, and the best that it would have to pass on."""
        a, taken = chain.cluster, [row for row, _ in chain.moves[-2:]]
        (given, giving), (got, getting) = self._offer(a, b), self._offer(b, a)
        for row in taken:
            giving = np.where(given == row, np.inf, giving)
        extras = (self._weights[given][:, None] - self._weights[got]).ravel()
        costs = (giving[:, None] + getting).ravel()
        misses, before = self._miss(a, chain.extra - extras), self._miss(a, 0)
        helps = misses <= before if chain.moves else misses < before - self._crumb
        allowed = helps & (costs < np.inf)
        bearable = allowed & (self._miss(b, extras) <= self._miss(b, 0))
        trades = []
        for options in map(np.flatnonzero, (bearable, allowed & ~bearable)):
            if len(options):
                options = options[misses[options] == misses[options].min()]
                best = options[costs[options].argmin()]
                moves = (int(given[best // len(got)]), b), (int(got[best % len(got)]), a)
                made = chain.moves + tuple(move for move in moves if move[0] >= 0)
                trades.append(_Chain(chain.cost + costs[best], b, extras[best], made))
        return trades

    def _nearest(self, a: int) -> Indices:
        """The other clusters, by how little a row of `a` loses there."""
        if a not in self._neighbours:
            stride = 1 + len(self._rows) // (500 * len(self._centers))
            own = np.vstack([self._rows[self._labels == a][::stride], self._centers[a]])
            costs = squared_distances(own, self._centers) + self._prices
            order = np.argsort((costs - costs[:, [a]]).min(axis=0), kind="stable")
            self._neighbours[a] = order[order != a]
        return self._neighbours[a]

    def _offer(self, a: int, b: int) -> tuple[Indices, Floats]:
        """Rows of a, and what each loses in b: the cheapest of several weights, and no row."""
        offers = self._offers.setdefault(a, {})
        if b not in offers:
            own = np.flatnonzero(self._labels == a)
            rows, weights = self._rows[own], self._weights[own]
            rises = distances_to(rows, self._centers[b]) - distances_to(rows, self._centers[a])
            costs = weights * np.maximum(rises + self._prices[b] - self._prices[a], 0)
            by_cost = np.argsort(costs, kind="stable")
            unlike = np.sort(np.unique(weights[by_cost], return_index=True)[1])
            stride = 1 + len(unlike) // _OFFERED_ROWS
            unlike = np.r_[unlike[:_OFFERED_ROWS], unlike[_OFFERED_ROWS::stride]]
            chosen = by_cost[np.union1d(unlike, np.arange(min(2, len(own))))]
            offers[b] = np.r_[own[chosen], -1], np.r_[costs[chosen], 0]
        return offers[b]
