"""Equal rows collapse into one weighted row, so that they share a label and crowd no one out."""

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks


def distinct_rows(rows: Matrix) -> tuple[Indices, Indices]:
    """The first row of each kind, in order, and each row's position among those."""
    blocks = row_blocks(len(rows), rows.shape[1], 1 << 16)
    hashes = np.concatenate(parallel_map(lambda at: _hashes(rows[at]), blocks))
    everyone = np.arange(len(rows))
    if np.diff(np.sort(hashes)).all():
        return everyone, everyone
    kinds = np.unique(hashes, return_inverse=True)[1]
    first = np.full(kinds.max() + 1, len(rows))
    np.minimum.at(first, kinds, everyone)
    original = first[kinds]
    equal = parallel_map(lambda at: (rows[at] == rows[original[at]]).all(axis=1), blocks)
    original = np.where(np.concatenate(equal), original, everyone)  # hashes can collide
    is_first = original == everyone
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[original]


def _hashes(rows: Matrix) -> NDArray[np.uint64]:
    bits = np.add(rows, 0.0, dtype=np.float64).view(np.uint64)  # adding 0 turns -0 into 0
    bits ^= bits >> 32  # round numbers differ only in their high bits, which a product loses
    factors = np.random.default_rng(0).integers(1 << 63, size=rows.shape[1], dtype=np.uint64)
    hashes: NDArray[np.uint64] = bits @ (2 * factors + 1)
    return hashes
