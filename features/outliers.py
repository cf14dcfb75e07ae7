"""Automatic outliers: rows far outside the rest are not fitted, unless they form a group."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry.bulk import FAR, bulk_of
from ..geometry.distances import distances_to, squared_distances
from ..geometry.groups import any_rows
from ..geometry.nearest.search import nearest_centers
from ..geometry.points import Points
from ..runtime.arrays import Floats, Mask, Matrix

_GROUP_ROWS = 3  # fewer far rows together may be chance
_GROUP_WIDTH = 0.2  # of its distance from the middle: a far group may be wider than the bulk
MOST_FAR_ROWS = 2000  # that are compared in pairs, in 32 MB


@dataclass(frozen=True)
class OutlierFilter:
    """An outlier lies beyond `radius` from `middle`, and out of reach of each far group's rows.

    `grouped` are those rows, (m, width), and `reaches` are (m,). All lengths are squared.
    """

    middle: Floats
    radius: float
    grouped: Floats
    reaches: Floats

    def beyond(self, rows: Matrix) -> Mask:
        return distances_to(rows, self.middle) > self.radius

    def excludes(self, rows: Matrix) -> Mask:
        far = self.beyond(rows)
        if len(self.grouped) and far.any():
            nearest, distances = nearest_centers(rows[far], self.grouped)
            far[far] = distances > self.reaches[nearest]
        return far


def fit_outlier_filter(
    sample: Matrix, far_points: Callable[[OutlierFilter], Points]
) -> OutlierFilter | None:
    """None where there is no outlier. `far_points` finds the rows beyond, at a mean weight of 1."""
    if not (usual := bulk_of(sample)):
        return None
    middle, bulk = usual
    plain = OutlierFilter(middle, FAR**2 * bulk, np.empty((0, len(middle))), np.empty(0))
    far = far_points(plain)
    if not len(far):
        return None
    far = far.take(any_rows(len(far), MOST_FAR_ROWS))
    rows, counts = far.rows.astype(np.float64), np.maximum(far.weights, 1)
    reaches = np.maximum(bulk, _GROUP_WIDTH**2 * distances_to(rows, middle))
    squares = squared_distances(rows, rows)
    tight = (squares <= bulk) @ counts
    near = (squares <= reaches[:, None]) @ counts
    around = (squares <= FAR**2 * reaches[:, None]) @ counts
    # Rows that are merely strewn about have many more neighbours a little further off.
    grouped = ((tight >= _GROUP_ROWS) | (near > _GROUP_ROWS)) & (2 * near >= around)
    grouped |= (tight > 2 * _GROUP_ROWS) & (2 * tight >= near) & (FAR**2 * bulk < reaches)
    found = OutlierFilter(middle, plain.radius, rows[grouped], reaches[grouped])
    return found if found.excludes(rows).any() else None
