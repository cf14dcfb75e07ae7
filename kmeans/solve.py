"""One k-means job from start to finish: seed, refine, and keep the best of the restarts."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.errors import UsageError
from ..geometry.nearest import Nearest
from ..geometry.points import Points
from ..seeding.contract import Seeds
from ..seeding.methods import SEEDERS
from .assignment import assignment_for
from .coreset import coreset
from .effort import effort_for
from .lloyd import USUAL_STEPS, descend, evaluate, run_lloyd, solution_of
from .plan import Plan
from .solution import Solution, is_cheaper
from .swap import swap_search


def solve(
    points: Points, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None = None
) -> Solution:
    """Cluster the points from `init`, or from seeds. Each label names the nearest center."""
    if plan.sample and plan.sample < len(points):
        return _solve_on_sample(points, k, plan, rng, init, plan.sample)
    runs = (_run(points, k, plan, rng, init) for _ in range(plan.restarts))
    return reduce(lambda best, run: run if is_cheaper(run.cost, best.cost) else best, runs)


def check_sample(size: int, k: int) -> None:
    if size < k:
        raise UsageError(f"--sample {size} is too few rows for {k} clusters.")


def _run(
    points: Points, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None
) -> Solution:
    refine = _REFINERS[plan.refine]
    if init is not None:
        return refine(points, init, plan.max_iter, rng)
    seeds = _seeds(points, k, plan, rng)
    solution = refine(points, points.at(seeds.rows), plan.max_iter, rng)
    return replace(solution, seed_rows=np.array(seeds.rows), notes=seeds.notes)


def _seeds(points: Points, k: int, plan: Plan, rng: np.random.Generator) -> Seeds:
    seeder, options = SEEDERS[plan.method], plan.seed_options
    by_default = (plan.method, plan.trials, plan.refine) == ("kmeans++", None, "swap")
    if not (by_default and effort_for(len(points), points.width, k, plan.max_iter).hasty_seeds):
        return seeder(points, k, rng, options)
    note = "So low a --max-iter skips the swap search and the seeder's trials (see --trials)."
    return Seeds(seeder(points, k, rng, replace(options, trials=1)).rows, (note,))


def _solve_on_sample(
    points: Points, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None, size: int
) -> Solution:
    check_sample(size, k)
    sample, chosen = coreset(points, size, rng)
    fit = solve(sample, k, plan, rng, init)
    whole = evaluate(points, fit.centers)
    if len(fit.centers) < k and whole.cost > 0:  # the sample has too few distinct rows
        return solve(points, k, replace(plan, sample=4 * size), rng, init)
    return replace(
        whole,
        iterations=fit.iterations,
        converged=fit.converged,
        seed_rows=None if fit.seed_rows is None else chosen[fit.seed_rows],
        notes=(*fit.notes, f"The centers were fitted on a sample of {size:,} rows."),
    )


def _swap(
    points: Points, centers: Floats, max_iter: int | None, rng: np.random.Generator
) -> Solution:
    """Search, on a sample if the rows are many, then finish with Lloyd steps on all."""
    effort = effort_for(len(points), points.width, len(centers), max_iter)
    if effort.search_steps:
        sample = _summary(points, centers, effort.sample_rows, rng)
        centers = swap_search(sample, centers, rng, effort)
        del sample
    assignment = assignment_for(points, len(centers), USUAL_STEPS)
    return solution_of(assignment, descend(assignment, centers, max_iter, effort.tolerance))


def _summary(points: Points, centers: Floats, size: int, rng: np.random.Generator) -> Points:
    if len(points) <= size:
        return points
    assignment = assignment_for(points, len(centers), USUAL_STEPS)
    assignment.step(centers)
    rough = Nearest(assignment.labels, assignment.margins()[0])
    del assignment  # its bounds can take an eighth of the data's memory
    return coreset(points, size, rng, rough)[0]


_REFINERS: dict[str, Callable[[Points, Floats, int | None, np.random.Generator], Solution]] = {
    "none": lambda points, centers, max_iter, rng: evaluate(points, centers),
    "kmeans2": lambda points, centers, max_iter, rng: run_lloyd(points, centers, max_iter),
    "swap": _swap,
}
