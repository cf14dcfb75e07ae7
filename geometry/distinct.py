"""Equal rows collapse into one weighted row, so that they share a label and crowd no one out."""

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Indices, Mask, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .rows import Rows, stored_width

_MULTIPLIERS = 2 * np.random.default_rng(0).integers(1 << 63, size=3, dtype=np.uint64) + 1


def distinct_rows(rows: Rows, by_hash: bool = False) -> tuple[Indices, Indices]:
    """The first row of each kind, as (kinds,), and each row's position among those, as (rows,).

    The kinds come in the order of the rows, or `by_hash` in one that depends on their values alone.
    """
    blocks = row_blocks(len(rows), stored_width(rows), 1 << 16)
    hashes = np.concatenate(parallel_map(lambda at: _hashes(rows[at]), blocks))
    everyone = np.arange(len(rows))
    if not by_hash and np.diff(np.sort(hashes)).all():
        return everyone, everyone
    order = hashes.argsort()
    starts = np.flatnonzero(np.r_[True, np.diff(hashes[order]) > 0])
    original = np.empty_like(order)
    original[order] = np.minimum.reduceat(order, starts).repeat(np.diff(np.r_[starts, len(rows)]))
    repeats = np.flatnonzero(original != everyone)

    def confirm(at: slice) -> None:
        own = repeats[at]
        collided = own[~_equal(rows[own], rows[original[own]])]
        original[collided] = collided

    parallel_map(confirm, row_blocks(len(repeats), stored_width(rows), 1 << 16))
    order = order if by_hash else everyone
    firsts, places = order[(original == everyone)[order]], np.empty_like(order)
    places[firsts] = np.arange(len(firsts))
    return firsts, places[original]


def _equal(a: Rows, b: Rows) -> Mask:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.asarray(np.all(a == b, axis=1))
    return np.asarray(np.diff((a.matrix != b.matrix).indptr) == 0)


def _hashes(rows: Rows) -> NDArray[np.uint64]:
    if isinstance(rows, np.ndarray):
        hashes: NDArray[np.uint64] = (bits := _bits(rows)) @ _factors(np.arange(bits.shape[1]))
        return hashes
    terms = _bits(rows.matrix.data) * _factors(rows.matrix.indices)
    return np.asarray(np.diff(np.r_[np.uint64(0), terms.cumsum()][rows.matrix.indptr]))


def _bits(values: Matrix) -> NDArray[np.uint64]:
    in_pairs = values.dtype == np.float32 and values.ndim == 2 and values.shape[1] % 2 == 0
    plain = np.add(values, 0, dtype=None if in_pairs else np.float64, order="C")  # -0 becomes 0
    bits: NDArray[np.uint64] = plain.view(np.uint64)
    bits ^= bits >> 32  # round numbers differ only in their high bits, which a product loses
    return bits


def _factors(columns: Indices) -> NDArray[np.uint64]:
    """An odd number for each column that looks random. A table would grow with empty columns."""
    factors = columns.astype(np.uint64) + 1
    for multiplier in _MULTIPLIERS:
        factors *= multiplier
        factors ^= factors >> 32
    return factors | np.uint64(1)
