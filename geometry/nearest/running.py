"""The Lloyd step for large jobs: only rows that change cluster update the totals."""

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.errors import KernelError
from ..distances import squared_lengths
from ..points import Points
from ..totals import Totals
from .assignment import Assignment
from .relabelling import Relabelling

# A running sum that falls below this share of its peak has lost too many digits.
_ERODED = 1e-6


class RunningAssignment(Assignment):
    """Skips the distances that bounds rule out, by a search of the given kind.

    Where that needs kernels and they do not compile, it measures every distance instead.
    """

    _search: Relabelling | None = None

    def __init__(self, points: Points, kind: type[Relabelling]) -> None:
        super().__init__(points)
        self._kind = kind

    def label(self, centers: Floats) -> Indices:
        search = self._kind(self.points.rows, centers)
        try:
            search.update(centers)
        except KernelError:
            return super().label(centers)
        return search.labels

    def step(self, centers: Floats) -> Totals:
        try:
            if not (self._search and self._search.fits(centers) and self._follow(centers)):
                self._search = None  # frees its bounds before the next are made
                self._search = self._kind(self.points.rows, centers, repeated=True)
                self._sums = self._search.update(centers, self.points.weights)
                self._peaks = self._sums[:, -2:].copy()
        except KernelError:
            self._search = None
            return super().step(centers)
        self.centers, self.labels = centers, self._search.labels
        return Totals(self._sums[:, :-2], self._sums[:, -2], self._sums[:, -1])

    def margins(self) -> tuple[Floats, Floats]:
        return (self._search and self._search.margins()) or super().margins()

    def maybe_tied(self) -> Indices:
        return self._search.maybe_tied() if self._search else super().maybe_tied()

    def _follow(self, centers: Floats) -> bool:
        """Carry the totals over to the moved centers. False if they must be summed afresh."""
        assert self._search
        shifts, sums = centers - self.centers, self._sums.copy()
        offsets, weights, costs = sums[:, :-2], sums[:, -2], sums[:, -1]
        costs += weights * squared_lengths(shifts) - 2 * np.einsum("ij,ij->i", shifts, offsets)
        offsets -= weights[:, None] * shifts
        np.maximum(self._peaks, sums[:, -2:], out=self._peaks)
        sums += self._search.update(centers, self.points.weights)
        self._sums = sums
        return bool((sums[:, -2:] >= _ERODED * self._peaks).all())
