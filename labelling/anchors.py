"""The rule for clusters of any shape: a row takes the label of the nearest fitted row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..geometry.distances import own_distances
from ..geometry.nearest.search import Nearest
from ..geometry.rows import is_sparse
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.stored import require, require_shape
from .centers import Rule
from .numbering import renumbered

if TYPE_CHECKING:
    from ..neighbours.search import Index

_VOTERS = 15  # more give finer steps of confidence, and reach across narrower gaps


@dataclass(frozen=True)
class NearestAnchor(Rule):
    """The `anchors` (m, width), dense or sparse, are fitted rows, and `labels` (m,) are theirs."""

    anchors: Any
    labels: Indices

    def label(self, rows: Matrix, centers: Floats, repeats: float = 1) -> Nearest:
        labels = self.labels[self.nearest(rows)[:, 0]]
        return Nearest(labels, own_distances(rows, centers, labels))

    def nearest(self, rows: Matrix, count: int = 1) -> Indices:
        """Each row's `count` nearest anchors, (n, count)."""
        return self._index.order[self._index.search(rows, count)[0]]

    def confidence(
        self, rows: Matrix, centers: Floats, labels: Indices, numbers: Indices
    ) -> Floats:
        """The share of the nearest anchors that are in the row's cluster, less that of the rest."""
        voters = int(np.clip(np.bincount(self.labels[self.labels >= 0]).min(), 1, _VOTERS))
        votes = (
            np.append(numbers, -1)[self.labels[self.nearest(rows, voters)]] == numbers[labels, None]
        )
        margins: Floats = np.maximum(2 * votes.mean(axis=1) - 1, 0)
        return margins

    def renumbered(self, order: Indices) -> "NearestAnchor":
        return replace(self, labels=renumbered(self.labels, order))

    def comparable(self, values: Any) -> Any:
        if is_sparse(values) == is_sparse(self.anchors):
            return values
        from scipy.sparse import csr_array

        return values.toarray() if is_sparse(values) else csr_array(values, dtype=np.float64)

    def check(self, centers: Floats) -> None:
        self._check_anchors(centers, lowest=0)

    def _check_anchors(self, centers: Floats, lowest: int) -> None:
        if not is_sparse(self.anchors):
            require_shape(self.anchors, (len(self.anchors), centers.shape[1]), "anchors")
        require_shape(self.labels, (len(self.anchors),), "the anchors' labels", "i")
        require(len(self.labels) or not len(centers), "it has no anchors")
        require(((lowest <= self.labels) & (self.labels < len(centers))).all(), "a label is wrong")

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the index, which is quicker to build than to send."""
        return NearestAnchor, (self.anchors, self.labels)

    @cached_property
    def _index(self) -> "Index":
        from ..neighbours.search import index_of  # which loads SciPy

        return index_of(self.anchors)


@dataclass(frozen=True)
class WithinReach(NearestAnchor):
    """After density: the same, or -1 beyond the squared `reaches`, (k,), of that anchor's cluster.

    An anchor may itself be noise, with label -1. Noise has no center, so its distance is infinite.
    """

    reaches: Floats

    def label(self, rows: Matrix, centers: Floats, repeats: float = 1) -> Nearest:
        labels, squares = self.reached(rows)[0], np.full(len(rows), np.inf)
        if len(near := np.flatnonzero(labels >= 0)):
            squares[near] = own_distances(rows[near], centers, labels[near])
        return Nearest(labels, squares)

    def confidence(
        self, rows: Matrix, centers: Floats, labels: Indices, numbers: Indices
    ) -> Floats:
        """It also falls to 0 at the end of the nearest anchor's reach."""
        reaches = np.maximum(self.reaches[labels], np.finfo(float).tiny)
        margins: Floats = 1 - np.sqrt(np.minimum(self.reached(rows)[1], reaches) / reaches)
        return super().confidence(rows, centers, labels, numbers) * margins

    def renumbered(self, order: Indices) -> "WithinReach":
        return WithinReach(self.anchors, renumbered(self.labels, order), self.reaches[order])

    def check(self, centers: Floats) -> None:
        require_shape(self.reaches, (len(centers),), "reaches")
        self._check_anchors(centers, lowest=-1)

    def __reduce__(self) -> tuple[Any, ...]:
        return WithinReach, (self.anchors, self.labels, self.reaches)

    def reached(self, rows: Matrix) -> Nearest:
        """The labels, and the squared distances to the nearest anchors."""
        if not len(self.reaches):
            return Nearest(np.full(len(rows), -1, np.int32), np.full(len(rows), np.inf))
        found, squares = self._index.search(rows, 1)
        labels, squares = self.labels[self._index.order[found[:, 0]]], squares[:, 0]
        return Nearest(np.where(squares <= self.reaches[labels], labels, -1), squares)
