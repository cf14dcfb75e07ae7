"""A label for every row of a table, and what can be counted from them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..features.model import Model
from ..geometry.totals import Totals, cluster_totals
from ..kmeans.dataset import Sample
from ..kmeans.solution import Solution
from ..labelling.numbering import by_size
from ..runtime.arrays import Floats, Indices
from .labeller import KnownLabels, Labelled, Labeller
from .prepared import Prepared
from .shard import Block, Result, Shard, merged_list

if TYPE_CHECKING:
    from ..tabular.writers.parts import PartWriter

_STAGE = "Labelling"


class Tally(NamedTuple):
    """By cluster, (k,): its rows, those that are fitted, and the number of the first of those."""

    sizes: Indices
    fitted: Indices
    firsts: Floats
    cost: float
    trimmed: int

    def merged(self, other: "Tally") -> "Tally":
        return Tally(
            self.sizes + other.sizes,
            self.fitted + other.fitted,
            np.minimum(self.firsts, other.firsts),
            self.cost + other.cost,
            self.trimmed + other.trimmed,
        )


@dataclass(frozen=True)
class Labels:
    """They are worked out block by block when asked for, so that they take no memory."""

    data: Prepared
    model: Model
    labeller: Labeller
    known_cost: float | None  # where the solution's is that of all rows
    maybe_tied: Indices | None  # the points in memory whose label may depend on the numbering

    @classmethod
    def of(cls, data: Prepared, model: Model, solution: Solution) -> "Labels":
        known, cost = KnownLabels(*solution.exceptions) if solution.exceptions else None, None
        if data.is_whole:
            known = KnownLabels(data.shown.rows, solution.labels.astype(np.int32, copy=False))
            if not model.space.text:  # whose solution counts a repeated text once
                cost = model.space.restore_cost(solution.cost)
        remembers = bool(model.space.text) and not data.is_whole
        labeller = Labeller(
            model, data.source.rows, known, solution.is_final or remembers, remembers
        )
        return cls(data, model, labeller, cost, solution.maybe_tied if data.is_whole else None)

    def renumbered(self, order: Indices) -> "Labels":
        """Cluster `order[j]` becomes cluster j."""
        model, labeller = self.model.renumbered(order), self.labeller.renumbered(order)
        tied = self.maybe_tied
        if labeller.known and not labeller.final and tied is not None and len(tied):
            labeller.known.labels[tied] = model.label(self.data.shown.points.rows[tied]).labels
        return replace(self, model=model, labeller=labeller)

    def largest_first(self) -> tuple["Labels", Tally]:
        """Number clusters by falling size, and equal ones by their first row.

        Ties can change the sizes, so those are counted again after every renumbering.
        """
        labels = self
        while True:
            tally = labels.tally()
            order = by_size(tally.fitted, tally.firsts)
            if np.array_equal(order, np.arange(len(order))):
                return labels, tally
            labels = labels.renumbered(order)

    def tally(self) -> Tally:
        measure = partial(_tally, len(self.model.centers))
        if self.known_cost is None:
            return self.fold(measure, Tally.merged)
        return self.fold(measure, Tally.merged, extras=())._replace(cost=self.known_cost)

    def totals(self) -> Totals:
        found = self.data.source.shards.map(_STAGE, partial(_totals, self.model))
        return reduce(add, (totals for own in found for totals in own))

    def fold(
        self,
        measure: Callable[[Labelled], Result],
        merge: Callable[[Result, Result], Result],
        extras: Collection[str] = ("distance",),
    ) -> Result:
        """`measure` of every block of rows, merged in order."""
        source, task = self.data.source, partial(_fold, self.labeller, extras, measure, merge)
        found = source.shards.map(_STAGE, task, source.starts)
        return reduce(merge, (result for own in found for result in own))

    def blocks(self, extras: Collection[str] = ()) -> Iterator[dict[str, Any]]:
        """The columns to add to the input, in order. `extras` are those of `Assigned.columns`."""
        source = self.data.source
        return source.shards.stream(
            partial(_columns, self.labeller, self.model, extras), source.starts
        )

    def measured_blocks(
        self, extras: Collection[str], measure: Callable[[Labelled], Result]
    ) -> Iterator[tuple[dict[str, Any], Result]]:
        """The same, each with its `measure`, which thus takes no pass of its own."""
        source = self.data.source
        task = partial(_measured_columns, self.labeller, self.model, extras, measure)
        return source.shards.stream(task, source.starts)

    def array(self) -> Any:
        """All labels, (rows,). From Dask input, a Dask array."""
        if self.data.source.is_dask:
            from .backends.collection import lazy_labels

            return lazy_labels(self.data.source, partial(_labels, self.labeller))
        return np.concatenate([block["cluster"] for block in self.blocks()])

    def shown(self) -> tuple[Sample, Indices]:
        """The points that figures and scores are made from, less trimmed ones, and their labels."""
        sample = self.data.shown
        if self.data.is_whole:
            labels = self.array()[slice(None) if sample.rows is None else sample.rows]
        else:
            labels = self.model.map.cluster_of(self.model.label(sample.points.rows).labels)
        if labels.min() >= 0:
            return sample, labels
        kept = np.flatnonzero(labels >= 0)
        return Sample(sample.points.take(kept), sample.numbers(kept)), labels[kept]

    def write_parts(
        self, writers: "Mapping[str, PartWriter]", extras: Collection[str]
    ) -> list[list[str]]:
        """Give each part of the input its labels. Returns what each writer did."""
        source = self.data.source
        if not source.in_memory:  # each shard is one part
            task = partial(_write, self.labeller, self.model, extras)
            return source.shards.map("Writing", task, source.starts, writers.values())
        blocks = list(self.blocks(extras))
        whole = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        spans = pairwise(np.cumsum([0, *source.head.part_rows]))
        return [
            write([{name: column[start:stop] for name, column in whole.items()}])
            for write, (start, stop) in zip(writers.values(), spans, strict=True)
        ]


def _tally(k: int, block: Labelled) -> Tally:
    labels, squares = block.found.labels, block.found.distances
    rows = np.flatnonzero(block.fitted & (labels >= 0))[::-1]
    own, firsts = labels[rows], np.full(k, np.inf)
    firsts[own] = rows  # the last assignment to each cluster stays
    sizes = np.bincount(labels + 1, minlength=k + 1)
    trimmed = int(np.count_nonzero(~np.isnan(squares[labels < 0]))) if sizes[0] else 0
    cost = float(block.weights[rows] @ squares[rows])
    return Tally(sizes[1:], np.bincount(own, minlength=k), block.start + firsts, cost, trimmed)


def _totals(model: Model, shard: Shard) -> list[Totals]:
    def visit(block: Block) -> Totals:
        return cluster_totals(block.points, model.label(block.points.rows).labels, model.centers)

    return merged_list(add, shard.sweep_points(model.space, visit))


def _fold(
    labeller: Labeller,
    extras: Collection[str],
    measure: Callable[[Labelled], Result],
    merge: Callable[[Result, Result], Result],
    shard: Shard,
    start: int,
) -> list[Result]:
    return merged_list(merge, labeller.sweep(shard, start, extras, measure))


def _columns(
    labeller: Labeller, model: Model, extras: Collection[str], shard: Shard, start: int
) -> Iterator[dict[str, Any]]:
    """`model` has the final numbering, which the labeller's own may lack."""
    return labeller.sweep(shard, start, extras, lambda block: block.found.columns(model, extras))


def _measured_columns(
    labeller: Labeller,
    model: Model,
    extras: Collection[str],
    measure: Callable[[Labelled], Result],
    shard: Shard,
    start: int,
) -> Iterator[tuple[dict[str, Any], Result]]:
    def visit(block: Labelled) -> tuple[dict[str, Any], Result]:
        return block.found.columns(model, extras), measure(block)

    return labeller.sweep(shard, start, {*extras, "distance"}, visit)


def _labels(labeller: Labeller, shard: Shard, start: int) -> Iterator[Indices]:
    return labeller.sweep(shard, start, (), lambda block: block.found.labels)


def _write(
    labeller: Labeller,
    model: Model,
    extras: Collection[str],
    shard: Shard,
    start: int,
    write: "PartWriter",
) -> list[str]:
    return write(_columns(labeller, model, extras, shard, start))
