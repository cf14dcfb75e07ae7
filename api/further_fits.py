"""Further fits that explain one: on resampled rows, and with other numbers of clusters."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..geometry.distances import own_distances
from ..geometry.nearest.search import Nearest
from ..geometry.points import Points
from ..kmeans.coreset import coreset
from ..kmeans.plan import Plan
from ..kmeans.solve import solve
from ..report.fit import Fit
from ..report.stability import overlaps
from ..runtime.arrays import Floats, Indices
from ..runtime.progress import announce, listening

Refit = Callable[[Points, np.random.Generator], Indices]

_REFITS = 20  # the standard error of a score falls with their root; here it is 0.05 at most
_FEWEST_ROWS, _ROWS_EACH = 4000, 50  # of the sample; more are slower, and make close clusters hold
_MOST_KS = 60  # above this, the curve of other k takes longer than it is worth


def stability(refit: Refit, fit: Fit, refits: int = _REFITS) -> Floats:
    """Each cluster's mean overlap with its match in fits of bootstrap samples."""
    sample, labels = fit.labelling.shown()
    points, chosen = sample.points, np.arange(len(labels))
    size, rng = max(_FEWEST_ROWS, _ROWS_EACH * fit.k), np.random.default_rng(0)
    if len(points) > size:
        rough = Nearest(labels, own_distances(points.rows, fit.model.centers, labels))
        points, chosen = coreset(points, size, rng, rough)
        labels = labels[chosen]
    encode = None
    if text := fit.model.space.text:  # its axes are fitted to the topics, and would prop them up
        documents = fit.prepared.source.take(sample.numbers(chosen)).values
        encode = text.refitter(fit.model.space.documents(documents), fit.k)

    def measure(number: int, rng: np.random.Generator) -> Floats:
        announce("Refitting on resampled rows", number, refits)
        copies = np.bincount(rng.integers(len(points), size=len(points)), minlength=len(points))
        weights = points.weights * copies
        weights *= points.weights.sum() / weights.sum()
        with listening(None):
            rows = encode(weights) if encode else points.rows
            again = refit(replace(points, rows=rows, weights=weights).take(copies > 0), rng)
        own = labels[copies > 0]
        return overlaps(own, _merged_alike(again, own, fit), points.weights[copies > 0], fit.k)

    scores = np.array([measure(*own) for own in enumerate(rng.spawn(refits))])
    means: Floats = np.nansum(scores, axis=0) / np.maximum(1, np.isfinite(scores).sum(axis=0))
    return means


def _merged_alike(again: Indices, labels: Indices, fit: Fit) -> Indices:
    """With the clusters of `again` as one that mostly lie in the same merger."""
    numbers = fit.model.map.cluster_of(np.arange(fit.k))
    for merger in np.flatnonzero(np.bincount(numbers) > 1):
        inside = np.bincount(again + 1, labels == merger) > np.bincount(again + 1) / 2
        inside[0] = False
        again = np.where(inside[again + 1], inside.argmax() - 1, again)
    return again


def kmeans_stability(plan: Plan, fit: Fit) -> Floats:
    plan = replace(plan, sample=None, restarts=1, swaps=True)

    def refit(points: Points, rng: np.random.Generator) -> Indices:
        return solve(points, fit.k, _loosened(plan, fit, points), rng).labels

    return stability(refit, fit)


def _loosened(plan: Plan, fit: Fit, points: Points) -> Plan:
    """Bootstrap weights can make the size limits infeasible. Widen both by the largest weight."""
    heaviest = float(points.weights.max())
    return replace(
        plan,
        min_size=plan.min_size - heaviest if plan.min_size and plan.min_size > heaviest else None,
        max_size=plan.max_size and plan.max_size + heaviest,
        balance=None
        if plan.balance is None
        else min(0.99, plan.balance + heaviest * fit.k / points.weights.sum()),
    )


def other_ks(fit: Fit) -> dict[int, float]:
    """For k around the fit's, the share of a sample's variance that k-means explains."""
    from ..kmeans.choose.race import warm_starts

    if fit.k > _MOST_KS or (
        fit.prepared.space.spherical and fit.prepared.space.metric != "haversine"
    ):
        return {}
    points = fit.prepared.points.sample(
        max(_FEWEST_ROWS, _ROWS_EACH * fit.k), np.random.default_rng(0)
    ).points
    with listening(None):
        found = warm_starts(replace(points, spherical=False), range(1, max(9, fit.k + 5)))
    ks = [k for k in found if k >= fit.k - 7 and found[1].cost]
    return {k: 1 - found[k].cost / found[1].cost for k in ks}
