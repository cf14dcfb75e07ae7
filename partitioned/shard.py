"""Consecutive rows that one process works on, a few blocks at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ..features.space import Space
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices
from ..runtime.threads import parallel_map, row_blocks, thread_count
from ..tabular.readers.array import release
from .backends.cache import Stored

Result = TypeVar("Result")

_BLOCK_CELLS = 1 << 21
_ROW_CELLS = 16  # stands for what work on a row takes beside its values
_ONES = np.ones(_BLOCK_CELLS // _ROW_CELLS)


class Piece(Protocol):
    """Where a shard's rows come from. It is small enough to send, unless it holds the rows."""

    def load(self) -> Stored: ...

    def check(self) -> None:
        """Raise DataError if the rows are no longer there."""


class Block(NamedTuple):
    """The usable rows of positive weight among the shard's rows `at`, and their places in those."""

    at: slice
    points: Points
    places: Indices | None  # None where all rows are points


class Shard:
    """A piece's rows, loaded on first use. All that it remembers can be worked out again.

    `allowance` is the memory that it may keep between tasks, in `memo`.
    """

    def __init__(self, piece: Piece, allowance: float) -> None:
        self.piece, self.allowance = piece, allowance
        self.memo: Any = None
        self.is_complete = False  # whether it is known to have no blank

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self.piece, self.allowance)

    def __sizeof__(self) -> int:
        """Dask goes by this when it weighs moving a shard against waiting for its worker."""
        return int(self.allowance) + self.piece.__sizeof__()

    @cached_property
    def stored(self) -> Stored:
        return self.piece.load()

    def weights(self, at: slice) -> Floats:
        weights = self.stored.weights
        return _ONES[: at.stop - at.start] if weights is None else weights[at]

    def sweep(self, visit: Callable[[slice], Result], extra_cells: int = 0) -> Iterator[Result]:
        """`visit` of each block of rows, in order. Only the blocks in hand are resident."""
        self.piece.check()
        count, width = self.stored.values.shape
        blocks = row_blocks(count, width + _ROW_CELLS + extra_cells, _BLOCK_CELLS)
        for wave in row_blocks(len(blocks), 1, 2 * thread_count()):
            yield from parallel_map(visit, blocks[wave])
            for mapping in self.stored.mappings:
                release(mapping)

    def block(self, at: slice, space: Space) -> Block:
        rows, weights = self.stored.values[at], self.weights(at)
        if self.is_complete and space.is_identity and self.stored.weights is None:
            return Block(at, Points(rows, weights), None)
        rows, usable = space.project(rows)
        points, fitted = Points(rows, weights, space.spherical), usable & (weights > 0)
        if fitted.all():
            return Block(at, points, None)
        return Block(at, points.take(fitted), np.flatnonzero(fitted))

    def sweep_points(
        self, space: Space, visit: Callable[[Block], Result], extra_cells: int = 0
    ) -> Iterator[Result]:
        """`visit` of each block that has points."""

        def visited(at: slice) -> list[Result]:
            block = self.block(at, space)
            return [visit(block)] if len(block.points) else []

        for results in self.sweep(visited, extra_cells):
            yield from results
