"""Starting centers that already lie where size limits need them.

Lloyd's method would have to push centers through each other to get there, which is slow and stops
short.
"""

import numpy as np

from ...geometry.nearest.search import nearest_centers
from ...geometry.points import Points
from ...geometry.projection import along_long_axis, cut_gains
from ...geometry.totals import cluster_means
from ...runtime.arrays import Floats, Indices
from .limits import Limits

_MISPLACED = 0.1  # where less of the weight breaks the limits, the given centers are better


def start_within(points: Points, centers: Floats, limits: Limits) -> Floats:
    """`centers`, or if they are far from the limits, the means of parts that are close to them."""
    k, labels = len(centers), nearest_centers(points.rows, centers, 100).labels
    loads = np.bincount(labels, points.weights, k) * limits.load.total / points.weights.sum()
    misplaced = max((loads - limits.high).clip(0).sum(), (limits.low - loads).clip(0).sum())
    if misplaced < _MISPLACED * limits.load.total or len(points) < k:
        return centers
    dues = points.weights / loads.clip(limits.low, limits.high)[labels]  # in clusters
    parts, pending = np.empty(len(points), np.intp), [(np.arange(len(points)), 0, k)]
    while pending:
        rows, first, count = pending.pop()
        parts[rows] = first
        if count > 1:
            order, cut, left = _cut(points.take(rows), dues[rows], count)
            pending += (
                (rows[order[:cut]], first, left),
                (rows[order[cut:]], first + left, count - left),
            )
    return cluster_means(points, parts, k)


def _cut(points: Points, dues: Floats, count: int) -> tuple[Indices, int, int]:
    """The best cut across the long axis that leaves each side whole clusters' worth of rows.

    Returns the rows' order along that axis, and the rows and clusters before the cut.
    """
    along = along_long_axis(points)
    order, lefts = np.argsort(along), np.arange((count + 3) // 4, count - (count + 3) // 4 + 1)
    cuts = dues[order].cumsum().searchsorted(lefts / count * dues.sum())
    cuts = cuts.clip(lefts, len(points) - (count - lefts))
    best = cut_gains(along[order], points.weights[order])[cuts - 1].argmax()
    return order, int(cuts[best]), int(lefts[best])
