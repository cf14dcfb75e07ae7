"""Vectors in one cell, as Python, NumPy, JSON and PostgreSQL print them, and their geometry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.points import Points
from ..geometry.projection import principal_components
from ..runtime.arrays import Floats, Indices
from ..runtime.stored import require, require_shape
from .bulk import winsorised_rows
from .encoder import SCALED, Action, Step, weighting
from .sql import Encoded, Sql, minus, times

_VECTOR = re.compile(
    r"\s*(?:array\(|tensor\()?(?P<open>[\[({]){1,2}(?P<items>[-+\d\s.,eE]*+(?:(?:nan|NaN)[-+\d\s.,eE]*+)*+)"
    r"(?P<close>[\])}])\]?(?:,\s*dtype=[\w.]+)?\)?,?\s*"
)
_SCALAR = re.compile(r"np\.(?:float|int)\d\d\(([^()]*)\)")  # in a list of NumPy 2's numbers


@dataclass(frozen=True)
class Vector:
    """A vector beside other columns. Its coordinates share one `scale`, which keeps its shape."""

    inputs: Indices
    middle: Floats
    scale: float
    fills: bool
    gain: float

    @classmethod
    def fit(cls, inputs: Indices, sample: Floats, fills: bool, gain: float) -> "Vector | None":
        """Its widest direction gets the weight of one column. None if no row of `sample` is whole.

        That is the rule of multiple factor analysis (Escofier and Pagès 1994). By its total
        variance, a long vector would swamp the other columns or vanish among them.
        """
        rows = sample[np.isfinite(sample).all(axis=1)]
        if not len(rows):
            return None
        size = float(np.abs(rows).max()) or 1.0  # taken out, so that no square overflows
        rows = winsorised_rows(rows / size)
        components = principal_components(Points.unweighted(rows), 1)
        deviation = float(components.project(rows).std()) or 1.0
        return cls(inputs, components.mean * size, deviation * size, fills, gain)

    @property
    def width(self) -> int:
        return len(self.inputs)

    def hidden_blanks(self, values: Floats) -> None:
        return None

    def encode(self, values: Floats) -> Floats:
        values -= self.middle
        values *= self.gain / self.scale
        if self.fills:
            values[np.isnan(values)] = 0
        return values

    def sql(self, sql: Sql, cells: Sequence[str]) -> Encoded:
        encoded = Encoded([], [f"{cell} IS NULL" for cell in cells])
        for cell, middle in zip(cells, self.middle, strict=True):
            value = times(minus(cell, middle), self.gain / self.scale)
            value = f"COALESCE({value}, 0)" if self.fills else value
            encoded.coordinates.append(sql.define(f"{cell}_point", value))
        return encoded

    def decode(self, points: Floats) -> Floats:
        return points * (self.scale / self.gain) + self.middle

    def describe(self) -> list[list[Step]]:
        return [
            [Step(Action.OTHER, "part of a vector"), SCALED, *weighting(self.gain)]
        ] * self.width

    def check(self) -> None:
        require_shape(self.inputs, (self.width,), "a vector's columns", "i")
        require_shape(self.middle, (self.width,), "a vector's middle")
        for factor in (self.scale, self.gain):
            require(isinstance(factor, int | float) and factor > 0, "a scale is not positive")


def items_of(cell: str) -> list[str]:
    """The numbers of a vector as they are written, and none for any other cell."""
    found = _VECTOR.fullmatch(_SCALAR.sub(r"\1", cell) if "np." in cell else cell)
    if not found or found["open"] + found["close"] not in ("[]", "{}", "()"):  # (0, 5] is a range
        return []
    is_aside = found["open"] == "(" and ", " not in found["items"]  # as an area code is
    items = [] if is_aside else found["items"].replace(",", " ").split()
    return items if len(items) > 1 else []


def vector_length(cells: Sequence[str]) -> int:
    """The one length of these cells' vectors, or 0 if lengths differ or NumPy cut them short."""
    lengths = {0 if "..." in items else len(items) for items in map(items_of, cells) if items}
    return lengths.pop() if len(lengths) == 1 else 0


def parse_vector(cell: str, length: int) -> Floats | None:
    try:
        items = items_of(cell)
        return np.fromiter(map(float, items), float, length) if len(items) == length else None
    except ValueError:
        return None
