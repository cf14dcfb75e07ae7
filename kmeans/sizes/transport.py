"""The cheapest way to share rows out among centers, within limits on each center's load."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.errors import KernelError
from ...runtime.threads import row_blocks
from .moves import Entries, Moves, Pieces, place_rows
from .paths import DONE, FULL, Flow, level_loads

Arrays = TypeVar("Arrays", Pieces, Entries)


class Shares(NamedTuple):
    """Row `rows[i]` gives `masses[i]` of its weight to cluster `labels[i]`. Few rows are split.

    Each goes where distance plus price is least. `least[a, b]` is at most the rise in squared
    distance for any row that would move from a to b.
    """

    rows: Indices
    labels: Indices
    masses: Floats
    prices: Floats
    least: Floats


def transport(
    rows: Floats,
    weights: Floats,
    centers: Floats,
    limits: tuple[Floats, Floats],
    prices: Floats,
    guesses: Indices,
) -> Shares:
    """The better the `prices` and the `guesses` of labels, the sooner it is done.

    A price is above 0 only for a cluster at its upper limit, and below only at its lower one.
    """
    (count, k), (lows, highs) = (len(rows), len(centers)), limits
    room = count + count // 4 + 2 * k
    pieces = Pieces(*(np.empty(room, kind) for kind in "iiddii"))
    pieces.row[:count], pieces.home[:count] = np.arange(count), guesses
    pieces.mass[:count], pieces.sibling[:count] = weights, -1
    entries = Entries(*(np.empty(room + 64 * k, kind) for kind in "idi"))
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
        _run(place_rows, moves, pieces, prices, at.start, at.stop)
    moves.unlisted[:] = moves.least

    loads = np.bincount(pieces.home[:count], weights, k)
    quotas = np.select([prices > 0, prices < 0], [highs, lows], loads.clip(lows, highs))
    surplus = np.r_[loads - quotas, quotas.sum() - loads.sum()]
    search = np.empty(k + 1), np.empty(k + 1), np.empty(k + 1, np.int32), np.empty(k + 1)
    flow = Flow(lows, highs, quotas, np.r_[prices, 0], surplus, *search, 1e-14 * loads.sum())
    while (outcome := _run(level_loads, moves, pieces, entries, flow)) != DONE:
        if outcome == FULL and moves.used[0] + k > len(pieces.row):
            pieces = _doubled(pieces)
        elif outcome == FULL:
            entries = _doubled(entries)

    live = np.flatnonzero(pieces.mass[: moves.used[0]] > 0)
    prices = np.where((lows < quotas) & (quotas < highs), 0, flow.prices[:k] - flow.prices[k])
    return Shares(pieces.row[live], pieces.home[live], pieces.mass[live], prices, moves.least)


def _doubled(arrays: Arrays) -> Arrays:
    return type(arrays)(*(np.r_[array, array] for array in arrays))


def _run(function: Any, *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except KernelError:
        return function.__wrapped__(*arguments)
