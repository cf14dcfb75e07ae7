"""Dask arrays and DataFrames as shards, and labels as a Dask array."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import dask.array
import numpy as np

from ...features.model import Model
from ...runtime.arrays import Indices
from ...runtime.errors import DataError, NoRowsError
from ...runtime.threads import thread_limit
from ...tabular.columns import Columned
from ...tabular.options import AUTOMATIC, ReadOptions
from ...tabular.read import Schema, read_schema
from ...tabular.readers.formats import reader_of
from ..budget import Budget
from ..shard import Shard
from ..table import LocalShards, PartitionedTable, Shards
from .cache import Stored, store

_HEAD_ROWS = 100_000


@dataclass(frozen=True)
class HeldPiece:
    """The rows of one chunk, which only Dask can compute again."""

    rows: Stored

    def __sizeof__(self) -> int:
        return 0 if self.rows.mappings else self.rows.values.nbytes

    def load(self) -> Stored:
        return self.rows

    def check(self) -> None:
        pass


def partition(X: Any, options: ReadOptions, weights: Any) -> PartitionedTable:
    """Compute each chunk of rows once, on the current Dask client or else on this machine."""
    is_array, budget, client = isinstance(X, dask.array.Array), Budget.available(), _client()
    chunks = _chunks(X)
    schema = _schema(chunks, options)
    masses = [None] * len(chunks) if weights is None else _aligned(weights, chunks)

    def shards(for_bounds: float, spill: bool) -> list[Any]:
        shard = dask.delayed(partial(_shard, schema, for_bounds / len(chunks), spill))
        return list(map(shard, range(len(chunks)), chunks, masses))

    placed: Shards
    if client:
        from .cluster import Cluster

        cluster = Cluster(client, budget)
        placed = cluster.holding(client.compute(shards(cluster.for_bounds, spill=False)))
    else:
        fits = is_array and X.nbytes <= budget.spare / 2  # a size that is not known is NaN
        placed = LocalShards(
            dask.compute(*shards(budget.for_bounds, not fits), scheduler="threads")
        )
    return PartitionedTable(schema.head, placed, budget)


def lazy_labels(
    shards: Shards, lengths: Sequence[int], label: Callable[[Shard], Iterable[Indices]]
) -> Any:
    """A Dask array of the shards' labels. The shards live as long as it does."""

    def joined(shard: Shard) -> Indices:
        return np.concatenate(list(label(shard)), dtype=np.int32)

    return _joined_labels(zip(map(dask.delayed(joined), shards.handles), lengths, strict=True))


def label_chunks(X: Any, model: Model) -> Any:
    """A Dask array of labels by the model. Only the first rows are computed yet."""
    chunks = _chunks(X)
    schema = _schema(chunks, AUTOMATIC, model)
    lengths = X.chunks[0] if isinstance(X, dask.array.Array) else [np.nan] * len(chunks)

    def labelled(number: int, chunk: Any) -> Indices:
        with thread_limit(1):  # Dask runs the chunks side by side
            return model.assign(_shard(schema, 0, False, number, chunk, None).stored.values).labels

    lazy = map(dask.delayed(labelled), range(len(chunks)), chunks)
    return _joined_labels(zip(lazy, lengths, strict=True))


def _joined_labels(pieces: Iterable[tuple[Any, float]]) -> Any:
    return dask.array.concatenate(
        [dask.array.from_delayed(lazy, (length,), np.int32) for lazy, length in pieces if length]
    )


def _client() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].get_client()
    return None


def _chunks(collection: Any) -> list[Any]:
    """Delayed chunks of whole rows."""
    if (dimensions := collection.ndim) not in (1, 2):
        raise DataError(f"X has {dimensions} dimensions, but clustering needs rows and columns.")
    if isinstance(collection, dask.array.Array) and dimensions == 2:
        collection = collection.rechunk({1: -1})
    delayed = collection.to_delayed()
    return delayed if isinstance(delayed, list) else list(delayed.ravel())


def _schema(chunks: list[Any], options: ReadOptions, like: Columned | None = None) -> Schema:
    for chunk in chunks:
        with suppress(NoRowsError):
            return read_schema(reader_of(dask.delayed(_head)(chunk).compute()), "X", options, like)
    raise DataError("There is no data in X.")


def _head(chunk: Any) -> Any:
    return getattr(chunk, "iloc", chunk)[:_HEAD_ROWS]


def _aligned(weights: Any, chunks: list[Any]) -> list[Any]:
    """The weights, cut as the rows are."""
    lengths = dask.compute(*map(dask.delayed(len), chunks))
    if hasattr(weights, "to_dask_array"):
        weights = weights.to_dask_array(lengths=True)
    weights = dask.array.asarray(weights)
    if weights.shape not in ((rows := sum(lengths),), (rows, 1)):
        raise DataError(
            f"--weights needs one number for each of {rows} rows, not shape {weights.shape}."
        )
    return _chunks(weights.ravel().rechunk((lengths,)))


def _shard(
    schema: Schema, allowance: float, spill: bool, number: int, chunk: Any, weights: Any
) -> Shard:
    if not len(chunk):
        return Shard(HeldPiece(Stored(schema.head.values)), 0)
    name = f"chunk {number} of X"
    table = schema.whole(reader_of(chunk), name)
    rows = store([table]) if spill else Stored(table.values, table.weights)
    if weights is not None:
        weights = np.asarray(weights, np.float64)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise DataError(f"--weights must be finite and not negative. Check those of {name}.")
        rows = replace(rows, weights=weights)
    return Shard(HeldPiece(rows), allowance)
