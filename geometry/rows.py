"""Rows are a dense array or `SparseRows`. This names both without loading SciPy."""

from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from ..runtime.arrays import Floats, Matrix

if TYPE_CHECKING:
    from .sparse.rows import SparseRows

Rows: TypeAlias = Union[Matrix, "SparseRows"]


def dense(rows: Rows) -> Floats:
    """A float64 copy of a few rows, as centers are stored."""
    return rows.astype(np.float64) if isinstance(rows, np.ndarray) else rows.dense()


def stored_width(rows: Rows) -> int:
    """How many values a row holds, on average."""
    if isinstance(rows, np.ndarray):
        return int(rows.shape[1])
    return int(rows.matrix.nnz) // max(1, len(rows)) + 1


def is_sparse(values: object) -> bool:
    """Whether these are `SparseRows` or a SciPy sparse matrix."""
    return hasattr(values, "nnz") or hasattr(values, "matrix")
