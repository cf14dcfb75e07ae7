"""Clusters of any density, cut from the tree of levels by excess of mass, as in HDBSCAN.

A branch counts only if it is large enough, and stands out by more than chance, so the least size
suits itself to the data. Rows below the pass between two clusters join one, unless they are sparse.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..geometry.distances import squared_lengths
from ..geometry.merging import Forest
from ..geometry.points import Points
from ..geometry.rounding import unrounded
from ..geometry.rows import stored_width
from ..neighbours.find import Neighbours, find_neighbours
from ..neighbours.leading import leading_rows
from ..runtime.arrays import Floats, Indices, Mask, Matrix
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks
from .levels import Densities, Tree, densities, level_tree

# These were tuned on generated shapes and places, and on the scoreboard's tuning half.
_MOST_NEIGHBOURS = 20  # up to this, three times the rows' logarithm
_FEW_NEIGHBOURS, _MOST_SHARE = 8, 0.05  # past so many, more of the rows would blur thin shapes
_SHAPES = 3  # columns; in more, so few neighbours would cut clouds apart
_FEWEST_NEIGHBOURS = 5  # where the least size is small
_LINKED = 0.75  # of the neighbours; the farthest would reach across narrow gaps
_ONE_WAY = 3  # links that the other row need not return; they attach a cluster's fringe
_SPARE_RANKS = 4  # a chance gap outlasts r neighbours at one row in 2**r, so r is log2(rows) + this
_STANDS_OUT, _PER_TRY = 1.0, 0.1  # in standard errors of a level
_LINE = 1.3  # dimensions
_ABOVE_PASS = 0.5  # in level; the background about a cluster lies just below that
_DENSE, _SPARSE = (1, 2), (2, 3)  # below a cluster's level: so much, and so many of its deviations
_CROWDED = 3, 1.5  # a background's weight over the next level's: to show, and once it has shown
_CLEAR = 1.5  # in level, above the pass; chance lifts no patch of a background so far
_SOME_BACKGROUND = 0.01  # of the weight; less may be a chance crowd in one cluster's fringe
_NEARLY_ALL = 0.9  # of the weight; such a branch is the data itself, and its parts are the clusters
_SURE, _LARGE = 1.3, 0.1  # it has parts only if one has so many times the contrast, or this share
_PART = 0.2  # of a cluster in a background; a smaller part that lies apart is noise
_LOOSE = 0.1  # of the weight; if more lies in clumps that are too small, those become rows


class Found(NamedTuple):
    """By point: a number that its cluster shares, or -1, and how far its links reach, squared."""

    clusters: Indices
    reaches: Floats
    least: float
    recall: float | None


@dataclass
class _Branch:
    """A branch that has split: the mergers that are kept within it, and what they are worth."""

    cuts: list[int] = field(default_factory=list)
    stability: float = 0
    excess: float = 0  # of the two sides of its first split, which is not its own


def hdbscan(points: Points, least: float | None, rounded: Indices) -> Found:
    """For at least ten distinct points.

    `least` is a cluster's weight, and `rounded` names the columns of counts and ratings.
    """
    unit = float(np.median(points.weights))
    rows = leading_rows(replace(points, rows=unrounded(points.rows, rounded)))
    count = min(round(3 * math.log(len(points))), _MOST_NEIGHBOURS)
    if rows.shape[1] <= _SHAPES:
        count = min(count, max(_FEW_NEIGHBOURS, round(_MOST_SHARE * len(points))))
    if least is None:
        least = unit * max(int(_LINKED * count), round(len(points) ** 0.5 / 2))
    count = max(_FEWEST_NEIGHBOURS, int(min(count, (least / unit - 1) / _LINKED + 1)))
    clusters, farthest, recall = _cluster(rows, points.weights / unit, count, least / unit)

    def reach(at: slice) -> Floats:
        own = points.rows[at] if points.sparse else points.rows[at].astype(np.float64)
        return squared_lengths(own - points.rows[farthest[at]])

    reaches = parallel_map(reach, row_blocks(len(points), stored_width(points.rows)))
    return Found(clusters, np.concatenate(reaches), least, recall)


def _cluster(
    rows: Matrix, weights: Floats, count: int, least: float
) -> tuple[Indices, Indices, float | None]:
    """Each row's cluster and its farthest link, and the search's recall."""
    near = find_neighbours(rows, count)
    announce("building the tree")
    weights, links = weights[near.order], near.nodes[:, : round(_LINKED * count)]
    found = densities(near, weights)
    is_line = found.dimensions < _LINE  # with no way round a chance gap
    tree = level_tree(links if is_line else _returned(links, near), weights, found)
    pieces = _joined(tree, [])[tree.basins]
    is_loose = ((np.bincount(pieces, weights) < least) & (np.bincount(pieces) > 1))[pieces]
    # Each row of a tight clump has all its neighbours there, so the clumps need links of their own.
    kept, kinds = np.unique(np.where(is_loose, -1 - pieces, np.arange(len(rows))), True, True)[1:]
    if weights[is_loose].sum() > _LOOSE * weights.sum() and len(kept) > count:
        masses = np.bincount(kinds, weights).astype(np.float64)
        own, ends, _ = _cluster(rows[near.order[kept]], masses, count, least)
        clusters, farthest = own[kinds], kept[ends[kinds]]
    else:
        cuts = _cuts(tree, pieces, weights, found, least, _contrast(found, count))
        clusters, farthest = _without_noise(tree, cuts, weights, found, least), links[:, -1]
    places = np.argsort(near.order)
    return clusters[places], near.order[farthest[places]], near.recall


def _returned(links: Indices, near: Neighbours) -> Indices:
    """The links that are near for both rows. The others become repeats of the nearest.

    A row on the edge of a sparse cluster would otherwise reach into a dense one across a clear gap.
    """
    rank = min(int(math.log2(len(links))) + _SPARE_RANKS, near.nodes.shape[1])
    is_kept = near.distances[:, : links.shape[1]] <= near.distances[:, rank - 1].take(links)
    is_kept[:, :_ONE_WAY] = True
    return np.where(is_kept, links, links[:, :1])


def _contrast(found: Densities, count: int) -> float:
    """How far chance lifts a branch's mean level above its pass, with `count` neighbours.

    More rows give chance more tries. Along a line, there is also no way round the lowest dip.
    """
    tries = max(math.log(len(found.levels) / count), 0)
    dip = tries**0.5 if found.dimensions < _LINE else 0
    return float((_STANDS_OUT + _PER_TRY * tries + dip) / count**0.5)


def _joined(tree: Tree, cuts: list[int]) -> Indices:
    """For each basin, the lowest that it is joined to by all mergers but the `cuts`."""
    forest = Forest(basins := tree.basins.max() + 1)
    forest.join(*np.delete(tree.touching, cuts, axis=0).T)
    return forest.roots(np.arange(basins))


def _cuts(
    tree: Tree, pieces: Indices, weights: Floats, found: Densities, least: float, contrast: float
) -> list[int]:
    """The mergers that part the most stable clusters. `pieces` are the graph's, by row."""
    masses, levels, closeness = tree.sums.transpose(2, 0, 1)
    rises = np.where(masses >= least, levels / masses - found.levels[tree.passes, None], 0)
    is_sure = ((rises > _SURE * contrast) | (masses > _LARGE * weights.sum())).all(axis=1)
    excesses = closeness - masses * found.closeness[tree.passes, None]
    sizes = np.bincount(pieces, weights)
    most = _NEARLY_ALL * sizes[sizes >= least].sum()
    split: dict[int, _Branch] = {}

    def best(name: int, excess: float, mass: float) -> _Branch:
        """The branch as one cluster, or else the clusters within it."""
        parts = split.pop(name, _Branch())
        whole = _Branch([], excess - parts.excess)
        if mass > most:
            return parts if is_sure[parts.cuts].any() else whole
        return parts if parts.stability > whole.stability else whole

    stands = (rises > contrast).tolist()
    for merger, names in enumerate(tree.branches.tolist()):
        if all(own or name in split for name, own in zip(names, stands[merger], strict=True)):
            sides = map(best, names, excesses[merger], masses[merger])
            first, second = sorted(sides, key=lambda side: -len(side.cuts))
            first.cuts += [*second.cuts, merger]
            stability = first.stability + second.stability
            split[min(names)] = _Branch(first.cuts, stability, excesses[merger].sum())
        elif max(names) in split:
            split[min(names)] = split.pop(max(names))
    totals = np.bincount(pieces, weights * found.closeness)
    return [cut for name in list(split) for cut in best(name, totals[name], sizes[name]).cuts]


