"""One k-means job from start to finish: seed, refine, and keep the best of the restarts."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from ..geometry.points import Points
from ..runtime.arrays import Floats
from ..runtime.errors import UsageError
from ..runtime.notes import Note, option
from ..seeding.contract import Seeds
from ..seeding.methods import SEEDERS
from .coreset import fixed_order
from .dataset import Dataset, MemoryPoints, Sample
from .effort import Effort, Search, effort_for
from .lloyd import EXPECTED_STEPS, LloydRun, expected_steps, iterate, solution_of
from .plan import Plan
from .search.choice import Start, improve
from .search.swap import swap_search
from .sizes.limits import PackingError, allowed_ks, limits_for, load_of
from .solution import Solution, is_cheaper
from .stopping import iterate_to_tol
from .trimming.assignment import TrimmedAssignment
from .trimming.radius import trusted_rows

_TELLING_STEPS = 5  # Lloyd steps make most of their gain in these
_ORDERED_CELLS = 2_000_000  # more would take a copy that shows in a job's time and memory
_SORT_CELLS = 40  # sorting takes as long for a row as copying this many


def solve(
    data: Dataset | Points, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None = None
) -> Solution:
    """Cluster the points from `init`, or from seeds."""
    data = MemoryPoints(Sample(data)) if isinstance(data, Points) else data
    if plan.sample and plan.sample >= len(data):
        plan = replace(plan, sample=None)
    if plan.limited:
        return _within_limits(data, k, plan, rng, init)
    if plan.sample or (not data.in_memory and (init is None or plan.trim)):
        return _from_sample(data, k, plan, rng, init)
    return _best(_run(data, k, plan, rng, init) for _ in range(plan.restarts))


def solve_fewest(data: Dataset, plan: Plan, rng: np.random.Generator) -> Solution:
    """`solve` with the smallest k that fits `max_size`. Heavy rows may need more than their sum."""
    ks = allowed_ks(load_of(data), plan)
    k = ks.start
    while True:
        try:
            return solve(data, k, plan, rng)
        except PackingError:
            if k >= ks[-1]:
                raise
            k = min(ks[-1], k + 1 + k // 50)


def _best(runs: Iterable[Solution]) -> Solution:
    return reduce(lambda best, run: run if is_cheaper(run.cost, best.cost) else best, runs)


def _within_limits(
    data: Dataset, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None
) -> Solution:
    """The solution without limits if it meets them, and otherwise one that starts from it."""
    if data.in_memory and data.in_memory.points.sparse:
        raise UsageError("Size limits need dense rows: leave them out, or make the matrix dense.")
    limits = limits_for(load_of(data), k, plan)
    unlimited = replace(plan, min_size=None, max_size=None, balance=None)
    free = solve(data, k, unlimited, rng, init)
    if free.masses is not None and limits.hold(free.masses):
        return replace(free, is_final=True)
    from .sizes.fit import fit_within

    def run(number: int) -> Solution:
        start = solve(data, k, replace(unlimited, restarts=1), rng, init) if number else free
        centers = np.resize(start.centers, (k, data.width))  # equal rows may have to be parted
        centers = centers if plan.swaps or init is None else init
        end = fit_within(data, centers, limits, plan, rng)
        seed_rows = start.seed_rows if len(start.centers) == len(end.centers) else None
        return replace(end, seed_rows=seed_rows, notes=start.notes + end.notes)

    return _best(map(run, range(plan.restarts)))


def _run(
    data: Dataset, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None
) -> Solution:
    if init is not None:
        return _finish(data, _searched(data, init, plan, rng), plan)
    assert data.in_memory
    ordered = _in_fixed_order(data.in_memory) if plan.refine == "swap" else data.in_memory
    searched = MemoryPoints(ordered)
    source = _seed_source(searched, k, plan, rng) if plan.trim else ordered
    seeds = _seeds(source.points, k, plan, rng)
    centers = source.points.at(seeds.rows)
    start = _completed(data, centers, k) if plan.trim else centers
    if plan.trim and plan.refine == "swap":
        start = _untrimmed_start(searched, source, start, plan, rng)
    solution = _finish(data, _searched(searched, start, plan, rng), plan)
    rows = source.numbers(np.array(seeds.rows)) if len(centers) >= len(solution.centers) else None
    return replace(solution, seed_rows=rows, notes=seeds.notes)


def _in_fixed_order(sample: Sample) -> Sample:
    """So that of several optima that are nearly as good, a shuffled file gets the same one."""
    if len(sample.points) * (sample.points.width + _SORT_CELLS) > _ORDERED_CELLS:
        return sample
    order = fixed_order(sample.points)
    return Sample(sample.points.take(order), sample.numbers(order))


def _seed_source(data: Dataset, k: int, plan: Plan, rng: np.random.Generator) -> Sample:
    """The points that are unlikely to be trimmed."""
    sample = data.sample(_effort(data, k, plan).sample_rows, rng)
    trusted = trusted_rows(sample.points, k, plan.trim, rng)
    return Sample(sample.points.take(trusted), sample.numbers(trusted))


def _untrimmed_start(
    data: Dataset, trusted: Sample, centers: Floats, plan: Plan, rng: np.random.Generator
) -> Floats:
    """Of the plain fits of the `trusted` points and of all, the one that trims to a lower cost.

    The first may lack a small cluster, and the second may spend centers on outliers.
    """
    plain, k = replace(plan, trim=0, restarts=1), len(centers)
    sample = MemoryPoints(data.sample(_effort(data, k, plan).sample_rows, rng))
    starts = [
        _searched(MemoryPoints(trusted), centers, plain, rng).centers,
        _completed(data, solve(sample, k, plain, rng).centers, k),
    ]
    brief = replace(plan, max_iter=_TELLING_STEPS)
    return min(starts, key=lambda start: _finish(sample, Start(start), brief).cost)


def _effort(data: Dataset, k: int, plan: Plan) -> Effort:
    return effort_for(
        len(data), data.width, k, plan.max_iter, data.in_memory and data.in_memory.points
    )


def _seeds(points: Points, k: int, plan: Plan, rng: np.random.Generator) -> Seeds:
    seeder, options = (
        SEEDERS[plan.method],
        replace(plan.seed_options, searched=plan.refine == "swap"),
    )
    by_default = (plan.method, plan.trials, plan.refine) == ("kmeans++", None, "swap")
    effort = _effort(MemoryPoints(Sample(points)), k, plan)
    if not (by_default and effort.one_trial) or (plan.trim and effort.search_steps):
        return seeder(points, k, rng, options)
    if effort.search_steps and (
        effort.rounds or effort.search == Search.SWAP
    ):  # it gains more than the trials would
        return seeder(points, k, rng, replace(options, trials=1))
    note = Note(
        f"So low a {option('max_iter')} skips the swap search and the seeder's trials "
        f"(see {option('trials')})."
    )
    return Seeds(seeder(points, k, rng, replace(options, trials=1)).rows, (note,))


def _searched(data: Dataset, centers: Floats, plan: Plan, rng: np.random.Generator) -> Start:
    """The centers after any swap search, which runs on a sample if the rows are many."""
    effort = _effort(data, len(centers), plan)
    is_rough = effort.search == Search.NEIGHBOURHOODS and not plan.trim
    if plan.refine != "swap" or not (plan.swaps and (effort.search_steps or is_rough)):
        return Start(centers)
    # Among many centers, a sample about them would take as long as the search.
    points = data.sample(effort.sample_rows, rng, None if is_rough else centers).points
    if plan.trim:
        return Start(
            swap_search(points, centers, rng, effort, partial(TrimmedAssignment, plan.trim))
        )
    return improve(points, centers, rng, effort)


def _finish(data: Dataset, start: Start, plan: Plan) -> Solution:
    """Lloyd steps on all rows, unless the plan has no refinement."""
    centers, k, max_iter = start.centers, len(start.centers), plan.max_iter
    expected = {"none": 1, "kmeans2": expected_steps(max_iter)}.get(plan.refine, EXPECTED_STEPS)
    if start.rough_steps and plan.tol is None:
        max_iter = _effort(data, k, plan).exact_steps
        expected = max_iter + 1
    whole = data.in_memory
    trimming = (
        TrimmedAssignment(plan.trim, whole.points, k, expected) if plan.trim and whole else None
    )
    rows = trimming or data.steps(k, expected)
    if plan.refine == "none":
        run = LloydRun(centers, rows.step(centers), 0, False)
    elif plan.tol is not None:
        run = iterate_to_tol(data, rows, centers, max_iter, plan.tol)
    else:
        tolerance = _effort(data, k, plan).tolerance if plan.refine == "swap" else 0
        run = iterate(rows, centers, max_iter, tolerance)
    solution = solution_of(rows, run._replace(iterations=run.iterations + start.rough_steps))
    return trimming.trim(solution) if trimming else solution


def _from_sample(
    data: Dataset, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None
) -> Solution:
    """Solve a sample. All rows then refine its centers, unless the user asked for the sample."""
    if plan.sample and plan.sample < k:
        raise UsageError(f"{option('sample', plan.sample)} is too few rows for {k} clusters.")
    sample = data.sample(data.sample_size(k, plan.sample), rng)
    start = solve(MemoryPoints(sample), k, replace(plan, sample=None), rng, init)
    is_part = len(sample.points) < len(data)
    if plan.trim and not data.in_memory:  # the exact radius would take several passes a step
        note = f"The centers and the radius were fitted on a sample of {len(sample.points):,} rows."
        return replace(start, notes=(*start.notes, Note(note)) if is_part else start.notes)
    centers, notes = _completed(data, start.centers, k), start.notes
    if plan.sample:
        end = _finish(data, Start(centers), replace(plan, refine="none"))
        end = replace(end, iterations=start.iterations, converged=start.converged)
    else:
        end = _finish(data, Start(centers), plan)
    if is_part:
        what = "centers were fitted on" if plan.sample else "seeds came from"
        notes += (Note(f"The {what} a sample of {len(sample.points):,} rows."),)
    seed_rows = start.seed_rows if len(centers) == len(start.centers) else None
    return replace(end, seed_rows=seed_rows, notes=notes)


def _completed(data: Dataset, centers: Floats, k: int) -> Floats:
    """Up to k centers, where the sample missed distinct rows."""
    while len(centers) < k:
        rows = data.steps(len(centers), 1)
        rows.step(centers)
        if not len(far := rows.far_rows(k - len(centers))):
            break
        centers = np.vstack([centers, far])
    return centers
