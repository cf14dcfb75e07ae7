"""The two types that hide where the rows are: a prepared table, and its labels."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ..features.model import Model
from ..features.preparation import Preparation
from ..features.space import Space
from ..kmeans.dataset import Dataset, Sample
from ..kmeans.solution import Solution
from ..runtime.arrays import Floats, Indices
from ..tabular.table import Table
from .table import PartitionedTable

if TYPE_CHECKING:
    from ..tabular.writers.parts import PartWriter

Result = TypeVar("Result")


class Tally(NamedTuple):
    """By cluster: its rows, those that have a say, and the first of those."""

    sizes: Indices
    fitted: Indices
    firsts: Floats
    cost: float
    trimmed: int


class Labelled(NamedTuple):
    """Consecutive rows from `start` on, their labels, and their squared distances."""

    start: int
    table: Table
    labels: Indices
    squares: Floats


class Labels(Protocol):
    """One label for each input row, as `model` gives it. `extras` are as in `Assigned.columns`."""

    @property
    def model(self) -> Model: ...

    def tally(self) -> Tally: ...

    def renumbered(self, order: Indices) -> "Labels":
        """Cluster `order[j]` becomes cluster j. A tie still goes to the lowest number."""

    def blocks(self, extras: Collection[str] = ()) -> Iterator[dict[str, Any]]:
        """The columns to add to the input, in order."""

    def array(self) -> Any:
        """As Python's users get them: from Dask input, a Dask array."""

    def fold(
        self, measure: Callable[[Labelled], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        """`measure` of every block of rows, merged in order."""

    def shown(self) -> tuple[Sample, Indices]:
        """The points that figures and scores are made from, and their labels."""

    def write_parts(
        self, writers: "Mapping[str, PartWriter]", extras: Collection[str]
    ) -> list[list[str]]:
        """Give each part of the input its labels. Returns what each writer did."""


class Changes(NamedTuple):
    """What preparing did to the rows."""

    filled_cells: int = 0
    wild_rows: int = 0


class Prepared(Dataset, Protocol):
    """A table's points in a space."""

    @property
    def source(self) -> PartitionedTable: ...

    @property
    def space(self) -> Space: ...

    @property
    def how(self) -> Preparation:
        """As it was settled for this table."""

    @property
    def changes(self) -> Changes: ...

    def labels(self, model: Model, solution: Solution) -> Labels: ...


def without_trimmed(sample: Sample, labels: Indices) -> tuple[Sample, Indices]:
    if labels.min() >= 0:
        return sample, labels
    kept = np.flatnonzero(labels >= 0)
    return Sample(sample.points.take(kept), sample.numbers(kept)), labels[kept]


def largest_first(labels: Labels) -> tuple[Labels, Tally]:
    """Number clusters by falling size, and equal ones by their first row.

    Ties can change the sizes, so those are counted again after every renumbering.
    """
    while True:
        tally = labels.tally()
        order = np.lexsort((tally.firsts, -tally.fitted))
        if np.array_equal(order, np.arange(len(order))):
            return labels, tally
        labels = labels.renumbered(order)
