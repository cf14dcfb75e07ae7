"""What the size options mean for the rows at hand, and whether they can be met."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry.points import Points
from ...runtime.arrays import Floats, Indices
from ...runtime.errors import DataError, UsageError
from ...runtime.notes import option
from ..dataset import Dataset
from ..plan import Plan

ROUNDING = 1e-12  # of a sum of weights: the error of thousands of additions in float64
MOST_CLUSTERS = 10_000  # the table of moves takes 20 bytes for each pair


class PackingError(DataError):
    """The totals allow the limits, but no way was found to meet them with whole rows."""


class Load(NamedTuple):
    """The weights in brief. `unit` divides them all, or is 0."""

    rows: int
    total: float
    heaviest: float
    unit: float

    def __str__(self) -> str:
        if self.heaviest == self.unit == 1:
            return f"{self.rows:,} rows"
        return f"a total weight of {figure(self.total)}"


@dataclass(frozen=True)
class Limits:
    """On the weight of each cluster. Whole rows may stretch them as far as `widest`."""

    low: float
    high: float
    widest: tuple[float, float]
    load: Load

    def hold(self, loads: Floats) -> bool:
        crumb = ROUNDING * self.high
        return bool(self.low - crumb <= loads.min() and loads.max() <= self.high + crumb)

    def each(self, k: int) -> tuple[Floats, Floats]:
        return np.full(k, float(self.low)), np.full(k, float(self.high))


def figure(number: float) -> str:
    return f"{number:,.12g}"


def load_of(data: Dataset) -> Load:
    return data.gather("Weighing", _load, _merged)


def limits_for(load: Load, k: int, plan: Plan) -> Limits:
    """The limits for k clusters, or an error with the numbers that clash."""
    if k > MOST_CLUSTERS:
        raise UsageError(f"Size limits take at most {MOST_CLUSTERS:,} clusters, not {k:,}.")
    low, high = widest = _sizes(load, plan)
    if k < (fewest := _fewest(load, high)):
        raise DataError(
            f"{k:,} clusters of at most {figure(high)} hold {figure(k * high)}, not {load}. "
            f"Raise {option('max_size')}, or {option('k')} to {fewest:,}."
        )
    if k > (most := _most(load, low)):
        raise DataError(
            f"{k:,} clusters of at least {figure(low)} need {figure(k * low)}, but the data has "
            f"{load}. Lower {option('min_size')}, or {option('k')} to {most:,}."
        )
    if k > load.rows and (low or plan.balance is not None):
        raise DataError(
            f"{k:,} clusters need as many rows, but the data has {load.rows:,}. Lower "
            f"{option('k')}."
        )
    if plan.balance is None:
        return Limits(low, high, widest, load)
    mean = load.total / k
    low = max(low, min(_up(mean * (1 - plan.balance), load), _down(mean, load)))
    high = min(high, max(_down(mean * (1 + plan.balance), load), _up(mean, load)))
    if load.heaviest > high * (1 + ROUNDING):
        raise DataError(
            f"One row weighs {figure(load.heaviest)}, but {option('balance')} allows each of {k:,} "
            f"clusters {figure(high)}. Lower {option('k')}, or raise {option('balance')}."
        )
    return Limits(low, high, (low, high) if plan.balance else widest, load)


def allowed_ks(load: Load, plan: Plan) -> range:
    """The numbers of clusters for which the totals allow `min_size` and `max_size`."""
    low, high = _sizes(load, plan)
    fewest, most = _fewest(load, high), _most(load, low)
    if most < fewest:
        raise DataError(
            f"No number of clusters of {figure(low)} to {figure(high)} adds up to {load}. "
            f"Lower {option('min_size')} or raise {option('max_size')}."
        )
    return range(fewest, int(min(most, load.rows)) + 1)


def fitting_k(data: Dataset, plan: Plan, k: int) -> int:
    """The number of clusters nearest to k that the limits allow."""
    if plan.min_size is None and plan.max_size is None:
        return k
    ks = allowed_ks(load_of(data), plan)
    return max(ks.start, min(k, ks.stop - 1))


def _sizes(load: Load, plan: Plan) -> tuple[float, float]:
    low = _up(plan.min_size or 0, load)
    high = _down(min(plan.max_size or load.total, load.total), load)
    if plan.max_size and load.heaviest > plan.max_size * (1 + ROUNDING):
        raise DataError(
            f"One row weighs {figure(load.heaviest)}, which is over {option('max_size')} "
            f"{figure(plan.max_size)}. Raise that, or split the row."
        )
    if low > load.total * (1 + ROUNDING):
        raise DataError(
            f"{option('min_size')} is {figure(low)}, but the data has only {load}. Lower it."
        )
    return low, high


def _fewest(load: Load, high: float) -> int:
    return math.ceil(load.total / high * (1 - ROUNDING))


def _most(load: Load, low: float) -> float:
    return math.floor(load.total / low * (1 + ROUNDING)) if low else math.inf


def _down(size: float, load: Load) -> float:
    """To a sum that whole rows can have."""
    return load.unit * math.floor(size / load.unit * (1 + ROUNDING)) if load.unit else size


def _up(size: float, load: Load) -> float:
    return load.unit * math.ceil(size / load.unit * (1 - ROUNDING)) if load.unit else size


def _load(points: Points, _: Indices) -> Load:
    weights = points.weights
    heaviest, unit = float(weights.max()), 0.0
    if weights.min() == heaviest:
        unit = heaviest
    elif heaviest < 2**53 and (weights == weights.round()).all():
        unit = float(np.gcd.reduce(weights.astype(np.int64)))
    return Load(len(weights), float(weights.sum()), heaviest, unit)


def _merged(a: Load, b: Load) -> Load:
    unit = a.unit if a.unit == b.unit else 0.0
    if a.unit and b.unit and a.unit.is_integer() and b.unit.is_integer():
        unit = float(math.gcd(int(a.unit), int(b.unit)))
    return Load(a.rows + b.rows, a.total + b.total, max(a.heaviest, b.heaviest), unit)
