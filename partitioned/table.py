"""A table in shards, and the one way to work on it: send a function to each shard."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ..runtime.progress import announce, listening
from ..tabular.table import Table

if TYPE_CHECKING:
    from .budget import Budget
    from .shard import Shard

Result = TypeVar("Result")


class Shards(Protocol):
    """Shards in row order, in this process or on workers. Tasks must be able to travel."""

    @property
    def handles(self) -> Sequence[Any]:
        """The shards or their futures, either of which a Dask graph takes."""

    def map(self, stage: str, task: Callable[..., Result], *each: Iterable[Any]) -> list[Result]:
        """`task(shard, ...)` of every shard, with one item from each of `each`."""

    def stream(self, task: Callable[["Shard"], Iterable[Result]]) -> Iterator[Result]:
        """All that `task` yields, in order, with only a little of it in memory at a time."""


@dataclass(frozen=True)
class LocalShards:
    """Shards that this process works through one after another."""

    handles: Sequence["Shard"]

    def map(self, stage: str, task: Callable[..., Result], *each: Iterable[Any]) -> list[Result]:
        results: list[Result] = []
        for arguments in zip(self.handles, *each, strict=True):
            announce(stage, len(results), len(self.handles))
            with listening(None):
                results.append(task(*arguments))
        return results

    def stream(self, task: Callable[["Shard"], Iterable[Result]]) -> Iterator[Result]:
        for shard in self.handles:
            yield from task(shard)


@dataclass(frozen=True)
class PartitionedTable:
    """`head` has the columns and no rows. `budget` is that of this process."""

    head: Table
    shards: Shards
    budget: "Budget"


def is_partitioned(X: Any) -> bool:
    """Whether `X` is such a table, or a Dask array or DataFrame."""
    return isinstance(X, PartitionedTable) or hasattr(X, "__dask_graph__")
