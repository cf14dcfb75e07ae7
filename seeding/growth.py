"""Grow a list of seeds by draws by w·D: the part that all seeders share."""

import numpy as np

from ..geometry.distances import squared_distances
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks
from .contract import Trials
from .draws import Batch, Draws
from .exhaustive import grow_exhaustively
from .panel import Panel

_BATCH = 256
_PANEL_ROWS = 8192


def grow(
    points: Points,
    seeds: list[int],
    k: int,
    rng: np.random.Generator,
    trials: Trials,
    ceilings: Floats | None = None,
) -> list[int]:
    """Extend `seeds` to k rows, each the best of `trials` draws by w·D, or of all rows."""
    if len(seeds) >= k:
        return seeds
    if trials == "all":
        return grow_exhaustively(points, seeds, k)
    return grow_by_draws(Draws(points, seeds, rng, ceilings=ceilings), k, trials)


def grow_by_draws(draws: Draws, k: int, trials: int) -> list[int]:
    """Draw several steps' candidates at a time, so that one product serves them all."""
    seeds = draws.seeds
    panel: Panel | None = None
    while len(seeds) < k:
        announce("Picking seeds", len(seeds), k)
        steps = min(len(seeds), 2 * (k - len(seeds)), max(1, _BATCH // trials))
        batch = draws.take(trials * steps)
        if batch is None:
            break
        if trials > 1 and (panel is None or panel.remaining < 0.4):
            panel = _choose_panel(draws, k, trials)
        seeds += _pick(draws.points.rows[batch.rows], batch, panel, trials, k - len(seeds))
    return seeds


def _choose_panel(draws: Draws, k: int, trials: int) -> Panel:
    """All rows, or on large data an unbiased sample of them, drawn where the cost is."""
    points, size = draws.points, max(_PANEL_ROWS, 16 * k, 32 * trials)
    sample = draws.take(size) if len(points) > 2 * size else None
    if sample is None:
        return Panel(points.rows, points.weights, draws.refresh())
    weights = sample.distances.min() / sample.distances
    return Panel(points.rows[sample.rows], weights, sample.distances)


def _pick(rows: Matrix, batch: Batch, panel: Panel | None, trials: int, most: int) -> list[int]:
    """Use up a batch. Each pick lowers the others' D, which rejects some of them."""
    survives = squared_distances(rows, rows) > batch.thresholds if len(rows) > trials else None
    judge = _Judge(panel, rows) if panel else None
    waiting = np.arange(len(rows))
    picks: list[int] = []
    while len(waiting) >= trials and len(picks) < most:
        rivals, waiting = waiting[:trials], waiting[trials:]
        best = judge.admit_best(rivals) if judge else rivals[0]
        picks.append(int(batch.rows[best]))
        if survives is not None:
            waiting = waiting[survives[best, waiting]]
    return picks


class _Judge:
    """The distances from one batch of candidates to a panel."""

    def __init__(self, panel: Panel, candidates: Matrix) -> None:
        rough = panel.float32_error() is not None
        self._panel = panel
        self._table = np.empty((len(candidates), len(panel.weights)), "f4" if rough else "f8")
        self._weights = panel.weights.astype(self._table.dtype)

        fill, blocks = panel.measurer(candidates, rough), row_blocks(len(panel.weights), 1, 2048)
        parallel_map(lambda at: fill(at, self._table[:, at]), blocks)

    def admit_best(self, rivals: Indices) -> int:
        after = self._table[rivals]
        np.minimum(after, self._panel.distances.astype(after.dtype), out=after)
        best = int((after @ self._weights).argmin())
        self._panel.distances = np.maximum(after[best], 0, dtype=np.float64)
        return int(rivals[best])
