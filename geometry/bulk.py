"""Where most rows lie, and how far from them a row counts as far."""

import numpy as np

from ..runtime.arrays import Floats, Matrix
from .distances import distances_to

FAR = 3.0  # radii of the bulk; nearer would take the tail of a cluster for outliers
_BULK = 0.9  # the share of the rows that sets the scale; the rest may be far
_FEWEST_ROWS = 20  # fewer do not show what is usual


def bulk_of(sample: Matrix) -> tuple[Floats, float] | None:
    """The middle of the rows and the bulk's squared radius. None for few rows, or equal ones."""
    if len(sample) < _FEWEST_ROWS:
        return None
    middle = np.median(sample.T, axis=1).astype(np.float64)
    radius = float(np.quantile(distances_to(sample, middle), _BULK))
    return (middle, radius) if radius else None