def _without_noise(
    tree: Tree, cuts: list[int], weights: Floats, found: Densities, least: float
) -> Indices:
    """A cluster reaches down to its pass, but has all its dense rows, and none that is sparse."""
    names, of_basin = np.unique(_joined(tree, cuts), return_inverse=True)
    clusters, passes = of_basin[tree.basins], np.full(len(names), -np.inf)
    np.maximum.at(passes, of_basin[tree.touching[cuts]], found.levels[tree.passes[cuts], None])
    # A cluster's level is that of its close rows, but a few near-duplicates must not set it.
    levels = np.minimum(found.levels, _level_of_top(clusters, weights, found, least)[clusters])
    shares = weights * found._replace(levels=levels).closeness
    shares /= np.bincount(clusters, shares)[clusters]
    means = np.bincount(clusters, shares * levels).astype(np.float64)
    rises = np.maximum(levels - means[clusters], 0)
    deviations = np.sqrt(2 * np.bincount(clusters, shares * rises**2))
    dense, sparse = (means - drop - times * deviations for drop, times in (_DENSE, _SPARSE))
    is_spot = _in_background(clusters, weights, found.levels, passes, means)
    floors = np.clip(passes + _ABOVE_PASS, sparse, np.where(is_spot, np.inf, dense))
    masses = weights * (is_member := found.levels >= floors[clusters])
    # Chance lifts patches of a background above the floor too, but cut off from the cluster.
    own = of_basin[tree.touching[:, 0]]
    is_low = is_spot[own] & (found.levels[tree.passes] < floors[own])
    parts = _joined(tree, [*cuts, *np.flatnonzero(is_low)])[tree.basins]
    wanted = np.maximum(least, _PART * np.bincount(clusters, masses))[clusters]
    return np.where(is_member & (np.bincount(parts, masses)[parts] >= wanted), clusters, -1)


