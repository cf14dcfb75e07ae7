"""Labels for every row of the shards, and what can be counted from them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import pairwise
from operator import add
from os import urandom
from typing import TYPE_CHECKING, Any

import numpy as np

from ..features.model import Assigned, Model, renumbered
from ..geometry.distances import own_distances
from ..geometry.totals import Totals, cluster_totals
from ..kmeans.dataset import Sample
from ..kmeans.solution import Solution
from ..runtime.arrays import Indices
from .dataset import Labelled, Result, Tally, without_trimmed
from .shard import Block, Shard
from .table import PartitionedTable

if TYPE_CHECKING:
    from ..tabular.writers.parts import PartWriter

_STAGE = "Labelling"
_BLOCK_ROWS = 50_000  # about as many as are labelled at a time


@dataclass(frozen=True)
class _Labeller:
    """What travels to the shards. `exceptions` are ascending input rows, and their own labels.

    Text is slow to encode, so a shard keeps its labels under `token`, and `order` renumbers them.
    """

    model: Model
    repeats: float
    exceptions: tuple[Indices, Indices] | None
    order: Indices | None = None
    token: bytes = field(default_factory=partial(urandom, 8))

    def renumbered(self, order: Indices) -> "_Labeller":
        if self.model.space.text:
            return replace(self, order=order if self.order is None else self.order[order])
        own = self.exceptions and (self.exceptions[0], renumbered(self.exceptions[1], order))
        return replace(self, model=self.model.renumbered(order), exceptions=own)

    def sweep(
        self,
        shard: Shard,
        start: int,
        visit: Callable[[slice, Assigned], Result],
        sure: bool = False,
    ) -> Iterator[Result]:
        """`visit` of each block of the shard, whose first row is `start`."""
        if not (isinstance(shard.memo, dict) and self.token in shard.memo):
            shard.memo = {self.token: {}}  # and any Lloyd run is over
        known = shard.memo[self.token]

        def labelled(at: slice) -> Result:
            found = known.get(at.start)
            if found is None or (sure and found.confidence is None):
                found = self._assigned(shard, start, at, sure)
            if self.model.space.text:
                known[at.start] = found
            if self.order is not None:
                found = found._replace(labels=renumbered(found.labels, self.order))
            return visit(at, found)

        return shard.sweep(labelled)

    def _assigned(self, shard: Shard, start: int, at: slice, sure: bool) -> Assigned:
        model, values, weights = self.model, shard.stored.values[at], shard.stored.weights
        found = model.assign(values, self.repeats, sure)
        if self.exceptions:
            own = slice(*np.searchsorted(self.exceptions[0], [start + at.start, start + at.stop]))
            places, labels = self.exceptions[0][own] - start - at.start, self.exceptions[1][own]
            if len(places):
                squares = own_distances(
                    model.space.project(values[places])[0], model.centers, labels
                )
                found.labels[places], found.distances[places] = (
                    labels,
                    model.space.restore_cost(squares),
                )
        if weights is not None:
            found.labels[blank := np.isnan(weights[at])] = -1
            found.distances[blank] = np.nan
        return found


@dataclass(frozen=True)
class ShardedLabels:
    """`Labels` that are worked out when asked for, so that they take no memory."""

    source: PartitionedTable
    model: Model
    labeller: _Labeller
    sample: Callable[[], Sample]

    @classmethod
    def of(
        cls,
        source: PartitionedTable,
        model: Model,
        solution: Solution,
        sample: Callable[[], Sample],
    ) -> "ShardedLabels":
        labeller = _Labeller(model, source.rows / _BLOCK_ROWS, solution.exceptions)
        return cls(source, model, labeller, sample)

    def tally(self) -> Tally:
        return reduce(_merged, self._map(partial(_tally, self.labeller)))

    def totals(self) -> Totals:
        found = self.source.shards.map(_STAGE, partial(_totals, self.model))
        return reduce(add, (totals for own in found for totals in own))

    def renumbered(self, order: Indices) -> "ShardedLabels":
        model, labeller = self.model.renumbered(order), self.labeller.renumbered(order)
        return replace(self, model=model, labeller=labeller)

    def blocks(self, extras: Collection[str] = ()) -> Iterator[dict[str, Any]]:
        return self.source.shards.stream(
            partial(_columns, self.labeller, extras), self.source.starts
        )

    def array(self) -> Any:
        if not self.source.budget:
            return np.concatenate([block["cluster"] for block in self.blocks()])
        if not self.source.is_dask:
            return self
        from .backends.collection import lazy_labels

        return lazy_labels(self.source, partial(_labels, self.labeller))

    def fold(
        self, measure: Callable[[Labelled], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return reduce(merge, self._map(partial(_fold, self.labeller, measure, merge)))

    def shown(self) -> tuple[Sample, Indices]:
        sample = self.sample()
        return without_trimmed(sample, self.model.label(sample.points.rows).labels)

    def write_parts(
        self, writers: "Mapping[str, PartWriter]", extras: Collection[str]
    ) -> list[list[str]]:
        """Each shard is one part and writes its own outputs, unless all are in memory as one."""
        if not self.source.budget:
            return write_in_parts(self.blocks(extras), self.source.head.part_rows, writers)
        task = partial(_write, self.labeller, extras)
        return self.source.shards.map("Writing", task, self.source.starts, writers.values())

    def _map(self, task: Callable[[Shard, int], list[Result]]) -> Iterator[Result]:
        found = self.source.shards.map(_STAGE, task, self.source.starts)
        return (result for own in found for result in own)


def write_in_parts(
    blocks: Iterable[dict[str, Any]], lengths: Sequence[int], writers: "Mapping[str, PartWriter]"
) -> list[list[str]]:
    """Give each writer its own stretch of the columns."""
    pieces = list(blocks)
    whole = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    spans = pairwise(np.cumsum([0, *lengths]))
    return [
        write([{name: column[start:stop] for name, column in whole.items()}])
        for write, (start, stop) in zip(writers.values(), spans, strict=True)
    ]


def _totals(model: Model, shard: Shard) -> list[Totals]:
    def visit(block: Block) -> Totals:
        return cluster_totals(block.points, model.label(block.points.rows).labels, model.centers)

    return _reduced(add, shard.sweep_points(model.space, visit))


def _columns(
    labeller: _Labeller, extras: Collection[str], shard: Shard, start: int
) -> Iterator[dict[str, Any]]:
    space = labeller.model.space
    return labeller.sweep(
        shard, start, lambda _, found: found.columns(space, extras), "confidence" in extras
    )


def _labels(labeller: _Labeller, shard: Shard, start: int) -> Iterator[Indices]:
    return labeller.sweep(shard, start, lambda _, found: found.labels)


def _write(
    labeller: _Labeller, extras: Collection[str], shard: Shard, start: int, write: "PartWriter"
) -> list[str]:
    return write(_columns(labeller, extras, shard, start))


def _fold(
    labeller: _Labeller,
    measure: Callable[[Labelled], Result],
    merge: Callable[[Result, Result], Result],
    shard: Shard,
    start: int,
) -> list[Result]:
    def visit(at: slice, found: Assigned) -> Result:
        table = shard.stored.take(at)
        return measure(Labelled(start + at.start, table, found.labels, found.distances))

    return _reduced(merge, labeller.sweep(shard, start, visit))


def _tally(labeller: _Labeller, shard: Shard, start: int) -> list[Tally]:
    space, k = labeller.model.space, len(labeller.model.centers)

    def visit(at: slice, found: Assigned) -> Tally:
        labels, weights = found.labels, shard.weights(at)
        has_say = shard.projected(at, space).fitted if space.fence else weights > 0
        rows = np.flatnonzero((labels >= 0) & has_say)[::-1]
        firsts = np.full(k, np.inf)
        firsts[labels[rows]] = start + at.start + rows
        sizes, fitted = (
            np.bincount(own + 1, minlength=k + 1)[1:] for own in (labels, labels[rows])
        )
        trimmed = int(np.count_nonzero(~np.isnan(found.distances[labels < 0])))
        return Tally(sizes, fitted, firsts, float(weights[rows] @ found.distances[rows]), trimmed)

    return _reduced(_merged, labeller.sweep(shard, start, visit))


def _merged(a: Tally, b: Tally) -> Tally:
    firsts = np.minimum(a.firsts, b.firsts)
    return Tally(
        a.sizes + b.sizes, a.fitted + b.fitted, firsts, a.cost + b.cost, a.trimmed + b.trimmed
    )


def _reduced(merge: Callable[[Result, Result], Result], results: Iterator[Result]) -> list[Result]:
    """All merged into one, or none for a shard with no rows."""
    return [reduce(merge, results, first) for first in results]
