"""Transfers (Hartigan and Wong 1979): a sparse row moves if the cost falls once means follow.

A document is near its own center largely because it is part of it, so Lloyd's method leaves most
rows where the seeds put them. Transfers allow for that. They also touch only the entries of
the rows that move, never all the centers' columns.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...geometry.merging import TINY
from ...geometry.points import Points
from ...geometry.sparse.rows import SparseRows
from ...runtime.arrays import Floats, Indices
from ...runtime.threads import parallel_map

_TURNS = 12  # in a sweep. The rows of one turn move at once: more turns clash less, in more time
_BLOCK_WORK = 4e6  # entries x clusters: enough to hand to a thread
_CLEARLY = 1e-5  # of a row's squared length; a smaller gain may be float32's rounding


class _Block(NamedTuple):
    """Every so many rows, so that each block of a sorted file is a fair sample. In float32."""

    at: slice
    matrix: Any
    weights: Any
    lengths: Any
    shifts: Any  # times the root of the width, so that x·y is the matrix's product less theirs


class Partition:
    """Labels for sparse points, with each cluster's weight and weighted sum.

    Lengths and weights are in units that make their means 1, and unused columns are left out.
    """

    labels: Indices
    masses: Floats

    def __init__(self, points: Points, k: int) -> None:
        rows = points.rows
        assert isinstance(rows, SparseRows)
        self._spherical, matrix = points.spherical, rows.matrix
        self._unit = 1.0 if points.spherical else float(np.sqrt(rows.lengths.mean())) or 1.0
        self._used = np.zeros(points.width, bool)
        self._used[matrix.indices] = True
        columns = np.cumsum(self._used, dtype=matrix.indices.dtype) - 1
        data, self._width = (matrix.data / self._unit).astype("f4"), int(self._used.sum())
        indices = matrix.indices if self._used.all() else columns[matrix.indices]
        narrow = csr_array((data, indices, matrix.indptr), (len(rows), self._width))
        self._weights = (points.weights / points.weights.mean()).astype("f4").astype(float)
        self._lengths = rows.lengths / self._unit**2
        self._shifts = rows.blanks * points.width**0.5 / self._unit
        self._shifted, self._even = rows.shifts is not None, not np.ptp(self._weights)
        self._per_turn = 1 + int(3 * k * matrix.nnz / _TURNS / _BLOCK_WORK)
        step, vectors = _TURNS * self._per_turn, (self._weights, self._lengths, self._shifts)
        self._blocks = [
            _Block(at, narrow[np.arange(len(rows))[at]], *(v[at].astype("f4") for v in vectors))
            for at in (slice(first, None, step) for first in range(min(step, len(rows))))
        ]

    def assign(self, labels: Indices, k: int) -> None:
        """Start afresh from these labels."""
        self.labels, self._sums = labels.astype(np.intp), np.zeros((self._width, k), "f4")
        for block in self._blocks:
            cells, values = self._entries(block.matrix, block.weights, self.labels[block.at])
            np.add.at(self._sums.reshape(-1), cells, values)
        self.masses = np.bincount(labels, self._weights, k).astype(float)
        self._shift_sums = np.bincount(labels, self._weights * self._shifts, k)
        self._plain_squares = np.einsum("ji,ji->i", self._sums, self._sums).astype(float)

    def sweep(self) -> None:
        """Offer every row one move."""
        for first in range(0, len(self._blocks), self._per_turn):
            turn = self._blocks[first : first + self._per_turn]
            for block, targets in zip(turn, parallel_map(self._targets, turn), strict=True):
                self._move(block, targets)

    def costs(self) -> Floats:
        """Each cluster's."""
        lengths = self._weights * (self._lengths + self._spherical)
        before = np.bincount(self.labels, lengths, len(self.masses))
        squares = self._squares * (before > 0)
        saved = 2 * np.sqrt(squares) if self._spherical else squares / np.maximum(self.masses, TINY)
        return before - saved

    def mean_products(self) -> Floats:
        """The dot products of the clusters' means, (k, k). An empty cluster's mean is 0."""
        gram = self._sums.T @ self._sums - np.outer(self._shift_sums, self._shift_sums)
        inverses = (self.masses > 0) / (self.masses + TINY)
        return np.asarray(gram * np.outer(inverses, inverses))

    @property
    def _squares(self) -> Floats:
        squares: Floats = np.maximum(self._plain_squares - self._shift_sums**2, 0)
        return squares

    def _targets(self, block: _Block) -> Indices:
        """Each row's best cluster, were it the only one to move."""
        own, products = self.labels[block.at], block.matrix @ self._sums
        if self._shifted:
            products -= np.outer(block.shifts, self._shift_sums.astype("f4"))
        each, weights, masses = np.arange(len(own)), block.weights, self.masses
        sizes, squares = np.maximum(masses, TINY), self._squares * (masses > 1e-9)
        last = masses[own] < weights * 1.0001  # a cluster keeps its last row
        own_products = products[each, own].astype(float)
        rest = np.where(last, 1, masses[own] - weights)
        stay = self._saving(
            own_products, -weights * block.lengths, squares[own], sizes[own], rest, -weights
        )
        column = weights[0] if self._even else weights[:, None]
        squares, sizes = squares.astype("f4"), sizes.astype("f4")
        join = self._saving(
            products, (weights * block.lengths)[:, None], squares, sizes, sizes + column, column
        )
        join[each, own] = -np.inf
        best = join.argmax(axis=1)
        return np.where((join[each, best] > stay + _CLEARLY * block.lengths) & ~last, best, own)

    def _saving(
        self, products: Any, own: Any, squares: Any, masses: Any, new_masses: Any, weights: Any
    ) -> Any:
        """Half of what a cluster's center saves more, per unit of weight that is added to it.

        `own` is their weighted squared length. Written so that no large terms cancel.
        """
        products += own / 2
        if not self._spherical:
            products -= squares / masses / 2
            products /= new_masses
            return products
        roots = products * (2 * weights)
        roots += squares
        np.sqrt(np.abs(roots, out=roots), out=roots)
        roots += np.sqrt(squares) + TINY
        products /= roots
        products *= 2
        return products

    def _move(self, block: _Block, targets: Indices) -> None:
        own, k, sums = self.labels[block.at], len(self.masses), self._sums.reshape(-1)
        if not len(moved := np.flatnonzero(targets != own)):
            return
        matrix, weights = block.matrix[moved], block.weights[moved]
        for labels, signed in ((own[moved], -weights), (targets[moved], weights)):
            cells, values = self._entries(matrix, signed, labels)
            before = sums.take(cells)
            np.add.at(sums, cells, values)
            before += sums.take(cells)
            before *= values
            self._plain_squares += np.bincount(labels.repeat(np.diff(matrix.indptr)), before, k)
            self.masses += np.bincount(labels, signed, k)
            self._shift_sums += np.bincount(labels, signed * block.shifts[moved], k)
        np.maximum(self.masses, 0, out=self.masses)  # an emptied cluster may round below
        own[moved] = targets[moved]

    def _entries(self, matrix: Any, weights: Any, labels: Indices) -> tuple[Indices, Any]:
        """Where in the sums each entry belongs, and its weighted value."""
        counts = np.diff(matrix.indptr)
        cells = matrix.indices * np.intp(self._sums.shape[1])
        cells += labels.repeat(counts)
        return cells, matrix.data * weights.repeat(counts)