def _in_background(
    clusters: Indices, weights: Floats, levels: Floats, passes: Floats, means: Floats
) -> Mask:
    """The clusters whose rows about the pass are an even background, and not their own fringe.

    A fringe thins out level by level, while a background crowds at the pass. So does an even
    cluster that touches another, so a background must show about clusters that rise clear of it.
    """
    bands = np.floor(levels - passes[clusters] - _ABOVE_PASS)
    below, above = (np.bincount(clusters, weights * (bands == band)) for band in (-1, 0))
    shows = (below > _CROWDED[0] * above) & (means > passes + _CLEAR)
    if below[shows].sum() <= _SOME_BACKGROUND * weights.sum():
        return np.zeros(len(passes), bool)
    highest = passes[shows].max() + _ABOVE_PASS
    is_within: Mask = (below > _CROWDED[1] * above) & (passes < highest)
    return is_within


def _level_of_top(clusters: Indices, weights: Floats, found: Densities, least: float) -> Floats:
    """For each cluster, the level above which it weighs `least`, or half of its weight."""
    order, masses = np.lexsort((-found.levels, clusters)), np.bincount(clusters, weights)
    wanted = masses.cumsum() - masses + np.minimum(least, masses / 2)
    places = weights[order].cumsum().searchsorted(wanted).clip(max=len(order) - 1)
    levels: Floats = found.levels[order[places]]
    return levels
