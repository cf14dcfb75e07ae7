"""The choices that shape one k-means run, checked once."""

import math
from dataclasses import dataclass
from numbers import Real

from ..runtime.errors import UsageError, check_sigma, choice, whole_number
from ..runtime.notes import option
from ..seeding.contract import SeedOptions, Similarity, Trials
from ..seeding.methods import SEEDERS
from ..seeding.similarity import log_remoteness

_MOST_TRIALS = 1000  # beyond this, trying all rows is the better choice
REFINEMENTS = ("none", "kmeans2", "swap")


@dataclass(frozen=True)
class Plan:
    """The command's method options. `sigma` is in the units of the points.

    `trim` is the share of the weight that is left out of the fit. `min_size` and `max_size` limit a
    cluster's weight, and `balance` is the share by which that may differ from the mean. `tol` is
    scikit-learn's: see `stopping.py`. Without `swaps` the search is skipped, so that each center
    stays with its cluster.
    """

    method: str = "kmeans++"
    trials: Trials | None = None
    similarity: str | Similarity | None = None
    sigma: float | None = None
    refine: str = "swap"
    max_iter: int | None = None
    restarts: int = 1
    sample: int | None = None
    trim: float = 0.0
    min_size: float | None = None
    max_size: float | None = None
    balance: float | None = None
    tol: float | None = None
    swaps: bool = True

    def __post_init__(self) -> None:
        choice(SEEDERS, self.method, "method")
        choice(dict.fromkeys(REFINEMENTS), self.refine, "refine")
        whole_number(self.restarts, "restarts")
        trials = None if self.trials == "all" else self.trials
        counts = {"trials": trials, "max_iter": self.max_iter, "sample": self.sample}
        for name, count in counts.items():
            if count is not None:
                whole_number(count, name)
        if trials and trials > _MOST_TRIALS:
            raise UsageError(
                f"{option('trials')} takes at most {_MOST_TRIALS:,}. For every row, use all."
            )
        check_sigma(self.sigma)
        log_remoteness(self.seed_options)  # which checks the similarity's name
        if self.tol is not None and not (isinstance(self.tol, Real) and self.tol >= 0):
            raise UsageError(f"tol must be a number of at least 0, not {self.tol!r}.")
        self._check_limits()

    @property
    def limited(self) -> bool:
        return (self.min_size, self.max_size, self.balance) != (None, None, None)

    def _check_limits(self) -> None:
        low, high = self.min_size, self.max_size
        for name, size in (("min_size", low), ("max_size", high)):
            if size is not None and not (isinstance(size, Real) and 0 < float(size) < math.inf):
                raise UsageError(f"{option(name)} must be a positive number, not {size!r}.")
        if low and high and low > high:
            raise UsageError(
                f"{option('min_size')}, {low:g}, is over {option('max_size')}, {high:g}."
            )

    @property
    def seed_options(self) -> SeedOptions:
        return SeedOptions(self.trials, self.similarity, self.sigma)
