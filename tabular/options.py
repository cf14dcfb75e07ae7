"""The options for reading a table. None leaves the choice to the reader."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # it loads NumPy, which --help must not
    from .per.plan import Rollup


@dataclass(frozen=True)
class ReadOptions:
    """Columns are given by name, in any letter case, or by position from 1."""

    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    per: "str | Rollup | None" = None  # the key that a log is rolled up by, or a model's plan
    weights: str | None = None  # a column, or a file with one number per row
    truth: str | None = None
    describe: tuple[str, ...] = ()
    text: tuple[str, ...] | None = None
    categories: str | tuple[str, ...] = "none"  # "auto", "all", "none", or their columns
    only_place: bool = False  # latitude and longitude alone, where names tell which they are
    prefers_place: bool = False  # the same, but the table need not have any
    prefers_vectors: bool = False  # no other numbers beside them, if the table has any
    transpose: bool = False
    missing: str = "skip"
    na: tuple[str, ...] = ()  # further marks for a blank
    raw: bool = False  # codes for a blank in a log are numbers
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    like: Any = field(default=None, compare=False)  # the model of a refit


AUTOMATIC = ReadOptions()
