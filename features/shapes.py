"""What a sample of one numeric column shows: a code for blanks, skew, and a fair scale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kinds.blank_codes import blank_code, high_code
from ..kinds.bulk import MARGIN, bulk_ends, inliers_of, tail_length
from ..kinds.numbers import are_codes, signed_log
from ..runtime.arrays import Floats, Matrix
from ..runtime.threads import parallel_map
from .relevance import have_own_groups

_FEW_VALUES = 7  # the longest usual rating scale. Its range scales it, so a rare flag stays light
_RANGE = 2.4  # deviations: such a column then weighs about as much as a measurement
_SKEWED = 1.0  # the textbook's limit of moderate skew; less would bend columns that are just uneven
_DIGIT_CODES, _FEWEST_QUESTIONS = {8, 9}, 3
_LONG_TAIL = 10  # times the median at the 99th percentile; an exponential law has 6.6
_FITTED_ROWS = 1000  # that the log offset is fitted on; their skew is within a tenth or so


@dataclass(frozen=True)
class Shape:
    """`values` ascend, without blanks, codes or outliers, and have been divided by `size`."""

    values: Floats
    size: float
    code: float  # values from this one on, away from 0, are blanks; 0 for none
    outlier: float | None = None  # a value far beyond the others, which may be a mistake

    @classmethod
    def of(cls, column: Floats, code: float = 0) -> "Shape":
        values = np.sort(column)
        values = values[: np.count_nonzero(~np.isnan(values))]
        if not len(values):
            return cls(np.zeros(1), 1.0, 0.0)
        code = code or blank_code(values)
        filled = values[~are_codes(values, code)] if code else values
        values = inliers_of(filled)
        size = 2.0 ** min(int(np.frexp(max(-values[0], values[-1]))[1]), 1023)
        return cls(values / size, size, code, _outlier(filled, values))

    @cached_property
    def distinct(self) -> int:
        return 1 + int(np.count_nonzero(np.diff(self.values)))

    @cached_property
    def deviation(self) -> float:
        return float(_winsorised(self.values).std() * self.size) if self.distinct > 1 else 0.0

    @property
    def span(self) -> float:
        return float(self.values[-1] - self.values[0]) * self.size

    @property
    def usual_span(self) -> float:
        """Without the tails."""
        tail = tail_length(len(self.values))
        return float(self.values[-1 - tail] - self.values[tail]) * self.size

    @property
    def lowest(self) -> float:
        """Of the bulk, so that a refund among payments does not move it."""
        return self._origin * self.size

    @property
    def _origin(self) -> float:
        return float(self.values[tail_length(len(self.values))])

    @cached_property
    def log_offset(self) -> float:
        """For amounts with a long tail, the one whose logarithms have no skew left. Otherwise 0.

        Amounts count from the low end, so that the zero of the scale does not matter.
        """
        if self.distinct <= _FEW_VALUES or _skew(self.values) <= _SKEWED:
            return 0.0
        values = self.values[:: -(-len(self.values) // _FITTED_ROWS)] - self._origin
        if not len(amounts := values[values > 0]):
            return 0.0
        low, high = np.log([max(amounts[len(amounts) // 10] / 2, 1e-200), amounts[-1]])
        for _ in range(8):
            middle = (low + high) / 2
            is_skewed = _skew(signed_log(values, np.exp(middle))) > 0
            low, high = (low, middle) if is_skewed else (middle, high)
        # A small group beside a large one is skewed too, and a logarithm would blur them.
        is_blurred = _cut_share(signed_log(values, np.exp(low))) < _cut_share(values)
        return (
            0.0
            if is_blurred and have_own_groups(values[None])[0]
            else float(np.exp(low) * self.size)
        )

    def standard(self, log_offset: float) -> tuple[float, float]:
        """The offset and scale that give it the weight of any other column, after any logarithm."""
        if log_offset:
            logarithms = signed_log(self.values - self._origin, log_offset / self.size)
            return float(logarithms.mean()), float(_winsorised(logarithms).std())
        scale = self.deviation
        if self.distinct <= _FEW_VALUES:
            low, high = bulk_ends(self.values)
            scale = (high - low) * self.size / _RANGE
        return float(self.values.mean() * self.size), scale or self.size


def shapes_of(sample: Matrix) -> list[Shape]:
    """Of each column."""
    columns = np.asfortranarray(sample, np.float64).T
    shapes = parallel_map(Shape.of, columns)
    # A 9 beside answers from 1 to 5 could be real, unless several questions have one.
    short = [
        c for c, shape in enumerate(shapes) if shape.distinct <= _FEW_VALUES + 1 and not shape.code
    ]
    codes = {c: code for c in short if (code := high_code(np.sort(columns[c]), _DIGIT_CODES, 5))}
    for column, code in codes.items() if len(codes) >= _FEWEST_QUESTIONS else ():
        shapes[column] = Shape.of(columns[column], code)
    return shapes


def shared_log_offset(shapes: Sequence[Shape]) -> float:
    """For columns of one unit: 0, unless most are skewed and together have a long tail.

    Logarithms, such as a gene's expression, are skewed by their many zeros but have no such tail.
    """
    if 2 * sum(shape.log_offset > 0 for shape in shapes) <= len(shapes):
        return 0.0
    step = -(-sum(len(shape.values) for shape in shapes) // (10 * _FITTED_ROWS))
    rng = np.random.default_rng(0)  # the same quantiles of each column would look like groups
    drawn = ((s, rng.integers(len(s.values), size=-(-len(s.values) // step))) for s in shapes)
    amounts = np.concatenate([s.values[rows] * s.size - s.lowest for s, rows in drawn])
    pooled = Shape.of(np.r_[0, amounts[amounts > 0]])
    median, high = np.quantile(pooled.values, [0.5, 0.99])
    return pooled.log_offset if high > _LONG_TAIL * median > 0 else 0.0


def _winsorised(values: Floats) -> Floats:
    low, high = bulk_ends(values)
    margin = (MARGIN - 1) * (high - low) / 2
    return values.clip(low - margin, high + margin)


@np.errstate(over="ignore")
def _outlier(values: Floats, inliers: Floats) -> float | None:
    """The farthest value outside the `inliers`, or a repeated 999 far above all others."""
    top = float(values[-1])
    if len(inliers) < len(values):
        return top if top - inliers[-1] > inliers[0] - values[0] else float(values[0])
    below = values[: np.searchsorted(values, top)]
    is_nines = re.fullmatch(r"99+", f"{top:.9g}") and len(values) / 2 < len(below) < len(values) - 1
    return top if is_nines and top - below[-1] > 2 * (below[-1] - below[0]) else None


def _cut_share(values: Floats) -> float:
    """The share of the variance of ascending values that the best cut explains."""
    offsets, counts = values - values.mean(), np.arange(1, len(values))
    between = offsets.cumsum()[:-1] ** 2 * len(values) / (counts * counts[::-1])
    return float(between.max() / (offsets @ offsets))


def _skew(values: Floats) -> float:
    offsets = values - values.mean()
    squares = offsets * offsets
    return float((squares @ offsets) / len(values) / (squares.mean() ** 1.5 or 1))
