"""The two types that hide where the rows are: a prepared table, and its labels."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from ..features.model import Model
from ..features.space import Space
from ..kmeans.dataset import Dataset, Sample
from ..kmeans.solution import Solution
from ..runtime.arrays import Floats, Indices
from ..tabular.table import Table

if TYPE_CHECKING:
    from ..tabular.writers.parts import PartWriter


class Tally(NamedTuple):
    """By cluster: its rows, those of positive weight, and the first of those."""

    sizes: Indices
    fitted: Indices
    firsts: Floats
    cost: float


class Labels(Protocol):
    """One label for each input row, as `model` gives it."""

    @property
    def model(self) -> Model: ...

    def tally(self) -> Tally: ...

    def renumbered(self, order: Indices) -> "Labels":
        """Cluster `order[j]` becomes cluster j. A tie still goes to the lowest number."""

    def blocks(self) -> Iterator[Indices]: ...

    def array(self) -> Any:
        """As Python's users get them: from Dask input, a Dask array."""

    def shown(self) -> tuple[Sample, Indices]:
        """The points that figures and scores are made from, and their labels."""

    def write_parts(self, writers: "Mapping[str, PartWriter]") -> list[list[str]]:
        """Give each part of the input its labels. Returns what each writer did."""


class Prepared(Dataset, Protocol):
    """A table's points in a space. `table` has no rows unless they are in memory."""

    @property
    def table(self) -> Table: ...

    @property
    def space(self) -> Space: ...

    @property
    def rows(self) -> int:
        """Of the input, with those that are no points."""

    def labels(self, model: Model, solution: Solution) -> Labels: ...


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
