"""Points held in memory, kept labelled by their nearest center as the centers move."""

from abc import ABC, abstractmethod

import numpy as np

from ..geometry.distances import own_distances, squared_distances
from ..geometry.nearest.search import nearest_labels, repays_compiling
from ..geometry.points import Points
from ..geometry.totals import Totals, cluster_totals
from ..runtime.arrays import Floats, Indices


class Assignment(ABC):
    """`labels` and `centers` are those of the last step."""

    labels: Indices
    centers: Floats

    def __init__(self, points: Points) -> None:
        self.points = points
        self.spherical = points.spherical

    @abstractmethod
    def step(self, centers: Floats) -> Totals:
        """Label the points by these centers, and total each cluster."""

    @abstractmethod
    def margins(self) -> tuple[Floats, Floats]:
        """Roughly, each point's squared distance to its nearest center and to the next one."""

    def maybe_tied(self) -> Indices:
        """Points that may be equally near to two centers."""
        return np.arange(len(self.points))

    def far_rows(self, count: int) -> Floats:
        """Up to `count` distinct rows that lie farthest from their centers, and not on them."""
        distances = own_distances(self.points.rows, self.centers, self.labels)
        # Equal rows are equally far, so one row for each distance makes them distinct.
        values, first = np.unique(distances, return_index=True)
        return self.points.at(first[values > 0][::-1][:count])


class FullAssignment(Assignment):
    """Measures every distance at each step, with NumPy alone."""

    def step(self, centers: Floats) -> Totals:
        self.centers, self.labels = centers, nearest_labels(self.points.rows, centers)
        return cluster_totals(self.points, self.labels, centers)

    def margins(self) -> tuple[Floats, Floats]:
        distances = squared_distances(self.points.rows, self.centers)
        own = np.arange(len(distances)), self.labels
        nearest = distances[own]
        distances[own] = np.inf
        return nearest, distances.min(axis=1)


def assignment_for(points: Points, k: int, steps: float) -> Assignment:
    """The faster strategy for a job of about `steps` Lloyd steps. Size alone decides."""
    if not repays_compiling(points.rows, k, steps):
        return FullAssignment(points)
    from .bounded import BoundedAssignment

    return BoundedAssignment(points)
