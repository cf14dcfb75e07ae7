"""A column of categories: one column of the points for each of its commonest values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.stored import require, require_shape
from ...tabular.columns.settle import MOST_VALUES
from .numbers import weighting

# Two values then lie 1.7 deviations apart. More, and categories split the rows by themselves.
_HEIGHT = 1.2


@dataclass(frozen=True)
class Category:
    """Another value is equally far from all of these. If it `fills`, a blank is their `shares`."""

    inputs: Indices
    codes: Floats  # ascending
    names: Sequence[str]
    shares: Floats
    fills: bool = True
    gain: float = 1.0
    height: float = _HEIGHT

    @classmethod
    def fit(
        cls, column: int, sample: Floats, spellings: Mapping[float, str], fills: bool, gain: float
    ) -> "Category":
        codes, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_VALUES])
        names = [spellings.get(code, "?") for code in codes[kept].tolist()]
        return cls(np.array([column]), codes[kept], names, counts[kept] / counts.sum(), fills, gain)

    @property
    def width(self) -> int:
        return len(self.codes)

    def places(self, codes: Floats) -> Indices:
        """Each value's place among ours: `width` for another, and one more for a blank."""
        # Among so few, a comparison with each is several times quicker than a binary search.
        codes, kind = np.ascontiguousarray(codes), np.min_scalar_type(self.width + 1).type
        places: Indices = np.isnan(codes) + kind(self.width)
        for place, code in enumerate(self.codes):
            places -= (codes == code) * kind(self.width - place)
        return places

    def encode(self, values: Floats) -> Floats:
        return self._rows.take(self.places(values[:, 0]), axis=0)

    def decode(self, points: Floats) -> Floats:
        commonest: Floats = self.codes[points.argmax(axis=1), None]
        return commonest

    def describe(self) -> list[str]:
        values = f"{self.width} values" if self.shares.sum() > 1 - 1e-9 else "its commonest values"
        return [", ".join([f"category of {values}", *weighting(self.gain)])]

    def check(self) -> None:
        require_shape(self.inputs, (1,), "a category's column", "i")
        for array in (self.codes, self.shares):
            require_shape(array, (len(self.names),), "a category")
        require(bool((np.diff(self.codes) > 0).all()), "a category's values are out of order")
        require(all(isinstance(name, str) for name in self.names), "a category's value is no text")
        for factor in (self.gain, self.height):
            require(isinstance(factor, int | float) and 0 < factor < 1e60, "a weight is wrong")

    @cached_property
    def _rows(self) -> Floats:
        blank = self.shares if self.fills else np.full(self.width, np.nan)
        return np.vstack([np.eye(self.width + 1, self.width), blank]) * (self.height * self.gain)
