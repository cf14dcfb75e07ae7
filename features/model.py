"""All that is needed to label new rows as a fit labelled its own."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.distances import own_distances
from ..geometry.nearest.search import Nearest, nearest_centers
from ..runtime.arrays import Floats, Indices, Matrix
from .space import Space


@dataclass(frozen=True)
class Model:
    """`centers` and `anchors` lie in `space`. `named` is false where `columns` are x1, x2, ...

    A row takes the label of its nearest anchor where there are anchors (spectral clustering), and
    of its nearest center otherwise.
    """

    columns: tuple[str, ...]
    named: bool
    space: Space
    centers: Floats
    anchors: Matrix | None = None
    anchor_labels: Indices | None = None
    input_width: int = 0  # of the fitted table, counting the columns that were left out

    def assign(self, values: Matrix, repeats: float = 1) -> Nearest:
        """Labels and squared distances to their centers; -1 and NaN for a skipped row.

        `repeats` is the number of such blocks that the whole job has.
        """
        rows, usable = self.space.project(values)
        labels, squares = np.full(len(rows), -1, np.int32), np.full(len(rows), np.nan)
        if usable.any():
            found = self.label(rows if usable.all() else rows[usable], repeats)
            labels[usable], squares[usable] = found.labels, self.space.restore_cost(found.distances)
        return Nearest(labels, squares)

    def label(self, rows: Matrix, repeats: float = 1) -> Nearest:
        """The same for usable rows that already lie in the model's space."""
        if self.anchor_labels is None:
            return nearest_centers(rows, self.centers, repeats)
        labels = self.anchor_labels[self._find_anchors(rows)]
        return Nearest(labels, own_distances(rows, self.centers, labels))

    def renumbered(self, order: Indices) -> "Model":
        """Cluster `order[j]` becomes cluster j."""
        numbers = np.argsort(order).astype(np.int32)
        anchor_labels = None if self.anchor_labels is None else numbers[self.anchor_labels]
        return replace(self, centers=self.centers[order], anchor_labels=anchor_labels)

    def __getstate__(self) -> dict[str, Any]:
        """Without the index of the anchors, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _find_anchors(self) -> Callable[[Matrix], Indices]:
        """A search for each row's nearest anchor. Its index is built once for all blocks."""
        from ..spectral.neighbours.anchors import anchor_finder

        assert self.anchors is not None
        return anchor_finder(self.anchors)
