"""What every kind of column offers, from its cells as text to a number for each and back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, Self

from ..runtime.arrays import Floats


class Reason(StrEnum):
    """What a column holds instead of measurements, and so why it may be left out."""

    CATEGORIES = "categories"
    CODES = "codes"
    DATES = "dates"
    EARLIER_LABELS = "earlier labels"
    EMPTY = "empty"
    IDENTIFIER = "identifier"
    LISTS = "lists"
    MOSTLY_EMPTY = "mostly empty"
    NO_COORDINATE = "no coordinate"
    ROW_INDEX = "row index"
    RUNNING_NUMBER = "running number"
    TEXT = "text"


@dataclass(frozen=True)
class Kind:
    """Plain numbers, which the readers parse. Other kinds derive from this.

    The model file stores a kind's fields, so that later files are read as the fitted one was.
    """

    extremes: ClassVar[tuple[str, str]] = ("low", "high")  # in a cluster's name
    description: ClassVar[str] = ""  # of what its numbers count

    def fitted(self, cells: Sequence[str], column: str, na: Collection[str]) -> Self:
        """With all that the first distinct `cells` of a column tell about reading the rest."""
        return self

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        """A number for each cell: NaN for a blank, and an infinity for one that it cannot read."""
        raise NotImplementedError

    def spell(self, value: float, spread: float = 0) -> str | None:
        """A value as people write it, among values that far apart. None leaves it a number."""
        return None

    def for_pandas(self, value: float) -> Any:
        return value

    def check(self) -> None:
        """Raise DataError unless the fields of a stored kind make sense."""


@dataclass(frozen=True)
class Text(Kind):
    """Prose, or the rows' names. A table keeps it as strings."""


NUMBER, TEXT = Kind(), Text()
