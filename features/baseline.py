"""What the fitted rows were like, so that new ones can be compared with them."""

from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats, Matrix
from .encoders.encoder import require, require_shape

UNUSUAL = 0.01  # the share of the fitted rows that lie beyond the reach, or outside a range


@dataclass(frozen=True)
class Baseline:
    """The squared `reach` of a center, and each column's usual range and share of blanks."""

    reach: float
    low: Floats | None = None
    high: Floats | None = None
    blanks: Floats | None = None

    @classmethod
    def fit(cls, squares: Floats, weights: Floats | None, values: Matrix | None) -> "Baseline":
        """From samples of the rows' squared distances, and of their values if those are dense."""
        reach = float(
            np.nan_to_num(np.quantile(squares, 1 - UNUSUAL, method="inverted_cdf", weights=weights))
        )
        if values is None:
            return cls(reach)
        ordered = np.sort(values.T.astype(np.float64), axis=1)
        filled = np.count_nonzero(~np.isnan(ordered), axis=1)
        edge = (filled * UNUSUAL / 2).astype(np.intp)
        low, high = (
            np.nan_to_num(ordered[np.arange(len(ordered)), rank])
            for rank in (edge, filled - 1 - edge)
        )
        return cls(reach, low, high, 1 - filled / len(values))

    def check(self, columns: int) -> None:
        require(isinstance(self.reach, int | float) and self.reach >= 0, "its reach is no length")
        if any(array is not None for array in (self.low, self.high, self.blanks)):
            for array in (self.low, self.high, self.blanks):
                require_shape(array, (columns,), "a column's range")
