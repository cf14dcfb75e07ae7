"""A finished clustering, as all that explains one takes it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..features.model import Model
from ..partitioned.labels import Labels
from ..partitioned.prepared import Prepared
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.notes import Note
from ..runtime.threads import thread_limit
from .notes import preparation_of


class Origin(NamedTuple):
    """How a fit came about. Its functions cluster again, and run only when they are asked."""

    call: str = ""  # that repeats it
    k_rule: str = "given"  # or "auto", "segments", "estimated" or "limits"
    stability: Callable[["Fit"], Floats] | None = None
    other_ks: Callable[["Fit"], dict[int, float]] | None = None  # the variance that each explains
    shows_stability: bool = False
    k_candidates: tuple[int, ...] = ()


@dataclass(frozen=True)
class GraphFit:
    """What a spectral fit adds. A graph that `is_given` was the input, which had no features."""

    eigenvalues: Floats
    embedding: Matrix
    normalized_cut: float
    recall: float | None = None
    landmarks: Indices | None = None
    is_given: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    centers: Any
    sizes: Indices
    cost: float
    iterations: int
    converged: bool
    seed_rows: Indices | None
    outlier_rows: int
    skipped_rows: int
    filled_cells: int
    method_notes: tuple[Note, ...]
    labelling: Labels
    origin: Origin
    graph: GraphFit | None = None

    @cached_property
    def labels(self) -> Indices:
        with thread_limit(None):
            labels: Indices = self.labelling.array()
        return labels

    @property
    def model(self) -> Model:
        return self.labelling.model

    @property
    def prepared(self) -> Prepared:
        return self.labelling.data

    @property
    def k(self) -> int:
        return len(self.centers)

    @property
    def k_candidates(self) -> tuple[int, ...]:
        """An automatic k and its runners-up; empty where k was given."""
        return self.origin.k_candidates

    @property
    def groups(self) -> Indices | None:
        """Each cluster's group, if groups were asked for."""
        return self.model.map.groups

    @property
    def columns(self) -> tuple[str, ...]:
        return self.model.columns

    @property
    def preparation(self) -> dict[str, str]:
        """What was done to each column."""
        return preparation_of(self.prepared)
