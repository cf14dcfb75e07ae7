"""A search that moves centers from where they help least to where they would help most.

After Fritzke's breathing k-means (2020): split a few clusters, settle, drop as many centers,
settle, and keep the result if it is better. Clusters are ranked by what a trial split gains, not by
cost: with many columns, a large true cluster costs more than two small ones that share a center.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..geometry.distances import distances_to, own_distances, squared_distances, squared_lengths
from ..geometry.merging import TINY, cut_tree, merge_tree, ward_rises
from ..geometry.nearest.assignment import Assignment
from ..geometry.nearest.search import assignment_for, kernels_import
from ..geometry.points import Points
from ..geometry.rows import dense
from ..geometry.totals import Totals, means_of
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import KernelError
from ..runtime.progress import announce, listening
from .effort import Effort, is_filled
from .lloyd import iterate
from .regroup.population import evolve
from .solution import is_cheaper

_SEARCH_STEPS = 500  # what a whole search takes as a rule; it decides whether kernels repay loading
_SPLIT_STEPS = 3  # more rank the splits better, at two Lloyd steps each
_WORTHWHILE = 1e-4  # of the cost; a smaller gain counts as a failure, so that the search ends
_HOPELESS = 0.1  # a split that gains less than this share of the cheapest removal cannot pay for it
_WEIGHT_RANGE = 1e6  # lighter rows would vanish in the float32 sums of the other searches
_RELUCTANCE = 1.5  # to merge the halves of a split again; more tries more swaps, and fails more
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
    if points.sparse and effort.regroup != "sparse" and is_filled(points):
        points = replace(points, rows=np.ascontiguousarray(dense(points.rows)))
    if effort.transfers and not factory:
        found = _regrouped(points, centers, rng, effort)
        if found is not None:
            return found
    search = _Search(points, k, rng, effort, factory)
    best = search.finish(centers)
    price = search.cheapest_removal(best)
    depth, retries = min(max(5, k // 10), k), effort.retries
    appeal = np.ones(k)  # falls for clusters whose split was tried in vain
    hopeless = 0
    while depth and hopeless < 2 and best.totals.cost > 0 and search.steps < effort.search_steps:
        announce("Swapping centers", search.steps)
        halves, gains = search.trial_splits(best)
        hopeless = hopeless + 1 if gains.max() < _HOPELESS * price else 0
        if hopeless:  # twice in a row means for both kinds of split
            continue
        chosen = np.argsort(-gains * appeal, kind="stable")[:depth]
        appeal[chosen] /= 2
        grown = np.vstack([best.centers, halves[1, chosen]])
        grown[chosen] = halves[0, chosen]
        trial = search.finish(search.most_useful(grown, chosen))
        if trial.totals.cost < best.totals.cost * (1 - _WORTHWHILE):
            appeal[:] = 1
        elif depth == 1 and retries > 0:
            depth, retries, appeal = min(3, k), retries - 3, rng.exponential(size=k)
        else:
            depth = depth * 3 // 4
        if is_cheaper(trial.totals.cost, best.totals.cost):
            best, price = trial, search.cheapest_removal(trial)
    return best.totals.means(best.centers, points.spherical)


def _regrouped(
    points: Points, centers: Floats, rng: np.random.Generator, effort: Effort
) -> Floats | None:
    """The outcome of the search that suits this kind of job better, if it could be used."""
    if points.weights.max() > _WEIGHT_RANGE * points.weights.min():
        return None
    if points.sparse:
        from .regroup.sparse import regroup_sparse

        return regroup_sparse(points, centers, rng, effort.rounds)
    if effort.regroup == "small":
        return evolve(points, centers, rng, effort.variants, effort.rounds)
    if kernels_import():
        from .regroup.listed import regroup_listed

        with suppress(KernelError):
            return regroup_listed(points, centers, rng, effort.rounds)
    return None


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
        self._budding = True
        self.steps = 0

    def finish(self, centers: Floats) -> _State:
        return self._settle(centers, _CLOSELY)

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

    def most_useful(self, centers: Floats, split: Indices) -> Floats:
        """Settle the centers, then lose as many as were split: by merges, or those missed least."""
        centers, _, totals = self._settle(centers, _ROUGHLY)
        k = len(centers) - len(split)
        if self._merges:
            return self._merged(centers, totals.weights, split)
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
        np.fill_diagonal(distances, np.inf)
        weights = state.totals.weights + TINY * state.totals.weights.mean()
        return float(ward_rises(distances, weights[:, None], weights).min())

    def _merged(self, centers: Floats, masses: Floats, split: Indices) -> Floats:
        k = len(centers) - len(split)
        distances, added = squared_distances(centers, centers), np.arange(k, len(centers))
        distances[np.r_[split, added], np.r_[added, split]] *= _RELUCTANCE
        homes = cut_tree(merge_tree(distances, masses, k), len(centers), k)
        firsts = centers[np.unique(homes, return_index=True)[1]]
        return means_of(Points(centers, masses, self._points.spherical), homes, firsts)

    def _losses(self) -> Floats:
        """For each center of the last step, the rise in cost if its rows had to go elsewhere."""
        assignment = self._assignment
        nearest, second = assignment.margins()
        self.steps += 1
        rises = self._points.weights * (second - nearest)
        return np.bincount(assignment.labels, rises, len(assignment.centers)).astype(np.float64)

    def _first_halves(self, state: _State) -> Floats:
        """By turns, cut each cluster through its center, or bud a center off towards its far rows.

        Only the second finds a small group on the edge of a large cluster.
        """
        centers, count = state.centers, len(self._points)
        drawn = self._rng.integers(count, size=min(count, 200 * len(centers)))
        self._budding = not self._budding
        if self._budding:
            distances = own_distances(self._points.rows[drawn], centers, state.labels[drawn])
            drawn = drawn[np.argsort(distances, kind="stable")]
        members = np.zeros(len(centers), np.intp)
        members[state.labels[drawn]] = drawn  # the last of each cluster stays
        outward = self._points.at(members) - centers
        if self._budding:
            return np.vstack([centers, centers + 0.6 * outward])
        return np.vstack([centers - 1e-3 * outward, centers + 1e-3 * outward])

    def _settle(self, centers: Floats, tolerance: float) -> _State:
        with listening(None):
            most = int(min(100, 1 + self._effort.search_steps / 6))
            run = iterate(self._assignment, centers, most, tolerance)
        self.steps += run.iterations
        return _State(run.centers, self._assignment.labels.copy(), run.totals)
