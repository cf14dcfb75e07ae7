"""Points in memory, kept labelled by their nearest center as the centers move."""

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.threads import row_blocks
from ..distances import own_distances, squared_distances
from ..points import Points
from ..totals import Totals, cluster_totals
from .products import nearest_labels


class Assignment:
    """Measures every distance with NumPy. `labels` and `centers` are those of the last step."""

    labels: Indices  # (points,)
    centers: Floats  # (k, columns)

    def __init__(self, points: Points) -> None:
        self.points = points
        self.spherical = points.spherical

    def label(self, centers: Floats) -> Indices:
        """Each point's nearest center. This is no step, and needs no weights."""
        return nearest_labels(self.points.rows, centers)

    def step(self, centers: Floats) -> Totals:
        """Label the points by these centers, and total each cluster."""
        self.centers, self.labels = centers, self.label(centers)
        return cluster_totals(self.points, self.labels, centers)

    def distances(self) -> Floats:
        """Each point's squared distance to its center."""
        return own_distances(self.points.rows, self.centers, self.labels)

    def margins(self) -> tuple[Floats, Floats]:
        """Roughly, each point's squared distance to its nearest center and to the next one."""
        nearest, second = np.empty((2, len(self.points)))
        for at in row_blocks(len(self.points), len(self.centers), 1 << 22):
            distances = squared_distances(self.points.rows[at], self.centers)
            own = np.arange(len(distances)), self.labels[at]
            nearest[at], distances[own] = distances[own], np.inf
            second[at] = distances.min(axis=1)
        return nearest, second

    def maybe_tied(self) -> Indices:
        """Points that may be equally near to two centers."""
        return np.arange(len(self.points))

    def far_rows(self, count: int) -> Floats:
        """Up to `count` distinct rows that lie farthest from their centers, and not on them."""
        # Equal rows are equally far, so one row for each distance makes them distinct.
        values, first = np.unique(self.distances(), return_index=True)
        return self.points.at(first[values > 0][::-1][:count])
