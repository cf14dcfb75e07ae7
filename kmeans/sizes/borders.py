"""The Lloyd step within size limits, for many rows, in memory or in shards.

A pass labels all rows by the last prices, and brings back some of them, mostly from near the
borders. Sharing those out anew, so that the limits hold, gives the next prices.
"""

from dataclasses import replace
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from ...geometry.groups import members
from ...geometry.nearest.search import assignment_for
from ...geometry.points import Points
from ...geometry.totals import Totals, cluster_totals
from ...runtime.arrays import Floats, Indices
from ..dataset import Dataset
from .assignment import DistinctRows, LimitedAssignment
from .limits import ROUNDING, Limits
from .passes import Chances, Fetched, crossed_rows, drawn_rows
from .prices import priced_margins
from .transport import Bounds, Shares, transport

_STAGE = "Sharing out rows"
_SHARE = 0.15  # of each cluster counts as its border; steps move about that much at first
_NARROWING = 5  # each pass leaves the loads at least this many times closer to the limits
_FIRST_CROSSED = 16  # for each pair of clusters in a block; too few cost another pass


class Border(NamedTuple):
    """Points that were shared out anew, and their input rows. Other rows leave them `limits`."""

    points: Points
    rows: Indices
    distinct: DistinctRows
    limits: Bounds
    shares: Shares


class BorderSteps:
    """`Steps` for one run. It goes on from `start`, whose sample shows how wide borders are."""

    def __init__(self, limits: Limits, data: Dataset, start: LimitedAssignment) -> None:
        self._limits, self._data = limits, data
        self._sample, self._prices = start.points, start.prices
        self.spherical = start.spherical
        self.labels: Indices = np.empty(0, np.int32)

    def maybe_tied(self) -> Indices:
        return self.labels

    def far_rows(self, count: int) -> Floats:
        search = assignment_for(self._sample, len(self._centers), 1)
        search.step(self._centers)
        return search.far_rows(count)

    def step(self, centers: Floats, share: float = _SHARE) -> Totals:
        """An estimate, from rows that are drawn to stand for all."""
        self._centers, k = centers, len(centers)
        rate = len(self._sample) / self._limits.load.total
        totals, drawn = self._draw(share, Chances(rate / share / 2, rate / 3))
        if not len(drawn.rows):
            return totals
        masses = np.bincount(drawn.labels, drawn.weights, k)
        weights = drawn.weights * (totals.weights[drawn.labels] / masses[drawn.labels])
        totals, border = self._share_out(totals, drawn._replace(weights=weights))
        self._prices = border.shares.prices
        return totals

    def exact(self, centers: Floats) -> tuple[Totals, Border]:
        """The cheapest of all labellings: the border as given, and other rows by its prices.

        Rows that new prices would move join the border, until there are none.
        """
        self._centers, share = centers, _SHARE
        while share * self._limits.load.rows > 2 * len(self._sample):
            self.step(centers, share := share / _NARROWING)
        totals, fetched = self._draw(share, Chances(np.inf))
        while share < 1 and not self._suffices(totals, fetched):
            totals, fetched = self._draw(share := share * _NARROWING, Chances(np.inf))
        most = _FIRST_CROSSED
        while True:
            outcome, border = self._share_out(totals, fetched)
            prices = self._prices, border.shares.prices
            task = partial(crossed_rows, centers, *prices, border.rows, most)
            crossed = self._data.gather(_STAGE, task, add)
            if not any(len(part.rows) for part in crossed):
                return outcome, border
            fetched, most = Fetched.joined([fetched, *crossed]), 4 * most

    def _draw(self, share: float, odds: Chances) -> tuple[Totals, Fetched]:
        task = partial(drawn_rows, self._centers, self._prices, self._widths(share), odds)
        totals, parts = self._data.gather(_STAGE, task, _merged)
        return totals, Fetched.joined(parts)

    def _widths(self, share: float) -> Floats:
        """For each cluster, the margin within which this share of its weight lies."""
        widths = np.full(len(self._centers), np.inf)
        labels, margins = priced_margins(self._sample, self._centers, self._prices)
        for cluster, own in enumerate(members(labels, len(widths)) if share < 1 else []):
            own = own[np.argsort(margins[own])]
            weights = self._sample.weights[own].cumsum()
            wanted = share * weights[-1:].sum()
            if (at := weights.searchsorted(wanted)) < len(own):
                widths[cluster] = margins[own[at]] * wanted / weights[at]
        return widths

    def _left(self, totals: Totals, fetched: Fetched) -> Bounds:
        """The limits, less the rows that were not fetched."""
        k = len(self._centers)
        staying = totals.weights - np.bincount(fetched.labels, fetched.weights, k)
        return self._limits.low - staying, self._limits.high - staying

    def _suffices(self, totals: Totals, fetched: Fetched) -> bool:
        (lows, highs), weight = self._left(totals, fetched), fetched.weights.sum()
        enough = lows.clip(0).sum() <= weight + ROUNDING * self._limits.load.total
        return bool(weight and enough and highs.min() >= 0)

    def _share_out(self, totals: Totals, fetched: Fetched) -> tuple[Totals, Border]:
        points, limits = Points(fetched.values, fetched.weights), self._left(totals, fetched)
        distinct, centers = DistinctRows(points), self._centers
        before = np.empty(len(distinct.rows), np.int32)
        before[distinct.groups] = fetched.labels
        shares = transport(distinct.rows, distinct.weights, centers, limits, self._prices, before)
        if len(moved := np.flatnonzero(shares.labels != before[shares.rows])):
            rows = shares.rows[moved]
            portions = Points(distinct.rows[rows], shares.masses[moved])
            totals += cluster_totals(portions, shares.labels[moved], centers)
            totals += cluster_totals(
                replace(portions, weights=-portions.weights), before[rows], centers
            )
        return totals, Border(points, fetched.rows, distinct, limits, shares)


def _merged(
    a: tuple[Totals, list[Fetched]], b: tuple[Totals, list[Fetched]]
) -> tuple[Totals, list[Fetched]]:
    return a[0] + b[0], a[1] + b[1]
