"""The outcome of seeding or refining."""

from dataclasses import dataclass

from ..runtime.arrays import Floats, Indices

_ROUNDING = 1e-10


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
    notes: tuple[str, ...] = ()
    maybe_tied: Indices | None = None
    masses: Floats | None = None  # each cluster's weight
    radius: float | None = None  # squared; a point farther from its nearest center is trimmed: -1
    prices: Floats | None = None  # with size limits, a row joins the least squared distance + price
    exceptions: tuple[Indices, Indices] | None = None  # ascending input rows, and their own labels
