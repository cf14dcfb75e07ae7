"""A search that moves centers from where they help least to where they would help most.

After Fritzke's breathing k-means (2020): split a few clusters, converge, drop as many
centers, converge, and keep the result if it is better. Clusters are ranked by what a trial split
gains, not by cost: with many columns, a large true cluster costs more than two small ones that
share a center.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...geometry.distances import distances_to, own_distances, squared_distances, squared_lengths
from ...geometry.merging import cut_tree, merge_tree
from ...geometry.nearest.assignment import Assignment
from ...geometry.nearest.search import assignment_for
from ...geometry.points import Points
from ...geometry.totals import Totals, means_of
from ...runtime.arrays import Floats, Indices
from ...runtime.progress import announce, listening
from ..effort import Effort
from ..lloyd import iterate
from ..solution import is_cheaper

_SEARCH_STEPS = 500  # what a whole search takes as a rule; it decides whether kernels repay loading
_SPLIT_STEPS = 3  # more rank the splits better, at two Lloyd steps each
_WORTHWHILE = 1e-4  # of the cost; a smaller gain counts as a failure, so that the search ends
_HOPELESS = 0.1  # of the cheapest removal; to stop at such gains halves the time on clear clusters
_FEWEST_SPLITS = 5  # at first, as in Fritzke's paper
_OUTWARD = 0.6  # of the way to a far row; less leaves too few rows to the new center
_MOST_MERGED = 256  # clusters; the costs of all pairs take time with the square
_ROUGHLY, _CLOSELY = 1e-3, 1e-4  # tolerances of the inner Lloyd runs

AssignmentFactory = Callable[[Points, int, float], Assignment]  # as `assignment_for`


class _State(NamedTuple):
    centers: Floats
    labels: Indices
    totals: Totals


def swap_search(
    points: Points,
    centers: Floats,
    rng: np.random.Generator,
    effort: Effort,
    factory: AssignmentFactory | None = None,
) -> Floats:
    """Centers for a last Lloyd run, at least as good as Lloyd's method finds from `centers`.

    A `factory` labels the rows by a rule of its own. Its steps take from k to 2k centers.
    """
    if (k := len(centers)) == 1:
        return centers
    search = _Search(points, k, rng, effort, factory)
    best, depth = search.converge(centers, _CLOSELY), min(max(_FEWEST_SPLITS, k // 10), k)
    priorities = np.ones(k)  # they fall for clusters whose split was tried in vain
    removal, in_vain = search.cheapest_removal(best), 0
    while depth and in_vain < 2 and best.totals.cost > 0 and search.steps < effort.search_steps:
        announce("Swapping centers", search.steps)
        halves, gains = search.trial_splits(best)
        in_vain = in_vain + 1 if gains.max() < _HOPELESS * removal else 0
        if in_vain:  # twice in a row means for both kinds of split
            continue
        chosen = np.argsort(-gains * priorities, kind="stable")[:depth]
        priorities[chosen] /= 2
        grown = np.vstack([best.centers, halves[1, chosen]])
        grown[chosen] = halves[0, chosen]
        trial = search.converge(search.reduced(grown, k), _CLOSELY)
        if trial.totals.cost < best.totals.cost * (1 - _WORTHWHILE):
            priorities[:] = 1
        else:
            depth = depth * 3 // 4
        if is_cheaper(trial.totals.cost, best.totals.cost):
            best, removal = trial, search.cheapest_removal(trial)
    return best.totals.means(best.centers, points.spherical)


class _Search:
    """The moves of the search, and a count of the Lloyd steps that they took."""

    def __init__(
        self,
        points: Points,
        k: int,
        rng: np.random.Generator,
        effort: Effort,
        factory: AssignmentFactory | None,
    ) -> None:
        self._points, self._rng, self._effort = points, rng, effort
        # Merges need no margins, and so no kernels. They know nothing of a factory's rule.
        self._merges = k <= _MOST_MERGED and not factory
        factory = factory or partial(assignment_for, margins=not self._merges)
        self._assignment = factory(points, k, _SEARCH_STEPS)
        self._is_outward = True
        self.steps = 0

    def trial_splits(self, state: _State) -> tuple[Floats, Floats]:
        """Split every cluster at once. Returns both halves' centers, and what each split gains."""
        k = len(state.centers)
        halves = self._first_halves(state)
        for _ in range(_SPLIT_STEPS):
            totals = self._assignment.step(halves)
            halves = totals.means(halves, self._points.spherical)
        self.steps += 2 * _SPLIT_STEPS
        a, b = totals.weights.reshape(2, k)
        gains = squared_lengths(halves[:k] - halves[k:]) * a * (b / np.where(a + b > 0, a + b, 1))
        return halves.reshape(2, k, -1), gains

    def reduced(self, centers: Floats, k: int) -> Floats:
        """Let the centers converge, then keep k: by merges, or else those that are missed most."""
        centers, _, totals = self.converge(centers, _ROUGHLY)
        if self._merges:
            tree = merge_tree(squared_distances(centers, centers), totals.weights, k)
            homes = cut_tree(tree, len(centers), k)
            firsts = centers[np.unique(homes, return_index=True)[1]]
            return means_of(Points(centers, totals.weights, self._points.spherical), homes, firsts)
        losses, kept = self._losses(), np.arange(len(centers))
        while len(kept) > k:
            weakest = losses[kept].argmin()
            dropped, kept = centers[kept[weakest]], np.delete(kept, weakest)
            # Its neighbour looked dispensable only because this center was there.
            losses[kept[distances_to(centers, dropped)[kept].argmin()]] = np.inf
        return centers[kept]

    def cheapest_removal(self, state: _State) -> float:
        """The least that one center fewer would cost. `state` is that of the last step."""
        if not self._merges:
            return float(self._losses().min())
        distances = squared_distances(state.centers, state.centers)
        return float(merge_tree(distances, state.totals.weights, len(distances) - 1)[0, 2])

    def _losses(self) -> Floats:
        """For each center of the last step, the rise in cost if its rows had to go elsewhere."""
        assignment = self._assignment
        nearest, second = assignment.margins()
        self.steps += 1
        rises = self._points.weights * (second - nearest)
        return np.bincount(assignment.labels, rises, len(assignment.centers)).astype(np.float64)

    def _first_halves(self, state: _State) -> Floats:
        """By turns, cut each cluster through its center, or start a center towards its far rows.

        Only the second finds a small group on the edge of a large cluster.
        """
        centers, count = state.centers, len(self._points)
        drawn = self._rng.integers(count, size=min(count, 200 * len(centers)))
        self._is_outward = not self._is_outward
        if self._is_outward:
            distances = own_distances(self._points.rows[drawn], centers, state.labels[drawn])
            drawn = drawn[np.argsort(distances, kind="stable")]
        members = np.zeros(len(centers), np.intp)
        members[state.labels[drawn]] = drawn  # the last of each cluster stays
        outward = self._points.at(members) - centers
        if self._is_outward:
            return np.vstack([centers, centers + _OUTWARD * outward])
        return np.vstack([centers - 1e-3 * outward, centers + 1e-3 * outward])

    def converge(self, centers: Floats, tolerance: float) -> _State:
        with listening(None):
            most = int(min(100, 1 + self._effort.search_steps / 6))
            run = iterate(self._assignment, centers, most, tolerance)
        self.steps += run.iterations
        return _State(run.centers, self._assignment.labels.copy(), run.totals)
