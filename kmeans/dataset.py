"""What k-means needs of its rows, wherever they are: samples, and Lloyd steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from ..geometry.nearest.search import assignment_for, nearest_centers
from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices
from ..runtime.threads import parallel_map, row_blocks
from .coreset import coreset
from .lloyd import EXPECTED_STEPS, Steps

Result = TypeVar("Result")
Visit = Callable[[Points, Indices], Result]  # of a block of points and their input rows


class Sample(NamedTuple):
    """Weighted points that stand for all, and their input rows (None for 0, 1, 2, ...)."""

    points: Points
    rows: Indices | None = None

    def numbers(self, chosen: Indices) -> Indices:
        """The input rows of some of the points."""
        return chosen if self.rows is None else self.rows[chosen]


class Dataset(Protocol):
    """Weighted points in memory, streamed or on Dask."""

    @property
    def in_memory(self) -> Sample | None:
        """All points, if they are in memory."""

    @property
    def width(self) -> int: ...

    def __len__(self) -> int: ...

    def sample(self, size: int, rng: np.random.Generator, rough: Floats | None = None) -> Sample:
        """A coreset about the `rough` centers, or else about the mean."""

    def sample_size(self, k: int, asked: int | None) -> int:
        """How many points to fit k centers on, where that is not done on all."""

    def steps(self, k: int, expected: float = EXPECTED_STEPS) -> Steps:
        """The means to take about `expected` Lloyd steps."""

    def gather(
        self, stage: str, visit: Visit[Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        """`visit` of every block, merged in order. Both must be able to travel to a worker."""


@dataclass(frozen=True)
class MemoryPoints:
    """A `Dataset` in memory."""

    in_memory: Sample

    @property
    def width(self) -> int:
        return self.in_memory.points.width

    def __len__(self) -> int:
        return len(self.in_memory.points)

    def sample(self, size: int, rng: np.random.Generator, rough: Floats | None = None) -> Sample:
        if len(self) <= size:
            return self.in_memory
        points = self.in_memory.points
        nearest = None if rough is None else nearest_centers(points.rows, rough)
        points, chosen = coreset(points, size, rng, nearest)
        return Sample(points, self.in_memory.numbers(chosen))

    def sample_size(self, k: int, asked: int | None) -> int:
        return asked or len(self)

    def steps(self, k: int, expected: float = EXPECTED_STEPS) -> Steps:
        return assignment_for(self.in_memory.points, k, expected, margins=False)

    def gather(
        self, stage: str, visit: Visit[Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        points = self.in_memory.points

        def visited(at: slice) -> Result:
            block = replace(points, rows=points.rows[at], weights=points.weights[at])
            return visit(block, self.in_memory.numbers(np.arange(at.start, at.stop)))

        blocks = row_blocks(len(points), points.width + 16, 1 << 21)
        return reduce(merge, parallel_map(visited, blocks))

    def shown(self) -> Sample:
        return self.in_memory
