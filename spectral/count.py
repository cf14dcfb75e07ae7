"""The rule for k: valleys decide if there are any, else thin cuts, else communities."""

import numpy as np

from ..geometry.merging import cut_tree
from ..kmeans.plan import Plan
from ..runtime.arrays import Floats, Indices
from .centers.count import mixture_count, smoothed_scores
from .centers.nodes import Placed
from .communities.hierarchy import Communities
from .communities.merging import gain, graph_tree
from .graph.weighted import Graph

# These were chosen together, on the tuning half of the scoreboard and on generated shapes.
_FAINT = 1e-3  # of a node's volume; a tie that is weaker is as good as none
_TOPIC_FLOOR = 3e-3  # a resolution; clumps of near repeats part below it, and are no topics
_WIDEST_GAP, _LEAST_MERIT, _EVENNESS_POWER = 3, 0.85, 1.5
# A gap this wide is no chance, if the next cut is so many nodes' volumes thick and none is stray.
_SURE_GAP, _THICK, _SOME_EVENNESS = 2, 1, 0.1
_WHOLE = 0.02  # a resolution; in many columns, one cloud holds together beyond it
# In a network, a thin cut must cross under this share of the weight, or lose no more modularity
# than chance would, which is this over the root of the number of edges.
_NETWORK_CUT, _CHANCE_MODULARITY = 0.005, 4
_SHOWN = 3  # the estimate and two runners-up, which fit one line of the summary


def network_counts(communities: Communities) -> tuple[int, ...]:
    """The estimate of k for a graph without positions, and its runners-up."""
    graph, tree = communities.graph, communities.tree
    thin, others = _by_gaps(communities, len(graph))
    # Both are by k, from 1.
    cuts = np.r_[0, 2 * tree[::-1, 2].cumsum()]
    losses = np.r_[0, 2 * (tree[:, 3] - tree[:, 2]).cumsum()][::-1]
    chance = _CHANCE_MODULARITY / np.sqrt(graph.edges.nnz / 2)
    thin = [k for k in thin if cuts[k - 1] < _NETWORK_CUT or losses[k - 1] < chance]
    return _first_few([*thin, len(communities), *others])


def point_counts(
    communities: Communities,
    nodes: int,
    placed: Placed | None,
    plan: Plan,
    rng: np.random.Generator,
) -> tuple[int, ...]:
    """The same for a graph of neighbours, of whose `nodes` the communities may know fewer."""
    are_topics = bool(placed and placed.positions.directional)
    whole = _WHOLE if placed and placed.positions.is_wide else 0
    thin, others = _by_gaps(communities, nodes, _TOPIC_FLOOR if are_topics else 0, whole)
    scores = smoothed_scores(placed) if placed else {}
    by_score = sorted(scores, key=scores.__getitem__, reverse=True)
    ranked = [*thin[:2], *by_score[:1], *others[:1], *by_score[1:]]
    if placed and not are_topics:
        guess = max(thin[:1] + by_score[:1], default=1)
        ranked = [*filter(None, [mixture_count(placed, guess, plan, rng)]), *ranked]
    return _first_few(ranked + others or [len(communities)])


def gathered(clusters: Graph, count: int | None, most: int) -> Indices:
    """Each cluster's group. Without a `count`, it is the one of most merit up to `most`."""
    if count is None:
        ranked = _by_gaps(Communities(clusters, np.arange(len(clusters)), 1), len(clusters))[1]
        count = next((number for number in ranked if number <= most), 1)
    return cut_tree(graph_tree(clusters, gain), len(clusters), count)


def _by_gaps(
    communities: Communities, nodes: int, floor: float = 0, whole: float = 0
) -> tuple[list[int], list[int]]:
    """The numbers of clusters that thin cuts part, best first, and then all numbers by merit.

    A number's gap is the logarithm of the range of resolutions at which it stays the best. Cuts are
    thin if that is wide: the next cut then crosses many times more than they do. Small groups that
    stand apart settle the number only if the rest holds together up to the resolution `whole`.
    """
    tree, counts = communities.tree, np.arange(len(communities), 1, -1)
    ties = tree[:, 2] * nodes
    resolutions = (ties + _FAINT) / (tree[:, 3] * nodes) + floor
    next_resolutions = np.r_[communities.resolution, resolutions][:-1]
    gaps = np.log(next_resolutions / resolutions)
    next_ties = np.r_[np.inf, ties][:-1]
    gaps[next_ties == 0] = 0  # one more cluster would cut nothing either
    evenness = _evenness(tree[:, :2].astype(np.intp), communities.merged.sizes)
    merits = np.minimum(gaps, _WIDEST_GAP) * evenness**_EVENNESS_POWER
    order = np.lexsort((-gaps, -merits))
    thin = counts[order[merits[order] >= _LEAST_MERIT]].tolist()
    # A narrow band has weak spots by chance, so there only the widest gap counts.
    is_sure = (gaps >= _SURE_GAP) & (next_ties >= _THICK) & (evenness >= _SOME_EVENNESS)
    sure = counts[is_sure if thin else is_sure & (next_resolutions >= whole)]
    finest = [max([*sure.tolist(), *thin[:1]])] if len(sure) else []
    return finest + thin, counts[order].tolist()


def _evenness(mergers: Indices, sizes: Floats) -> Floats:
    """Before each merger: 1 for clusters of one size, and 0 where one has nearly everything."""
    shares = (sizes / sizes.sum()).tolist()
    for a, b in mergers.tolist():
        shares.append(shares[a] + shares[b])
    terms = -np.log(shares) * shares
    changes = terms[len(sizes) :] - terms[mergers].sum(axis=1)
    entropies = np.r_[terms[: len(sizes)].sum(), changes].cumsum()[:-1]
    evenness: Floats = np.maximum(np.expm1(entropies), 0) / np.arange(len(mergers), 0, -1)
    return evenness


def _first_few(counts: list[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(counts))[:_SHOWN]
