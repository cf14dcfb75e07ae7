"""A graph that the user brings, as a square matrix of similarities."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from ...runtime.arrays import Floats, Indices
from ...runtime.errors import DataError
from .affinity import relative
from .weighted import Graph, edge_sources, strongest_columns

_ROUNDING = 1e-5  # the asymmetry that writing a matrix out may cause, as a share of its peak
_FAINTEST = 1e-150  # of the peak; the square of anything less would underflow


def checked_similarities(matrix: Any) -> csr_array:
    """A dense or sparse matrix as a sparse one of peak 1, or an error that names a bad cell."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        shape = " x ".join(map(str, matrix.shape))
        raise DataError(
            f"--affinity needs a square matrix, but this one is {shape}. "
            "Leave out --affinity if the rows are points."
        )
    if matrix.dtype.kind not in "biuf":
        raise DataError(f"--affinity needs real numbers, but the matrix holds {matrix.dtype}.")
    cells = csr_array(matrix.astype(np.float64))
    cells.sum_duplicates()
    if (wrong := ~np.isfinite(cells.data) | (cells.data < 0)).any():
        row, column = _place(cells, wrong.argmax())
        raise DataError(
            f"Row {row + 1}, column {column + 1} holds {cells[row, column]:g}, but --affinity "
            "needs similarities that are not negative, blank or infinite. Write 0 for no link."
        )
    excess = cells - cells.T
    if excess.max() > _ROUNDING * cells.max():
        row, column = _place(excess, excess.data.argmax())
        raise DataError(
            f"--affinity needs a symmetric matrix, but row {row + 1}, column {column + 1} holds "
            f"{cells[row, column]:g} and row {column + 1}, column {row + 1} holds "
            f"{cells[column, row]:g}. Add the matrix to its transpose first."
        )
    cells.data /= cells.max() or 1
    cells.data[cells.data < _FAINTEST] = 0
    return cells.maximum(cells.T)


def given_graph(similarities: csr_array, weights: Floats) -> tuple[Graph, Indices]:
    """The graph of the rows that have weight and a link, and each row's node in it.

    A row of weight 0 shares the node that it is most like. A row with no link has node -1.
    """
    links = similarities - diags_array(similarities.diagonal())
    kept = (weights > 0) & (links @ (weights > 0) > 0)
    if not kept.any():
        raise DataError("The --affinity matrix links no two rows: all is 0 off its diagonal.")
    links, sizes = links[:, kept], relative(weights[kept])
    nodes = strongest_columns(links, links.data, np.full(len(weights), -1))
    nodes[kept] = np.arange(len(sizes))
    edges = links[kept]
    edges.data *= sizes[edge_sources(edges)] * sizes[edges.indices]
    return Graph(edges, similarities.diagonal()[kept] * sizes**2, sizes), nodes


def _place(matrix: csr_array, entry: np.intp) -> tuple[int, int]:
    return int(edge_sources(matrix)[entry]), int(matrix.indices[entry])
