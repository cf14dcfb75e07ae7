"""Lloyd's method: label rows by their nearest center, move centers to their means, repeat."""

from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.distances import squared_lengths
from ..geometry.nearest.search import assignment_for
from ..geometry.points import Points
from ..geometry.totals import Totals
from ..runtime.arrays import Floats, Indices
from ..runtime.progress import announce
from .solution import Solution

EXPECTED_STEPS = 50  # of one run; it decides whether kernels repay loading, and no result
_MOST_STEPS = 10_000  # rounding could in principle make labels cycle
_ROUNDING = 1e-20  # of a cluster's cost: a smaller gain is noise in its sums


class Steps(Protocol):
    """Rows that can take a Lloyd step, in memory or elsewhere."""

    spherical: bool
    labels: Indices  # of the last step; none where the rows are elsewhere

    def step(self, centers: Floats) -> Totals: ...

    def far_rows(self, count: int) -> Floats: ...

    def maybe_tied(self) -> Indices: ...


class LloydRun(NamedTuple):
    """Where Lloyd's method stopped. The totals are those of these centers."""

    centers: Floats
    totals: Totals
    iterations: int
    converged: bool


def iterate(rows: Steps, centers: Floats, max_iter: int | None, tolerance: float = 0) -> LloydRun:
    """Step until no center moves, or a step would gain under `tolerance` of the cost."""
    iterations, limit = 0, _MOST_STEPS if max_iter is None else max_iter
    while True:
        announce("Lloyd steps", iterations, max_iter)
        totals = rows.step(centers)
        means = totals.means(centers, rows.spherical)
        gains = totals.weights * squared_lengths(means - centers)
        converged = bool(
            gains.sum() <= tolerance * totals.cost or (gains <= _ROUNDING * totals.costs).all()
        )
        if not totals.weights.all():
            empty = np.flatnonzero(totals.weights == 0)
            far = rows.far_rows(len(empty))
            means[empty[: len(far)]] = far
            converged &= not len(far)
        if converged or iterations == limit:
            return LloydRun(centers, totals, min(iterations + 1, limit), converged)
        centers, iterations = means, iterations + 1


def run_lloyd(points: Points, centers: Floats, max_iter: int | None = None) -> Solution:
    """Refine `centers` on points in memory."""
    rows = assignment_for(points, len(centers), expected_steps(max_iter), margins=False)
    return solution_of(rows, iterate(rows, centers, max_iter))


def expected_steps(max_iter: int | None) -> int:
    return min(max_iter or EXPECTED_STEPS, EXPECTED_STEPS)


def evaluate(rows: Steps, centers: Floats) -> Solution:
    """The labels and cost of centers as they stand."""
    return solution_of(rows, LloydRun(centers, rows.step(centers), 0, False))


def solution_of(rows: Steps, run: LloydRun) -> Solution:
    """The outcome of the last run on these rows, less clusters that no row could fill."""
    centers, totals, iterations, converged = run
    labels, masses = rows.labels, totals.weights
    if converged and not (filled := masses > 0).all():
        centers, labels, masses = centers[filled], (np.cumsum(filled) - 1)[labels], masses[filled]
    tied = rows.maybe_tied()
    return Solution(centers, labels, totals.cost, iterations, converged, None, (), tied, masses)
