"""Consecutive rows that one process works on, a few blocks at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ..features.outliers import OutlierFilter
from ..features.space import Space
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.threads import parallel_map, row_blocks, thread_count
from ..tabular.readers.array import release
from ..tabular.table import Cells, Table

Result = TypeVar("Result")

_BLOCK_CELLS = 1 << 21  # 16 MB; smaller blocks spend their time on calls
_ROW_CELLS = 16  # stands for what work on a row takes beside its values
_TEXT_CELLS = 200  # the same for a document
_ONES = np.ones(_BLOCK_CELLS // _ROW_CELLS)


class Piece(Protocol):
    """Where a shard's rows come from. It is small enough to send, unless it holds the rows."""

    def load(self) -> Table: ...

    def check(self) -> None:
        """Raise DataError if the rows are no longer there."""


@dataclass(frozen=True)
class MemoryPiece:
    """Rows that are at hand: a table in memory, or a chunk that only Dask can compute again."""

    rows: Table

    def __sizeof__(self) -> int:
        return 0 if self.rows.mappings else self.rows.values.nbytes

    def load(self) -> Table:
        return self.rows

    def check(self) -> None:
        pass


class Block(NamedTuple):
    """The rows `at` that are fitted, and their places among those."""

    at: slice
    points: Points
    places: Indices | None  # None where all rows are points


class Projected(NamedTuple):
    """A table's rows in a space. `usable` ones get a label, and `fitted` ones shape the fit."""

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
        return cls(rows, weights, usable, usable & (weights > 0)).filtered(space.outliers)

    def filtered(self, outliers: OutlierFilter | None) -> "Projected":
        if not outliers:
            return self
        return self._replace(fitted=self.fitted & ~outliers.excludes(self.rows))

    def take(self, at: slice) -> "Projected":
        is_all = at.stop - at.start == len(self.usable)  # a slice of sparse rows is a copy
        return (
            self
            if is_all
            else Projected(self.rows[at], self.weights[at], self.usable[at], self.fitted[at])
        )

    def points(self, space: Space) -> tuple[Points, Indices | None]:
        """With their places, unless those are all."""
        points = space.points(self.rows, self.weights)
        if self.fitted.all():
            return points, None
        return points.take(self.fitted), np.flatnonzero(self.fitted)


class RowCounts(NamedTuple):
    """What preparing did to the rows."""

    filled_cells: int = 0
    outlier_rows: int = 0
    skipped_rows: int = 0

    @classmethod
    def of(cls, values: Cells, rows: Projected, space: Space) -> "RowCounts":
        outliers = rows.usable & (rows.weights > 0) & ~rows.fitted if space.outliers else ()
        counts = np.count_nonzero(outliers), np.count_nonzero(~rows.usable)
        return cls(space.filled_cells(values, rows.usable), *map(int, counts))

    def merged(self, other: "RowCounts") -> "RowCounts":
        return RowCounts(*(a + b for a, b in zip(self, other, strict=True)))


class Shard:
    """A piece's rows, loaded on first use. All that it remembers can be worked out again.

    `allowance` is the memory that it may keep between tasks, in `memo`. The one shard of a table
    in memory also keeps the `projection` of its rows.
    """

    def __init__(
        self, piece: Piece, allowance: float = 0, projection: Projected | None = None
    ) -> None:
        self.piece, self.allowance, self.projection = piece, allowance, projection
        self.memo: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self.piece, self.allowance, self.projection)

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
        if self.projection:
            return self.projection.take(at)
        return Projected.of(replace(self.stored, side={}).take(at), space)

    def block(self, at: slice, space: Space) -> Block:
        table = self.stored
        if table.ordinary and space.is_identity and table.weights is None and not space.outliers:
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


def merged_list(
    merge: Callable[[Result, Result], Result], results: Iterator[Result]
) -> list[Result]:
    """A shard's results merged into one, or none if it has no rows."""
    return [reduce(merge, results, first) for first in results]
