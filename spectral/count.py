"""Estimate k by whichever view suits the rows: as shapes, as clouds, or as a plain mixture."""

import numpy as np

from ..kmeans.plan import Plan
from .centers.count import mixture_count, silhouettes
from .centers.nodes import Placed
from .eigen.solve import Accuracy, smallest_eigenpairs
from .graph.coarsen import Level
from .graph.components import SPECK
from .labels.estimate import MOST_CLUSTERS, rank_counts, vectors_to_estimate

_THIN_DIMENSION = 4.5  # rows of fewer dimensions form shapes, which only the graph can count
_SHOWN = 3


def likeliest_counts(
    level: Level, placed: Placed | None, plan: Plan, accuracy: Accuracy, rng: np.random.Generator
) -> tuple[int, ...]:
    """The estimate of k, and its runners-up."""
    scores = silhouettes(placed) if placed else {}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    if placed and ranked and placed.positions.directional:
        return tuple(ranked[:_SHOWN])
    guess = ranked[0] if ranked else 0
    if not (placed and ranked) or placed.positions.dimension < _THIN_DIMENSION:
        ranked = [*_by_graph(level, plan, accuracy, rng), *ranked]
    if placed and (found := mixture_count(placed, max(guess, ranked[0]), plan, rng)):
        ranked.insert(0, found)
    return tuple(dict.fromkeys(ranked))[:_SHOWN]


def _by_graph(
    level: Level, plan: Plan, accuracy: Accuracy, rng: np.random.Generator
) -> tuple[int, ...]:
    masses = level.coarsened_to(0, 0)[0].graph.sizes  # of the components
    if len(masses) >= min(MOST_CLUSTERS, len(level.graph)):
        return (int(np.count_nonzero(masses >= SPECK * masses.max())),)
    count = vectors_to_estimate(len(level.graph), len(masses))
    working = level.working(count)[0]
    spectrum = smallest_eigenpairs(working, count, accuracy)
    return rank_counts(working, spectrum, len(level.graph), plan, rng)
