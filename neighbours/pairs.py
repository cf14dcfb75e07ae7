"""The pairs of rows within a distance, a block at a time, so that they need never all be held."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..geometry.directions import unit_rows
from ..geometry.distances import origin_of, squared_distances, squared_lengths
from ..geometry.groups import any_rows, members
from ..geometry.points import Points
from ..geometry.projection import principal_components
from ..geometry.rows import Rows
from ..runtime.arrays import Floats, Indices, Mask, Matrix
from ..runtime.errors import KernelError
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks

Groups = tuple[Indices, Indices]

_EXACT_ROWS = 50_000  # all pairs of so many wide rows take about 2 s
_BLOCK, _TILE = 1024, 2048  # rows on each side of a product; fewer spend their time on calls
_FIRST_TILE = 64  # where most rows are close, these few already tell that a row has enough
_SAMPLE_PAIRS = 10  # for each row; they show how many a sketch lets through
_AXES_ROWS = 2000  # more steady the axes, in more time
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 32, 256  # fewer save no time; more take long to find
_CELL_COMPONENTS = 32  # more make the lists no shorter
_STRAYS = 0.5  # for each row; measuring more of them costs more than further components
_FEW = 1 / 64  # of a block's pairs; more are measured sooner by a product than one by one
_STEPS = 4000  # examples of a close pair; more steady the recall
_RECALL_ROWS = 2000  # each costs an exact search, and few may have a near-duplicate


class Block(NamedTuple):
    """The `rows` look for their neighbours among the `pool`."""

    rows: Indices
    pool: Indices


class Close(NamedTuple):
    """Pairs of different rows, and their squared distances."""

    rows: Indices
    others: Indices
    squares: Floats


class Pairs:
    """Finds which of the `chosen` rows lie within the squared `radius` of each other.

    Rows are named by their places in `chosen`. Distances in the leading principal components are
    never too long, so a cheap product of those rules out most pairs and loses none. Only for many
    rows, the `blocks` are not `exact`: each cell of rows then looks among those near to it.
    Unless a pair may be found from `either_end`, as a link may, both of its rows must find it.
    """

    def __init__(self, rows: Rows, chosen: Indices, radius: float, either_end: bool) -> None:
        self.rows: Any = rows
        self.either_end = either_end
        self.chosen, self.radius, self.everyone = chosen, radius, np.arange(len(chosen))
        self.exact = len(chosen) <= _EXACT_ROWS or not isinstance(rows, np.ndarray)
        self.sketch: Matrix | None = None
        self.sieve: Any = None
        if not isinstance(rows, np.ndarray):
            whole = self.everyone
            self.blocks = [Block(whole[at], whole) for at in row_blocks(len(whole), 1, _BLOCK // 2)]
            return
        announce("indexing rows")
        self.sketch, reach, steps = _sketch(rows, chosen, radius)
        if self.exact:
            self.blocks = list(_slabs(self.sketch[:, 0], reach))
            return
        from .sieve import new_sieve

        self.blocks = list(_cells(self.sketch, steps, 2 if either_end else 1))
        self.sieve = new_sieve(self.sketch, reach)

    def close(self, rows: Indices, others: Indices, groups: Groups | None = None) -> Close:
        """Those of `rows` x `others`. Given the groups of both, pairs in one may be left out."""
        own, other = groups or (rows, others)
        if self.sketch is None:
            return self._by_product(rows, others, own[:, None] != other)
        most = max(int(_FEW * len(rows) * len(others)), 2 * len(rows))
        found = self._sifted(rows, others, most)
        if found is None or len(found) > most:
            left = self.sketch[rows]
            left[:, -2:] = left[:, :-3:-1]
            may_be = left @ self.sketch[others].T >= 0
            if np.count_nonzero(may_be) > most:
                may_be &= own[:, None] != other
            if np.count_nonzero(may_be) > most:
                some, more = may_be.any(axis=1), may_be.any(axis=0)
                return self._by_product(rows[some], others[more], may_be[some][:, more])
            found = np.flatnonzero(may_be)
        first, second = np.divmod(found, len(others))
        are_apart = own[first] != other[second]
        first, second = rows[first[are_apart]], others[second[are_apart]]
        squares = np.empty(len(first))
        for at in row_blocks(len(first), self.rows.shape[1]):
            ends = self.rows[self.chosen[first[at]]], self.rows[self.chosen[second[at]]]
            squares[at] = squared_lengths(np.subtract(*ends, dtype=np.float64))
        is_close = squares <= self.radius
        return Close(first[is_close], second[is_close], squares[is_close])

    def recall(self, clusters: Indices) -> float | None:
        """The share of close pairs that the blocks hold, or that share one of these `clusters`.

        It is that of a sample, and None if the blocks are exact.
        """
        if self.exact:
            return None
        sample = any_rows(len(self.chosen), _RECALL_ROWS)
        found = parallel_map(self._some_close, np.array_split(sample, 4))
        rows, others = np.hstack(found)
        homes = np.empty(len(self.chosen), np.intp)
        for home, block in enumerate(self.blocks):
            homes[block.rows] = home

        def sees(row: int, other: int) -> bool:
            pool = self.blocks[homes[row]].pool  # which is ascending
            return bool(pool[min(pool.searchsorted(other), len(pool) - 1)] == other)

        held = [
            clusters[a] == clusters[b] >= 0 or sees(a, b) or (self.either_end and sees(b, a))
            for a, b in zip(rows, others, strict=True)
        ]
        return float(np.mean(held)) if held else 1.0

    def _some_close(self, rows: Indices) -> Indices:
        """(2, pairs): each row that has a neighbour anywhere, and the first of those."""
        pairs = [np.empty((2, 0), np.intp)]
        for tile in tiles(self.everyone):
            close = self.close(rows, tile)
            matched, firsts = np.unique(close.rows, return_index=True)
            pairs.append(np.array([matched, close.others[firsts]]))
            if not len(rows := np.setdiff1d(rows, matched, assume_unique=True)):
                break
        return np.hstack(pairs)

    def _sifted(self, rows: Indices, others: Indices, most: int) -> Indices | None:
        if self.sieve:
            from .sieve import sift

            with suppress(KernelError):
                return sift(self.sieve, rows, others.astype(np.intp), most)
        return None

    def _by_product(self, rows: Indices, others: Indices, may_be: Mask) -> Close:
        squares = squared_distances(self.rows[self.chosen[rows]], self.rows[self.chosen[others]])
        first, second = np.divmod(np.flatnonzero(may_be & (squares <= self.radius)), len(others))
        return Close(rows[first], others[second], squares[first, second])


def tiles(pool: Indices) -> list[Indices]:
    """A pool in pieces for `Pairs.close`."""
    return np.split(pool, range(_FIRST_TILE, len(pool), _TILE)) if len(pool) else []


def _sketch(rows: Matrix, chosen: Indices, radius: float) -> tuple[Matrix, float, Matrix]:
    """The rows in their leading components, and how close ones differ there: at most, and examples.

    Two more columns make the product of a close pair at least 0, with those swapped on one side.
    """
    sample = rows[chosen[any_rows(len(chosen), math.isqrt(_SAMPLE_PAIRS * len(chosen)))]]
    axes, dtype = _axes(sample, radius, len(chosen)), np.promote_types(rows.dtype, np.float32)
    # Scaled to below 1, nothing overflows float32, and what underflows is within the allowance.
    peaks = parallel_map(lambda at: max(rows[at].max(), -rows[at].min()), row_blocks(*rows.shape))
    zoom = 2.0 ** min(-math.frexp(max(peaks))[1], np.finfo(dtype).maxexp - 1)
    origin = (origin_of(sample) * zoom).astype(dtype)
    squares = min(1.001 * radius * zoom * zoom, 5 * rows.shape[1]) + 1e-30
    width = rows.shape[1] if axes is None else axes.shape[1]
    rounding = (width + 64) * 2.0**-22  # of a squared length
    sketch: Matrix = np.ones((len(chosen), width + 2), np.float32)

    def turned(offsets: Matrix) -> Matrix:
        return offsets if axes is None else offsets @ axes

    def project(at: slice) -> float:
        offsets = rows.take(chosen[at], axis=0).astype(dtype, copy=False)
        offsets *= zoom
        offsets -= origin
        offsets = offsets.astype(np.float32, copy=False)
        sketch[at, :-2] = turned(offsets)
        allowances = rounding * squared_lengths(offsets)
        sketch[at, -1] = squares / 4 + (allowances - squared_lengths(sketch[at, :-2])) / 2
        return float(allowances.max())

    allowance = max(parallel_map(project, row_blocks(len(chosen), rows.shape[1])))
    ends = np.random.default_rng(0).integers(len(sample), size=(2, _STEPS))
    ways = unit_rows(np.subtract(*sample[ends], dtype=np.float64))
    steps = turned(squares**0.5 * ways).astype(np.float32)
    return sketch, squares**0.5 + (rounding * allowance) ** 0.5, steps


def _axes(sample: Matrix, radius: float, rows: int) -> Matrix | None:
    """The fewest leading components in which hardly any pair seems close that is not, if any."""
    width, count = sample.shape[1], _FEWEST_COMPONENTS
    points = Points.unweighted(sample[any_rows(len(sample), _AXES_ROWS)])
    axes = np.linalg.qr(principal_components(points, _MOST_COMPONENTS).axes).Q
    projected = (sample - origin_of(sample)) @ axes

    def close_pairs(among: Matrix) -> int:
        def in_block(at: slice) -> int:
            return int(np.count_nonzero(squared_distances(among[at], among[: at.start]) <= radius))

        return sum(parallel_map(in_block, row_blocks(len(among), 1, 128)[1:]))

    allowed = 2 * close_pairs(sample) + _STRAYS * len(sample) ** 2 / 2 / rows
    while count < axes.shape[1] and close_pairs(projected[:, :count]) > allowed:
        count += count // 4
    is_enough = count < axes.shape[1] or axes.shape[1] == width
    return axes[:, :count].astype(np.float32) if is_enough else None


def _slabs(heights: Matrix, reach: float) -> Iterator[Block]:
    """Rows of about one height, with all that are within `reach` of that."""
    order = heights.argsort(kind="stable")
    heights = heights[order].astype(np.float64)
    for at in row_blocks(len(order), 1, _BLOCK // 4):  # thin, so that the pool is small
        low = heights.searchsorted(heights[at.start] - reach)
        high = heights.searchsorted(heights[at.stop - 1] + reach, "right")
        yield Block(order[at], order[low:high])


def _cells(sketch: Matrix, steps: Matrix, chances: int) -> Iterator[Block]:
    from .cells import cells_for_steps

    width = min(steps.shape[1], _CELL_COMPONENTS)
    homes, lists = cells_for_steps(sketch[:, :width], steps[:, :width], chances)
    for rows, pool in zip(members(homes, len(lists)), lists, strict=True):
        yield from (Block(rows[at], pool) for at in row_blocks(len(rows), 1, _BLOCK))
