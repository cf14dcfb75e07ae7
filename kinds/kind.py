"""What every kind of column offers, from its cells as text to a number for each and back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, Self

from ..runtime.arrays import Floats
from ..runtime.stored import require
from .sql import Sql


class Reason(StrEnum):
    """What a column holds instead of measurements, and so why it may be left out."""

    CATEGORIES = "categories"
    CHANCE = "differs by chance"
    CODES = "codes"
    DATES = "dates"
    DURATIONS = "durations"
    EARLIER_LABELS = "earlier labels"
    EMPTY = "empty"
    IDENTIFIER = "identifier"
    LISTS = "lists"
    MOSTLY_EMPTY = "mostly empty"
    NO_COORDINATE = "no coordinate"
    NO_VECTOR = "no part of the vector"
    REPEATED_PLACE = "the same place again"
    ROW_INDEX = "row index"
    RUNNING_NUMBER = "running number"
    SUM_OF_PRICES = "sum of prices"
    TEXT = "text"


@dataclass(frozen=True)
class Kind:
    """Plain numbers, which the readers parse. Other kinds derive from this.

    The model file stores a kind's fields, so that later files are read as the fitted one was.
    """

    is_amount: ClassVar[bool] = True  # whether a long tail calls for logarithms
    is_answer: ClassVar[bool] = False  # whether it is left out where categories are

    @property
    def description(self) -> str:
        """Of what its numbers count."""
        return ""

    @property
    def expected(self) -> str:
        """What a cell that it cannot read should have been."""
        return "a finite number"

    def fitted(self, cells: Sequence[str], column: str, na: Collection[str]) -> Self:
        """With all that the first distinct `cells` of a column tell about reading the rest."""
        return self

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        """A number for each cell: NaN for a blank, and an infinity for one that it cannot read."""
        raise NotImplementedError

    def sql(self, sql: Sql, name: str) -> str:
        """`parse` as an expression, for the column that a model calls `name`. A blank is NULL."""
        return sql.number(name)

    def spell(self, value: float, spread: float = 0) -> str | None:
        """A value as people write it, among values that far apart. None leaves it a number."""
        return None

    def with_unit(self, figure: str, value: float) -> str:
        """A value that stays a number, and is written as `figure`, with what it means."""
        return figure

    def for_pandas(self, value: float) -> Any:
        return value

    def check(self) -> None:
        """Raise DataError unless the fields of a stored kind make sense."""


@dataclass(frozen=True)
class Part(Kind):
    """One of several columns that the cells of the input's column `source` make."""

    source: str

    @classmethod
    def parse_all(cls, parts: Sequence[Self], cells: Sequence[str], na: Collection[str]) -> Floats:
        """`parse` for several parts of one source at once, as (cells, parts)."""
        raise NotImplementedError

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        return self.parse_all([self], cells, na)[:, 0]

    def check(self) -> None:
        require(isinstance(self.source, str), "a name is wrong")


@dataclass(frozen=True)
class Text(Kind):
    """Prose, or the rows' names. A table keeps it as strings."""

    is_amount = False


NUMBER, TEXT = Kind(), Text()
