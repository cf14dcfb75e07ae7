"""What a block of rows answers when it is asked for those near a border."""

from typing import NamedTuple

import numpy as np

from ...geometry.nearest.priced import lifted_centers, lifted_search
from ...geometry.points import Points
from ...geometry.totals import Totals
from ...runtime.arrays import Floats, Indices, Matrix
from .prices import KERNELS_LOADED, margins_of

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, however the rows are cut into blocks


class Chances(NamedTuple):
    """For a unit of weight to be drawn."""

    near: float  # within its cluster's width of a border
    inner: float = 0.0  # elsewhere


class Fetched(NamedTuple):
    """Points in the order of their input `rows`, with their labels by the old prices."""

    values: Matrix  # (points, columns)
    weights: Floats  # (points,), as are the rest
    rows: Indices
    labels: Indices

    @classmethod
    def joined(cls, parts: list["Fetched"]) -> "Fetched":
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(cls(*columns).rows, kind="stable")
        return cls(*(column[order] for column in columns))


def drawn_rows(
    centers: Floats,
    prices: Floats,
    widths: Floats,
    odds: Chances,
    points: Points,
    rows: Indices,
) -> tuple[Totals, list[Fetched]]:
    """The block's totals, and a draw whose weights stand for all."""
    search = lifted_search(points, len(centers), KERNELS_LOADED)
    lifted = search.step(lifted_centers(centers, prices))
    costs = lifted.costs - lifted.weights * (prices - prices.min())
    is_near = margins_of(search) <= widths.take(search.labels)
    chances = np.where(is_near, odds.near, odds.inner) * points.weights
    turns = rows * _GOLDEN
    at = np.flatnonzero(turns - np.floor(turns) < chances)
    weights = points.weights[at] / np.minimum(chances[at], 1)
    drawn = Fetched(points.rows[at], weights, rows[at], search.labels[at])
    return Totals(lifted.offsets[:, :-1], lifted.weights, costs), [drawn]


def crossed_rows(
    centers: Floats,
    old: Floats,
    new: Floats,
    known: Indices,
    most: int,
    points: Points,
    rows: Indices,
) -> list[Fetched]:
    """Rows beside the `known` that new prices move or tie: for each move, the `most` readiest."""
    search = lifted_search(points, len(centers), KERNELS_LOADED)
    search.step(lifted_centers(centers, old))
    before, margins = search.labels.copy(), margins_of(search)
    search.step(lifted_centers(centers, new))
    at = np.flatnonzero((search.labels != before) | (margins_of(search) == 0))
    at = at[~np.isin(rows[at], known)]
    pairs = before[at].astype(np.int64) * len(centers) + search.labels[at]
    order = np.lexsort((margins[at], pairs))
    at = at[order[np.arange(len(at)) - pairs[order].searchsorted(pairs[order]) < most]]
    return [Fetched(points.rows[at], points.weights[at], rows[at], before[at])]
