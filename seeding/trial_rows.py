"""Rows on which candidate seeds are judged: by how far each would lower their sum of w·D."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..geometry.distances import origin_of, squared_distances, squared_lengths
from ..geometry.rows import Rows
from ..runtime.arrays import Floats, Matrix
from ..runtime.threads import parallel_map, row_blocks

_TOLERABLE_ERROR = 2e-3  # of the cost; more keeps float32 for longer, but misranks candidates


class TrialRows:
    """Weighted rows with their D, laid out so that one float32 product gives rough distances.

    Lengths are in units in which the first D and the weights are at most 1. Sparse rows
    are always measured in float64.
    """

    def __init__(self, rows: Rows, weights: Floats, distances: Floats) -> None:
        self._rows = rows
        self.unit = float(distances.max()) or 1.0
        self.weights = weights / weights.max()
        self.distances = distances / self.unit
        self._first_cost = self.cost
        if not isinstance(rows, np.ndarray):
            return
        self._origin = origin_of(rows)
        self._lifted = np.empty((len(rows), rows.shape[1] + 2), np.float32)
        lengths = parallel_map(
            lambda at: self._lift(rows[at], self._lifted[at]), row_blocks(*rows.shape)
        )
        self._spread = float(self.weights @ np.concatenate(lengths))

    @property
    def cost(self) -> float:
        return float(self.weights @ self.distances)

    @property
    def remaining(self) -> float:
        """The share of the first cost that is left."""
        return self.cost / self._first_cost if self._first_cost else 0.0

    def float32_error(self) -> float | None:
        """How far off a gain from float32 distances can be; None if that is too far to use them."""
        if not isinstance(self._rows, np.ndarray):
            return None
        cost = self.cost
        error = float(np.sqrt(self._lifted.shape[1])) * 2.0**-21 * (self._spread + 4 * cost)
        return error if error < _TOLERABLE_ERROR * cost and cost > 1e-25 else None

    def measurer(self, candidates: Rows, rough: bool) -> Callable[[slice, Matrix], Matrix]:
        """A function that fills `out` with the candidates' D to some rows, in `unit`."""
        if rough and isinstance(candidates, np.ndarray):
            probes = np.empty((len(candidates), self._lifted.shape[1]), np.float32)
            self._lift(candidates, probes)
            probes[:, :-2] *= -2
            probes[:, -2:] = probes[:, :-3:-1].copy()
            return lambda at, out: np.matmul(probes, self._lifted[at].T, out=out)

        @np.errstate(over="ignore")
        def measure(at: slice, out: Matrix) -> Any:
            return np.divide(squared_distances(candidates, self._rows[at]), self.unit, out=out)

        return measure

    @np.errstate(over="ignore")  # so wide a spread rules float32 out anyway
    def _lift(self, rows: Matrix, lifted: Matrix) -> Floats:
        shifted = rows - self._origin
        shifted *= self.unit**-0.5
        lengths = squared_lengths(shifted)
        lifted[:, :-2], lifted[:, -2], lifted[:, -1] = shifted, lengths, 1
        return lengths
