"""A search that moves centers from where they help least to where the error is largest.

After Fritzke's breathing k-means (2020): add a few centers, settle, drop as many, settle, and keep
the result if it is better.
"""

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.distances import distances_to
from ..geometry.points import Points
from ..geometry.progress import announce, listening
from .assignment import Assignment, assignment_for
from .lloyd import Descent, descend

_USUAL_STEPS = 500
_WORTHWHILE = 1e-4


def swap_search(points: Points, centers: Floats, rng: np.random.Generator) -> Floats:
    """Centers that cost no more than Lloyd's method reaches from `centers`."""
    k = len(centers)
    assignment = assignment_for(points, k, _USUAL_STEPS)
    best = _settle(assignment, centers)
    depth = min(5, k) if k > 1 else 0
    while depth and best.totals.cost > 0:
        announce("Swapping centers")
        assignment.step(best.centers)
        grown = np.vstack([best.centers, _new_centers(assignment, best, depth, rng)])
        grown = _settle(assignment, grown).centers
        trial = _settle(assignment, _most_useful(assignment, k))
        if trial.totals.cost > best.totals.cost * (1 - _WORTHWHILE):
            depth -= 1
        if trial.totals.cost < best.totals.cost:
            best = trial
    return best.centers


def _settle(assignment: Assignment, centers: Floats) -> Descent:
    with listening(None):
        return descend(assignment, centers, 100, 1e-4)


def _new_centers(
    assignment: Assignment, best: Descent, count: int, rng: np.random.Generator
) -> Floats:
    masses = assignment.points.weights * assignment.margins()[0]
    from ..seeding.draws import draw

    costs = best.totals.costs
    picks = []
    for cluster in np.argsort(-costs, kind="stable")[: min(count, np.count_nonzero(costs))]:
        members = np.flatnonzero(assignment.labels == cluster)
        picks.append(members[draw(masses[members], rng)[0]])
    return assignment.points.at(picks)


def _most_useful(assignment: Assignment, k: int) -> Floats:
    centers = assignment.centers
    nearest, second = assignment.margins()
    losses = np.bincount(
        assignment.labels, assignment.points.weights * (second - nearest), len(centers)
    )
    kept = np.ones(len(centers), bool)
    for _ in range(len(centers) - k):
        dropped = np.flatnonzero(kept)[losses[kept].argmin()]
        kept[dropped] = False
        losses[np.where(kept, distances_to(centers, centers[dropped]), np.inf).argmin()] = np.inf
    return centers[kept]
