"""A finished clustering, as all that explains one takes it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from ..features.model import Model
from ..partitioned.labels import Labels
from ..partitioned.prepared import Prepared
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.notes import Note
from ..runtime.threads import thread_limit
from ..tabular.table import Table
from .notes import preparation_of


class Origin(NamedTuple):
    """How a fit came about. Its functions cluster again, and run only when they are asked."""

    call: str = ""  # that repeats it
    k_rule: str = "given"  # or "auto", "segments", "estimated", "limits" or "density"
    stability: Callable[["Fit"], Floats] | None = None
    other_ks: Callable[["Fit"], dict[int, float]] | None = None  # the variance that each explains
    shows_stability: bool = False
    k_candidates: tuple[int, ...] = ()
    is_bare: bool = False  # the centers are seeds


class Eigenpairs(Protocol):
    """The k smallest, with a row of `vectors` for each input row. They are found when asked for."""

    @property
    def values(self) -> Floats: ...
    @property
    def vectors(self) -> Matrix: ...
    @property
    def are_known(self) -> bool: ...
    @property
    def notes(self) -> tuple[Note, ...]: ...


class Network(NamedTuple):
    """A graph that was the input. Distances have no count of `edges`."""

    edges: int | None
    strengths: Floats  # (rows,), the weight of each one's edges


@dataclass(frozen=True)
class GraphFit:
    """What a spectral fit adds."""

    eigenpairs: Eigenpairs
    normalized_cut: float
    modularity: float
    recall: float | None = None
    landmarks: Indices | None = None
    network: Network | None = None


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
    noise_rows: int = 0
    moves: Indices | None = None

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
    def head(self) -> Table:
        """The input's columns, and how they were read."""
        return self.prepared.source.head

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def clusters(self) -> Indices:
        """Their numbers: 0 to k - 1, less those that a merger gave up."""
        return self.model.map.clusters(self.k)

    def added(self, extras: Collection[str] = ()) -> Iterator[dict[str, Any]]:
        """The columns that `--out` adds, block by block."""
        return self.labelling.blocks(extras)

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
