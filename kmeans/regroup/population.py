"""The search for small jobs: in each round, many variants of the best clustering compete.

A variant gains centers, settles, loses as many to Ward's merges, and settles again. The first
rounds add k centers, which amounts to a fresh start. Later ones add fewer, to mend details.
"""

from typing import Any

import numpy as np

from ...geometry.distances import squared_lengths
from ...geometry.nearest.products import nearest_labels
from ...geometry.points import Points
from ...geometry.totals import means_of, weighted_mean
from ...runtime.arrays import Floats, Matrix
from ...runtime.progress import announce
from ...runtime.threads import row_blocks
from .replicas import Population, Replicas
from .ward import merged_by_sums

_SHRINK = 0.7  # of the centers added, per round, at the fastest; less leaves fewer fresh starts
_OUTWARD = 0.4  # a new center starts this far along from an old one to one of its far rows
_WHIM = 0.7  # the most deviation of the log masses in merges; more finds rarer optima, less often
_SAME = 3e-5  # of the cost: variants that differ by less count as the same optimum
_AGREEING = 0.4  # the search ends once this share of a round's variants found the best again,
_LEAST_AGREEING = 3  # and at least this many
_MOST_POLISHES = 30
# The least cost that each type resolves, as a share of the cost about the mean.
_RESOLUTIONS = ((np.float32, 2e-4), (np.float64, 1e-11))


def evolve(
    points: Points, centers: Floats, rng: np.random.Generator, variants: int, rounds: int
) -> Floats | None:
    """Better centers, or None if the clusters are too tight to be told apart by products."""
    compact, start = _compacted(points, centers)
    for dtype, resolution in _RESOLUTIONS:
        replicas, floor = Replicas(compact, dtype), resolution * len(points)
        best = _search(replicas, start.astype(dtype), rng, variants, rounds, floor)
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
    replicas: Replicas,
    centers: Matrix,
    rng: np.random.Generator,
    variants: int,
    rounds: int,
    floor: float,
) -> Population:
    """The best clustering found. It gives up on a cost under `floor`."""
    k, best, agreeing = len(centers), replicas.run(centers[None], 1, 0), 0
    for done in range(rounds):
        if not best.costs[0] > floor:
            return best
        announce("Swapping centers", done, rounds)
        added = max(2, k // 20, int(k * max(_SHRINK**done, 0.02 ** (done / rounds))))
        sums = replicas.run(_grown(replicas, best, rng, variants, added), 2, 2, judged=False).sums
        trials = replicas.run(_merged(replicas, sums, best, rng), 2, 3)
        winner = int(trials.costs.argmin())
        if trials.costs[winner] < best.costs[0] * (1 - _SAME):
            agreeing = 0
        if trials.costs[winner] < best.costs[0]:
            best = trials.only(winner)
        agreeing += int(np.count_nonzero(trials.costs < best.costs[0] * (1 + _SAME)))
        if agreeing >= max(_LEAST_AGREEING, _AGREEING * variants):
            break
    if np.count_nonzero(np.abs(trials.costs / best.costs[0] - 1) < _SAME / 30) >= _LEAST_AGREEING:
        return best  # they would not agree so closely on their way
    for _ in range(_MOST_POLISHES):
        before, after = best, replicas.run(best.centers, 1, 3)
        best = after if after.costs[0] < before.costs[0] else before
        if after.costs[0] > before.costs[0] * (1 - _SAME / 10):
            break
    return best


def _grown(
    replicas: Replicas, best: Population, rng: np.random.Generator, variants: int, added: int
) -> Matrix:
    """Variants of the best centers, each with more of them, towards rows drawn by w·D."""
    centers, masses = best.centers[0], (best.distances[0] * replicas.weights).clip(min=0)
    cumulative = masses.cumsum(dtype=float)
    drawn = cumulative[:-1].searchsorted(rng.random((variants, added)) * cumulative[-1])
    rows = replicas.rows[drawn]
    own = centers[(np.vecdot(centers, centers) - 2 * rows @ centers.T).argmin(axis=-1)]
    grown = np.empty((variants, len(centers) + added, centers.shape[1]), centers.dtype)
    grown[:, :-added], grown[:, -added:] = centers, own + _OUTWARD * (rows - own)
    if replicas.spherical:
        grown /= np.sqrt(np.vecdot(grown, grown))[..., None] + 1e-30
    return grown


def _merged(replicas: Replicas, sums: Matrix, best: Population, rng: np.random.Generator) -> Matrix:
    """Each variant's k centers. Later variants are merged and placed more at random.

    Otherwise all would end alike, whether or not a better optimum lies near.
    """
    exact: Any = sums.astype(float)
    (_, k, width), whims = best.centers.shape, np.arange(len(sums))[:, None] / len(sums)
    bias = np.exp(_WHIM * whims * rng.normal(size=sums.shape[:2]))
    gram = exact[..., :-1] @ exact[..., :-1].mT
    homes = merged_by_sums(gram, exact[..., -1], k, replicas.spherical, bias)
    centers = replicas.means((homes[:, None] == np.arange(k)[:, None]).astype(sums.dtype) @ sums)
    deviation = np.sqrt(best.costs[0] / len(replicas.rows) / width)
    centers += deviation * whims[..., None] ** 2 * rng.standard_normal(centers.shape, np.float32)
    return centers
