"""Grow a list of seeds by draws by w·D: the part that all seeders share."""

import numpy as np

from ..geometry.distances import squared_distances
from ..geometry.points import Points
from ..geometry.rows import Rows, dense
from ..runtime.arrays import Floats, Indices
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks
from .contract import Trials
from .draws import Batch, Draws, draw
from .exhaustive import grow_exhaustively
from .trial_rows import TrialRows

_BATCH = 256  # candidates in one product; more are rejected as the batch grows
_PLAIN_VALUES = 1.5e5  # rows x columns x k; above this, batches of draws are faster
_TRIAL_ROWS = 8192  # more rank the candidates better, in proportionally more time


def grow(
    points: Points,
    seeds: list[int],
    k: int,
    rng: np.random.Generator,
    trials: Trials,
    ceilings: Floats | None = None,
    searched: bool = False,
) -> list[int]:
    """Extend `seeds` to k rows, each the best of `trials` draws by w·D, or of all rows."""
    if len(seeds) >= k:
        return seeds
    if trials == "all":
        return grow_exhaustively(points, seeds, k)
    if searched and len(points) * points.width * max(k, trials) <= _PLAIN_VALUES:
        return _grow_plainly(points, seeds, k, rng, trials)
    return grow_by_draws(Draws(points, seeds, rng, ceilings=ceilings), k, trials)


def _grow_plainly(
    points: Points, seeds: list[int], k: int, rng: np.random.Generator, trials: int
) -> list[int]:
    """The textbook's pass for each seed, which on a small job takes the fewest calls."""
    columns = np.ascontiguousarray(dense(points.rows).T)

    def distances_from(rows: Indices) -> Floats:
        offsets = columns - columns.T[rows, :, None]
        distances: Floats = np.einsum("tjn,tjn->tn", offsets, offsets)
        return distances

    nearest = distances_from(np.array(seeds)).min(axis=0)
    while len(seeds) < k and (masses := points.weights * nearest).any():
        candidates = draw(masses, rng, trials)
        after = np.minimum(distances_from(candidates), nearest)
        best = (after @ points.weights).argmin()
        seeds.append(int(candidates[best]))
        nearest = after[best]
    return seeds


def grow_by_draws(draws: Draws, k: int, trials: int) -> list[int]:
    """Draw several steps' candidates at a time, so that one product serves them all."""
    seeds = draws.seeds
    trial_rows: TrialRows | None = None
    while len(seeds) < k:
        announce("Picking seeds", len(seeds), k)
        # Each batch lays all seeds out anew, which among thousands it must outweigh.
        batch_size = _BATCH if trials > 1 else int(np.clip(len(seeds) // 4, _BATCH, 4 * _BATCH))
        steps = min(len(seeds), 2 * (k - len(seeds)), max(1, batch_size // trials))
        batch = draws.take(trials * steps)
        if batch is None:
            break
        if trials > 1 and (trial_rows is None or trial_rows.remaining < 0.4):
            trial_rows = _choose_trial_rows(draws, k, trials)
        seeds += _pick(draws.points.rows[batch.rows], batch, trial_rows, trials, k - len(seeds))
    return seeds


def _choose_trial_rows(draws: Draws, k: int, trials: int) -> TrialRows:
    """All rows, or on large data an unbiased sample of them, drawn where the cost is."""
    points, size = draws.points, max(_TRIAL_ROWS, 16 * k, 32 * trials)
    sample = draws.take(size) if len(points) > 2 * size else None
    if sample is None:
        return TrialRows(points.rows, points.weights, draws.refresh())
    weights = sample.distances.min() / sample.distances
    return TrialRows(points.rows[sample.rows], weights, sample.distances)


def _pick(
    rows: Rows, batch: Batch, trial_rows: TrialRows | None, trials: int, most: int
) -> list[int]:
    """Use up a batch of draws. Each pick lowers the others' D, which rejects some of them."""
    survives = squared_distances(rows, rows) > batch.thresholds if len(rows) > trials else None
    table = _TrialDistances(trial_rows, rows) if trial_rows else None
    waiting = np.arange(len(rows))
    picks: list[int] = []
    while len(waiting) >= trials and len(picks) < most:
        candidates, waiting = waiting[:trials], waiting[trials:]
        best = table.admit_best(candidates) if table else candidates[0]
        picks.append(int(batch.rows[best]))
        if survives is not None:
            waiting = waiting[survives[best, waiting]]
    return picks


class _TrialDistances:
    """The distances from one batch of candidates to the trial rows."""

    def __init__(self, trial_rows: TrialRows, candidates: Rows) -> None:
        rough = trial_rows.float32_error() is not None
        self._trial_rows = trial_rows
        self._table = np.empty((len(candidates), len(trial_rows.weights)), "f4" if rough else "f8")
        self._weights = trial_rows.weights.astype(self._table.dtype)

        fill, blocks = (
            trial_rows.measurer(candidates, rough),
            row_blocks(len(trial_rows.weights), 1, 2048),
        )
        parallel_map(lambda at: fill(at, self._table[:, at]), blocks)

    def admit_best(self, candidates: Indices) -> int:
        after = self._table[candidates]
        np.minimum(after, self._trial_rows.distances.astype(after.dtype), out=after)
        best = int((after @ self._weights).argmin())
        self._trial_rows.distances = np.maximum(after[best], 0, dtype=np.float64)
        return int(candidates[best])
