"""Weighted points: what every seeder and clustering method works on."""

from dataclasses import dataclass, replace

import numpy as np

from ..runtime.arrays import Floats, Indices, Mask, Matrix


@dataclass(frozen=True)
class Points:
    """Finite, C-ordered rows with positive weights, in a space where distance is Euclidean.

    Squares of the rows' differences neither overflow nor vanish in float64. `spherical` rows have
    length 1, and so must their centers.
    """

    rows: Matrix
    weights: Floats
    spherical: bool = False

    @classmethod
    def unweighted(cls, rows: Matrix, spherical: bool = False) -> "Points":
        return cls(np.ascontiguousarray(rows), np.ones(len(rows)), spherical)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    def take(self, chosen: Indices | Mask) -> "Points":
        """The chosen rows with their weights."""
        return replace(self, rows=self.rows[chosen], weights=self.weights[chosen])

    def at(self, chosen: Indices | list[int]) -> Floats:
        """The chosen rows in float64, as centers are held."""
        return self.rows[chosen].astype(np.float64)
