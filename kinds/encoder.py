"""What every encoder offers: from a table's numbers to coordinates of the points, and back."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from ..runtime.arrays import Floats, Indices, Mask
from .sql import Encoded, Sql

_LITTLE = 0.25  # a weight that halves the column's lengths


class Action(Enum):
    BLANK_CODE = auto()
    CATEGORY = auto()
    LITTLE_WEIGHT = auto()
    LOGARITHM = auto()
    SCALE = auto()
    UNCHANGED = auto()
    WEIGHT = auto()
    OTHER = auto()


class Step(NamedTuple):
    """One thing that is done to a column, and a few words for it."""

    action: Action
    words: str


SCALED = Step(Action.SCALE, "scaled")


class Encoder(Protocol):
    """A frozen dataclass of arrays and plain values, which the model file stores field by field."""

    @property
    def inputs(self) -> Indices:
        """Its columns of the table."""

    @property
    def width(self) -> int:
        """How many coordinates it makes."""

    @property
    def fills(self) -> bool:
        """Whether a row with a blank among its inputs still gets a point."""

    def hidden_blanks(self, values: Floats) -> Mask | None:
        """Which of a whole table's `values[:, inputs]` stand for a blank, if any can."""

    def encode(self, values: Floats) -> Floats:
        """(n, inputs) to (n, width), with NaN for a blank that stays. It may change `values`."""

    def sql(self, sql: Sql, cells: Sequence[str]) -> Encoded:
        """`encode` as expressions, from the names of what its inputs' kinds have written."""

    def decode(self, points: Floats) -> Floats:
        """(k, width) to (k, inputs), as the table would hold them."""

    def describe(self) -> list[list[Step]]:
        """What it does to each input."""

    def check(self) -> None:
        """Raise DataError unless the fields fit together."""


def weighting(gain: float) -> list[Step]:
    """A `gain` multiplies lengths, so the weight on squared distances is its square."""
    action = Action.LITTLE_WEIGHT if gain**2 < _LITTLE else Action.WEIGHT
    return [] if gain == 1 else [Step(action, f"weight {gain**2:g}")]
