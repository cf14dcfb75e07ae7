"""Consecutive rows that one process works on, a few blocks at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ..features.outliers import Fence
from ..features.space import Space
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.threads import parallel_map, row_blocks, thread_count
from ..tabular.readers.array import release
from ..tabular.table import Table

Result = TypeVar("Result")

_BLOCK_CELLS = 1 << 21
_ROW_CELLS = 16  # stands for what work on a row takes beside its values
_TEXT_CELLS = 200  # the same for a document
_ONES = np.ones(_BLOCK_CELLS // _ROW_CELLS)


class Piece(Protocol):
    """Where a shard's rows come from. It is small enough to send, unless it holds the rows."""

    def load(self) -> Table: ...

    def check(self) -> None:
        """Raise DataError if the rows are no longer there."""


@dataclass(frozen=True)
class HeldPiece:
    """Rows that are at hand: a table in memory, or a chunk that only Dask can compute again."""

    rows: Table

    def __sizeof__(self) -> int:
        return 0 if self.rows.mappings else self.rows.values.nbytes

    def load(self) -> Table:
        return self.rows

    def check(self) -> None:
        pass


class Block(NamedTuple):
    """The rows `at` that have a say, and their places among those."""

    at: slice
    points: Points
    places: Indices | None  # None where all rows are points


class Projected(NamedTuple):
    """A table's rows in a space. The `usable` ones get a label, and the `fitted` ones a say."""

    rows: Any
    weights: Floats
    usable: Mask
    fitted: Mask

    @classmethod
    def of(cls, table: Table, space: Space) -> "Projected":
        if table.ordinary and space.is_identity:  # this spares a pass over the values
            rows, usable = table.values, np.ones(table.rows, bool)
        else:
            rows, usable = space.project(table.values)
        weights = table.masses()
        if table.weights is not None:
            usable &= ~np.isnan(table.weights)
        return cls(rows, weights, usable, usable & (weights > 0)).fenced(space.fence)

    def fenced(self, fence: Fence | None) -> "Projected":
        return self._replace(fitted=self.fitted & ~fence.wild(self.rows)) if fence else self

    def points(self, space: Space) -> tuple[Points, Indices | None]:
        """With their places, unless those are all."""
        points = Points(self.rows, self.weights, space.spherical)
        if self.fitted.all():
            return points, None
        return points.take(self.fitted), np.flatnonzero(self.fitted)

    def far_points(self, fence: Fence) -> Points:
        return Points(self.rows, self.weights).take(self.fitted & fence.beyond(self.rows))

    @property
    def wild(self) -> int:
        return int(np.count_nonzero(self.usable & (self.weights > 0) & ~self.fitted))


class Shard:
    """A piece's rows, loaded on first use. All that it remembers can be worked out again.

    `allowance` is the memory that it may keep between tasks, in `memo`.
    """

    def __init__(self, piece: Piece, allowance: float = 0) -> None:
        self.piece, self.allowance = piece, allowance
        self.memo: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self.piece, self.allowance)

    def __sizeof__(self) -> int:
        """Dask goes by this when it weighs moving a shard against waiting for its worker."""
        return int(self.allowance) + self.piece.__sizeof__()

    @cached_property
    def stored(self) -> Table:
        return self.piece.load()

    def weights(self, at: slice) -> Floats:
        weights = self.stored.weights
        return _ONES[: at.stop - at.start] if weights is None else np.nan_to_num(weights[at])

    def sweep(self, visit: Callable[[slice], Result], extra_cells: int = 0) -> Iterator[Result]:
        """`visit` of each block of rows, in order. Only the blocks in hand are resident."""
        self.piece.check()
        table = self.stored
        width = _TEXT_CELLS if table.is_text else table.values.size // max(1, table.rows)
        blocks = row_blocks(table.rows, width + _ROW_CELLS + extra_cells, _BLOCK_CELLS)
        for wave in row_blocks(len(blocks), 1, 2 * thread_count()):
            yield from parallel_map(visit, blocks[wave])
            for mapping in table.mappings:
                release(mapping)

    def projected(self, at: slice, space: Space) -> Projected:
        return Projected.of(replace(self.stored, side={}).take(at), space)

    def block(self, at: slice, space: Space) -> Block:
        table = self.stored
        if table.ordinary and space.is_identity and table.weights is None and not space.fence:
            return Block(at, Points(table.values[at], self.weights(at)), None)
        return Block(at, *self.projected(at, space).points(space))

    def sweep_points(
        self, space: Space, visit: Callable[[Block], Result], extra_cells: int = 0
    ) -> Iterator[Result]:
        """`visit` of each block that has points."""

        def visited(at: slice) -> list[Result]:
            block = self.block(at, space)
            return [visit(block)] if len(block.points) else []

        for results in self.sweep(visited, extra_cells):
            yield from results
