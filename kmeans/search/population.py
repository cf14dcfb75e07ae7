"""The search for small jobs: in each round, many variants of the best clustering compete.

A variant gains centers, converges, loses as many to Ward's merges, and converges again. The first
rounds add k centers, which amounts to a fresh start. Later ones add fewer, to mend details.
"""

import numpy as np

from ...geometry.directions import unit_rows
from ...geometry.distances import squared_lengths
from ...geometry.nearest.products import nearest_labels
from ...geometry.points import Points
from ...geometry.totals import means_of, weighted_mean
from ...runtime.arrays import Floats, Matrix
from ...runtime.progress import announce
from ...runtime.threads import row_blocks
from .variants import Variants, VariantSteps

_SHRINK = 0.7  # of the centers added, per round, at the fastest; less leaves fewer fresh starts
_LAST_SHARE = 0.02  # of k is added in the last round
_OUTWARD = 0.4  # a new center starts this far along from an old one to one of its far rows
_MERGE_NOISE = 0.7  # log-normal, on clusters' weights; without it, the variants all merge alike
_SAME = 3e-5  # of the cost, or what float32 sums resolve: variants this close are one optimum
_AGREEING = 0.4  # the search ends once this share of a round's variants found the best again,
_LEAST_AGREEING = 3  # and at least this many. Without that, it takes up to ten times as long
# The least cost that each type resolves, as a share of the cost about the mean.
_RESOLUTIONS = ((np.float32, 2e-4), (np.float64, 1e-11))


def population_search(
    points: Points, centers: Floats, rng: np.random.Generator, variants: int, rounds: int
) -> Floats | None:
    """Better centers, or None if the clusters are too tight to be told apart by products."""
    compact, start = _compacted(points, centers)
    for dtype, resolution in _RESOLUTIONS:
        steps, floor = VariantSteps(compact, dtype), resolution * len(points)
        best = _search(steps, start.astype(dtype), rng, variants, rounds, floor)
        if best.costs[0] > floor:
            labels = nearest_labels(compact.rows, best.centers[0].astype(float))
            return means_of(points, labels, centers)
    return None


def _compacted(points: Points, centers: Floats) -> tuple[Points, Floats]:
    """Both in units that suit float32, and in no more columns than the rows need."""
    weights, count = points.weights / points.weights.mean(), len(points)
    origin = np.zeros(points.width) if points.spherical else weighted_mean(points)
    if points.width > 2 * count:
        rows, centers = _in_span(points.rows, centers, origin)
    else:
        rows, centers = points.rows - origin, centers - origin
    if not points.spherical:
        unit = np.sqrt(weights @ squared_lengths(rows) / count) or 1
        rows, centers = rows / unit, centers / unit
    return Points(rows, weights, points.spherical), centers.clip(-1e15, 1e15)


def _in_span(rows: Matrix, centers: Floats, origin: Floats) -> tuple[Matrix, Floats]:
    """The coordinates of both in the rows' span, where all means lie."""
    gram, products = np.zeros((len(rows), len(rows))), np.zeros((len(rows), len(centers)))
    for at in row_blocks(rows.shape[1], len(rows), 1 << 22):
        columns = rows[:, at] - origin[at]
        gram += columns @ columns.T
        products += columns @ (centers[:, at] - origin[at]).T
    gram.flat[:: len(rows) + 1] += 1e-14 * len(rows) * gram.max() + 1e-300  # its rank may be lower
    coordinates = np.linalg.cholesky(gram)
    return coordinates, np.linalg.solve(coordinates, products).T.astype(float)


def _search(
    steps: VariantSteps,
    centers: Matrix,
    rng: np.random.Generator,
    variants: int,
    rounds: int,
    floor: float,
) -> Variants:
    """The best clustering found. It gives up on a cost under `floor`."""
    k, best, agreeing = len(centers), steps.run(centers[None], 1, 0), 0
    for done in range(rounds):
        if not best.costs[0] > floor or agreeing >= max(_LEAST_AGREEING, _AGREEING * variants):
            break
        announce("Swapping centers", done, rounds)
        added = max(2, k // 20, int(k * max(_SHRINK**done, _LAST_SHARE ** (done / rounds))))
        grown = steps.run(_grown(steps, best, rng, variants, added), 2, 1)
        noise = np.linspace(0, _MERGE_NOISE, variants)[:, None] * rng.normal(
            size=(variants, k + added)
        )
        trials = steps.run(steps.merged(grown.sums, k, np.exp(noise)), 2, 3)
        winner = int(trials.costs.argmin())
        if trials.costs[winner] < best.costs[0] * (1 - _SAME):
            agreeing = 0
        if trials.costs[winner] < best.costs[0]:
            best = trials.only(winner)
        agreeing += int(np.count_nonzero(trials.costs < best.costs[0] * (1 + _SAME)))
    return best


def _grown(
    steps: VariantSteps, best: Variants, rng: np.random.Generator, variants: int, added: int
) -> Matrix:
    """Variants of the best centers, each with more of them, towards rows drawn by w·D."""
    centers, masses = best.centers[0], (best.distances[0] * steps.weights).clip(min=0)
    cumulative = masses.cumsum(dtype=float)
    drawn = cumulative[:-1].searchsorted(rng.random((variants, added)) * cumulative[-1])
    rows = steps.rows[drawn]
    own = centers[(np.vecdot(centers, centers) - 2 * rows @ centers.T).argmin(axis=-1)]
    grown = np.empty((variants, len(centers) + added, centers.shape[1]), centers.dtype)
    grown[:, :-added], grown[:, -added:] = centers, own + _OUTWARD * (rows - own)
    if steps.spherical:
        grown = unit_rows(grown.reshape(-1, centers.shape[1])).reshape(grown.shape)
    return grown
