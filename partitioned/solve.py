"""One k-means job over shards: solve it on a weighted sample, then take Lloyd steps on all rows."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.totals import Totals
from ..kmeans import solve as in_memory
from ..kmeans.effort import effort_for
from ..kmeans.lloyd import Descent, descend
from ..kmeans.plan import Plan
from ..kmeans.solution import Solution
from ..kmeans.swap import swap_search
from .budget import kmeans_row_bytes
from .points import ShardedPoints

_ROWS_EACH = 4000  # for each center; two or three steps on all rows then finish the job
_FEWEST_ROWS, _MOST_CELLS = 200_000, 1 << 24
_COPIES = 3  # of a sample, while it is gathered


@dataclass(frozen=True, kw_only=True)
class ShardedSolution(Solution):
    """It has the clusters' weights in place of labels, and its `seed_rows` are input rows."""

    masses: Floats


def solve_shards(
    points: ShardedPoints, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None = None
) -> ShardedSolution:
    """As `kmeans.solve`. From `init`, or with `plan.sample`, the outcome is the same as there."""
    sampled = plan.sample is not None and plan.sample < len(points)
    effort = effort_for(len(points), points.width, k, plan.max_iter)
    if init is None or sampled:
        start = _solve_sample(points, k, plan, rng, init)
    else:
        if plan.refine == "swap" and effort.search_steps:
            sample = points.coreset(effort.sample_rows, rng, init)
            init = swap_search(sample.points, init, rng, effort)
        start = Solution(init, np.empty(0, np.int32), np.nan)
    centers, totals = _completed(points, start.centers, k)
    if len(centers) > len(start.centers):
        start = replace(start, seed_rows=None)
    if sampled or plan.refine == "none":
        totals = totals or points.steps().step(centers)
        end = Descent(centers, totals, start.iterations, start.converged)
    else:
        tolerance = effort.tolerance if plan.refine == "swap" else 0
        end = descend(points.steps(), centers, plan.max_iter, tolerance)
    kept = (end.totals.weights > 0) | (not end.converged)
    return ShardedSolution(
        end.centers[kept],
        start.labels[:0],
        end.totals.cost,
        end.iterations,
        end.converged,
        start.seed_rows,
        start.notes,
        masses=end.totals.weights[kept],
    )


def _solve_sample(
    points: ShardedPoints, k: int, plan: Plan, rng: np.random.Generator, init: Floats | None
) -> Solution:
    if plan.sample and plan.sample < len(points):
        in_memory.check_sample(plan.sample, k)
    wanted = min(max(_FEWEST_ROWS, _ROWS_EACH * k), _MOST_CELLS // points.width)
    affordable = points.budget.sample_rows(kmeans_row_bytes(_COPIES * points.width, 8))
    fewest = effort_for(len(points), points.width, k, None).sample_rows
    size = min(plan.sample or max(wanted, fewest), max(affordable, fewest))
    sample = points.coreset(size, rng)
    found = in_memory.solve(sample.points, k, replace(plan, sample=None), rng, init)
    notes = found.notes
    if len(sample.rows) < len(points):
        what = "centers were fitted on" if plan.sample else "seeds came from"
        notes += (f"The {what} a sample of {len(sample.rows):,} rows.",)
    seed_rows = None if found.seed_rows is None else sample.rows[found.seed_rows]
    return replace(found, seed_rows=seed_rows, notes=notes)


def _completed(points: ShardedPoints, centers: Floats, k: int) -> tuple[Floats, Totals | None]:
    """Up to k centers, where the sample missed distinct rows, and their totals if known."""
    while len(centers) < k:
        steps = points.steps()
        totals = steps.step(centers)
        if not len(far := steps.far_rows(k - len(centers))):
            return centers, totals
        centers = np.vstack([centers, far])
    return centers, None
