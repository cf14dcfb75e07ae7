"""The outcome of seeding or refining."""

from dataclasses import dataclass, field

from ..labelling.centers import Rule
from ..runtime.arrays import Floats, Indices
from ..runtime.notes import Note

_ROUNDING = 1e-10  # of a float64 sum over many rows


def is_cheaper(cost: float, other: float) -> bool:
    """By more than rounding, which must not choose between two numberings of the same clusters."""
    return cost < other * (1 - _ROUNDING)


@dataclass(frozen=True)
class Solution:
    """Centers in the points' space, each point's label, and the weighted sum of squared distances.

    `seed_rows` are input rows, in pick order. `notes` tell the user what was approximated.
    `maybe_tied` points may be equally near to two centers, so their label depends on the numbering.
    """

    centers: Floats
    labels: Indices
    cost: float
    iterations: int = 0
    converged: bool = False
    seed_rows: Indices | None = None
    notes: tuple[Note, ...] = ()
    maybe_tied: Indices | None = None
    masses: Floats | None = None  # each cluster's weight
    rule: Rule = field(default_factory=Rule)  # that labels a row as these were labelled
    is_final: bool = False  # no tie may change sides, since that might break a size limit
    exceptions: tuple[Indices, Indices] | None = None  # ascending input rows, and their own labels
