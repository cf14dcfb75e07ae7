"""The rules that label a row by the centers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.distances import squared_distances
from ..geometry.nearest.priced import priced_centers
from ..geometry.nearest.search import Nearest, nearest_centers
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.stored import require, require_shape
from ..runtime.threads import parallel_map, row_blocks


@dataclass(frozen=True)
class Rule:
    """A row joins its nearest center, the lowest number on a tie. Other rules derive from this.

    Throughout, `rows` are (n, width), `centers` are (k, width) and `labels` are (n,). The model
    file stores a rule's fields.
    """

    def label(self, rows: Matrix, centers: Floats, repeats: float = 1) -> Nearest:
        """With squared distances to those centers. `repeats` counts the job's like calls."""
        return nearest_centers(rows, centers, repeats)

    def confidence(
        self, rows: Matrix, centers: Floats, labels: Indices, numbers: Indices
    ) -> Floats:
        """From 0, on a border between clusters, to 1. `numbers`, (k,), are equal in a merger."""
        return _margin_ratios(rows, centers, labels, numbers, np.zeros(len(centers)))

    def renumbered(self, order: Indices) -> "Rule":
        """Cluster `order[j]` becomes cluster j."""
        return self

    def comparable(self, values: Any) -> Any:
        """A table's values, dense or sparse as `label` needs them."""
        return values

    def check(self, centers: Floats) -> None:
        """Raise DataError unless the fields suit these centers."""


@dataclass(frozen=True)
class Priced(Rule):
    """After size limits: the least squared distance plus price. `prices` are (k,)."""

    prices: Floats

    def label(self, rows: Matrix, centers: Floats, repeats: float = 1) -> Nearest:
        return priced_centers(rows, centers, self.prices, repeats)

    def confidence(
        self, rows: Matrix, centers: Floats, labels: Indices, numbers: Indices
    ) -> Floats:
        return _margin_ratios(rows, centers, labels, numbers, self.prices - self.prices.min())

    def renumbered(self, order: Indices) -> "Priced":
        return Priced(self.prices[order])

    def check(self, centers: Floats) -> None:
        require_shape(self.prices, (len(centers),), "prices")


@dataclass(frozen=True)
class WithinRadius(Rule):
    """After trimming: the nearest center, or -1 if its squared distance is over `radius`."""

    radius: float

    def label(self, rows: Matrix, centers: Floats, repeats: float = 1) -> Nearest:
        found = nearest_centers(rows, centers, repeats)
        found.labels[found.distances > self.radius] = -1
        return found

    def check(self, centers: Floats) -> None:
        require(type(self.radius) in (int, float) and self.radius >= 0, "its radius is wrong")


def _margin_ratios(
    rows: Matrix, centers: Floats, labels: Indices, numbers: Indices, prices: Floats
) -> Floats:
    """One less the ratio of the distances to the row's own center and to another cluster's."""

    def measure(at: slice) -> Floats:
        squares = squared_distances(rows[at], centers) + prices
        nearest = squares[np.arange(len(squares)), labels[at]]
        squares[numbers[labels[at], None] == numbers] = np.inf
        with np.errstate(invalid="ignore", divide="ignore"):
            ratios = np.nan_to_num(nearest / squares.min(axis=1), nan=1)
        margins: Floats = 1 - np.sqrt(ratios.clip(0, 1))
        return margins

    # Each call lays the centers out anew, which a block must outweigh.
    blocks = row_blocks(len(rows), len(centers), max(1 << 18, min(centers.size, 1 << 23)))
    return np.concatenate(parallel_map(measure, blocks))
