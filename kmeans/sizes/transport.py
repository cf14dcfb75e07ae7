"""The cheapest way to share rows out among centers, within limits on each center's load."""

from typing import NamedTuple, TypeVar

import numpy as np

from ...geometry.totals import Totals
from ...runtime.arrays import Floats, Indices
from ...runtime.compiled.loops import Run, loop_runner
from ...runtime.threads import row_blocks
from .moves import NARROW, Entries, Moves, Portions, place_rows, sum_portions
from .paths import DONE, FULL, Flow, level_loads

Arrays = TypeVar("Arrays", Portions, Entries)
Bounds = tuple[Floats, Floats]  # the least and the most load of each cluster

_THINNING, _FEWEST_EACH = 4, 2  # a sample's thinning and its rows per cluster; thinner is rougher
_FAR_OFF = 2.5  # loads off by fewer standard errors gain nothing from a sample's prices
# For a cell of a pass in the interpreter: a quarter of the truth, as these loops take four times as
# long to compile as most.
_SECONDS = 3e-8


class Shares(NamedTuple):
    """Row `rows[i]` gives `masses[i]` of its weight to cluster `labels[i]`. Few rows are split.

    Each goes where distance plus price is least. `least[a, b]` is at most the rise in squared
    distance for any row that would move from a to b.
    """

    rows: Indices  # (portions,)
    labels: Indices  # (portions,)
    masses: Floats  # (portions,)
    prices: Floats  # (k,)
    least: Floats  # (k, k)
    totals: Totals


def transport(
    rows: Floats,
    weights: Floats,
    centers: Floats,
    limits: Bounds,
    prices: Floats,
    guesses: Indices,
) -> Shares:
    """The better the `prices`, the sooner it is done. A tie goes to the row's label in `guesses`.

    A price is above 0 only for a cluster at its upper limit, and below only at its lower one.
    `rows` is (n, columns), `weights` and `guesses` (n,), `centers` (k, columns), the rest (k,).
    """
    k, (lows, highs) = len(centers), limits
    moves, portions, flow = _start(rows, weights, centers, limits, prices, guesses)
    crowd = _FAR_OFF * np.sqrt(k / len(rows)) * weights.sum()
    if len(rows) >= _THINNING * _FEWEST_EACH * k and np.abs(flow.surplus).sum() > crowd:
        del moves, portions
        prices = _rough_prices(rows, weights, centers, limits, prices)
        moves, portions, flow = _start(rows, weights, centers, limits, prices, guesses)
    entries = Entries(*(np.empty(len(rows) + 64 * k, kind) for kind in "idi"))
    run = _runner(rows, k)
    while (outcome := run(level_loads, moves, portions, entries, flow)) != DONE:
        if outcome == FULL and moves.used[0] + k > len(portions.row):
            portions = _doubled(portions)
        elif outcome == FULL:
            entries = _doubled(entries)

    live = np.flatnonzero(portions.mass[: moves.used[0]] > 0)
    prices = np.where(
        (lows < flow.quotas) & (flow.quotas < highs), 0, flow.prices[:k] - flow.prices[k]
    )
    run(sum_portions, moves, portions, sums := np.zeros((k, rows.shape[1] + 2)))
    totals = Totals(sums[:, :-2], sums[:, -2], sums[:, -1])
    placed = portions.row[live].astype(np.intp), portions.home[live], portions.mass[live]
    return Shares(*placed, prices, moves.least, totals)


def _rough_prices(
    rows: Floats, weights: Floats, centers: Floats, limits: Bounds, prices: Floats
) -> Floats:
    """Those of a sample by weight, in which one path does the work of many."""
    count = len(rows) // _THINNING
    unit = weights.sum() / count
    drawn = weights.cumsum()[:-1].searchsorted((np.arange(count) + 0.5) * unit)
    drawn, copies = np.unique(drawn, return_counts=True)
    whole = np.floor(limits[0] / unit), np.ceil(limits[1] / unit)
    guesses = np.zeros(len(drawn), np.int32)
    return transport(rows[drawn], copies.astype(float), centers, whole, prices, guesses).prices


def _start(
    rows: Floats, weights: Floats, centers: Floats, limits: Bounds, prices: Floats, guesses: Indices
) -> tuple[Moves, Portions, Flow]:
    """Every row with its cheapest center at these prices."""
    (count, k), (lows, highs) = (len(rows), len(centers)), limits
    room = count + count // 4 + 2 * k
    portions = Portions(*(np.empty(room, kind) for kind in "iiddii"))
    portions.row[:count], portions.home[:count] = np.arange(count), guesses
    portions.mass[:count], portions.sibling[:count] = weights, -1
    moves = Moves(
        rows,
        np.ascontiguousarray(centers),
        np.ascontiguousarray(centers.T),
        first=np.full(k, -1, np.int32),
        least=np.full((k, k), np.inf),
        unlisted=np.empty((k, k)),
        head=np.full((k, k), -1, np.int32),
        used=np.array([count, 0]),
        scratch=np.empty(k),
        batch=min(4 + count // (16 * k), 64),
    )
    for at in row_blocks(count, centers.size, 1 << 28):
        _runner(rows[at], k)(place_rows, moves, portions, prices, at.start, at.stop)
    moves.unlisted[:] = moves.least

    loads = np.bincount(portions.home[:count], weights, k)
    quotas = np.select([prices > 0, prices < 0], [highs, lows], loads.clip(lows, highs))
    surplus = np.r_[loads - quotas, quotas.sum() - loads.sum()]
    length, waiting, key = np.empty((3, k + 1))
    search = length, waiting, waiting.view(np.int64), np.empty(k + 1, np.int64), key
    flow = Flow(lows, highs, quotas, np.r_[prices, 0], surplus, *search, 1e-14 * loads.sum())
    return moves, portions, flow


def _doubled(arrays: Arrays) -> Arrays:
    return type(arrays)(*(np.r_[array, array] for array in arrays))


def _runner(rows: Floats, k: int) -> Run:
    """For one pass over the rows."""
    count, width = rows.shape
    return loop_runner(count * (k + 2) * (width + 2) * _SECONDS if width <= NARROW else np.inf)
