"""How much resident memory a process may use, and how that is shared out."""

from collections.abc import Callable
from dataclasses import dataclass

from ..runtime.memory import free_memory

RowBytes = Callable[[int, int], float]  # a job's memory for each row, by width and item size

OWN_BYTES = 300e6  # the interpreter, the libraries and the compiler of the kernels
_THREAD_BYTES = 64e6  # the blocks that one thread has in hand
_HEADROOM = 0.9  # the rest is for what the estimates leave out
_FEWEST_SAMPLED = 20_000  # as many as the columns are judged by


@dataclass(frozen=True)
class Budget:
    """Of what the program itself leaves, a sample may take half, and blocks and bounds the rest."""

    total: float

    @classmethod
    def available(cls, processes: int = 1) -> "Budget":
        """An equal share of the memory that is free on this machine and in this container."""
        return cls(_HEADROOM * free_memory() / processes)

    @property
    def spare(self) -> float:
        return max(0, self.total - OWN_BYTES)

    @property
    def threads(self) -> int:
        return max(1, int(self.spare / 4 / _THREAD_BYTES))

    @property
    def for_bounds(self) -> float:
        """What shards may keep from one Lloyd step to the next."""
        return self.spare / 4

    def sample_rows(self, row_bytes: float) -> int:
        """The size of the largest sample, where work on it takes `row_bytes` for each row."""
        floor = min(_FEWEST_SAMPLED, _THREAD_BYTES / row_bytes)
        return int(max(floor, self.spare / 2 / row_bytes))


def kmeans_row_bytes(width: int, itemsize: int) -> float:
    """What k-means in memory takes for each row: the values, and the seeder's and Lloyd's state."""
    return 1.15 * width * itemsize + 64


def spectral_row_bytes(width: int, itemsize: int) -> float:
    """The same for spectral clustering, with its search index, graph and eigenvectors."""
    return 3 * width * itemsize + 1200
