"""Generalised ORSS, after the S-Space package: draws use 1/similarity for the squared distance.

That remoteness is kept as a logarithm, since a Gaussian's leaves float64 a few sigmas out.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..geometry.distances import distances_to
from ..geometry.points import Points
from ..geometry.rows import Rows, stored_width
from ..geometry.totals import weighted_mean
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import DataError, choice
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks
from .contract import SeedOptions, Similarity, Trials
from .draws import draw

# From rows, a point, and the squared distances between them.
LogRemoteness = Callable[[Rows, Floats, Floats], Floats]


def _gaussian(sigma: float | None) -> LogRemoteness:
    assert sigma is not None
    return lambda rows, point, distances: distances / sigma / (2 * sigma)


def _cosine(rows: Rows, point: Floats, _: Floats) -> Floats:
    direction = point / (np.linalg.norm(point) or 1)
    blocks = row_blocks(len(rows), stored_width(rows))
    products = np.concatenate(parallel_map(lambda at: rows[at] @ direction, blocks))
    remoteness: Floats = -np.log(products.clip(min=0))
    return remoteness


def _from_callable(similarity: Similarity, rows: Rows, point: Floats, _: Floats) -> Floats:
    if not isinstance(rows, np.ndarray):  # the user's function is written for dense rows
        blocks = (rows[at].dense() for at in row_blocks(*rows.shape))
        return np.concatenate([_from_callable(similarity, block, point, _) for block in blocks])
    values = np.asarray(similarity(rows, point), dtype=np.float64)
    if values.shape != (len(rows),):
        raise DataError(f"similarity must return {len(rows)} values, not shape {values.shape}.")
    if not (values >= 0).all():
        raise DataError(f"similarity must not be negative or NaN, but returned {values.min()}.")
    return -np.log(values)


SIMILARITIES: dict[str, Callable[[float | None], LogRemoteness | None]] = {
    "inverse-square": lambda sigma: None,
    "gaussian": _gaussian,
    "cosine": lambda sigma: _cosine,
}


def log_remoteness(options: SeedOptions) -> LogRemoteness | None:
    """The chosen measure, or None for the classic method."""
    if callable(options.similarity):
        return partial(_from_callable, options.similarity)
    name = options.similarity or "inverse-square"
    return choice(SIMILARITIES, name, "similarity")(options.sigma)


@np.errstate(divide="ignore", over="ignore")
def seed_by_remoteness(
    points: Points, k: int, rng: np.random.Generator, remoteness: LogRemoteness, trials: Trials
) -> list[int]:
    assert trials != "all"
    rows, weights = points.rows, points.weights
    seeds = [_first_seed(points, rng, remoteness)]
    nearest, remote = np.full((2, len(points)), np.inf)
    distances = distances_to(rows, points.at(seeds)[0])
    while len(seeds) < k and (nearest := np.minimum(nearest, distances)).any():
        announce("Picking seeds", len(seeds), k)
        remote = np.minimum(remote, remoteness(rows, points.at(seeds[-1:])[0], distances))
        candidates = _draw_remote(weights * (nearest > 0), remote, rng, trials if seeds[1:] else 1)
        tried = ((int(row), distances_to(rows, points.at([row])[0])) for row in candidates)
        best, distances = min(tried, key=lambda trial: weights @ np.minimum(nearest, trial[1]))
        seeds.append(best)
    return seeds


def _first_seed(points: Points, rng: np.random.Generator, remoteness: LogRemoteness) -> int:
    mean = weighted_mean(points)
    remote = remoteness(points.rows, mean, distances_to(points.rows, mean))
    terms = (np.log(points.weights / points.weights.sum()) + remote)[remote < np.inf]
    spread = np.logaddexp.reduce(terms, initial=-np.inf)
    return int(_draw_remote(points.weights, np.logaddexp(spread, remote), rng, 1)[0])


def _draw_remote(weights: Floats, remote: Floats, rng: np.random.Generator, count: int) -> Indices:
    """Draws by weight times remoteness. Infinitely remote rows come first, by weight."""
    remote = np.where(weights > 0, remote, -np.inf)
    top = remote.max()
    return draw(weights * (np.exp(remote - top) if np.isfinite(top) else remote == top), rng, count)
