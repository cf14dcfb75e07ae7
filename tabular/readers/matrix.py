"""Square affinity matrices, dense or sparse."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...runtime.errors import DataError
from ..options import AUTOMATIC, ReadOptions
from ..read import read_table
from ..sources.source import Source
from ..table import Table
from .formats import open_reader


def read_matrix(source: Source, options: ReadOptions = AUTOMATIC) -> Any:
    """An array, or a SciPy CSR array from a file of `scipy.sparse.save_npz`.

    No column is taken for an identifier, except one of row names that makes the matrix too wide.
    """
    matrix = _sparse(source) if source.format == "npz" else _dense(source, options)
    if matrix.shape[0] != matrix.shape[-1] or matrix.ndim != 2:
        raise DataError(
            f"--affinity needs a square matrix, but {source.name} has the shape {matrix.shape}. "
            "Leave the flag out to cluster rows, or check --header."
        )
    return matrix


def _sparse(source: Source) -> Any:
    from scipy import sparse

    try:
        stored = sparse.load_npz(source.path)
        if hasattr(stored, "check_format"):  # SciPy itself trusts the stored indices
            stored.check_format()
        return sparse.csr_array(stored, dtype=float)
    except Exception as error:  # zip, NumPy and SciPy each have their own
        raise DataError(f"Cannot read {source.name} as a sparse matrix: {error}.") from error


def _dense(source: Source, options: ReadOptions) -> Any:
    heading = open_reader(source, options).heading
    numeric = tuple(name for c, name in enumerate(heading.names) if c not in heading.not_numeric)
    every_column = Table(np.empty((0, len(numeric))), numeric, named=False)
    values = read_table(source, replace(options, missing="error"), like=every_column).values
    has_row_numbers = heading.named and values.shape[1] == len(values) + 1
    return values[:, 1:].copy() if has_row_numbers else values
