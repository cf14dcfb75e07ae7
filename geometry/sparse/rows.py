"""Sparse rows, with the few operations of a dense array that the methods need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...runtime.arrays import Floats, Indices, Mask, Matrix

# Adding and subtracting this rounds to 12 decimals, so that multiples of one row become equal rows.
_ROUNDING_OFFSET = 6144.0


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Row i is `matrix[i]`, plus `shifts[i]` in every column: centred rows stay sparse that way.

    The matrix is a float64 CSR array with sorted indices and no repeated entry.
    """

    matrix: Any
    shifts: Floats | None = None

    dtype = np.dtype(np.float64)
    ndim = 2

    @classmethod
    def of(cls, matrix: Any, metric: str = "euclidean") -> tuple["SparseRows", Mask]:
        """Any SciPy matrix as rows whose Euclidean distance is the metric, and which are usable.

        A row is not if it holds NaN or infinity, or lacks the direction that the metric compares.
        It is then left empty. The caller's matrix is never changed.
        """
        matrix = csr_array(matrix, dtype=np.float64)
        if not (matrix.has_canonical_format and matrix.data.all()):
            matrix = matrix.copy()
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        rows = cls(matrix)
        usable = np.isfinite(rows.reduce(np.maximum, np.abs(matrix.data)))
        if not usable.all():
            rows = rows._with(np.where(rows.per_entry(usable), matrix.data, 0))
        if metric == "euclidean":
            return rows, usable
        rows = rows._directions({"cosine": False, "correlation": True}[metric])
        return rows, rows.lengths > 0

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.matrix.shape[0]), int(self.matrix.shape[1])

    @property
    def nbytes(self) -> int:
        return int(self.matrix.data.nbytes + self.matrix.indices.nbytes + self.matrix.indptr.nbytes)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, chosen: slice | Indices | Mask | list[int]) -> "SparseRows":
        whole, shifts = self.matrix, None if self.shifts is None else self.shifts[chosen]
        if isinstance(chosen, slice) and chosen.step is None:  # SciPy would test every column
            start, stop, _ = chosen.indices(len(self))
            ends = whole.indptr[start : max(start, stop) + 1]
            at, shape = slice(ends[0], ends[-1]), (len(ends) - 1, self.shape[1])
            matrix = csr_array((whole.data[at], whole.indices[at], ends - ends[0]), shape)
        else:
            matrix = whole[np.arange(len(self))[chosen] if isinstance(chosen, slice) else chosen]
        part = SparseRows(matrix, shifts)
        if "lengths" in vars(self):
            vars(part)["lengths"] = self.lengths[chosen]
        return part

    def __matmul__(self, table: Matrix) -> Floats:
        """The product with a dense vector or matrix."""
        products: Floats = self.matrix @ table
        if self.shifts is not None:
            products += np.multiply.outer(self.shifts, table.sum(axis=0))
        return products

    def __sub__(self, other: "SparseRows") -> "SparseRows":
        if self.shifts is None and other.shifts is None:
            return SparseRows(self.matrix - other.matrix)
        return SparseRows(self.matrix - other.matrix, self.blanks - other.blanks)

    def combine(self, factors: Floats) -> Floats:
        """The product of the transposed rows with a dense vector or matrix."""
        sums: Floats = self.matrix.T @ factors
        if self.shifts is not None:
            sums += self.shifts @ factors
        return sums

    def dense(self) -> Floats:
        """For a few rows only. Ordered by column, as products with centers need them."""
        rows: Floats = self.matrix.toarray(order="F")
        if self.shifts is not None:
            rows += self.shifts[:, None]
        return rows

    @property
    def counts(self) -> Indices:
        """Each row's stored entries."""
        counts: Indices = np.diff(self.matrix.indptr)
        return counts

    @property
    def blanks(self) -> Floats:
        """Each row's value where it has no entry."""
        return np.zeros(len(self)) if self.shifts is None else self.shifts

    @property
    def values(self) -> Floats:
        """The rows' value at each entry."""
        data: Floats = self.matrix.data
        return data if self.shifts is None else data + self.per_entry(self.shifts)

    @cached_property
    def lengths(self) -> Floats:
        """Squared."""
        return self.reduce(np.add, self.values**2) + (self.shape[1] - self.counts) * self.blanks**2

    def per_entry(self, per_row: Any) -> Any:
        return np.repeat(per_row, self.counts)

    def reduce(self, combine: np.ufunc, per_entry: Floats) -> Floats:
        """One number for each row from those of its entries, or 0 if it has none."""
        reduced, filled = np.zeros(len(self)), self.counts > 0
        reduced[filled] = combine.reduceat(per_entry, self.matrix.indptr[:-1][filled])
        return reduced

    def _with(self, data: Floats, shifts: Floats | None = None) -> "SparseRows":
        return SparseRows(
            csr_array((data, self.matrix.indices, self.matrix.indptr), self.shape), shifts
        )

    def _directions(self, centred: bool) -> "SparseRows":
        """Rows of length 1, or 0 where there is no direction."""
        data, shifts, width = self.matrix.data, None, self.shape[1]
        exponents = np.frexp(self.reduce(np.maximum, np.abs(data)))[1]
        data = np.ldexp(data, self.per_entry(-exponents))  # so that no square leaves float64
        if centred:
            # Only a full row can hide under a large offset. This also makes a constant one 0.
            data -= self.per_entry(self.reduce(np.minimum, data) * (self.counts == width))
            shifts = -self.reduce(np.add, data) / width
        lengths = np.sqrt(self._with(data, shifts).lengths)
        lengths[lengths == 0] = 1
        data /= self.per_entry(lengths)
        data += _ROUNDING_OFFSET
        data -= _ROUNDING_OFFSET
        return self._with(data, -self.reduce(np.add, data) / width if centred else None)
