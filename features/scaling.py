"""Statistics of all rows, for the explicit scales and for the unit of extreme values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Protocol

import numpy as np

from ..geometry.distances import origin_of
from ..runtime.arrays import Floats, Matrix
from ..runtime.errors import DataError
from ..runtime.threads import parallel_map, row_blocks
from ..tabular.table import SAFE_EXPONENT
from .encoders.numbers import Numbers
from .space import complete_rows

Measure = Callable[[Matrix, Floats], Floats]

QUARTILES = (0.25, 0.5, 0.75)


class Values(Protocol):
    """Weighted rows with blanks, in memory or elsewhere. Those of weight 0 do not count."""

    def fold(self, measure: Measure, merge: np.ufunc) -> Floats:
        """`measure(values, weights)` of each block of rows, merged into one."""

    def quartiles(self, fill: Floats | None) -> Floats:
        """Each column's three quartiles, as three rows. They are NaN where no row counts."""

    def complete(self) -> "Values":
        """The same, where rows with a blank do not count either."""

    def changed(self, change: Callable[[Matrix], Matrix]) -> "Values":
        """The same, with `change` applied to each block."""


@dataclass(frozen=True)
class HeldValues:
    """`Values` in memory."""

    values: Matrix
    weights: Floats

    def fold(self, measure: Measure, merge: np.ufunc) -> Floats:
        blocks = row_blocks(*self.values.shape)
        return reduce(merge, parallel_map(partial(self.measured, measure), blocks))

    def measured(self, measure: Measure, at: slice) -> Floats:
        values, weights = self.values[at], self.weights[at]
        counted = slice(None) if weights.all() else weights > 0
        return measure(values[counted], weights[counted])

    def quartiles(self, fill: Floats | None) -> Floats:
        counted, width = self.weights > 0, self.values.shape[1]
        counts = self.weights[counted]
        if not len(counts):
            return np.full((3, width), np.nan)
        equal = counts.min() == counts.max()

        def measure(index: int) -> Floats:
            column = filled(self.values[counted, index], None if fill is None else fill[index])
            if equal:
                return np.quantile(column, QUARTILES, overwrite_input=True)
            return np.quantile(column, QUARTILES, method="inverted_cdf", weights=counts)

        return np.transpose(parallel_map(measure, range(width)))

    def complete(self) -> "HeldValues":
        return replace(self, weights=self.weights * complete_rows(self.values))

    def changed(self, change: Callable[[Matrix], Matrix]) -> "HeldValues":
        return replace(self, values=change(self.values))


def explicit_numbers(
    values: Values, numbers: Numbers, scale: str, fill: bool, spherical: bool
) -> Numbers:
    """With an exact mean for blanks, and the scale of this name. Skipped rows have no say."""
    means = _moments(values, None)[0] if fill else numbers.fill
    if (measure := SCALES[scale]) is None:
        return replace(numbers, fill=means)
    offset, spread = measure(values.complete() if means is None else values, means)
    if scale == "standard" and not spherical:
        # Here the offset changes no distance. A mean that an outlier has dragged away would round
        # the other values off, and such a mean lies within a deviation of 0.
        offset = np.where(np.abs(offset) < spread, 0.0, offset)
    return replace(numbers, fill=means, offset=offset, scale=np.where(spread > 0, spread, 1.0))


def filled(values: Matrix, fill: Floats | None) -> Floats:
    """A float64 copy, with `fill` for blanks."""
    copy = values.astype(np.float64)
    if fill is not None:
        np.copyto(copy, fill, where=np.isnan(copy))
    return copy


def safe_unit(values: Values) -> float:
    largest = values.fold(_peak, np.fmax)
    exponent = int(np.frexp(largest)[1])
    # A huge peak is lowered no further than needed: it may be one outlier among ordinary values.
    if exponent > SAFE_EXPONENT:
        unit = 2.0 ** (SAFE_EXPONENT - exponent)
        if 0 < values.fold(_usual_size, np.fmin) < 2.0**-450 / unit:
            raise DataError(
                f"A value of size {largest:.3g} is too far from the others to compute with. "
                "If it stands for a blank, empty that cell."
            )
        return unit
    return 2.0 ** min(-exponent, 1000) if exponent < -SAFE_EXPONENT else 1.0


def _peak(block: Matrix, _: Floats) -> Floats:
    """The largest size of a value, or 1 for a type so narrow that all its values are safe."""
    if block.dtype != np.float64:
        return np.array(1.0)
    low, high = (pick.reduce(block, axis=None, initial=0) for pick in (np.fmin, np.fmax))
    return np.array(max(high, -low))


def _usual_size(block: Matrix, _: Floats) -> Floats:
    return np.array(np.nanmax(np.abs(origin_of(block)), initial=0) if len(block) else np.nan)


def _moments(values: Values, fill: Floats | None) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. Blanks count as `fill`, or else not at all."""
    low, high = values.fold(partial(_extremes, fill), np.fmax) * [[-1], [1]]
    # Sums run in units of each column's range: none overflows, and a constant column gives 0.
    span = np.where(high > low, high / 2 - low / 2, 1.0)

    def average(about: Floats, power: int) -> Floats:
        total, count = values.fold(partial(_power_sums, fill, about, span, power), np.add)
        averages: Floats = total / np.where(count > 0, count, np.nan)
        return averages

    mean = low + span * average(low, 1)
    mean += span * average(mean, 1)  # an outlier at the low end costs the first sum its digits
    return mean, span * np.sqrt(average(mean, 2))


def _extremes(fill: Floats | None, block: Matrix, _: Floats) -> Floats:
    """The negated minimum and the maximum, so that both merge by maximum."""
    block = filled(block, fill)
    return np.array([-np.fmin.reduce(block, initial=np.nan), np.fmax.reduce(block, initial=np.nan)])


def _power_sums(
    fill: Floats | None, about: Floats, span: Floats, power: int, block: Matrix, weights: Floats
) -> Floats:
    block = filled(block, fill)
    blank = np.isnan(block)
    terms = ((block - about) / span) ** power
    terms[blank] = 0
    return np.array([weights @ terms, weights @ ~blank])


def _quartiles(values: Values, fill: Floats | None) -> tuple[Floats, Floats]:
    """Each column's median and interquartile range, or its standard deviation where that is 0."""
    low, median, high = values.quartiles(fill)
    if (high > low).all():
        return median, high - low
    return median, np.where(high > low, high - low, _moments(values, fill)[1])


SCALES: dict[str, Callable[[Values, Floats | None], tuple[Floats, Floats]] | None] = {
    "auto": None,
    "none": None,
    "standard": _moments,
    "robust": _quartiles,
}
