"""Label a shard's rows: as the fit left them where that is known, and otherwise by the model."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from os import urandom
from typing import NamedTuple

import numpy as np

from ..features.model import Assigned, Model
from ..labelling.numbering import renumbered
from ..runtime.arrays import Floats, Indices, Mask
from ..tabular.table import Table
from .shard import Result, Shard


class KnownLabels(NamedTuple):
    """Ascending input `rows` (None for all) and their labels. -1 leaves a row to the model."""

    rows: Indices | None
    labels: Indices

    def between(self, first: int, end: int) -> Indices:
        """One for each of these input rows."""
        if self.rows is None:
            return self.labels[first:end].copy()
        labels = np.full(end - first, -1, np.int32)
        own = slice(*np.searchsorted(self.rows, [first, end]))
        labels[self.rows[own] - first] = self.labels[own]
        return labels


class Labelled(NamedTuple):
    """The rows `at` in a shard, of which the first is input row `start`."""

    start: int
    shard: Shard
    at: slice
    found: Assigned
    fitted: Mask

    @property
    def table(self) -> Table:
        return self.shard.stored.take(self.at)

    @property
    def weights(self) -> Floats:
        return self.shard.weights(self.at)


@dataclass(frozen=True)
class Labeller:
    """What travels to the shards of a table of `rows` rows.

    A tie goes to the lowest number, so renumbering can move a row. Where labels are `final` it must
    not: the model then keeps its first numbering, and `order` is applied to what it finds.
    A labeller that `remembers` has each shard keep its findings, since text is slow to encode.
    """

    model: Model
    rows: int
    known: KnownLabels | None
    final: bool
    remembers: bool
    order: Indices | None = None
    token: bytes = field(default_factory=partial(urandom, 8))

    def renumbered(self, order: Indices) -> "Labeller":
        if self.final:
            return replace(self, order=order if self.order is None else self.order[order])
        known = self.known and self.known._replace(labels=renumbered(self.known.labels, order))
        return replace(self, model=self.model.renumbered(order), known=known)

    def sweep(
        self, shard: Shard, start: int, extras: Collection[str], visit: Callable[[Labelled], Result]
    ) -> Iterator[Result]:
        """`visit` of each block of the shard, whose first row is `start`."""
        if not (isinstance(shard.memo, dict) and self.token in shard.memo):
            shard.memo = {self.token: {}}  # and any Lloyd run is over
        memory = shard.memo[self.token]

        def labelled(at: slice) -> Result:
            found, fitted = memory.get(at.start, (None, None))
            if found is None or ("confidence" in extras and found.confidence is None):
                found, fitted = self._label(shard, start, at, extras)
            if self.remembers:
                memory[at.start] = found, fitted
            if self.order is not None:
                found = found._replace(labels=renumbered(found.labels, self.order))
            return visit(Labelled(start + at.start, shard, at, found, fitted))

        return shard.sweep(labelled)

    def _label(
        self, shard: Shard, start: int, at: slice, extras: Collection[str]
    ) -> tuple[Assigned, Mask]:
        block = shard.projected(at, self.model.space)
        known = self.known and self.known.between(start + at.start, start + at.stop)
        repeats = 1 if shard.projection else self.rows / (at.stop - at.start)
        extras = {*extras, "distance"} if self.remembers else extras
        return self.model.assign_rows(
            block.rows, block.usable, repeats, extras, known
        ), block.fitted
