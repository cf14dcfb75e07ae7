"""Passes over all points, a block at a time, for the steps that need more than totals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Protocol, TypeVar, cast

import numpy as np

from ..geometry.points import Points
from ..runtime.arrays import Indices
from ..runtime.threads import parallel_map, row_blocks
from .dataset import Dataset, Sample

Result = TypeVar("Result")
Visit = Callable[[Points, Indices], Result]


class Blocks(Protocol):
    """Points in memory or in shards. Functions that are passed in must be able to travel."""

    def gather(
        self, stage: str, visit: Visit[Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        """`visit(points, their input rows)` of every block, merged in order."""


@dataclass(frozen=True)
class _HeldBlocks:
    held: Sample

    def gather(
        self, stage: str, visit: Visit[Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        points = self.held.points

        def visited(at: slice) -> Result:
            block = replace(points, rows=points.rows[at], weights=points.weights[at])
            return visit(block, self.held.numbers(np.arange(at.start, at.stop)))

        blocks = row_blocks(len(points), points.width + 16, 1 << 21)
        return reduce(merge, parallel_map(visited, blocks))


def blocks_of(data: Dataset) -> Blocks:
    """Rows that are not held are reached through their steps."""
    return _HeldBlocks(data.held) if data.held else cast(Blocks, data.steps(1))
