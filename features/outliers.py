"""`--outliers auto`: rows far outside the rest have no say, unless they form a group."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry.distances import distances_to, squared_distances
from ..geometry.groups import any_rows
from ..geometry.nearest.search import nearest_centers
from ..geometry.points import Points
from ..runtime.arrays import Floats, Mask, Matrix

_BULK = 0.9  # the share of the rows that sets the scale; the rest may be far
_FAR = 3.0  # radii of the bulk; nearer would call the tail of a cluster wild
_FEWEST_ROWS = 20  # fewer do not show what is usual
_GROUP_ROWS = 3  # fewer far rows together may be chance
_GROUP_WIDTH = 0.2  # of its distance from the middle: a far group may be wider than the bulk
MOST_FAR_ROWS = 2000  # that are compared in pairs


@dataclass(frozen=True)
class Fence:
    """A row is wild beyond `radius` from `middle`, unless it is within reach of a far group's row.

    The lengths are squared.
    """

    middle: Floats
    radius: float
    grouped: Floats
    reaches: Floats

    def beyond(self, rows: Matrix) -> Mask:
        return distances_to(rows, self.middle) > self.radius

    def wild(self, rows: Matrix) -> Mask:
        wild = self.beyond(rows)
        if len(self.grouped) and wild.any():
            nearest, distances = nearest_centers(rows[wild], self.grouped)
            wild[wild] = distances > self.reaches[nearest]
        return wild


def fit_fence(sample: Matrix, far_points: Callable[[Fence], Points]) -> Fence | None:
    """None where no row is wild. `far_points` finds all beyond a fence, in mean weights."""
    if len(sample) < _FEWEST_ROWS:
        return None
    middle = np.median(sample.T, axis=1).astype(np.float64)
    if not (bulk := float(np.quantile(distances_to(sample, middle), _BULK))):
        return None
    plain = Fence(middle, _FAR**2 * bulk, np.empty((0, len(middle))), np.empty(0))
    if not len(far := far_points(plain)):
        return None
    far = far.take(any_rows(len(far), MOST_FAR_ROWS))
    rows = far.rows.astype(np.float64)
    reaches = np.maximum(bulk, _GROUP_WIDTH**2 * distances_to(rows, middle))
    gaps = squared_distances(rows, rows) / reaches[:, None]
    near, around = (
        (gaps <= 1) @ np.maximum(far.weights, 1),
        (gaps <= 9) @ np.maximum(far.weights, 1),
    )
    tight = (gaps * reaches[:, None] <= bulk) @ np.maximum(far.weights, 1)
    # Rows that are merely strewn about have many more neighbours a little further off.
    grouped = ((tight >= _GROUP_ROWS) | (near > _GROUP_ROWS)) & (2 * near >= around)
    grouped |= (tight > 2 * _GROUP_ROWS) & (2 * tight >= near) & (_FAR**2 * bulk < reaches)
    fence = Fence(middle, plain.radius, rows[grouped], reaches[grouped])
    return fence if fence.wild(rows).any() else None
