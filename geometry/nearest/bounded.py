"""Nearest-center search for large jobs: compiled, threaded, and quick to repeat as centers move."""

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.compiled.simd_ir import LANES
from ...runtime.threads import parallel_map, row_blocks
from ..distances import origin_of, squared_lengths
from .kernels.bounds import Bounds, Motion
from .kernels.narrow import relabel_narrow
from .kernels.tile import pack_centers
from .kernels.wide import relabel_wide
from .work import is_wide

_GROUP_BYTES = 250e6  # and an eighth of the data
_CALL_WORK = 4e9  # rows x centers x columns in one kernel call: a small fraction of a second
_SHARE_WORK = 2e7
_MOST_SHARES = 16


class BoundedSearch:
    """Each row's nearest of k centers, with bounds that spare most rows a new search.

    `centers` only set the frame for float32 arithmetic; `update` does the search.
    """

    def __init__(self, rows: Matrix, centers: Floats, repeated: bool = False) -> None:
        (count, width), k = rows.shape, len(centers)
        self._rows, self._centers = rows, centers
        self._origin, self._zoom = _frame(rows, centers)
        self._wide = is_wide(width, k)
        span = _group_count(rows, k) if repeated and self._wide else 0
        self._bounds = Bounds(
            np.full(count, -1, np.int32),
            np.zeros(count, np.float32),
            np.zeros(count, np.float32),
            np.empty((count, span), np.float32),
            np.empty(count if span else 0, np.int32),
        )
        self._since = np.zeros((0, span), np.float32)
        # Each share of rows has sums of its own, so no result depends on which thread ran it.
        work = (k + 16) * (width + 8)
        pairs = min(count * work // _SHARE_WORK, count // (32 * k), _MOST_SHARES) // 2
        self._shares = int(2 * pairs) or (2 if count * work > _SHARE_WORK else 1)
        rounds = -(-count * work // (self._shares * _CALL_WORK))
        self._blocks = row_blocks(count, 1, int(-(-count // (self._shares * rounds))))

    @property
    def labels(self) -> Indices:
        labels: Indices = self._bounds.labels
        return labels

    def fits(self, centers: Floats) -> bool:
        """Whether `update` can take these centers."""
        if len(centers) != len(self._centers):
            return False
        return bool(np.abs(centers - self._origin).max() * self._zoom < 2.0**45)

    def update(self, centers: Floats, weights: Floats | None = None) -> Floats:
        """Relabel the rows. With weights, return each cluster's `changes` (see `tally`)."""
        packed = pack_centers(centers, self._origin, self._zoom, self._wide)
        motion = self._motion(centers)
        self._centers = centers
        k = 0 if weights is None else len(centers)
        changes = np.zeros((self._shares, k, centers.shape[1] + 2))
        masses = np.empty(0) if weights is None else weights

        relabel = relabel_wide if self._wide else relabel_narrow

        def run(job: tuple[slice, Floats]) -> None:
            at, sums = job
            relabel(self._rows, masses, at.start, at.stop, packed, motion, self._bounds, sums)

        for first in range(0, len(self._blocks), self._shares):
            parallel_map(run, zip(self._blocks[first:], changes, strict=False))
        total: Floats = changes.sum(axis=0)
        return total

    def margins(self) -> tuple[Floats, Floats]:
        """Each row's squared distance to its nearest center and the next, to a few percent."""
        if len(self._since) > 1:
            self._bounds.lower[:] = 0
            self._since = self._since[:0]
            self.update(self._centers)
        upper, lower = self._bounds.upper, self._bounds.lower
        nearest, second = (np.square(b / np.float64(self._zoom)) for b in (upper, lower))
        return nearest, second

    def maybe_tied(self) -> Indices:
        """Rows that may be equally near to two centers."""
        return np.flatnonzero(~(self._bounds.upper < self._bounds.lower))

    def _motion(self, centers: Floats) -> Motion:
        up = 1 + 2.0**-21
        own = (np.sqrt(squared_lengths((centers - self._centers) * self._zoom)) * up).astype("f4")
        fastest = own.argmax()
        others = np.full_like(own, own[fastest])
        others[fastest] = max(own[:fastest].max(initial=0), own[fastest + 1 :].max(initial=0))
        span = self._since.shape[1]
        since = np.zeros((len(self._since) + 1, span), np.float32)
        if span:
            drift = np.zeros(len(own) + -len(own) % span, np.float32)
            drift[: len(own)] = own
            since[:-1] = (self._since + drift.reshape(-1, span).max(axis=0)) * up
        self._since = since
        return Motion(own, others, since)


def _frame(rows: Matrix, centers: Floats) -> tuple[Matrix, float]:
    """An origin amid the centers, and a zoom by which they span about 2^20.

    That leaves float32 room on both sides. Rows are shifted faster in float32, where that is exact
    enough: if they have no more digits themselves.
    """
    origin = origin_of(centers, 255)  # rounding errors grow with the distance from it
    exponent = int(np.frexp(np.abs(centers - origin).max())[1])
    spacing = np.abs(origin).max() * 2.0**-24
    single = rows.dtype != np.float64 and abs(exponent) < 60 and spacing < 2.0 ** (exponent - 4)
    return origin.astype(np.float32) if single else origin, 2.0 ** min(20 - exponent, 1000)


def _group_count(rows: Matrix, k: int) -> int:
    """Whole vectors of groups: one for each center, or as many as memory allows."""
    affordable = int((_GROUP_BYTES + rows.nbytes / 8) / 4 / len(rows)) // LANES * LANES
    return min(k + -k % LANES, affordable)
