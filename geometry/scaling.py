"""Fit a `Space` to data: what fills blanks, and each column's offset and scale."""

from collections.abc import Callable

import numpy as np

from .arrays import Floats, Matrix
from .distances import origin_of
from .errors import DataError, choice
from .space import METRICS, Space, complete_rows
from .threads import cached_blocks, parallel_map

_SAFE_EXPONENT = 300  # of two: squares of such values, summed and weighted, fit in float64


def fit_space(values: Matrix, weights: Floats, scale: str, metric: str, fill: bool) -> Space:
    """The space for these options. Skipped rows and rows of weight 0 have no say in it."""
    measure, normalise = choice(SCALES, scale, "--scale"), choice(METRICS, metric, "--metric")
    means = _moments(values, weights, None)[0] if fill else None
    if measure is None:
        return Space(means, metric=metric, unit=1.0 if normalise else _unit(values, weights))
    if not fill:
        weights = weights * complete_rows(values)
    offset, spread = measure(values, weights, means)
    return Space(means, offset, np.where(spread > 0, spread, 1.0), metric)


def _unit(values: Matrix, weights: Floats) -> float:
    if values.dtype != np.float64:
        return 1.0

    def peak(at: slice) -> float:
        block = values[at] if weights[at].all() else values[at][weights[at] > 0]
        return float(np.fmax.reduce(np.abs(block), axis=None, initial=0))

    largest = max(parallel_map(peak, cached_blocks(values)))
    exponent = int(np.frexp(largest)[1])
    # A huge peak is lowered no further than needed: it may be one outlier among ordinary values.
    if exponent > _SAFE_EXPONENT:
        unit = 2.0 ** (_SAFE_EXPONENT - exponent)
        if 0 < np.nanmax(np.abs(origin_of(values)), initial=0) < 2.0**-450 / unit:
            raise DataError(
                f"A value of size {largest:.3g} is too far from the others to compute with. "
                "If it stands for a blank, empty that cell."
            )
        return unit
    return 2.0 ** min(-exponent, 1000) if exponent < -_SAFE_EXPONENT else 1.0


def _moments(values: Matrix, weights: Floats, fill: Floats | None) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. Blanks count as `fill`, or else not at all."""
    blocks = cached_blocks(values)

    def counted(at: slice) -> tuple[Floats, Floats]:
        block, counts = values[at][weights[at] > 0].astype(np.float64), weights[at][weights[at] > 0]
        return (block if fill is None else np.where(np.isnan(block), fill, block)), counts

    def extremes(at: slice) -> Floats:
        block = counted(at)[0]
        return np.array([pick.reduce(block, initial=np.nan) for pick in (np.fmin, np.fmax)])

    ends = np.concatenate(parallel_map(extremes, blocks))
    low, high = np.fmin.reduce(ends), np.fmax.reduce(ends)
    # Sums run in units of each column's range: none overflows, and a constant column gives 0.
    span = np.where(high > low, high / 2 - low / 2, 1.0)

    def average(about: Floats, power: int) -> Floats:
        def sums(at: slice) -> Floats:
            block, counts = counted(at)
            blank = np.isnan(block)
            terms = ((block - about) / span) ** power
            terms[blank] = 0
            return np.array([counts @ terms, counts @ ~blank])

        total, count = np.sum(parallel_map(sums, blocks), axis=0)
        return np.divide(total, np.where(count > 0, count, np.nan), dtype=np.float64)

    mean = low + span * average(low, 1)
    mean += span * average(mean, 1)  # an outlier at the low end costs the first sum its digits
    return mean, span * np.sqrt(average(mean, 2))


def _quartiles(values: Matrix, weights: Floats, fill: Floats | None) -> tuple[Floats, Floats]:
    """Each column's median and interquartile range, or its standard deviation where that is 0."""
    counted = weights > 0
    counts = weights[counted]
    if not len(counts):
        return _moments(values, weights, fill)
    equal = counts.min() == counts.max()

    def measure(index: int) -> Floats:
        column = values[counted, index].astype(np.float64)
        if fill is not None:
            column[np.isnan(column)] = fill[index]
        if equal:
            return np.quantile(column, [0.25, 0.5, 0.75], overwrite_input=True)
        return np.quantile(column, [0.25, 0.5, 0.75], method="inverted_cdf", weights=counts)

    low, median, high = np.transpose(parallel_map(measure, range(values.shape[1])))
    if (high > low).all():
        return median, high - low
    return median, np.where(high > low, high - low, _moments(values, weights, fill)[1])


SCALES: dict[str, Callable[[Matrix, Floats, Floats | None], tuple[Floats, Floats]] | None] = {
    "none": None,
    "standard": _moments,
    "robust": _quartiles,
}
