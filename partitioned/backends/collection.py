"""Dask arrays and DataFrames as shards, and labels as a Dask array."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.array
import numpy as np

from ...features.model import Model
from ...runtime.arrays import Indices
from ...runtime.errors import DataError, NoRowsError, UsageError
from ...runtime.notes import option
from ...runtime.threads import thread_limit
from ...tabular.columns.roles import Columned
from ...tabular.options import AUTOMATIC, ReadOptions
from ...tabular.read import Schema, read_schema
from ...tabular.readers.formats import reader_of
from ...tabular.weights import as_weights
from ..budget import Budget
from ..shard import MemoryPiece, Shard
from ..table import LocalShards, PartitionedTable, Shards
from .cache import store

_HEAD_ROWS = 100_000  # fetched to judge the columns; more show rarer values, but must travel


def partition(X: Any, options: ReadOptions, weights: Any) -> PartitionedTable:
    """Compute each chunk of rows once, on the current Dask client or else on this machine."""
    if options.transpose:
        raise UsageError(f"{option('transpose', True)} needs the rows in memory. Pass X.T instead.")
    is_array, budget, client = isinstance(X, dask.array.Array), Budget.available(), _client()
    chunks = _chunks(X)
    masses = [None] * len(chunks) if weights is None else _aligned(weights, chunks)

    def shards(schema: Schema, for_bounds: float, spill: bool) -> list[Any]:
        shard = dask.delayed(partial(_shard, schema, for_bounds / len(chunks), spill))
        return list(map(shard, range(len(chunks)), chunks, masses))

    def place(schema: Schema) -> Shards:
        if client:
            from .cluster import Cluster

            cluster = Cluster(client, budget)
            return cluster.holding(client.compute(shards(schema, cluster.for_bounds, spill=False)))
        fits = is_array and X.nbytes <= budget.spare / 2  # a size that is not known is NaN
        return LocalShards(
            dask.compute(*shards(schema, budget.for_bounds, not fits), scheduler="threads")
        )

    return replace(PartitionedTable.settled(_schema(chunks, options), place, budget), is_dask=True)


def lazy_labels(table: PartitionedTable, label: Callable[[Shard, int], Iterable[Indices]]) -> Any:
    """A Dask array of the shards' labels. The shards live as long as it does."""

    def joined(shard: Shard, start: int) -> Indices:
        return np.concatenate([np.empty(0, np.int32), *label(shard, start)], dtype=np.int32)

    lazy = map(dask.delayed(joined), table.shards.handles, table.starts)
    return _joined_labels(zip(lazy, table.lengths, strict=True))


def label_chunks(X: Any, model: Model) -> Any:
    """A Dask array of labels by the model. Only the first rows are computed yet."""
    chunks = _chunks(X)
    schema = _schema(chunks, AUTOMATIC, model)
    lengths = X.chunks[0] if isinstance(X, dask.array.Array) else [np.nan] * len(chunks)

    def labelled(number: int, chunk: Any) -> Indices:
        if not len(chunk):
            return np.empty(0, np.int32)
        with thread_limit(1):  # Dask runs the chunks side by side
            return model.assign(_shard(schema, 0, False, number, chunk, None).stored.values).labels

    lazy = map(dask.delayed(labelled), range(len(chunks)), chunks)
    return _joined_labels(zip(lazy, lengths, strict=True))


def _joined_labels(chunks: Iterable[tuple[Any, float]]) -> Any:
    """One chunk for each of the input's, empty ones too, so that the two line up."""
    arrays = [dask.array.from_delayed(lazy, (length,), np.int32) for lazy, length in chunks]
    name = f"labels-{dask.base.tokenize(*(array.name for array in arrays))}"
    layer = {(name, number): (array.name, 0) for number, array in enumerate(arrays)}
    graph = dask.highlevelgraph.HighLevelGraph.from_collections(name, layer, arrays)
    return dask.array.Array(graph, name, (tuple(a.shape[0] for a in arrays),), np.int32)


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
            return read_schema(
                reader_of(dask.delayed(_head)(chunk).compute(), options), "X", options, like
            )
    raise DataError("There is no data in X.")


def _head(chunk: Any) -> Any:
    return getattr(chunk, "iloc", chunk)[:_HEAD_ROWS]


def _aligned(weights: Any, chunks: list[Any]) -> list[Any]:
    """The weights, cut as the rows are."""
    lengths = dask.compute(*map(dask.delayed(len), chunks))
    if hasattr(weights, "to_dask_array"):
        weights = weights.to_dask_array(lengths=True)
    if isinstance(weights, dask.array.Array):
        weights = weights.copy().compute_chunk_sizes() if np.isnan(weights.size) else weights
    else:
        weights = dask.array.asarray(as_weights(weights, sum(lengths)))
    if weights.shape not in ((rows := sum(lengths),), (rows, 1)):
        raise DataError(
            f"{option('weights')} needs one number for each of {rows} rows, not shape "
            f"{weights.shape}."
        )
    return _chunks(weights.ravel().rechunk((lengths,)))


def _shard(
    schema: Schema, allowance: float, spill: bool, number: int, chunk: Any, weights: Any
) -> Shard:
    if not len(chunk):
        return Shard(MemoryPiece(schema.head))
    name = f"chunk {number} of X"
    table = schema.builder(reader_of(chunk, schema.options), name).whole()
    if weights is not None:
        table = replace(table, weights=as_weights(weights, table.rows, f" of {name}"))
    return Shard(MemoryPiece(store(schema.head, [table]) if spill else table), allowance)
