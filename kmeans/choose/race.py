"""The best centers for each k in a range, and how close each seeder comes to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.points import Points
from ...runtime.arrays import Floats
from ..lloyd import run_lloyd
from ..plan import Plan
from ..solution import Solution
from ..solve import solve
from .sweep import cheapest, merge_down, split_up


@dataclass(frozen=True)
class SeederRuns:
    """A seeder's cost over several random states: its mean and standard deviation.

    Both are shares of the lowest cost found for that k: an `excess` of 0.02 is 2% above it.
    """

    method: str
    excess: float
    spread: float


def warm_starts(sample: Points, ks: range) -> dict[int, Solution]:
    """A solution for each k that the rows allow, or for the highest they do allow."""
    splits = list(split_up(sample, ks[-1] + 2 + min(ks[-1] // 4, 20)))
    found = cheapest(*splits, *merge_down(sample, splits[-1], ks[0]))
    return {k: found[k] for k in found if k in ks} or {max(found): found[max(found)]}


def race(
    sample: Points, start: Floats, plans: Sequence[Plan], runs: int, rng: np.random.Generator
) -> tuple[Floats, tuple[SeederRuns, ...]]:
    """The best centers from `start` or any fresh run, and how far each seeder fell behind them."""
    best, costs = run_lloyd(sample, start, plans[0].max_iter), np.empty((len(plans), runs))
    for plan, run in np.ndindex(costs.shape):
        fresh = solve(sample, len(start), plans[plan], rng)
        costs[plan, run] = fresh.cost
        best = min(best, fresh, key=lambda solution: solution.cost)
    ratios = costs / best.cost if best.cost else np.ones_like(costs)
    return best.centers, tuple(
        SeederRuns(plan.method, float(own.mean() - 1), float(own.std()))
        for plan, own in zip(plans, ratios, strict=True)
    )
