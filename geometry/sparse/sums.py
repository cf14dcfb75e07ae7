"""The weighted sum of each cluster's sparse rows."""

import numpy as np

from ...runtime.arrays import Floats, Indices
from .distances import blocks_of
from .rows import SparseRows


def cluster_sums(rows: SparseRows, weights: Floats, labels: Indices, k: int) -> Floats:
    """One row for each cluster, ordered by column. The same members give the same digits."""
    table = np.zeros((rows.shape[1], k))
    for at in blocks_of(rows):
        add_entries(table, rows[at], weights[at], labels[at])
    if rows.shifts is not None:
        table += np.bincount(labels, weights * rows.shifts, k)
    return table.T


def add_entries(table: Floats, rows: SparseRows, weights: Floats, labels: Indices) -> None:
    """Add each weighted row of the matrix to `table[:, label]`."""
    cells = rows.matrix.indices * np.intp(table.shape[1])
    cells += rows.per_entry(labels)
    np.add.at(table.reshape(-1), cells, rows.matrix.data * rows.per_entry(weights))
