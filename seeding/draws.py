"""Exact draws by w·D, where D is the squared distance to the nearest seed, without a pass per seed.

Rows are proposed by a stale D and accepted with probability new D / stale D. All rows' D is brought
up to date only when the rejections would cost more than that.
"""

from typing import NamedTuple

import numpy as np

from ..geometry.distances import distances_to
from ..geometry.nearest.search import nearest_centers
from ..geometry.points import Points
from ..geometry.rows import stored_width
from ..runtime.arrays import Floats, Indices
from ..runtime.threads import row_blocks

_PROPOSAL_SHARE = 0.15  # of the rows, between two refreshes; fewer take more passes over all
_RUN, _FEWEST_FOR_RUNS = 8, 20_000  # longer runs slow each draw; fewer masses are quickly summed
_MANY_SEEDS = 1000  # with so many to meet, a proposal costs no more than a row of such a pass


def draw(masses: Floats, rng: np.random.Generator, count: int = 1) -> Indices:
    """`count` independent indices, each with probability proportional to its mass."""
    return _Wheel(masses).draw(rng, count)


class _Wheel:
    """A running sum of many masses is slow, so it goes by runs of them, and enters those drawn."""

    def __init__(self, masses: Floats) -> None:
        self._masses, self._by_runs = masses, len(masses) >= _FEWEST_FOR_RUNS
        if self._by_runs:
            whole = len(masses) // _RUN * _RUN
            sums = masses[:whole].reshape(-1, _RUN) @ np.ones(_RUN)
            masses = np.concatenate([[0], sums, [masses[whole:].sum()]])
        self._cumulative = np.cumsum(masses)
        self.total = float(self._cumulative[-1])

    def draw(self, rng: np.random.Generator, count: int) -> Indices:
        # Rounding may reach a total, which would name a row past the last one with any mass.
        marks = np.minimum(rng.random(count) * self.total, np.nextafter(self.total, 0))
        marks.sort()  # on many rows, searches in order are several times faster
        found = self._cumulative.searchsorted(marks, side="right")
        if self._by_runs:
            places = (found - 1) * _RUN + np.arange(_RUN)[:, None]
            within = self._masses.take(places, mode="clip") * (places < len(self._masses))
            within = within.cumsum(axis=0)
            marks = np.minimum(marks - self._cumulative[found - 1], np.nextafter(within[-1], 0))
            found = places[0] + np.count_nonzero(within <= marks, axis=0)
        return rng.permutation(found)


class Batch(NamedTuple):
    """Independent draws. Each stays a fair draw while its D exceeds its threshold."""

    rows: Indices  # (draws,), as are the rest
    distances: Floats
    thresholds: Floats


class Draws:
    """Draws rows by w·D while `seeds` grows, or, if `flat`, by w alone among rows with D > 0.

    Known `ceilings` on every row's D save the first pass over the rows.
    """

    def __init__(
        self,
        points: Points,
        seeds: list[int],
        rng: np.random.Generator,
        flat: bool = False,
        ceilings: Floats | None = None,
    ) -> None:
        self.points, self.seeds = points, seeds
        self._rng, self._flat = rng, flat
        self._covered = int(ceilings is None)  # the seeds that the stale D is exact for
        first = points.at(seeds[:1])[0]
        self._stale = distances_to(points.rows, first) if ceilings is None else ceilings
        self._rebuild()

    def refresh(self) -> Floats:
        """Bring every row's D up to date, and return it."""
        if len(self.seeds) > self._covered:
            recent = self.points.rows[self.seeds[self._covered :]]
            fresh = nearest_centers(self.points.rows, recent).distances
            np.minimum(self._stale, fresh, out=self._stale)
        self._covered = len(self.seeds)
        self._rebuild()
        return self._stale

    def _rebuild(self) -> None:
        masses = self.points.weights * (self._stale > 0 if self._flat else self._stale)
        self._wheel = _Wheel(masses)
        self._proposed = 0
        self._acceptance = 1.0

    def take(self, count: int) -> Batch | None:
        """`count` draws, or None if every row equals a seed."""
        parts: list[Batch] = []
        missing = count
        while missing > 0:
            wanted = int(np.ceil(missing / self._acceptance))
            recent = len(self.seeds) - self._covered
            share = _PROPOSAL_SHARE if recent < _MANY_SEEDS else 1
            if recent and self._proposed + wanted > share * len(self.points):
                self.refresh()
                wanted = missing
            if not self._wheel.total > 0:
                return None
            blocks = row_blocks(wanted, stored_width(self.points.rows), 1 << 23)
            fresh = [self._propose(at.stop - at.start) for at in blocks]
            accepted = sum(len(part.rows) for part in fresh)
            self._acceptance = max(accepted, 0.25) / wanted
            self._proposed += wanted
            missing -= accepted
            parts += fresh
        return Batch(*(np.concatenate(field)[:count] for field in zip(*parts, strict=True)))

    def _propose(self, count: int) -> Batch:
        rows = self._wheel.draw(self._rng, count)
        distances = self._stale[rows]
        thresholds = np.zeros(count) if self._flat else self._rng.random(count) * distances
        if len(self.seeds) > self._covered:
            recent = self.points.rows[self.seeds[self._covered :]]
            fresh = nearest_centers(self.points.rows[rows], recent).distances
            distances = np.minimum(distances, fresh)
        kept = distances > thresholds
        return Batch(rows[kept], distances[kept], thresholds[kept])
