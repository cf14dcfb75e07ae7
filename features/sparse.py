"""Sparse values as sparse rows. Only steps that keep a zero a zero are possible."""

from typing import Any

import numpy as np

from ..geometry.sparse.rows import SparseRows
from ..kinds.numbers import Numbers
from ..runtime.arrays import Floats, Mask
from ..runtime.errors import UsageError
from ..runtime.notes import option


def sparse_numbers(values: Any, weights: Floats, scale: str, metric: str, fills: bool) -> Numbers:
    """A deviation's offset is 0 here, which changes no Euclidean distance."""
    if metric == "haversine" or (fills and np.isnan(values.data).any()):
        raise UsageError("Places and filled blanks need dense rows. Save the matrix as NPY.")
    numbers = Numbers(np.arange(values.shape[1]))
    if scale in ("none", "auto"):
        return numbers
    if (scale, metric) != ("standard", "euclidean"):
        raise UsageError(
            f"A sparse matrix takes only {option('scale', 'standard')}, with the Euclidean metric. "
            "Any other would fill in its zeros."
        )
    rows, usable = SparseRows.of(values)
    shares = weights * usable / (weights @ usable or 1)
    means, matrix = rows.combine(shares), rows.matrix
    stored = rows.per_entry(shares)
    squares = np.bincount(
        matrix.indices, stored * (matrix.data - means[matrix.indices]) ** 2, len(means)
    )
    zeros = np.maximum(1 - np.bincount(matrix.indices, stored, len(means)) - 1e-12, 0)
    deviations = np.sqrt(squares + zeros * means**2)
    scales = np.where(deviations > 1e-12 * np.abs(means), deviations, 1.0)
    return Numbers(numbers.inputs, offset=np.zeros(len(means)), scale=scales)


def project_sparse(values: Any, numbers: Numbers, metric: str, unit: float) -> tuple[Any, Mask]:
    factors = unit * (1 if numbers.gain is None else numbers.gain)
    if numbers.scale is not None:
        factors = factors / numbers.scale
    if np.any(factors != 1):
        values = values.copy()
        values.data *= np.broadcast_to(factors, values.shape[1:])[values.indices]
    return SparseRows.of(values, metric)
