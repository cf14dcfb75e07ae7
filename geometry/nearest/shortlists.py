"""For thousands of centers: a rough search lists a few for each row, and later steps try those."""

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.compiled.simd_ir import LANES
from ...runtime.threads import parallel_map, row_blocks
from ..points import Points
from .kernels.shortlist import list_near, transfer_rows
from .kernels.tile import pack_centers
from .relabelling import CALL_WORK, frame

_LENGTH = min(12, LANES)  # longer lists find better moves, in proportionally more time


def shortlists(rows: Matrix, centers: Floats, shares: Floats | None = None) -> Indices:
    """Near centers for each row, about in order. `shares` multiply their squared distances."""
    packed = pack_centers(centers, *frame(rows, centers), wide=True)
    factors = np.ones(len(packed.table), np.float32)
    factors[: len(centers)] = 1 if shares is None else np.sqrt(shares)
    lists = np.zeros((len(rows), _LENGTH), np.int32)
    blocks = row_blocks(len(rows), min(centers.size, int(CALL_WORK) // 1000), int(CALL_WORK))
    parallel_map(lambda at: list_near(rows, at.start, at.stop, packed, factors, lists), blocks)
    return lists


def transfer(points: Points, labels: Indices, means: Floats, lists: Indices, sweeps: int) -> float:
    """Offer each row its listed centers. Updates labels and means, and returns the fall in cost."""
    rows, weights, k = points.rows, points.weights, len(means)
    origin, zoom = frame(rows, means)
    packed = pack_centers(means, origin, zoom, wide=True)
    masses, gain = np.bincount(labels, weights, k), 0.0
    for at in row_blocks(len(rows), points.width, 1 << 25) * sweeps:
        gain += transfer_rows(rows, weights, at.start, at.stop, packed, lists, labels, masses)
    means[:] = packed.table[:k, : points.width] / np.float64(-2 * zoom) + origin
    return gain / zoom / zoom
