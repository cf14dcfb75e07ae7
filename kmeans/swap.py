"""A search that moves centers from where they help least to where they would help most.

After Fritzke's breathing k-means (2020): split a few clusters, settle, drop as many centers, settle,
and keep the result if it is better. Clusters are ranked by what a trial split gains, not by their
cost: with many columns, a large true cluster costs more than two small ones that share a center.
"""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Floats, Indices
from ..geometry.distances import distances_to, squared_lengths
from ..geometry.points import Points
from ..geometry.progress import announce, listening
from ..geometry.totals import Totals
from .assignment import assignment_for
from .effort import Effort
from .lloyd import descend
from .transfers import transfer_rows

_USUAL_STEPS = 500
_SPLIT_STEPS = 3
_WORTHWHILE = 1e-4  # of the cost
_ROUGHLY, _CLOSELY = 1e-3, 1e-4  # tolerances of the inner Lloyd runs


class _State(NamedTuple):
    centers: Floats
    labels: Indices
    totals: Totals


def swap_search(
    points: Points, centers: Floats, rng: np.random.Generator, effort: Effort
) -> Floats:
    """Centers for a last Lloyd run, at least as good as Lloyd's method finds from `centers`."""
    search, k = _Search(points, len(centers), rng, effort), len(centers)
    best = search.finish(centers)
    depth, retries = (min(max(5, k // 10), k) if k > 1 else 0), effort.retries
    appeal = np.ones(k)  # falls for clusters whose split was tried in vain
    while depth and best.totals.cost > 0 and search.steps < effort.search_steps:
        announce("Swapping centers", search.steps)
        halves, gains = search.trial_splits(best)
        chosen = np.argsort(-gains * appeal, kind="stable")[:depth]
        appeal[chosen] /= 2
        grown = np.vstack([best.centers, halves[1, chosen]])
        grown[chosen] = halves[0, chosen]
        trial = search.finish(search.most_useful(grown, k))
        if trial.totals.cost < best.totals.cost * (1 - _WORTHWHILE):
            appeal[:] = 1
        elif depth == 1 and retries > 0:
            depth, retries = min(3, k), retries - 3
        else:
            depth = depth * 3 // 4
        best = min(best, trial, key=lambda state: state.totals.cost)
    return best.totals.means(best.centers, points.spherical)


class _Search:
    """The moves of the search, and a count of the Lloyd steps that they took."""

    def __init__(self, points: Points, k: int, rng: np.random.Generator, effort: Effort) -> None:
        self._points, self._rng, self._effort = points, rng, effort
        self._assignment = assignment_for(points, k, _USUAL_STEPS)
        self.steps = 0

    def finish(self, centers: Floats) -> _State:
        if not self._effort.transfers or self._points.spherical:
            return self._settle(centers, _CLOSELY)
        state = self._settle(centers, 0)
        return self._settle(transfer_rows(self._points, state.labels, state.centers), 0)

    def trial_splits(self, state: _State) -> tuple[Floats, Floats]:
        """Split every cluster at once. Returns both halves' centers, and what each split gains."""
        k = len(state.centers)
        members = np.zeros(k, np.intp)
        drawn = self._rng.integers(len(self._points), size=min(4 * len(self._points), 200 * k))
        members[state.labels[drawn]] = drawn
        nudges = 1e-3 * (self._points.at(members) - state.centers)
        halves = np.vstack([state.centers + nudges, state.centers - nudges])
        for _ in range(_SPLIT_STEPS):
            totals = self._assignment.step(halves)
            halves = totals.means(halves, self._points.spherical)
        self.steps += 2 * _SPLIT_STEPS
        a, b = totals.weights.reshape(2, k)
        gains = squared_lengths(halves[:k] - halves[k:]) * a * (b / np.where(a + b > 0, a + b, 1))
        return halves.reshape(2, k, -1), gains

    def most_useful(self, centers: Floats, k: int) -> Floats:
        """Settle the centers, then keep the k whose rows would lose most without them."""
        centers, labels, _ = self._settle(centers, _ROUGHLY)
        nearest, second = self._assignment.margins()
        losses = np.bincount(labels, self._points.weights * (second - nearest), len(centers))
        kept = np.arange(len(centers))
        while len(kept) > k:
            weakest = losses[kept].argmin()
            dropped, kept = centers[kept[weakest]], np.delete(kept, weakest)
            # Its neighbour looked dispensable only because this center was there.
            losses[kept[distances_to(centers, dropped)[kept].argmin()]] = np.inf
        return centers[kept]

    def _settle(self, centers: Floats, tolerance: float) -> _State:
        with listening(None):
            most = int(min(100, 1 + self._effort.search_steps / 6))
            descent = descend(self._assignment, centers, most, tolerance)
        self.steps += descent.iterations
        return _State(descent.centers, self._assignment.labels.copy(), descent.totals)
