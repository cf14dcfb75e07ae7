"""One k-means job from start to finish: seed, refine, and keep the best of the restarts."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.nearest import nearest_centers
from ..geometry.points import Points
from ..seeding.methods import SEEDERS
from .lloyd import run_lloyd
from .plan import Plan
from .solution import Solution
from .swap import swap_search


def solve(
    points: Points, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None = None
) -> Solution:
    """Cluster the points from `init`, or from seeds. Each label names the nearest center."""
    runs = (_run(points, k, plan, rng, init) for _ in range(plan.restarts))
    return min(runs, key=lambda solution: solution.cost)


def _run(
    points: Points, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None
) -> Solution:
    seeds = SEEDERS[plan.method](points, k, rng, plan.seed_options) if init is None else None
    centers = points.at(seeds.rows) if seeds else init
    if plan.refine == "none":
        labels, distances = nearest_centers(points.rows, centers)
        solution = Solution(centers, labels, float(points.weights @ distances))
    else:
        if plan.refine == "swap":
            centers = swap_search(points, centers, rng)
        solution = run_lloyd(points, centers, plan.max_iter)
    if seeds is None:
        return solution
    return replace(solution, seed_rows=np.array(seeds.rows), notes=seeds.notes)
