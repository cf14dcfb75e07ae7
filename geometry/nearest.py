"""Each row's nearest center. The answer is that of direct subtraction, ties to the lowest index."""

import sys
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Indices, Matrix
from .distances import own_distances, squared_distances, squared_lengths
from .threads import parallel_map, row_blocks

_COMPILED_FROM = 2e9  # the `search_work` that repays loading the kernels
_NEAR_TIE = 1 + 1e-7


class Nearest(NamedTuple):
    labels: Indices
    distances: Floats  # squared


def nearest_centers(rows: Matrix, centers: Floats, repeats: float = 1) -> Nearest:
    """Each row's nearest center and squared distance. `repeats` counts the job's like searches."""
    # Both ways give the same answer, so kernels that are loaded anyway serve smaller jobs too.
    if len(centers) == 1:
        labels: Indices = np.zeros(len(rows), np.int32)
    elif repays_compiling(rows, len(centers), repeats * (100 if "numba" in sys.modules else 1)):
        from .search import BoundedSearch

        search = BoundedSearch(rows, centers)
        search.update(centers)
        labels = search.labels
    else:
        labels = nearest_labels(rows, centers)
    return Nearest(labels, own_distances(rows, centers, labels))


def repays_compiling(rows: Matrix, k: int, repeats: float) -> bool:
    """Whether `repeats` searches among k centers are a large job. Size alone decides."""
    return search_work(len(rows), rows.shape[1], k) * repeats >= _COMPILED_FROM


def search_work(rows: int, width: int, k: int) -> float:
    """A measure of the time that one full search takes."""
    return float(rows) * (k + 8) * (width + 16)


def nearest_labels(rows: Matrix, centers: Floats) -> Indices:
    """Each row's nearest center, by matrix product."""
    labels = np.empty(len(rows), np.int32)

    def label(at: slice) -> None:
        labels[at] = _block_labels(rows[at], centers)

    parallel_map(label, row_blocks(len(rows), min(len(centers), 2048) + rows.shape[1]))
    return labels


def _block_labels(rows: Matrix, centers: Floats) -> Indices:
    distances = squared_distances(rows, centers)
    labels: Indices = distances.argmin(axis=1)
    contends = distances <= _NEAR_TIE * distances[np.arange(len(rows)), labels][:, None]
    if np.count_nonzero(contends) > len(rows):
        tied = np.flatnonzero(contends.sum(axis=1) > 1)
        row, center = np.nonzero(contends[tied])
        exact = np.full((len(tied), len(centers)), np.inf)
        for at in row_blocks(len(row), rows.shape[1]):
            exact[row[at], center[at]] = squared_lengths(rows[tied[row[at]]] - centers[center[at]])
        labels[tied] = exact.argmin(axis=1)
    return labels
