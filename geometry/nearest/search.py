"""Each row's nearest center. The answer is that of direct subtraction, ties to the lowest index."""

import sys
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks
from ..distances import origin_of, own_distances, squared_lengths

_COMPILED_FROM = 2e9  # the `search_work` that repays loading the kernels


class Nearest(NamedTuple):
    labels: Indices
    distances: Floats  # squared


def nearest_centers(rows: Matrix, centers: Floats, repeats: float = 1) -> Nearest:
    """Each row's nearest center and squared distance. `repeats` counts the job's like searches."""
    # Both ways give the same answer, so kernels that are loaded anyway serve smaller jobs too.
    if len(centers) == 1:
        labels: Indices = np.zeros(len(rows), np.int32)
    elif repays_compiling(rows, len(centers), repeats * (100 if "numba" in sys.modules else 1)):
        from .bounded import BoundedSearch

        search = BoundedSearch(rows, centers)
        search.update(centers)
        labels = search.labels
    else:
        labels = nearest_labels(rows, centers)
    return Nearest(labels, own_distances(rows, centers, labels))


def repays_compiling(rows: Matrix, k: int, repeats: float) -> bool:
    """Whether `repeats` searches among k centers are a large job. Size alone decides."""
    return search_work(len(rows), rows.shape[1], k) * repeats >= _COMPILED_FROM


def is_wide(width: int, k: int) -> bool:
    """Whether a row's distances cost so much that bounds and rounding for each center pay."""
    return (width - 40) * k >= 10_000 and width < 1 << 17  # more bytes overflow a 32-bit sum


def search_work(rows: int, width: int, k: int) -> float:
    """A measure of the time that one full search takes."""
    return float(rows) * (k + 8) * (width + 16)


def nearest_labels(rows: Matrix, centers: Floats) -> Indices:
    """Each row's nearest center, by matrix product."""
    labels, origin = np.empty(len(rows), np.int32), origin_of(centers)
    probes = np.empty((len(centers), rows.shape[1] + 1))
    probes[:, :-1] = centers - origin
    probes[:, -1] = squared_lengths(probes[:, :-1])
    probes[:, :-1] *= -2
    error = (rows.shape[1] + 8) * 2.0**-49

    def label(at: slice) -> None:
        lifted = np.ones((rows.shape[1] + 1, at.stop - at.start))
        shifted = np.subtract(rows[at].T, origin[:, None], out=lifted[:-1])
        scores = probes @ lifted
        best = scores.min(axis=0)
        best += error * (np.abs(best) + np.einsum("ij,ij->j", shifted, shifted))
        center, row = np.divmod(np.flatnonzero(scores <= best), len(best))
        if len(row) > len(best):
            center, row = _break_ties(rows[at], centers, center, row)
        labels[at][row] = center

    cells = min(len(centers), 1024) + min(rows.shape[1], 1024)
    parallel_map(label, row_blocks(len(rows), cells, 1 << 17))
    return labels


def _break_ties(
    rows: Matrix, centers: Floats, center: Indices, row: Indices
) -> tuple[Indices, Indices]:
    """Of the contending pairs, listed by ascending center, keep each row's nearest."""
    tied = np.bincount(row)[row] > 1
    rival, asker = center[tied], row[tied]
    blocks = row_blocks(len(rival), rows.shape[1])
    exact = np.concatenate([squared_lengths(rows[asker[at]] - centers[rival[at]]) for at in blocks])
    order = np.lexsort((exact, asker))
    winners = order[np.diff(asker[order], prepend=-1) > 0]
    return np.r_[center[~tied], rival[winners]], np.r_[row[~tied], asker[winners]]
