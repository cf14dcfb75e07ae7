"""Estimate k by whichever view suits the rows: as shapes, as clouds, or as a plain mixture."""

import numpy as np

from ..kmeans.plan import Plan
from .centers.count import mixture_count, silhouettes
from .centers.nodes import Placed
from .eigen.solve import Accuracy, smallest_eigenpairs
from .graph.coarsen import Level
from .graph.components import TINY_COMPONENT
from .labels.estimate import merits_of_counts, vectors_to_estimate

_THIN_DIMENSION = 4.5  # rows of fewer dimensions form shapes, which only the graph can count
_USUAL_MOST, _MOST = 64, 400  # clusters that eigenvalues count at first, and at a second look
_CLEAR_MERIT = 1  # a k that scores less calls for that look
_SHOWN = 3  # the estimate and two runners-up, which fit one line of the summary


def likeliest_counts(
    level: Level,
    placed: Placed | None,
    plan: Plan,
    accuracy: Accuracy,
    rng: np.random.Generator,
    further: bool = True,
) -> tuple[int, ...]:
    """The estimate of k, and its runners-up. A bare graph is searched past 64 only if `further`."""
    if not placed:
        merits = _by_graph(level, _USUAL_MOST, plan, accuracy, rng)
        if further and max(merits) >= _USUAL_MOST and max(merits.values()) < _CLEAR_MERIT:
            merits = _by_graph(level, _MOST, plan, accuracy, rng)
        return tuple(_best_first(merits)[:_SHOWN])
    ranked = _best_first(silhouettes(placed))
    if ranked and placed.positions.directional:
        return tuple(ranked[:_SHOWN])
    guess = ranked[0] if ranked else 0
    if not ranked or placed.positions.dimension < _THIN_DIMENSION:
        ranked = _best_first(_by_graph(level, _USUAL_MOST, plan, accuracy, rng)) + ranked
    if found := mixture_count(placed, max(guess, ranked[0]), plan, rng):
        ranked.insert(0, found)
    return tuple(dict.fromkeys(ranked))[:_SHOWN]


def _by_graph(
    level: Level, most: int, plan: Plan, accuracy: Accuracy, rng: np.random.Generator
) -> dict[int, float]:
    masses = level.coarsened_to(0, 0)[0].graph.sizes  # of the components
    if len(masses) >= min(_USUAL_MOST, len(level.graph)):
        return {int(np.count_nonzero(masses >= TINY_COMPONENT * masses.max())): np.inf}
    count = vectors_to_estimate(len(level.graph), len(masses), most)
    working = level.working(count)[0]
    spectrum = smallest_eigenpairs(working, count, accuracy)
    return merits_of_counts(working, spectrum, len(level.graph), plan, rng)


def _best_first(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)
