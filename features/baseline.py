"""What the fitted rows were like, so that new ones can be compared with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.stored import require, require_shape

UNUSUAL = 0.01  # the share of the fitted rows that lie beyond the reach, or outside a range


@dataclass(frozen=True)
class Baseline:
    """The squared `reach` of a center, and each column's usual range, mean and share of blanks.

    `sizes` and `descriptions` have each cluster's rows and made-up name, for `kseed edit` to show.
    """

    reach: float
    skipped: float = 0  # the share of the rows with no label
    low: Floats | None = None
    high: Floats | None = None
    blanks: Floats | None = None
    means: Floats | None = None
    sizes: Indices | None = None
    descriptions: Sequence[str] | None = None

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def fit(cls, squares: Floats, values: Matrix | None) -> "Baseline":
        """From samples of the rows' squared distances, and of their values if those are dense."""
        skipped, squares = float(np.isnan(squares).mean()), np.append(squares, 0)
        reach = float(np.nan_to_num(np.nanquantile(squares, 1 - UNUSUAL, method="inverted_cdf")))
        if values is None:
            return cls(reach, skipped)
        ordered = np.sort(values.T.astype(np.float64), axis=1)
        filled = np.count_nonzero(~np.isnan(ordered), axis=1)
        edge = (filled * UNUSUAL / 2).astype(np.intp)
        low, high = (
            np.nan_to_num(ordered[np.arange(len(ordered)), rank])
            for rank in (edge, filled - 1 - edge)
        )
        means = np.nan_to_num(np.nansum(ordered, axis=1) / filled)
        return cls(reach, skipped, low, high, 1 - filled / len(values), means)

    def check(self, columns: int, k: int) -> None:
        if self.sizes is not None:
            require_shape(self.sizes, (k,), "sizes", "i")
        if (words := self.descriptions) is not None:
            is_text = isinstance(words, list) and all(type(own) is str for own in words)
            require(is_text and len(words) == k, "a description is wrong")
        for value, most in (self.reach, np.inf), (self.skipped, 1):
            require(isinstance(value, int | float) and 0 <= value <= most, "its baseline is wrong")
        arrays = (self.low, self.high, self.blanks, self.means)
        if any(array is not None for array in arrays):
            for array in arrays:
                require_shape(array, (columns,), "a column's range")
