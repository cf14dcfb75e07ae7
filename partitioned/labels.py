"""Labels for every row of the shards, and what can be counted from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..features.model import Model
from ..geometry.nearest.search import Nearest
from ..geometry.totals import Totals, cluster_totals
from ..kmeans.dataset import Sample
from ..runtime.arrays import Indices, Matrix
from ..tabular.writers.parts import PartWriter
from .dataset import Tally
from .shard import Block, Shard
from .table import Shards

_STAGE = "Labelling"
_BLOCK_ROWS = 50_000  # about as many as are labelled at a time


@dataclass(frozen=True)
class ShardedLabels:
    """`Labels` that are worked out when asked for, so that they take no memory."""

    shards: Shards
    lengths: Sequence[int]
    model: Model
    is_dask: bool
    sample: Callable[[], Sample]

    def tally(self) -> Tally:
        starts = np.cumsum([0, *self.lengths[:-1]]).tolist()
        task = partial(_tally, self._assign, len(self.model.centers))
        return _total(self.shards.map(_STAGE, task, starts))

    def totals(self) -> Totals:
        first, *rest = self.shards.map(_STAGE, partial(_totals, self.model))
        return sum(rest, first)

    def renumbered(self, order: Indices) -> "ShardedLabels":
        return replace(self, model=self.model.renumbered(order))

    def blocks(self) -> Iterator[Indices]:
        return self.shards.stream(partial(_labels, self._assign))

    def array(self) -> Any:
        if not self.is_dask:
            return self
        from .backends.collection import lazy_labels

        return lazy_labels(self.shards, self.lengths, partial(_labels, self._assign))

    def shown(self) -> tuple[Sample, Indices]:
        sample = self.sample()
        return sample, self.model.label(sample.points.rows).labels

    def write_parts(self, writers: Mapping[str, PartWriter]) -> list[list[str]]:
        """Each shard is one part, and writes its own outputs."""
        return self.shards.map("Writing", partial(_write, self._assign), writers.values())

    @property
    def _assign(self) -> Callable[[Matrix], Nearest]:
        return partial(self.model.assign, repeats=sum(self.lengths) / _BLOCK_ROWS)


def _totals(model: Model, shard: Shard) -> Totals:
    def visit(block: Block) -> Totals:
        return cluster_totals(block.points, model.label(block.points.rows).labels, model.centers)

    return sum(shard.sweep_points(model.space, visit), Totals.zero(model.centers))


def _labels(assign: Callable[[Matrix], Nearest], shard: Shard) -> Iterator[Indices]:
    return shard.sweep(lambda at: assign(shard.stored.values[at]).labels)


def _write(assign: Callable[[Matrix], Nearest], shard: Shard, write: PartWriter) -> list[str]:
    return write({"cluster": labels} for labels in _labels(assign, shard))


def _tally(assign: Callable[[Matrix], Nearest], k: int, shard: Shard, start: int) -> Tally:
    def visit(at: slice) -> Tally:
        (labels, distances), weights = assign(shard.stored.values[at]), shard.weights(at)
        rows = np.flatnonzero((labels >= 0) & (weights > 0))[::-1]
        firsts = np.full(k, np.inf)
        firsts[labels[rows]] = start + at.start + rows
        sizes, fitted = (
            np.bincount(own + 1, minlength=k + 1)[1:] for own in (labels, labels[rows])
        )
        return Tally(sizes, fitted, firsts, float(weights[rows] @ distances[rows]))

    shard.memo = None  # the descent is over
    nothing = Tally(np.zeros(k, int), np.zeros(k, int), np.full(k, np.inf), 0.0)
    return _total([nothing, *shard.sweep(visit)])


def _total(tallies: Sequence[Tally]) -> Tally:
    sizes, fitted, firsts, costs = map(np.array, zip(*tallies, strict=True))
    return Tally(sizes.sum(axis=0), fitted.sum(axis=0), firsts.min(axis=0), float(costs.sum()))
