"""Grow a list of seeds by the row, of all rows, that lowers the sum of w·D most.

A row's gain only shrinks as seeds are added, so an old gain is an upper bound. Only the rows with
the best bounds are measured again (Minoux 1978): roughly in blocks, and the leaders exactly.
"""

from functools import lru_cache, partial

import numpy as np

from ..geometry.distances import distances_to
from ..geometry.nearest.search import nearest_centers
from ..geometry.points import Points
from ..geometry.rows import Rows
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks
from .trial_rows import TrialRows

_BLOCK, _TILE = 256, 3 << 16  # candidates, and cells, in one product that stays in cache
_STALE, _ROUGH, _EXACT = range(3)


def grow_exhaustively(points: Points, seeds: list[int], k: int) -> list[int]:
    while (
        len(seeds) < k and (D := nearest_centers(points.rows, points.rows[seeds]).distances).any()
    ):
        trial_rows, bounds = TrialRows(points.rows, points.weights, D), np.full(len(points), np.inf)
        # Once a far outlier has its seed, the rest is lost in this unit: start again.
        while True:
            announce("Picking seeds", len(seeds), k)
            bounds[trial_rows.distances == 0] = -np.inf
            row, distances = _best_row(points, trial_rows, bounds)
            seeds.append(row)
            trial_rows.distances = np.minimum(trial_rows.distances, distances)
            if len(seeds) == k or trial_rows.remaining < 1e-20:
                break
    return seeds


def _best_row(points: Points, trial_rows: TrialRows, bounds: Floats) -> tuple[int, Floats]:
    """Tighten `bounds` until the highest is an exact gain. Returns that row and its distances."""
    state = np.full(len(points), _STALE)
    exact, batch = lru_cache(4)(partial(_exact, points, trial_rows)), 2 * _BLOCK
    while state[top := int(bounds.argmax())] != _EXACT:
        if state[top] == _ROUGH:
            distances = exact(top)
            twins = distances == 0
            bounds[twins] = trial_rows.weights @ np.maximum(trial_rows.distances - distances, 0)
            state[twins] = _EXACT
        else:
            stale = _highest(bounds, np.flatnonzero((state == _STALE) & (bounds >= 0)), batch)
            bounds[stale] = _gain_bounds(trial_rows, points.rows[stale])
            state[stale] = _ROUGH
            batch = min(batch + 2 * _BLOCK, 8 * _BLOCK)
    return top, exact(top)


def _highest(values: Floats, among: Indices, count: int) -> Indices:
    return among[np.argpartition(-values[among], min(count, len(among)) - 1)[:count]]


@np.errstate(over="ignore")
def _exact(points: Points, trial_rows: TrialRows, row: int) -> Floats:
    return distances_to(points.rows, points.at([row])[0]) / trial_rows.unit


def _gain_bounds(trial_rows: TrialRows, candidates: Rows) -> Floats:
    error = trial_rows.float32_error()
    dtype = np.float64 if error is None else np.float32
    current, weights = trial_rows.distances.astype(dtype), trial_rows.weights.astype(dtype)

    def costs(block: slice) -> Floats:
        total = np.zeros(block.stop - block.start)
        measure = trial_rows.measurer(candidates[block], error is not None)
        scratch: Matrix = np.empty(_TILE, dtype)
        for at in row_blocks(len(current), _BLOCK, _TILE):
            after = measure(
                at, scratch[: len(total) * (at.stop - at.start)].reshape(len(total), -1)
            )
            total += np.minimum(after, current[at], out=after) @ weights[at]
        return total

    rough = np.concatenate(parallel_map(costs, row_blocks(len(candidates), 1, _BLOCK)))
    return trial_rows.cost - rough + (error or 1e-9 * trial_rows.cost)
