"""What the compiled search and its NumPy twin share, so that they agree to the last digit."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.threads import parallel_map, row_blocks
from ..distances import origin_of, squared_lengths

Relabel = Callable[[slice, Floats], None]

CALL_WORK = 4e9  # rows x centers x columns in one call: a small fraction of a second
_SHARE_WORK = 2e7  # the least in one share; less would not repay handing it to a thread
_MOST_SHARES = 16  # more would use more threads, but each has k x columns sums to add up
ROUND_UP = 1 + 2.0**-21  # outweighs the rounding of a sum in float32


class Relabelling(ABC):
    """Each row's nearest of k centers, with bounds that spare most rows a new search.

    `centers` only set the frame for float32 arithmetic; `update` does the search. The bounds are
    lengths in that frame: `upper` on a row's distance to its center, `lower` on that to any other.
    """

    def __init__(self, rows: Matrix, centers: Floats, repeated: bool = False) -> None:
        (count, width), k = rows.shape, len(centers)
        self._rows, self._centers = rows, centers
        self._origin, self._zoom = frame(rows, centers)
        self.labels: Indices = np.full(count, -1, np.int32)
        self._upper, self._lower = np.zeros((2, count), np.float32)
        # Each share of rows has sums of its own, so no result depends on which thread ran it.
        work = (k + 16) * (width + 8)
        pairs = min(count * work // _SHARE_WORK, count // (32 * k), _MOST_SHARES) // 2
        self._shares = int(2 * pairs) or (2 if count * work > _SHARE_WORK else 1)
        rounds = -(-count * work // (self._shares * CALL_WORK))
        self._blocks = row_blocks(count, 1, int(-(-count // (self._shares * rounds))))

    def fits(self, centers: Floats) -> bool:
        """Whether `update` can take these centers."""
        if len(centers) != len(self._centers):
            return False
        return bool(_reach(centers, self._origin) * self._zoom < 2.0**45)

    def update(self, centers: Floats, weights: Floats | None = None) -> Floats:
        """Relabel the rows. With weights, return what their moves change in each cluster's sums.

        Those are the sums of w·(x-c), then of w and of w·|x-c|².
        """
        own = np.zeros(len(centers), np.float32)
        if centers is not self._centers:
            own[:] = np.sqrt(squared_lengths((centers - self._centers) * self._zoom)) * ROUND_UP
        fastest = own.argmax()
        others = np.full_like(own, own[fastest])
        others[fastest] = max(own[:fastest].max(initial=0), own[fastest + 1 :].max(initial=0))
        self._centers = centers
        relabel = self._relabeller(np.empty(0) if weights is None else weights, own, others)
        k = 0 if weights is None else len(centers)
        changes = np.zeros((self._shares, k, centers.shape[1] + 2))
        for first in range(0, len(self._blocks), self._shares):
            jobs = zip(self._blocks[first:], changes, strict=False)
            parallel_map(lambda job: relabel(*job), jobs)
        total: Floats = changes.sum(axis=0)
        return total

    def margins(self) -> tuple[Floats, Floats] | None:
        """Each row's squared distance to its nearest center and the next, if bounds tell them."""
        return None

    def maybe_tied(self) -> Indices:
        """Rows that may be equally near to two centers."""
        return np.flatnonzero(~(self._upper < self._lower))

    @abstractmethod
    def _relabeller(self, weights: Floats, own: Matrix, others: Matrix) -> Relabel:
        """A function that updates some rows, and adds their moves to sums, if those have rows.

        Each center has moved by at most `own`, and all but that one by at most `others`.
        """


def frame(rows: Matrix, centers: Floats) -> tuple[Matrix, float]:
    """An origin amid the centers, and a zoom by which they span about 2^20.

    That leaves float32 room on both sides. Rows are shifted faster in float32, where that is exact
    enough: if they have no more digits themselves.
    """
    origin = origin_of(centers, 255)  # rounding errors grow with the distance from it
    exponent = int(np.frexp(_reach(centers, origin))[1])
    spacing = np.abs(origin).max() * 2.0**-24
    single = rows.dtype != np.float64 and abs(exponent) < 60 and spacing < 2.0 ** (exponent - 4)
    return origin.astype(np.float32) if single else origin, 2.0 ** min(20 - exponent, 1000)


def _reach(centers: Floats, origin: Matrix) -> float:
    """The largest offset in any column."""
    return float(max((centers.max(axis=0) - origin).max(), (origin - centers.min(axis=0)).max()))
