"""Scores for each k in a range, and how each seeder fares there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..features.space import Space
from ..geometry.nearest.search import assignment_for, nearest_centers
from ..geometry.points import Points
from ..geometry.silhouette import Silhouette
from ..kmeans.choose.auto import past_far_rows
from ..kmeans.choose.evidence import Support, measure_support
from ..kmeans.choose.race import SeederRuns, race, warm_starts
from ..kmeans.choose.rule import SILHOUETTE_ROWS, choose
from ..kmeans.choose.sweep import SWEEP_ROWS
from ..kmeans.choose.view import leading_view
from ..kmeans.coreset import coreset, fixed_order
from ..kmeans.lloyd import evaluate, run_lloyd
from ..kmeans.plan import Plan
from ..report.scores import calinski_harabasz, davies_bouldin
from ..runtime.arrays import Floats
from ..runtime.progress import announce, listening
from ..runtime.threads import parallel_map

_RACE_ROWS, _RACE_STEPS = 2500, 20  # more rank the seeders better, at that many fresh fits
_ROWS_EACH = 50  # that a sample holds per cluster
_POLISH_STEPS = 4  # on a sample, further steps only fit its noise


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
    """One candidate for each k."""

    candidates: tuple[Candidate, ...]
    k_candidates: tuple[int, ...]  # the recommendation and its runners-up
    is_clear: bool  # whether the recommended clusters are sharply separate
    notes: tuple[str, ...]

    @property
    def recommended_k(self) -> int | None:
        """None where no k beats a single cloud."""
        return next(iter(self.k_candidates), None)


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
    is_whole, sample = sample is points, sample.take(fixed_order(sample))
    raced_on, _ = coreset(sample, max(_RACE_ROWS, _ROWS_EACH * ks[-1]), rng)
    if raced_on is not sample:
        plans = [replace(plan, max_iter=_RACE_STEPS) for plan in plans]
    view, silhouette = leading_view(sample), Silhouette(points, SILHOUETTE_ROWS)
    starts = warm_starts(sample, ks)
    generators = dict(zip(starts, rng.spawn(len(starts)), strict=True))

    def assess(k: int) -> tuple[Candidate, Floats]:
        announce("Scoring k", k, max(starts))
        with listening(None):
            winner, seeders = race(raced_on, starts[k].centers, plans, runs, generators[k])
            raced = evaluate(assignment_for(sample, k, 1), winner)
            rough = min(starts[k], raced, key=lambda solution: solution.cost)
            best = run_lloyd(sample, rough.centers, None if is_whole else _POLISH_STEPS)
        labels, squares = nearest_centers(points.rows, best.centers)
        candidate = Candidate(
            k,
            float(space.restore_cost(points.weights @ squares)),
            silhouette.of(labels),
            calinski_harabasz(points, labels, best.centers, squares),
            davies_bouldin(points, labels, best.centers, squares),
            **vars(measure_support(view, best.labels[view.rows])),
            seeders=seeders,
        )
        return candidate, best.centers

    candidates, centers = zip(*parallel_map(assess, starts), strict=True)
    supports = {c.k: Support(c.evidence, c.distinctness) for c in candidates}
    choice = choose(supports, {c.k: c.silhouette for c in candidates}.__getitem__, sample, ks[-1])
    chosen = centers[list(starts).index(choice.ranked[0])]
    finer = past_far_rows(sample, chosen, rng, ks) if choice.is_backed else None
    choice = finer or choice
    notes = {
        "A few far rows sway the scores, so the recommendation goes by the others.": finer,
        f"Centers were fitted on a sample of {len(sample):,} rows.": not is_whole,
        f"Seeders ran on {len(raced_on):,} rows, for {_RACE_STEPS} steps at most.": raced_on
        is not sample,
        f"Silhouettes are those of {SILHOUETTE_ROWS:,} rows.": len(points) > SILHOUETTE_ROWS,
        f"There are too few distinct rows for k above {max(starts)}.": max(starts) < ks[-1],
    }
    ranked = choice.ranked if choice.is_backed else ()
    said = tuple(note for note in notes if notes[note])
    return Comparison(candidates, ranked, choice.is_clear, said)
