"""Lloyd's method: label rows by their nearest center, move centers to their means, repeat."""

from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.distances import squared_lengths
from ..geometry.points import Points
from ..geometry.progress import announce
from ..geometry.totals import Totals
from .assignment import Assignment, assignment_for
from .solution import Solution

USUAL_STEPS = 50
_MOST_STEPS = 10_000  # rounding could in principle make labels cycle
_ROUNDING = 1e-20  # of a cluster's cost: a smaller gain is noise in its sums


class Steps(Protocol):
    """Rows that can take a Lloyd step, in memory or elsewhere."""

    spherical: bool

    def step(self, centers: Floats) -> Totals: ...

    def far_rows(self, count: int) -> Floats: ...


class Descent(NamedTuple):
    """Where Lloyd's method stopped. The totals are those of these centers."""

    centers: Floats
    totals: Totals
    iterations: int
    converged: bool


def descend(rows: Steps, centers: Floats, max_iter: int | None, tolerance: float = 0) -> Descent:
    """Step until no center moves, or a step would gain under `tolerance` of the cost."""
    iterations, limit = 0, max_iter or _MOST_STEPS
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
            return Descent(centers, totals, min(iterations + 1, limit), converged)
        centers, iterations = means, iterations + 1


def run_lloyd(points: Points, centers: Floats, max_iter: int | None = None) -> Solution:
    """Refine `centers` on points in memory."""
    assignment = assignment_for(points, len(centers), min(max_iter or USUAL_STEPS, USUAL_STEPS))
    return solution_of(assignment, descend(assignment, centers, max_iter))


def evaluate(points: Points, centers: Floats) -> Solution:
    """The labels and cost of centers as they stand."""
    assignment = assignment_for(points, len(centers), 1)
    return solution_of(assignment, Descent(centers, assignment.step(centers), 0, False))


def solution_of(assignment: Assignment, descent: Descent) -> Solution:
    """The outcome of the assignment's last descent, less clusters that no row could fill."""
    centers, totals, iterations, converged = descent
    labels, filled = assignment.labels, totals.weights > 0
    if converged and not filled.all():
        centers, labels = centers[filled], (np.cumsum(filled) - 1)[labels]
    return Solution(
        centers, labels, totals.cost, iterations, converged, maybe_tied=assignment.maybe_tied()
    )
