"""Statistics of all rows, for the explicit scales and for the unit of extreme values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ..geometry.distances import origin_of
from ..geometry.groups import any_rows
from ..kinds.numbers import Numbers
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import DataError
from ..runtime.threads import parallel_map
from ..tabular.table import SAFE_EXPONENT, Table, sample_size
from .space import complete_rows

Measure = Callable[[Matrix, Floats], Floats]

_QUARTILES = (0.25, 0.5, 0.75)
_QUARTILE_CELLS = 1 << 21  # of a stream's sample; in 16 columns, that is within 0.3% of the rank


class Source(Protocol):
    """A table in memory or in shards."""

    @property
    def head(self) -> Table: ...

    @property
    def rows(self) -> int: ...

    @property
    def in_memory(self) -> bool: ...

    def take(self, rows: Indices) -> Table: ...

    def fold(self, measure: Measure, merge: np.ufunc) -> Floats: ...


@dataclass(frozen=True)
class Values:
    """A source's weighted rows after a `change`. Those of weight 0 do not count."""

    source: Source
    change: Callable[[Matrix], Matrix] = np.asarray
    only_complete: bool = False  # nor do rows with a blank

    def fold(self, measure: Measure, merge: np.ufunc) -> Floats:
        """`measure(values, weights)` of each block of rows, merged into one."""
        return self.source.fold(partial(_measured, measure, self.change, self.only_complete), merge)

    def quartiles(self, fill: Floats | None) -> Floats:
        """(3, columns): of all rows in memory, or of a sample of shards. NaN if no row counts."""
        table = self.source.head
        if not self.source.in_memory:
            size = max(sample_size(len(table.columns)), _QUARTILE_CELLS // len(table.columns))
            table = self.source.take(any_rows(self.source.rows, size))
        values, weights = self.change(table.values), table.masses()
        counted = (weights > 0) & (complete_rows(values) if self.only_complete else True)
        weights = weights[counted]
        if not len(weights):
            return np.full((3, values.shape[1]), np.nan)
        is_even = weights.min() == weights.max()

        def measure(index: int) -> Floats:
            column = filled(values[counted, index], None if fill is None else fill[index])
            if is_even:
                return np.quantile(column, _QUARTILES, overwrite_input=True)
            return np.quantile(column, _QUARTILES, method="inverted_cdf", weights=weights)

        return np.transpose(parallel_map(measure, range(values.shape[1])))


def _measured(
    measure: Measure,
    change: Callable[[Matrix], Matrix],
    only_complete: bool,
    values: Matrix,
    weights: Floats,
) -> Floats:
    values = change(values)
    counted = complete_rows(values) if only_complete else slice(None)
    return measure(values[counted], weights[counted])


def explicit_numbers(
    values: Values, numbers: Numbers, scale: str, fill: bool, spherical: bool
) -> Numbers:
    """With an exact mean for blanks, and the scale of this name. Skipped rows do not count."""
    means = _moments(values, None)[0] if fill else numbers.fill
    if (measure := SCALES[scale]) is None:
        return replace(numbers, fill=means)
    offset, spread = measure(replace(values, only_complete=means is None), means)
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


def safe_unit(fold: Callable[[Measure, np.ufunc], Floats]) -> float:
    """A power of two that keeps the squares of the folded values within float64's range."""
    largest = fold(_peak, np.fmax)
    exponent = int(np.frexp(largest)[1])
    # A huge peak is lowered no further than needed: it may be one outlier among ordinary values.
    if exponent > SAFE_EXPONENT:
        unit = 2.0 ** (SAFE_EXPONENT - exponent)
        if 0 < fold(_usual_size, np.fmin) < 2.0**-450 / unit:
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
