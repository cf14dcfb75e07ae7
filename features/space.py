"""The map from a user's values to rows where Euclidean distance is the chosen metric, and back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..geometry.distances import squared_lengths
from ..runtime.arrays import Floats, Mask, Matrix
from ..runtime.threads import parallel_map, row_blocks

Squares = TypeVar("Squares", float, Floats)


# Adding and subtracting this rounds to 12 decimals, so that multiples of one row become equal rows.
_ROUNDING_OFFSET = 6144.0


def _directions(rows: Floats) -> Floats:
    """Rows of length 1. A row of zeros has no direction and becomes NaN."""
    lengths = squared_lengths(rows)
    extreme = (lengths < 1e-200) | (lengths > 1e200)
    if extreme.any():
        rows[extreme] /= np.abs(rows[extreme]).max(axis=1, keepdims=True)
        lengths = squared_lengths(rows)
    rows /= np.sqrt(lengths)[:, None]
    rows += _ROUNDING_OFFSET
    rows -= _ROUNDING_OFFSET
    return rows


def _deviations(rows: Floats) -> Floats:
    rows = rows - rows[:, :1]  # makes a constant row exactly 0, which its rounded mean may not
    return _directions(rows - rows.mean(axis=1, keepdims=True))


METRICS: dict[str, Callable[[Floats], Floats] | None] = {
    "euclidean": None,
    "cosine": _directions,
    "correlation": _deviations,
}


@dataclass(frozen=True)
class Space:
    """Blanks take `fill`; columns lose `offset` and are divided by `scale`; then `metric` applies.

    `unit` is a power of two that multiplies values whose squares would leave float64's range.
    """

    fill: Floats | None = None
    offset: Floats | None = None
    scale: Floats | None = None
    metric: str = "euclidean"
    unit: float = 1.0

    @property
    def spherical(self) -> bool:
        return METRICS[self.metric] is not None

    @property
    def is_identity(self) -> bool:
        return self.fill is None and self.scale is None and not self.spherical and self.unit == 1

    def project(self, values: Matrix, overwrite: bool = False) -> tuple[Matrix, Mask]:
        """The values as rows of this space, and which of them are usable (hold no NaN)."""
        if self.is_identity:
            return values, complete_rows(values)
        dtype = np.promote_types(values.dtype, np.float32 if self.unit == 1 else np.float64)
        reuse = overwrite and values.dtype == dtype and values.flags.writeable
        rows = values if reuse else np.empty(values.shape, dtype)

        def convert(at: slice) -> None:
            with np.errstate(all="ignore"):
                rows[at] = self._project_block(values[at].astype(np.float64))

        parallel_map(convert, row_blocks(*values.shape))
        return rows, complete_rows(rows)

    def restore(self, centers: Floats) -> Floats:
        """Points of this space in the user's units. Cosine and correlation keep only direction."""
        centers = centers / self.unit
        if self.scale is None or self.offset is None:
            return centers
        return centers * self.scale + self.offset

    def restore_cost(self, squares: Squares) -> Squares:
        """Squared distances without `unit`. Those past float64's range become 0 or infinite."""
        with np.errstate(over="ignore"):
            return squares / self.unit / self.unit

    def _project_block(self, block: Floats) -> Floats:
        if self.fill is not None:
            np.copyto(block, self.fill, where=np.isnan(block))
        if self.scale is not None and self.offset is not None:
            block -= self.offset
            block /= self.scale
        if normalise := METRICS[self.metric]:
            return normalise(block)
        block *= self.unit
        return block


def complete_rows(values: Matrix) -> Mask:
    """Which rows hold only finite numbers."""
    complete = np.ones(len(values), bool)

    def check(at: slice) -> None:
        finite = np.isfinite(values[at])
        if not finite.all():
            complete[at] = finite.all(axis=1)

    parallel_map(check, row_blocks(*values.shape))
    return complete
