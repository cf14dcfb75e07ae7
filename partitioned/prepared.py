"""A table with its points, wherever the rows are."""

from dataclasses import dataclass

from ..features.preparation import Preparation
from ..features.space import Space
from ..kmeans.dataset import MemoryPoints, Sample
from ..runtime.arrays import Indices
from ..runtime.notes import Note
from .points import ShardedPoints
from .shard import Projected, RowCounts
from .table import PartitionedTable


@dataclass(frozen=True)
class Prepared:
    """`points` are the rows of `source` that are fitted, in `space`."""

    source: PartitionedTable
    options: Preparation  # as they were resolved for this table
    space: Space
    points: MemoryPoints | ShardedPoints
    counts: RowCounts
    is_sample: bool = False  # the points are some of many documents
    notes: tuple[Note, ...] = ()  # of what was done to documents, or of far rows that stay in

    @classmethod
    def of(
        cls,
        source: PartitionedTable,
        options: Preparation,
        space: Space,
        rows: Projected,
        drawn: Indices | None = None,
    ) -> "Prepared":
        """From the projection of all rows, or of those that were `drawn`."""
        points, numbers = rows.points(space)
        if drawn is None:
            counts = RowCounts.of(source.head.values, rows, space)
            source = source.with_projection(rows)
        else:
            counts, numbers = RowCounts(), drawn if numbers is None else drawn[numbers]
        dataset = MemoryPoints(Sample(points, numbers))
        return cls(source, options, space, dataset, counts, drawn is not None)

    @property
    def is_whole(self) -> bool:
        """Whether every fitted row is in memory, so that a solution has its label and cost."""
        return self.source.in_memory and not self.is_sample

    @property
    def shown(self) -> Sample:
        """The points that figures and scores are made from: all that are in memory."""
        return self.points.shown()
