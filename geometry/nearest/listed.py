"""Clusters among thousands, whose rows look only at the centers that are near their own."""

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks
from .fresh import byte_table, padded_frame, tile_blocks
from .kernels.byte_tile import Frame
from .kernels.listed import Factors, Groups, average_groups, find_best, transfer_rows


class FramedRows:
    """Weighted rows, and the frame of their `means`: (k, padded width) in float32."""

    def __init__(self, rows: Matrix, weights: Floats, frame: Frame) -> None:
        self.rows, self.weights, self.frame = rows, weights, frame

    @classmethod
    def of_means(cls, means: Matrix, masses: Floats) -> "FramedRows":
        return cls(means, masses, _own_frame(means))

    def inside(self, points: Floats) -> Matrix:
        """Points as means."""
        means = np.zeros((len(points), len(self.frame.origin)), np.float32)
        width = points.shape[1]
        means[:, :width] = (points - self.frame.origin[:width]) * self.frame.zoom
        return means

    def outside(self, means: Matrix) -> Floats:
        width = self.rows.shape[1]
        points: Floats = means[:, :width] / np.float64(self.frame.zoom)
        points += self.frame.origin[:width]
        return points

    def best_of_all(
        self, means: Matrix, joining: Floats, parts: int, spread: float = 0.0
    ) -> tuple[Indices, Matrix]:
        """For each row, the best of each part of the means, and its rough squared distance.

        Mean j is in part j mod `parts`. The distances are multiplied by `joining`, (k,).
        """
        blocks = tile_blocks(len(self.rows), means.size)
        starts = np.array([at.start for at in blocks] + [len(self.rows)])
        groups, lists = Groups(np.arange(len(self.rows)), starts), np.arange(len(means))[None]
        spans = row_blocks(len(blocks), 1, 1)
        return self._best(groups, spans, means, lists, Factors(joining, joining, spread), parts)

    def best_listed(
        self, labels: Indices, means: Matrix, lists: Indices, factors: Factors
    ) -> tuple[Indices, Matrix]:
        """The same, where each row meets the list of its cluster, as one part."""
        groups = _groups(labels, len(means))
        best, squares = self._best(groups, self._spans(groups), means, lists, factors, 1)
        return best[:, 0], squares[:, 0]

    def average(self, labels: Indices, means: Matrix) -> None:
        """Set the means of the clusters that have rows."""
        groups, own = _groups(labels, len(means)), (self.rows, self.weights, self.frame)
        parallel_map(
            lambda at: average_groups(*own, groups, at.start, at.stop, means), self._spans(groups)
        )

    def transfer(self, labels: Indices, targets: Indices, means: Matrix, masses: Floats) -> float:
        """Offer each row its target. Updates labels, means and masses, and returns the gain."""
        queue, own = np.flatnonzero(targets != labels), (self.rows, self.weights, self.frame)
        return sum(
            transfer_rows(*own, queue[at], targets, means, labels, masses)
            for at in row_blocks(len(queue), self.rows.shape[1], 1 << 25)
        )

    def _best(
        self,
        groups: Groups,
        spans: list[slice],
        means: Matrix,
        lists: Indices,
        factors: Factors,
        parts: int,
    ) -> tuple[Indices, Matrix]:
        table, lists = byte_table(means, _own_frame(means)), lists.astype(np.int32, copy=False)
        best, squares = (np.empty((len(self.rows), parts), kind) for kind in ("i4", "f4"))

        def find(at: slice) -> None:
            find_best(
                self.rows,
                self.frame,
                groups,
                at.start,
                at.stop,
                table,
                lists,
                factors,
                best,
                squares,
            )

        parallel_map(find, spans)
        return best, squares

    def _spans(self, groups: Groups) -> list[slice]:
        """Runs of groups with about the same number of rows."""
        marks = [at.start for at in row_blocks(len(self.rows), self.rows.shape[1], 1 << 21)]
        ends = np.unique([*groups.starts.searchsorted(marks), len(groups.starts) - 1]).tolist()
        return list(map(slice, ends, ends[1:]))


def _own_frame(means: Matrix) -> Frame:
    return padded_frame(np.zeros(means.shape[1], np.float32), 1.0)


def _groups(labels: Indices, k: int) -> Groups:
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    return Groups(order, np.append(0, np.bincount(labels, minlength=k).cumsum()))
