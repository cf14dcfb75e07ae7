"""Squared Euclidean distances in float64 that stay right under large offsets and outliers."""

from typing import TYPE_CHECKING

import numpy as np

from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .rows import Rows

if TYPE_CHECKING:
    from .sparse.distances import Targets

# A product below this share of its operands' squared lengths has lost too many digits.
_CANCELLED = 1e-5
_FEW_COLUMNS = 4


def squared_lengths(rows: Rows) -> Floats:
    """From (n, columns) to (n,)."""
    if not isinstance(rows, np.ndarray):
        return rows.lengths
    lengths: Floats = np.einsum("ij,ij->i", rows, rows)
    return lengths


def ordered_squares(offsets: Floats) -> Floats:
    """Each column's squared length, summed as the kernels sum it: rounding can decide a tie."""
    squares, whole = offsets**2, len(offsets) // 8 * 8
    lanes = np.zeros((8, offsets.shape[1]))
    for first in range(0, whole, 8):
        lanes += squares[first : first + 8]
    while half := len(lanes) // 2:
        lanes = lanes[:half] + lanes[half:]
    total: Floats = lanes[0]
    for rest in squares[whole:]:
        total += rest
    return total


def origin_of(rows: Matrix, sample: int = 15) -> Floats:
    """A point in the midst of the rows. A median, so that an outlier cannot drag it away."""
    few = np.sort(rows[:: -(-len(rows) // sample)], axis=0)
    return np.asarray(few[len(few) // 2], dtype=np.float64)


def distances_to(rows: Rows, point: Floats) -> Floats:
    """Each row's squared distance to one (columns,) point, by direct subtraction."""
    if not isinstance(rows, np.ndarray):
        return sparse_targets(point[None]).distances(rows)[:, 0]
    distances, blocks = np.empty(len(rows)), row_blocks(*rows.shape)
    # NumPy would subtract the point from one short row at a time, but copies of it in one run.
    is_tall = len(blocks) > 1 and len(point) < 100
    copies = np.tile(point, (blocks[0].stop, 1)) if is_tall and len(point) > _FEW_COLUMNS else None

    def measure(at: slice) -> None:
        if is_tall and len(point) <= _FEW_COLUMNS:  # a sum along such short rows is slow
            offsets = np.subtract(rows[at].T, point[:, None], order="C")
            np.einsum("ji,ji->i", offsets, offsets, out=distances[at])
            return
        if copies is None:
            offsets = rows[at].astype(np.float64)
            offsets -= point
        else:
            offsets = rows[at] - copies[: at.stop - at.start]
        distances[at] = squared_lengths(offsets)

    parallel_map(measure, blocks)
    return distances


def own_distances(rows: Rows, centers: Floats, labels: Indices) -> Floats:
    """Each row's squared distance to the center that its label names, by direct subtraction."""
    if not isinstance(rows, np.ndarray):
        return sparse_targets(centers).own(rows, labels)
    distances = np.empty(len(rows))

    def measure(at: slice) -> None:
        offsets = centers.take(labels[at], axis=0)
        offsets -= rows[at]
        distances[at] = squared_lengths(offsets)

    parallel_map(measure, row_blocks(*rows.shape))
    return distances


def squared_distances(a: Rows, b: Rows) -> Floats:
    """The (len(a), len(b)) squared distances between rows, good to about ten digits.

    One matrix product gives most of them. The rest are redone directly, so equal rows give 0.
    """
    if not isinstance(a, np.ndarray):
        return sparse_targets(b).distances(a)
    if not isinstance(b, np.ndarray):
        return sparse_targets(a).distances(b).T
    origin = origin_of(b)
    left, right = a - origin, b - origin
    lengths = squared_lengths(left)[:, None]
    distances: Floats = left @ (-2 * right.T)
    distances += lengths
    distances += squared_lengths(right)
    close = np.flatnonzero(distances <= _CANCELLED * lengths)
    for at in row_blocks(len(close), a.shape[1]):
        i, j = np.divmod(close[at], len(b))
        distances[i, j] = squared_lengths(np.subtract(a[i], b[j], dtype=np.float64))
    return distances


def sparse_targets(targets: Rows) -> "Targets":
    """The `targets`, ready to be measured from sparse rows."""
    from .sparse.distances import Targets

    return Targets(targets)
