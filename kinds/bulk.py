"""The bulk of a sample, so that no column takes its scale from a few rows."""

import numpy as np

from ..geometry.distances import distances_to
from ..runtime.arrays import Floats

_TAIL = 0.02  # of the values at either end may be mistakes; a larger share is likelier a group
_FEWEST = 10  # with fewer values, each may be a group
_FAR = 3  # widths of the bulk beyond its ends, as Tukey's "far out" is in widths of the box
MARGIN = 1.5  # times the bulk's half-width: 3.1 deviations of a Gaussian, which hardly changes it


def tail_length(count: int) -> int:
    """How many of so many values lie outside the bulk at one end."""
    return max(int(_TAIL * count), 1 if count >= _FEWEST else 0)


def bulk_ends(values: Floats) -> tuple[float, float]:
    """The ends of ascending values without their tails. Those of a rare flag still differ."""
    tail = tail_length(len(values))
    low, high = float(values[tail]), float(values[-1 - tail])
    if low == high and len(others := values[values != low]):
        tail = tail_length(len(others))
        return min(low, float(others[tail])), max(high, float(others[-1 - tail]))
    return low, high


@np.errstate(over="ignore", invalid="ignore")
def inliers_of(values: Floats) -> Floats:
    """Less the few that lie far beyond all others."""
    low, high = bulk_ends(values)
    reach = _FAR * (high - low)
    return values[values.searchsorted(low - reach) : values.searchsorted(high + reach, "right")]


def winsorised_rows(rows: Floats) -> Floats:
    """The rows, (n, width), with the farthest drawn in towards their median."""
    middle = np.median(rows, axis=0)
    lengths = np.sqrt(distances_to(rows, middle))
    radius = MARGIN * np.sort(lengths)[-1 - tail_length(len(rows))]
    if not radius:
        return rows
    drawn_in: Floats = middle + (rows - middle) * (radius / np.maximum(lengths, radius))[:, None]
    return drawn_in
