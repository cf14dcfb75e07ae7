"""From centers that break the size limits to a solution within them.

Each Lloyd step labels the rows by a min-cost flow (Bradley, Bennett and Demiriz 2000).
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ...geometry.distances import own_distances
from ...geometry.nearest.priced import priced_centers
from ...geometry.nearest.work import search_work
from ...geometry.points import Points
from ...geometry.totals import cluster_totals
from ...labelling.centers import Priced
from ...runtime.arrays import Floats, Indices
from ...runtime.notes import Note
from ..coreset import coreset
from ..dataset import Dataset, Sample
from ..effort import effort_for
from ..lloyd import LloydRun, iterate
from ..plan import Plan
from ..search.swap import swap_search
from ..solution import Solution
from .assignment import LimitedAssignment
from .borders import Border, BorderSteps
from .limits import Limits, PackingError, figure
from .packing import packed
from .prices import priced_margins, untied
from .transport import Shares, transport

_ROWS_EACH, _FEWEST_ROWS = 300, 20_000  # of the sample; more start the steps on all rows closer
_STEP_WORK = 3e8  # on that sample: a few hundredths of a second
_SEARCH_ROWS, _SEARCH_ROWS_EACH = 6000, 50  # fewer mistake chance for a better swap
_SEARCH_STEPS, _SEARCH_WORK = 120, 2e10  # more find slightly lower costs
_FEWEST_STEPS = 100  # fewer do not pay for one swap
_TOLERANCE = 2e-5  # of the cost; smaller gains add up to 0.05%, for up to 60% more time
_MOST_PASSES = 25  # Lloyd steps on many rows, which start from a sample's last
_NEARLY_EQUAL = 0.05  # of the mean weight; closer shares take trades of rows far from the borders
_UNTYING = 1e-6  # of the mean cost: how far prices may be from the best


def fit_within(
    data: Dataset, centers: Floats, limits: Limits, plan: Plan, rng: np.random.Generator
) -> Solution:
    """Few rows are shared out all at once. Of more, a sample is first, and then the borders."""
    k = len(centers)
    affordable = int(_STEP_WORK / search_work(1, data.width, k))
    size = max(_SEARCH_ROWS_EACH * k, min(max(_FEWEST_ROWS, _ROWS_EACH * k), affordable))
    size = plan.sample or size
    sample = data.sample(size if plan.sample or len(data) > 2 * size else len(data), rng, centers)
    whole = len(sample.points) == len(data)
    if plan.refine == "swap" and plan.swaps:
        centers = _searched(sample.points, centers, limits, plan, rng)
    rows = LimitedAssignment(limits, sample.points, k)
    to_the_end = whole and plan.refine != "swap"  # plain Lloyd steps promise a fixed point
    run = iterate(rows, centers, plan.max_iter, 0 if to_the_end else _TOLERANCE)
    if whole:
        numbers = sample.numbers(np.arange(len(data)))
        border = Border(sample.points, numbers, rows.distinct, limits.each(k), rows.shares)
        return _solution(data, run, border, limits)
    steps = BorderSteps(limits, data, rows)
    if not plan.sample:
        run = iterate(steps, run.centers, plan.max_iter or _MOST_PASSES, _TOLERANCE)
    totals, border = steps.exact(run.centers)
    return _solution(data, run._replace(totals=totals), border, limits)


def _searched(
    points: Points, centers: Floats, limits: Limits, plan: Plan, rng: np.random.Generator
) -> Floats:
    """The swap search, on fewer rows and for fewer steps than without limits, as each is dearer."""
    k = len(centers)
    points = coreset(points, max(_SEARCH_ROWS, _SEARCH_ROWS_EACH * k), rng)[0]
    effort = effort_for(len(points), points.width, k, plan.max_iter)
    affordable = _SEARCH_WORK / search_work(len(points), points.width, k)
    steps = min(effort.search_steps, _SEARCH_STEPS, affordable)
    if steps < _FEWEST_STEPS:
        return centers
    factory = partial(LimitedAssignment, limits)
    return swap_search(points, centers, rng, replace(effort, search_steps=steps), factory)


def _solution(data: Dataset, run: LloydRun, border: Border, limits: Limits) -> Solution:
    """Give each row of the border one cluster, and list those that prices may not send there."""
    shares, points, centers = border.shares, border.points, run.centers
    labels = border.distinct.labels(shares)
    notes = _pack(border, centers, labels, limits)
    masses = run.totals.weights + np.bincount(labels, points.weights, len(centers))
    masses -= np.bincount(shares.labels, shares.masses, len(centers))
    cost = run.totals.cost + points.weights @ own_distances(points.rows, centers, labels)
    cost -= shares.masses @ own_distances(border.distinct.rows[shares.rows], centers, shares.labels)
    prices = shares.prices
    if len(points) == len(data):  # or else a row that is not at hand might cross a border
        if limits.load.unit != limits.load.heaviest:  # the centers were those of split rows
            centers = cluster_totals(points, labels, centers).means(centers, points.spherical)
            cost = points.weights @ own_distances(points.rows, centers, labels)
            shares = _shared_again(border, centers, masses)
        prices = untied(shares.prices, shares.least, _UNTYING * run.totals.cost / limits.load.total)
    filled = masses > 1e-12 * limits.high
    filled[labels] = True
    centers, prices, labels = centers[filled], prices[filled], (filled.cumsum() - 1)[labels]

    priced, margins = priced_margins(points, centers, prices)
    listed = (priced != labels) | (margins == 0)
    exceptions = border.rows[listed], labels[listed].astype(np.int32)
    whole = data.in_memory
    return Solution(
        centers,
        _all_labels(whole, centers, prices, exceptions) if whole else np.empty(0, np.int32),
        float(cost),
        run.iterations,
        run.converged,
        notes=notes,
        masses=masses[filled],
        rule=Priced(prices),
        is_final=True,
        exceptions=exceptions,
    )


def _shared_again(border: Border, centers: Floats, masses: Floats) -> Shares:
    """For centers that moved: between far groups, a small move shifts a border far."""
    (lows, highs), distinct, before = border.limits, border.distinct, border.shares
    guesses = np.empty(len(distinct.rows), np.int32)
    guesses[before.rows] = before.labels
    bounds = np.minimum(lows, masses), np.maximum(highs, masses)
    return transport(distinct.rows, distinct.weights, centers, bounds, before.prices, guesses)


def _all_labels(
    sample: Sample, centers: Floats, prices: Floats, exceptions: tuple[Indices, Indices]
) -> Indices:
    labels = priced_centers(sample.points.rows, centers, prices, 100).labels
    rows, own = exceptions
    labels[rows if sample.rows is None else sample.rows.searchsorted(rows)] = own
    return labels


def _pack(border: Border, centers: Floats, labels: Indices, limits: Limits) -> tuple[Note, ...]:
    """Change the labels until the limits hold. Equal sizes give way to what weights allow."""
    load, (lows, highs) = limits.load, border.limits
    rows, weights = border.points.rows.astype(np.float64), border.points.weights
    least = load.unit or _NEARLY_EQUAL * load.total / load.rows
    stretch = 0 if load.unit or limits.low < limits.high else least
    while True:
        low = max(limits.widest[0], limits.low - stretch)
        high = min(limits.widest[1], limits.high + stretch)
        bounds = lows + (low - limits.low), highs + (high - limits.high)
        if packed(rows, weights, centers, border.shares.prices, bounds, labels):
            note = f"For these weights, equal shares are taken to be {low:,.9g} to {high:,.9g}."
            return (Note(note),) if stretch else ()
        if (low, high) == limits.widest:
            raise PackingError(
                f"No way was found to share out {load} among {len(centers):,} clusters of "
                f"{figure(low)} to {figure(high)}, as rows weigh up to {figure(load.heaviest)}. "
                "Widen the limits, or change -k."
            )
        stretch = max(least, 3 * stretch)
