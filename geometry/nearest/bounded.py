"""Nearest-center search for large jobs: compiled, threaded, and quick to repeat as centers move."""

import numpy as np

from ...runtime.arrays import Floats, Matrix
from ...runtime.compiled.simd_ir import LANES
from .kernels.bounds import Bounds, Motion
from .kernels.narrow import relabel_narrow
from .kernels.tile import pack_centers
from .kernels.wide import relabel_wide
from .relabelling import ROUND_UP, Relabel, Relabelling
from .work import is_wide

_GROUP_BYTES = 250e6  # and an eighth of the data; more memory would rule out more centers


class BoundedSearch(Relabelling):
    """Runs the kernels. A `repeated` search of wide rows keeps bounds for groups of centers."""

    def __init__(self, rows: Matrix, centers: Floats, repeated: bool = False) -> None:
        super().__init__(rows, centers)
        count, k = len(rows), len(centers)
        self._wide = is_wide(rows.shape[1], k)
        span = _group_count(rows, k) if repeated and self._wide else 0
        groups = np.empty((count, span), np.float32)
        stamps = np.empty(count if span else 0, np.int32)
        self._bounds = Bounds(self.labels, self._upper, self._lower, groups, stamps)
        self._since = np.zeros((0, span), np.float32)

    def margins(self) -> tuple[Floats, Floats]:
        """To a few percent."""
        if len(self._since) > 1:
            self._lower[:] = 0
            self._since = self._since[:0]
            self.update(self._centers)
        nearest, second = (
            np.square(b / np.float64(self._zoom)) for b in (self._upper, self._lower)
        )
        return nearest, second

    def _relabeller(self, weights: Floats, own: Matrix, others: Matrix) -> Relabel:
        packed = pack_centers(self._centers, self._origin, self._zoom, self._wide)
        span = self._since.shape[1]
        since = np.zeros((len(self._since) + 1, span), np.float32)
        if span:
            drift = np.zeros(len(own) + -len(own) % span, np.float32)
            drift[: len(own)] = own
            since[:-1] = (self._since + drift.reshape(-1, span).max(axis=0)) * ROUND_UP
        self._since, motion = since, Motion(own, others, since)
        relabel = relabel_wide if self._wide else relabel_narrow
        return lambda at, sums: relabel(
            self._rows, weights, at.start, at.stop, packed, motion, self._bounds, sums
        )


def _group_count(rows: Matrix, k: int) -> int:
    """Whole vectors of groups: one for each center, or as many as memory allows."""
    affordable = int((_GROUP_BYTES + rows.nbytes / 8) / 4 / len(rows)) // LANES * LANES
    return min(k + -k % LANES, affordable)
