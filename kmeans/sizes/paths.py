"""Loops for a min-cost flow between clusters, by successive shortest paths.

Each cluster hands a quota, which lies within its limits, to one last node. Prices are the nodes'
potentials: every row is always where distance plus price is least, and only the loads are off.
See Ahuja, Magnanti and Orlin, Network Flows (1993), chapter 9.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.compiled.loops import part
from .moves import Array, Entries, Moves, Portions, move, refresh

DONE, FULL, PAUSED = range(3)
_VISITS = 1 << 26  # of pairs in one call, so that Ctrl-C is heard


class Flow(NamedTuple):
    lows: Array
    highs: Array
    quotas: Array
    prices: Array  # this and the rest have the last node too
    surplus: Array
    length: Array  # of the shortest path from a node with a surplus
    waiting: Array  # the same, but infinite once it is final
    ranks: Array  # the bits of `waiting` as integers, whose minimum runs on vectors
    parent: Array
    key: Array  # what the search took the move from the parent to cost
    crumb: float  # a smaller surplus is rounding


@part
def _quota_room(flow: Flow, a: int, b: int) -> float:
    """How much can pass between a cluster and the last node."""
    room: float = flow.highs[a] - flow.quotas[a] if a < b else flow.quotas[b] - flow.lows[b]
    return room


@part
def _relax(moves: Moves, flow: Flow, a: int) -> int:
    """Offer the paths through `a`. Returns the nearest node whose path is not final, or -1."""
    k, prices, length, waiting = len(flow.quotas), flow.prices, flow.length, flow.waiting
    here, price = length[a], prices[a]
    waiting[a] = np.inf
    for b in range(k if a < k else 0):
        offer = here + max(moves.least[a, b] + (prices[b] - price), 0.0)
        shorter = offer < length[b]  # no branch, so that the loop runs on vectors
        length[b] = offer if shorter else length[b]
        waiting[b] = offer if shorter else waiting[b]
        flow.parent[b] = a if shorter else flow.parent[b]
    for b in range(0 if a == k else k, k if a == k else k + 1):
        offer = here + max(prices[b] - price, 0.0)
        if offer < length[b] and _quota_room(flow, a, b) > 0:
            length[b], waiting[b], flow.parent[b] = offer, offer, a
    ranks, lowest, nearest = flow.ranks, flow.ranks[a], -1
    for b in range(k + 1):
        lowest = min(lowest, ranks[b])
    for b in range(k + 1 if lowest < ranks[a] else 0):
        nearest = max(nearest, b if ranks[b] == lowest else -1)
    return nearest


@part
def _search(moves: Moves, flow: Flow) -> int:
    """Dijkstra's search from the nodes with a surplus to as many that fall short.

    Prices then rise so that those paths cost nothing. Returns how many nodes it visited.
    """
    k, node, sources, short = len(flow.quotas), -1, 0, 0
    for b in range(k + 1):
        flow.length[b], flow.waiting[b], flow.parent[b] = np.inf, np.inf, -1
        short += flow.surplus[b] < -flow.crumb
        if flow.surplus[b] > flow.crumb:
            node, sources, flow.length[b], flow.waiting[b] = b, sources + 1, 0, 0
    short, visited, reach = min(short, sources), 0, 0.0
    while node >= 0 and short:
        reach, visited = flow.length[node], visited + 1
        short -= flow.surplus[node] < -flow.crumb
        node = _relax(moves, flow, node)
    for b in range(k + 1):
        if flow.length[b] > reach:
            flow.parent[b] = -1
        if b < k and 0 <= flow.parent[b] < k:
            flow.key[b] = moves.least[flow.parent[b], b]
        flow.prices[b] += max(reach - flow.length[b], 0.0)
    return visited


@part
def _first_hop(moves: Moves, portions: Portions, entries: Entries, flow: Flow, b: int) -> int:
    """The hops before b that pass on one row are one move. Returns where the first of them ends.

    A sliver of that row on the way would otherwise be refilled, and limit each path for ever.
    """
    k, a = len(flow.quotas), flow.parent[b]
    row = portions.row[entries.portion[moves.head[a, b]]]
    while (
        0 <= flow.parent[a] < k
        and portions.row[entries.portion[moves.head[flow.parent[a], a]]] == row
    ):
        a, b = flow.parent[a], a
    return b


@part
def _is_current(moves: Moves, portions: Portions, entries: Entries, flow: Flow, b: int) -> bool:
    """Whether no key on the path to `b` was out of date. This brings them all up to date."""
    k, current = len(flow.quotas), True
    while flow.parent[b] >= 0:
        a = flow.parent[b]
        if max(a, b) < k:
            refresh(moves, portions, entries, a, b)
            current &= moves.least[a, b] <= flow.key[b]
        b = a
    return current


@part
def _capacity(moves: Moves, portions: Portions, entries: Entries, flow: Flow, b: int) -> float:
    """How much the path to `b` can carry at no cost."""
    k, mass = len(flow.quotas), -flow.surplus[b]
    while flow.parent[b] >= 0:
        if max(flow.parent[b], b) == k:
            mass = min(mass, _quota_room(flow, flow.parent[b], b))
        else:
            b = _first_hop(moves, portions, entries, flow, b)
            mass = min(mass, portions.mass[entries.portion[moves.head[flow.parent[b], b]]])
        b = flow.parent[b]
    most: float = min(mass, flow.surplus[b])
    return most


@part
def _carry(
    moves: Moves, portions: Portions, entries: Entries, flow: Flow, b: int, mass: float
) -> None:
    k = len(flow.quotas)
    flow.surplus[b] += mass
    while flow.parent[b] >= 0:
        a = flow.parent[b]
        if max(a, b) < k:
            hop = _first_hop(moves, portions, entries, flow, b)
            a = flow.parent[hop]
            portion = entries.portion[moves.head[a, hop]]
            rest = portions.mass[portion] - mass
            moved = mass if rest > flow.crumb else portions.mass[portion]
            move(moves, portions, entries, portion, b, moved)
            refresh(moves, portions, entries, a, hop)
        elif mass < _quota_room(flow, a, b):
            flow.quotas[min(a, b)] += mass if a < b else -mass
        else:
            flow.quotas[min(a, b)] = flow.highs[a] if a < b else flow.lows[b]
        b = a
    flow.surplus[b] -= mass


@part
def _has_room(moves: Moves, portions: Portions, entries: Entries, flow: Flow, b: int) -> bool:
    hops = 0
    while flow.parent[b] >= 0:
        b, hops = flow.parent[b], hops + 1
    wanted = hops * (len(flow.quotas) + 2 * moves.batch + 2)
    return bool(
        moves.used[0] + hops <= len(portions.row) and moves.used[1] + wanted <= len(entries.key)
    )


def level_loads(moves: Moves, portions: Portions, entries: Entries, flow: Flow) -> int:
    """Move weight until no node has a surplus, the arrays are full, or it is time for a pause."""
    k, visits = len(flow.quotas), 0
    while visits < _VISITS:
        visits += k * _search(moves, flow)
        found = False
        for b in range(k + 1):
            if flow.surplus[b] < -flow.crumb and flow.parent[b] >= 0:
                if not _has_room(moves, portions, entries, flow, b):
                    return FULL
                found = True
                current = _is_current(moves, portions, entries, flow, b)
                mass = _capacity(moves, portions, entries, flow, b) if current else 0.0
                if mass > 0:
                    _carry(moves, portions, entries, flow, b, mass)
        if not found:
            return DONE
    return PAUSED
