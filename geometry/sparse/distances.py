"""Squared distances from sparse rows, in time that grows with their entries, not their columns."""

from functools import cached_property

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks
from .rows import SparseRows

# A distance below this share of the row's squared length has lost too many digits in a product.
_CANCELLED = 1e-5
_BLOCK_CELLS = 1 << 19  # 4 MB of floats; smaller blocks pay more for SciPy's calls


def blocks_of(rows: SparseRows, cells_per_row: int = 1) -> list[slice]:
    """Slices whose entries and `cells_per_row` results fit the cache together."""
    return row_blocks(len(rows), cells_per_row + rows.matrix.nnz // max(1, len(rows)), _BLOCK_CELLS)


class Targets:
    """Centers or other rows, dense or sparse, laid out for products with sparse rows.

    Distances are good to about ten digits, and equal rows give 0.
    """

    def __init__(self, targets: Matrix | SparseRows) -> None:
        self._sparse = targets if isinstance(targets, SparseRows) else None
        if isinstance(targets, SparseRows):
            self._table, self.lengths = targets.matrix.T.tocsr(), targets.lengths
        else:
            self._table = np.ascontiguousarray(targets.T, np.float64)
            self.lengths = np.einsum("ji,ji->i", self._table, self._table)

    def distances(self, rows: SparseRows) -> Floats:
        """From each of the rows to each target, as (rows, targets)."""
        distances = np.empty((len(rows), len(self.lengths)))

        def measure(at: slice) -> None:
            distances[at] = self.block_distances(rows[at])

        parallel_map(measure, blocks_of(rows, len(self.lengths)))
        return distances

    def nearest(self, rows: SparseRows) -> tuple[Indices, Floats]:
        """Each row's nearest target and its distance. Ties go to the lowest index."""
        labels, distances = np.empty(len(rows), np.int32), np.empty(len(rows))

        def search(at: slice) -> None:
            block = rows[at]
            scores = self._scores(block)
            labels[at] = scores.argmin(axis=1)
            distances[at] = scores[np.arange(len(block)), labels[at]] + block.lengths
            if len(close := np.flatnonzero(distances[at] <= _CANCELLED * block.lengths)):
                redone = self._mended(block[close], scores[close])
                labels[at][close], distances[at][close] = redone.argmin(axis=1), redone.min(axis=1)

        parallel_map(search, blocks_of(rows, len(self.lengths)))
        return labels, distances

    def own(self, rows: SparseRows, labels: Indices) -> Floats:
        """From each row to the dense target that its label names."""
        distances = np.empty(len(rows))

        def measure(at: slice) -> None:
            block, own = rows[at], labels[at]
            products = block.reduce(np.add, block.matrix.data * self._facing(block, own))
            if block.shifts is not None:
                products += block.shifts * self._sums[own]
            distances[at] = block.lengths - 2 * products + self.lengths[own]
            if len(close := np.flatnonzero(distances[at] <= _CANCELLED * block.lengths)):
                distances[at][close] = self._direct(block[close], own[close])

        parallel_map(measure, blocks_of(rows))
        return distances

    def block_distances(self, rows: SparseRows) -> Floats:
        """`distances` of one block."""
        return self._mended(rows, self._scores(rows))

    def _scores(self, rows: SparseRows) -> Floats:
        """The distances less each row's squared length."""
        products = rows.matrix @ self._table
        scores: Floats = products if self._sparse is None else products.toarray()
        if self._sparse is not None and self._sparse.shifts is not None:
            scores += np.outer(rows.reduce(np.add, rows.matrix.data), self._sparse.shifts)
        if rows.shifts is not None:
            scores += np.outer(rows.shifts, self._sums)
        scores *= -2
        scores += self.lengths
        return scores

    def _mended(self, rows: SparseRows, scores: Floats) -> Floats:
        """Scores as distances, with those that cancelled measured again."""
        scores += rows.lengths[:, None]
        row, target = np.nonzero(scores <= _CANCELLED * rows.lengths[:, None])
        for at in row_blocks(len(row), int(rows.counts[row].max(initial=1))):
            scores[row[at], target[at]] = self._direct(rows[row[at]], target[at])
        return scores

    def _direct(self, rows: SparseRows, labels: Indices) -> Floats:
        """By subtraction at the row's entries, plus the target's squares in the other columns.

        Those are all its squares less the ones at the entries. Each is split into a coarse part,
        whose sums are exact, and a tiny rest, so that this difference keeps its digits.
        """
        if self._sparse is not None:
            differences = (rows - self._sparse[labels]).lengths
            return np.where(differences > 1e-20 * rows.shape[1] * rows.blanks**2, differences, 0)
        facing = self._facing(rows, labels)
        coarse, rest = _split(facing**2, rows.per_entry(self.lengths[labels]))
        coarse_sums, rest_sums, rest_sizes = self._square_sums(labels)
        others = coarse_sums - rows.reduce(np.add, coarse) + (rest_sums - rows.reduce(np.add, rest))
        noise = 1e-13 * rest_sizes
        if rows.shifts is not None:
            others -= 2 * rows.shifts * (self._sums[labels] - rows.reduce(np.add, facing))
            others += (rows.shape[1] - rows.counts) * rows.shifts**2
            noise += 1e-11 * rows.shape[1] * rows.shifts**2
        others[others <= noise] = 0
        return np.asarray(rows.reduce(np.add, (rows.values - facing) ** 2) + others)

    def _facing(self, rows: SparseRows, labels: Indices) -> Floats:
        """For each entry, the value of the row's target in that column."""
        facing: Floats = self._table[rows.matrix.indices, rows.per_entry(labels)]
        return facing

    def _square_sums(self, labels: Indices) -> Floats:
        """Three rows: the sums of the targets' coarse squares, their rests, and those in size."""
        known = self._known_sums
        for target in np.unique(labels[np.isnan(known[labels]).any(axis=1)]):
            values = self._table[:, target]
            coarse, rest = _split(values[values != 0] ** 2, self.lengths[target])
            known[target] = coarse.sum(), rest.sum(), np.abs(rest).sum()
        return known[labels].T

    @cached_property
    def _known_sums(self) -> Floats:
        return np.full((len(self.lengths), 3), np.nan)

    @cached_property
    def _sums(self) -> Floats:
        sums: Floats = self._table.sum(axis=0)
        return sums if self._sparse is None else sums + self._table.shape[0] * self._sparse.blanks


def _split(squares: Floats, total: Floats) -> tuple[Floats, Floats]:
    """Each square rounded to the last digit of twice the total, and what that left over."""
    coarse = squares + 2 * total - 2 * total
    return coarse, squares - coarse
