"""Each row's nearest center by matrix product, with NumPy alone."""

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks
from ..distances import ordered_squares, origin_of, squared_lengths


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
    candidate, asker = center[tied], row[tied]
    blocks = row_blocks(len(candidate), rows.shape[1])
    exact = np.concatenate(
        [ordered_squares((rows[asker[at]] - centers[candidate[at]]).T) for at in blocks]
    )
    order = np.lexsort((exact, asker))
    winners = order[np.diff(asker[order], prepend=-1) > 0]
    return np.r_[center[~tied], candidate[winners]], np.r_[row[~tied], asker[winners]]
