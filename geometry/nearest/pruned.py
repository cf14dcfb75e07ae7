"""The compiled search's twin in NumPy, for jobs that are over before kernels would be ready.

It gives the same labels and the same sums, to the last digit.
"""

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks
from ..distances import ordered_squares, squared_lengths
from .products import nearest_labels
from .relabelling import ROUND_UP, Relabel, Relabelling

_BLOCK_CELLS = 1 << 18  # 1 MB of float32 scores, which stay in cache
_UP, _DOWN = np.float32(ROUND_UP), np.float32(2 - ROUND_UP)


class PrunedSearch(Relabelling):
    """Two bounds per row (Hamerly 2010). Rows in doubt meet all centers in a float32 product."""

    def __init__(self, rows: Matrix, centers: Floats, repeated: bool = False) -> None:
        super().__init__(rows, centers)
        self._lifted = np.empty((len(rows), rows.shape[1] + 2), np.float32)  # (x, |x|², 1)
        parallel_map(self._lift, row_blocks(*rows.shape))

    @np.errstate(over="ignore")
    def _lift(self, at: slice) -> None:
        shifted = np.subtract(self._rows[at], self._origin, dtype=np.float64)
        shifted *= self._zoom
        lifted = self._lifted[at]
        lifted[:, :-2], lifted[:, -2], lifted[:, -1] = shifted, squared_lengths(shifted), 1

    def _relabeller(self, weights: Floats, own: Matrix, others: Matrix) -> Relabel:
        shifted = (self._centers - self._origin) * self._zoom
        probes = np.ones((len(own), self._lifted.shape[1]), np.float32)
        probes[:, :-2], probes[:, -1] = -2 * shifted, squared_lengths(shifted)

        @np.errstate(over="ignore", invalid="ignore")  # such rows are left in doubt
        def relabel(at: slice, sums: Floats) -> None:
            labels, upper, lower = self.labels[at].astype(np.intp), self._upper[at], self._lower[at]
            upper += own.take(labels)
            upper *= _UP
            lower -= others.take(labels)
            lower *= _DOWN
            queue = np.flatnonzero(~(upper < lower)) + at.start
            former = self.labels.take(queue)
            for part in row_blocks(len(queue), min(sum(probes.shape), 1024), _BLOCK_CELLS):
                self._search(queue[part], probes)
            moved = np.flatnonzero(self.labels.take(queue) != former) if len(sums) else queue[:0]
            for part in row_blocks(len(moved), probes.shape[1], _BLOCK_CELLS // 4):
                self._tally(queue[moved[part]], former[moved[part]], weights, sums)

        return relabel

    def _search(self, queue: Indices, probes: Matrix) -> None:
        """Store the label and the two bounds of each queued row."""
        lifted, bits = self._lifted.take(queue, axis=0), len(probes).bit_length()
        # A distance gives its last bits to its center's number, so one minimum finds both.
        keys = (probes @ lifted.T).view(np.int32)
        keys &= -1 << bits
        keys |= np.arange(len(probes), dtype=np.int32)[:, None]
        best = keys.min(axis=0)
        labels = best & (1 << bits) - 1
        keys.reshape(-1)[labels * len(queue) + np.arange(len(queue))] = 0x7F000000
        error = (lifted.shape[1] + 8) * 2.0**-23
        share, slack = 2 * error + 2.0 ** (bits - 22), lifted[:, -2] * (6 * error) + 1e-30
        upper = np.sqrt(np.abs(best.view(np.float32)) * (1 + share) + slack)
        lower = np.sqrt(keys.min(axis=0).view(np.float32) * (1 - share) - slack)
        if len(tied := np.flatnonzero(~(upper < lower))):
            labels[tied], lower[tied] = nearest_labels(self._rows[queue[tied]], self._centers), 0
        self.labels[queue], self._upper[queue], self._lower[queue] = labels, upper, lower

    def _tally(self, moved: Indices, former: Indices, weights: Floats, sums: Floats) -> None:
        """The kernels' `tally` of each moved row, with every addition in the same order."""
        labels, signed = self.labels.take(moved), weights.take(moved)
        if former[0] >= 0:  # all rows have a former cluster, or none has
            labels, signed = np.c_[labels, former].ravel(), np.c_[signed, -signed].ravel()
            moved = moved.repeat(2)
        terms = np.empty((sums.shape[1], len(moved)))
        offsets = self._rows.take(moved, axis=0) - self._centers.take(labels, axis=0)
        terms[:-2], terms[-2] = offsets.T, 1
        terms[-1] = ordered_squares(terms[:-2])
        terms *= signed
        cells = labels * np.intp(len(terms)) + np.arange(len(terms))[:, None]
        np.add.at(sums.reshape(-1), cells.ravel(), terms.ravel())
