"""Weighted points: what every seeder and clustering method works on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..runtime.arrays import Floats, Indices, Mask, Matrix
from .rows import Rows, dense


@dataclass(frozen=True)
class Points:
    """Finite rows, C-ordered or sparse, with positive weights and Euclidean distances.

    Squares of the rows' differences neither overflow nor vanish in float64. `spherical` rows have
    length 1, and so must their centers. Each of `categories` has the coordinates of one category,
    of which a row's value is high and the others are 0. Rows that `are_texts` come from our own
    encoders of text.
    """

    rows: Matrix | Any  # or `SparseRows`, unnamed so that dense-only code needs no check
    weights: Floats
    spherical: bool = False
    categories: tuple[slice, ...] = ()
    are_texts: bool = False

    @classmethod
    def unweighted(cls, rows: Rows, spherical: bool = False) -> "Points":
        rows = np.ascontiguousarray(rows) if isinstance(rows, np.ndarray) else rows
        return cls(rows, np.ones(len(rows)), spherical)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    @property
    def sparse(self) -> bool:
        return not isinstance(self.rows, np.ndarray)

    def take(self, chosen: Indices | Mask) -> "Points":
        """The chosen rows with their weights."""
        return replace(self, rows=self.rows[chosen], weights=self.weights[chosen])

    def at(self, chosen: Indices | list[int]) -> Floats:
        """The chosen rows in float64, as centers are stored."""
        return dense(self.rows[chosen])
