"""What k-means needs of its rows, wherever they are: samples, and Lloyd steps."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.nearest.search import assignment_for, nearest_centers
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices
from .coreset import coreset
from .lloyd import EXPECTED_STEPS, Steps


class Sample(NamedTuple):
    """Weighted points that stand for all, and their input rows (None for 0, 1, 2, ...)."""

    points: Points
    rows: Indices | None = None

    def numbers(self, chosen: Indices) -> Indices:
        """The input rows of some of the points."""
        return chosen if self.rows is None else self.rows[chosen]


class Dataset(Protocol):
    """Weighted points in memory, streamed or on Dask. `held` has them all if they are in memory."""

    @property
    def held(self) -> Sample | None: ...

    @property
    def width(self) -> int: ...

    def __len__(self) -> int: ...

    def sample(self, size: int, rng: np.random.Generator, rough: Floats | None = None) -> Sample:
        """A coreset about the `rough` centers, or else about the mean."""

    def sample_size(self, k: int, asked: int | None) -> int:
        """How many points to fit k centers on, where that is not done on all."""

    def steps(self, k: int, expected: float = EXPECTED_STEPS) -> Steps:
        """The means to take about `expected` Lloyd steps."""


@dataclass(frozen=True)
class HeldPoints:
    """A `Dataset` in memory."""

    held: Sample

    @property
    def width(self) -> int:
        return self.held.points.width

    def __len__(self) -> int:
        return len(self.held.points)

    def sample(self, size: int, rng: np.random.Generator, rough: Floats | None = None) -> Sample:
        if len(self) <= size:
            return self.held
        points = self.held.points
        nearest = None if rough is None else nearest_centers(points.rows, rough)
        points, chosen = coreset(points, size, rng, nearest)
        return Sample(points, self.held.numbers(chosen))

    def sample_size(self, k: int, asked: int | None) -> int:
        return asked or len(self)

    def steps(self, k: int, expected: float = EXPECTED_STEPS) -> Steps:
        return assignment_for(self.held.points, k, expected, margins=False)
