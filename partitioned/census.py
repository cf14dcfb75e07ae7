"""Labels for every row of the shards, and what can be counted from them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Floats, Indices, Matrix
from ..geometry.nearest import Nearest
from ..geometry.totals import Totals, cluster_totals
from ..tabular.model import Model
from ..tabular.part_outputs import PartWriter
from .shard import Block, Shard
from .table import Shards

_STAGE = "Labelling"


class Tally(NamedTuple):
    """By cluster: its rows, those of positive weight, and the first of those."""

    sizes: Indices
    fitted: Indices
    firsts: Floats
    cost: float


@dataclass(frozen=True)
class ShardedLabels:
    """Worked out when asked for, by `assign(values)`, so that they take no memory."""

    shards: Shards
    lengths: Sequence[int]
    assign: Callable[[Matrix], Nearest]

    @property
    def of_shard(self) -> Callable[[Shard], Iterator[Indices]]:
        return partial(_labels, self.assign)

    def blocks(self) -> Iterator[Indices]:
        return self.shards.stream(self.of_shard)

    def write_parts(self, writers: Sequence[PartWriter]) -> list[list[str]]:
        """Have each shard, which is one part, write its own outputs."""
        return self.shards.map("Writing", partial(_write, self.assign), writers)

    def tally(self, k: int) -> Tally:
        starts = np.cumsum([0, *self.lengths[:-1]]).tolist()
        return _total(self.shards.map(_STAGE, partial(_tally, self.assign, k), starts))


def totals_by(shards: Shards, model: Model, label: Callable[[Matrix], Nearest]) -> Totals:
    """Each cluster's totals, where `label` labels rows of the model's space."""
    first, *rest = shards.map(_STAGE, partial(_totals, model, label))
    return sum(rest, first)


def _totals(model: Model, label: Callable[[Matrix], Nearest], shard: Shard) -> Totals:
    def visit(block: Block) -> Totals:
        return cluster_totals(block.points, label(block.points.rows).labels, model.centers)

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
