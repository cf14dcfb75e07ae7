"""A finished clustering, as all that explains one takes it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..features.model import Model
from ..partitioned.dataset import Labels, Prepared
from ..runtime.arrays import Floats, Indices
from .notes import preparation_of


class Origin(NamedTuple):
    """How a fit came about. Its functions cluster again, and run only when they are asked."""

    call: str = ""  # that repeats it
    k_rule: str = "given"  # or "auto", "estimated" or "limits"
    stability: Callable[["Fit"], Floats] | None = None
    other_ks: Callable[["Fit"], dict[int, float]] | None = None  # the variance that each explains
    shows_stability: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    labels: Indices
    centers: Any
    sizes: Indices
    cost: float
    iterations: int
    converged: bool
    seed_rows: Indices | None
    outlier_rows: int
    skipped_rows: int
    filled_cells: int
    method_notes: tuple[str, ...]
    model: Model
    prepared: Prepared
    labelling: Labels
    origin: Origin = field(kw_only=True)

    @property
    def k(self) -> int:
        return len(self.centers)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.model.columns

    @property
    def preparation(self) -> dict[str, str]:
        """What was done to each column."""
        return preparation_of(self.prepared)
