"""What the user may say about turning a table into points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..runtime.errors import choice
from ..tabular.options import ReadOptions

MISSING = dict.fromkeys(("skip", "mean", "error"))


@dataclass(frozen=True, kw_only=True, eq=False)
class Preparation:
    """The keywords that all public functions share. `weights` are numbers or a column's name."""

    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    weights: Any = None
    scale: str = "none"
    metric: str = "euclidean"
    missing: str = "skip"

    def __post_init__(self) -> None:
        choice(MISSING, self.missing, "--missing")

    @property
    def reading(self) -> ReadOptions:
        """Those that bear on reading a table."""
        column = self.weights if isinstance(self.weights, str) else None
        names = _names(self.columns), _names(self.exclude)
        return ReadOptions(*names, weights=column, missing=self.missing)

    @property
    def given_weights(self) -> Any:
        """Those that are no part of the table."""
        return None if isinstance(self.weights, str) else self.weights


def _names(given: Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(() if given is None else given)
