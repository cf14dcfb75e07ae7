"""A table in shards, and the one way to work on it: send a function to each shard."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import accumulate
from typing import Any, Protocol, TypeVar

import numpy as np

from ..features.scaling import Measure
from ..geometry.groups import any_rows
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.progress import announce, listening
from ..runtime.threads import row_blocks
from ..tabular.builder import UnreadCellError
from ..tabular.read import Schema
from ..tabular.table import Table, joined, sample_size
from .budget import Budget
from .shard import MemoryPiece, Projected, Shard, merged_list

Result = TypeVar("Result")


class Shards(Protocol):
    """Shards in row order, in this process or on workers. Tasks must be able to travel."""

    @property
    def handles(self) -> Sequence[Any]:
        """The shards or their futures, either of which a Dask graph takes."""

    def map(self, stage: str, task: Callable[..., Result], *each: Iterable[Any]) -> list[Result]:
        """`task(shard, ...)` of every shard, with one item from each of `each`."""

    def stream(
        self, task: Callable[..., Iterable[Result]], *each: Iterable[Any]
    ) -> Iterator[Result]:
        """All that `task` yields, in order, with only a little of it in memory at a time."""


@dataclass(frozen=True)
class LocalShards:
    """Shards that this process works through one after another."""

    handles: Sequence[Shard]

    def map(self, stage: str, task: Callable[..., Result], *each: Iterable[Any]) -> list[Result]:
        results: list[Result] = []
        for arguments in zip(self.handles, *each, strict=True):
            announce(stage, len(results), len(self.handles))
            with listening(None):
                results.append(task(*arguments))
        return results

    def stream(
        self, task: Callable[..., Iterable[Result]], *each: Iterable[Any]
    ) -> Iterator[Result]:
        for arguments in zip(self.handles, *each, strict=True):
            yield from task(*arguments)


@dataclass(frozen=True)
class PartitionedTable:
    """`head` has the columns. A table in memory is one shard, with all rows in `head`."""

    head: Table
    shards: Shards
    budget: Budget | None = None
    is_dask: bool = False
    projection: Projected | None = None  # of the rows in memory, once they are prepared

    @classmethod
    def of(cls, table: Table, projection: Projected | None = None) -> "PartitionedTable":
        return cls(
            table,
            LocalShards([Shard(MemoryPiece(table), projection=projection)]),
            projection=projection,
        )

    @classmethod
    def settled(
        cls,
        schema: Schema,
        place: Callable[[Schema], Shards],
        budget: Budget,
        thorough: Callable[[], Schema] | None = None,
    ) -> "PartitionedTable":
        """The shards that `place` makes: again, if all rows call for other columns or kinds."""
        table = cls(schema.head, place(schema), budget)
        try:
            rows = any_rows(table.rows, sample_size(len(schema.wanted.features)))
        except UnreadCellError:
            if not thorough:
                raise
            return cls.settled(thorough(), place, budget)
        if not schema.wanted.open:
            return table
        sample = table.take(rows)
        if thorough and schema.has_doubts(sample):
            return cls.settled(thorough(), place, budget)
        revised = schema.revised(sample, rows)
        is_same = revised.selection == schema.selection
        return cls(revised.head, table.shards if is_same else place(revised), budget)

    @property
    def in_memory(self) -> bool:
        return self.budget is None

    def with_projection(self, rows: Projected | None) -> "PartitionedTable":
        """A table in memory that need not project its rows again."""
        return PartitionedTable.of(self.head, rows) if rows else self

    @cached_property
    def lengths(self) -> list[int]:
        return self.shards.map("Reading", _length)

    @property
    def starts(self) -> list[int]:
        return [0, *accumulate(self.lengths[:-1])]

    @property
    def rows(self) -> int:
        return sum(self.lengths)

    def take(self, rows: Indices) -> Table:
        """The rows with these ascending numbers."""
        if self.in_memory:
            return self.head.take(rows)
        starts = self.starts
        own = np.split(rows, np.searchsorted(rows, starts[1:]))
        places = [numbers - start for numbers, start in zip(own, starts, strict=True)]
        return replace(
            joined(self.shards.map("Sampling", _take, places)), ignored=self.head.ignored
        )

    def fold(self, measure: Measure, merge: np.ufunc) -> Floats:
        """`measure` of each block of the rows that have any weight, merged into one."""
        found = self.shards.map("Measuring the columns", partial(_fold, measure, merge))
        return reduce(merge, (result for own in found for result in own))

    def heaviest(self) -> float:
        return max(self.shards.map("Weighing", _heaviest))

    def sample(self) -> Table:
        """Rows from all over the table, each as often as its weight says."""
        size = sample_size(len(self.head.columns))
        table = self.take(any_rows(self.rows, size))
        if table.weights is None or not (weights := table.masses()).any():
            return table
        if (weights % 1).any() or weights.sum() > size:
            is_even = weights[weights > 0].min() == weights.max()
            shares = np.cumsum(weights / weights.max())
            weights = np.diff(np.rint(shares if is_even else shares * size / shares[-1]), prepend=0)
        return table.take(np.arange(table.rows).repeat(weights.astype(np.intp)))


def _length(shard: Shard) -> int:
    return shard.stored.rows


def _heaviest(shard: Shard) -> float:
    return float(max(shard.sweep(lambda at: shard.weights(at).max()), default=0))


def _fold(measure: Measure, merge: np.ufunc, shard: Shard) -> list[Floats]:
    def of_part(values: Matrix, weights: Floats) -> Floats:
        counted = slice(None) if weights.all() else weights > 0
        return measure(values[counted], weights[counted])

    def of_block(at: slice) -> Floats:
        values, weights = shard.stored.values[at], shard.weights(at)
        parts = row_blocks(*values.shape)  # so that a measure's copies stay in the cache
        return reduce(merge, (of_part(values[part], weights[part]) for part in parts))

    return merged_list(merge, shard.sweep(of_block))


def _take(shard: Shard, places: Indices) -> Table:
    """Block by block, since each row that is read keeps its neighbours in memory too."""

    def visit(at: slice) -> Table:
        return shard.stored.take(places[slice(*np.searchsorted(places, [at.start, at.stop]))])

    return joined([shard.stored.take(places[:0]), *shard.sweep(visit)])


def is_partitioned(X: Any) -> bool:
    """Whether `X` is such a table, or a Dask array or DataFrame."""
    return isinstance(X, PartitionedTable) or hasattr(X, "__dask_graph__")
