"""scikit-learn's rule for the end of Lloyd's method: the centers have hardly moved."""

import numpy as np

from ..geometry.distances import squared_lengths
from ..geometry.totals import Totals
from ..runtime.arrays import Floats
from .dataset import Dataset
from .lloyd import LloydRun, Steps, iterate


def iterate_to_tol(
    data: Dataset, rows: Steps, centers: Floats, max_iter: int | None, tol: float
) -> LloydRun:
    """Step until the centers' squared shifts sum to `tol` times the columns' mean variance."""
    whole = data.steps(1, 1).step(origin := centers[:1])
    variance = whole.cost / whole.weights[0] - squared_lengths(whole.means(origin) - origin)[0]
    watched = _Watched(rows, tol * max(variance, 0) / data.width)
    run = iterate(watched, centers, max_iter)
    return run._replace(iterations=watched.moves) if watched.at_rest else run


class _Watched:
    """`Steps` whose totals ask for no further move after a small one."""

    def __init__(self, rows: Steps, least_shift: float) -> None:
        self._rows, self._least_shift, self.spherical = rows, least_shift, rows.spherical
        self.far_rows, self.maybe_tied = rows.far_rows, rows.maybe_tied
        self.moves, self.at_rest = -1, False

    def step(self, centers: Floats) -> Totals:
        totals = self._rows.step(centers)
        self.labels, self.moves = self._rows.labels, self.moves + 1
        if self.moves:
            self.at_rest = squared_lengths(centers - self._centers).sum() <= self._least_shift
        self._centers: Floats = centers
        if self.at_rest:
            return Totals(np.zeros_like(centers), totals.weights, totals.costs)
        return totals
