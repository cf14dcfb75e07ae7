"""Scores for each k in a range, and how each seeder fares there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.nearest import nearest_centers
from ..geometry.points import Points
from ..geometry.progress import announce, listening
from ..geometry.space import Space
from ..geometry.threads import parallel_map
from ..kmeans.coreset import coreset
from ..kmeans.lloyd import evaluate, run_lloyd
from ..kmeans.plan import Plan
from ..kmeans.solution import Solution
from ..kmeans.solve import solve
from .evidence import Support, leading_view, measure_support, recommend
from .scores import Silhouette, calinski_harabasz, davies_bouldin
from .sweep import SWEEP_ROWS, ascend, cheapest, descend

_SILHOUETTE_ROWS = 2000
_RACE_ROWS, _RACE_STEPS = 2500, 20
_ROWS_EACH = 50  # that a sample holds per cluster
_POLISH_STEPS = 4


@dataclass(frozen=True)
class SeederRuns:
    """A seeder's cost over several random states: its mean and standard deviation.

    Both are shares of the lowest cost found for that k: an `excess` of 0.02 is 2% above it.
    """

    method: str
    excess: float
    spread: float


@dataclass(frozen=True)
class Candidate:
    """The best clustering found for one k. A score that is not defined is NaN."""

    k: int
    cost: float
    silhouette: float
    calinski_harabasz: float
    davies_bouldin: float
    evidence: float
    distinctness: float
    seeders: tuple[SeederRuns, ...]


@dataclass(frozen=True)
class Comparison:
    """One candidate for each k. `recommended_k` is None where none beats a single cloud."""

    candidates: tuple[Candidate, ...]
    recommended_k: int | None
    notes: tuple[str, ...]


def compare_clusterings(
    points: Points,
    space: Space,
    ks: range,
    plans: Sequence[Plan],
    runs: int,
    rng: np.random.Generator,
) -> Comparison:
    """Where there are many points, fit on samples of them and score on all."""
    sample, _ = coreset(points, max(SWEEP_ROWS, _ROWS_EACH * ks[-1]), rng)
    track, _ = coreset(sample, max(_RACE_ROWS, _ROWS_EACH * ks[-1]), rng)
    if track is not sample:
        plans = [replace(plan, max_iter=_RACE_STEPS) for plan in plans]
    view, silhouette = leading_view(sample), Silhouette(points, _SILHOUETTE_ROWS)
    starts = _warm_starts(sample, ks)
    generators = dict(zip(starts, rng.spawn(len(starts)), strict=True))

    def assess(k: int) -> Candidate:
        announce("Scoring k", k, max(starts))
        with listening(None):
            winner, seeders = _race(track, starts[k].centers, plans, runs, generators[k])
            rough = min(starts[k], evaluate(sample, winner), key=lambda solution: solution.cost)
            best = run_lloyd(sample, rough.centers, None if sample is points else _POLISH_STEPS)
        labels, squares = nearest_centers(points.rows, best.centers)
        return Candidate(
            k,
            float(space.restore_cost(points.weights @ squares)),
            silhouette.of(labels),
            calinski_harabasz(points, labels, best.centers, squares),
            davies_bouldin(points, labels, best.centers, squares),
            **vars(measure_support(view, best.labels)),
            seeders=seeders,
        )

    candidates = parallel_map(assess, starts)
    chosen = recommend({c.k: Support(c.evidence, c.distinctness) for c in candidates})
    notes = {
        f"Centers were fitted on a sample of {len(sample):,} rows.": sample is not points,
        f"Seeders ran on {len(track):,} rows, for {_RACE_STEPS} steps at most.": track
        is not sample,
        f"Silhouettes are those of {_SILHOUETTE_ROWS:,} rows.": len(points) > _SILHOUETTE_ROWS,
        f"There are too few distinct rows for k above {max(starts)}.": max(starts) < ks[-1],
    }
    return Comparison(tuple(candidates), chosen, tuple(note for note in notes if notes[note]))


def _warm_starts(sample: Points, ks: range) -> dict[int, Solution]:
    """A solution for each k that the rows allow, or for the highest they do allow."""
    rungs = list(ascend(sample, ks[-1] + 2 + min(ks[-1] // 4, 20)))
    found = cheapest(*rungs, *descend(sample, rungs[-1], ks[0]))
    return {k: found[k] for k in found if k in ks} or {max(found): found[max(found)]}


def _race(
    track: Points, start: Floats, plans: Sequence[Plan], runs: int, rng: np.random.Generator
) -> tuple[Floats, tuple[SeederRuns, ...]]:
    """The best centers from `start` or any fresh run, and how far each seeder fell behind them."""
    best, costs = run_lloyd(track, start, plans[0].max_iter), np.empty((len(plans), runs))
    for plan, run in np.ndindex(costs.shape):
        fresh = solve(track, len(start), plans[plan], rng)
        costs[plan, run] = fresh.cost
        best = min(best, fresh, key=lambda solution: solution.cost)
    ratios = costs / best.cost if best.cost else np.ones_like(costs)
    return best.centers, tuple(
        SeederRuns(plan.method, float(own.mean() - 1), float(own.std()))
        for plan, own in zip(plans, ratios, strict=True)
    )
