"""The trimmed Lloyd step on rows in blocks, with the same radius as in memory.

A pass totals the rows inside a range of distances that holds the radius, and brings back those in
the range. Where they are too many it brings back their histogram, which narrows the range.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...geometry.distances import squared_lengths
from ...geometry.nearest.search import nearest_centers
from ...geometry.points import Points
from ...geometry.totals import Totals, cluster_totals
from ...runtime.arrays import Floats, Indices
from ..blocks import Blocks
from .held import farthest_within
from .radius import HAIR, last_kept

_BINS = 1 << 14
_MOST_CELLS = 1 << 21  # of the rows that a pass brings back


class _Pass(NamedTuple):
    """The rows inside the range, the weight beyond it, and the rows in it unless too many."""

    inside: Totals
    reach: float  # the largest distance inside
    beyond: float
    histogram: Floats
    rows: list[tuple[Points, Indices, Floats]] | None  # with their labels and distances


class TrimmedSteps:
    """`Steps` for one run on `count` points."""

    radius: float

    def __init__(self, share: float, blocks: Blocks, count: int, spherical: bool) -> None:
        self.spherical, self._share, self._blocks, self._count = spherical, share, blocks, count
        self.labels: Indices = np.empty(0, np.int32)
        self._centers: Floats = np.empty(0)

    def maybe_tied(self) -> Indices:
        return self.labels

    def step(self, centers: Floats) -> Totals:
        low, high = self._first_range(centers)
        self._centers = centers
        while True:
            found = self._pass(low, high)
            total = found.inside.weights.sum() + found.histogram.sum() + found.beyond
            allowance = self._share * total * HAIR - found.beyond
            if found.rows is not None:
                return self._finished(found, allowance / HAIR)
            too_heavy = np.flatnonzero(found.histogram[::-1].cumsum()[::-1] > allowance)
            width = _bin_width(low, high)
            low += int(too_heavy.max(initial=0)) * width
            high = min(high, low + width)
            low = high if width == 1 else low  # one distance is left, and its rows are kept

    def far_rows(self, count: int) -> Floats:
        task = partial(_far_rows, self.radius, self._centers, count)
        merge = partial(_farther, self._centers, count)
        return self._blocks.gather("Filling empty clusters", task, merge)

    def _first_range(self, centers: Floats) -> tuple[int, int]:
        """The radius moves no farther than the centers do."""
        if self._centers.shape != centers.shape:
            return 0, _rank(np.inf)
        last = np.sqrt(self.radius)
        drift = np.sqrt(squared_lengths(centers - self._centers).max()) + 1e-6 * last
        return _rank(max(last - drift, 0) ** 2), _rank((last + drift) ** 2) + 1

    def _pass(self, low: int, high: int) -> _Pass:
        task = partial(_survey, self._centers, self._count, low, high)
        return self._blocks.gather("Trimming", task, _merged)

    def _finished(self, found: _Pass, allowance: float) -> Totals:
        totals, self.radius = found.inside, HAIR * found.reach
        if found.rows:
            distances = np.concatenate([own for _, _, own in found.rows])
            weights = np.concatenate([points.weights for points, _, _ in found.rows])
            self.radius = HAIR * last_kept(distances, weights, allowance)
            for points, labels, own in found.rows:
                if (kept := own <= self.radius).any():
                    totals += cluster_totals(points.take(kept), labels[kept], self._centers)
        return totals


def _rank(distance: float) -> int:
    """Floats that are not negative rise with their bits, so bins of bits suit any scale."""
    return int(np.float64(distance).view(np.int64))


def _bin_width(low: int, high: int) -> int:
    return max(1, -((low - high) // _BINS))


def _survey(centers: Floats, count: int, low: int, high: int, points: Points, _: Indices) -> _Pass:
    labels, distances = nearest_centers(points.rows, centers, 10 * count / len(points))
    ranks = distances.view(np.int64)
    inside, beyond = ranks < low, ranks >= high
    within = np.flatnonzero(~(inside | beyond))
    bins = (ranks[within] - low) // _bin_width(low, high)
    return _Pass(
        cluster_totals(Points(points.rows, points.weights * inside), labels, centers),
        float(distances.max(initial=0, where=inside)),
        float(points.weights @ beyond),
        np.bincount(bins, points.weights[within], _BINS).astype(np.float64),
        [(points.take(within), labels[within], distances[within])] if len(within) else [],
    )


def _merged(a: _Pass, b: _Pass) -> _Pass:
    rows = None if a.rows is None or b.rows is None else a.rows + b.rows
    if rows and sum(len(points) * (points.width + 3) for points, _, _ in rows) > _MOST_CELLS:
        rows = None
    reach = max(a.reach, b.reach)
    return _Pass(a.inside + b.inside, reach, a.beyond + b.beyond, a.histogram + b.histogram, rows)


def _far_rows(radius: float, centers: Floats, count: int, points: Points, _: Indices) -> Floats:
    return farthest_within(radius, points, centers, count)


def _farther(centers: Floats, count: int, a: Floats, b: Floats) -> Floats:
    rows = np.concatenate([a, b])
    return farthest_within(np.inf, Points.unweighted(rows), centers, count) if len(rows) else rows
