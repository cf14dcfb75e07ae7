"""The choices that shape one k-means run, checked once."""

import math
from dataclasses import dataclass
from numbers import Real

from ..runtime.errors import UsageError, check_sigma, choice, whole_number
from ..seeding.contract import SeedOptions, Similarity, Trials
from ..seeding.methods import SEEDERS
from ..seeding.similarity import log_remoteness

_MOST_TRIALS = 1000
REFINEMENTS = ("none", "kmeans2", "swap")


@dataclass(frozen=True)
class Plan:
    """The command's method options. `sigma` is in the units of the points.

    `trim` is the share of the weight that gets no say. `min_size` and `max_size` limit a cluster's
    weight, and `balance` is the share by which that may differ from the mean. `tol` is
    scikit-learn's: see `stopping.py`.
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

    def __post_init__(self) -> None:
        choice(SEEDERS, self.method, "--method")
        choice(dict.fromkeys(REFINEMENTS), self.refine, "--refine")
        whole_number(self.restarts, "--restarts")
        trials = None if self.trials == "all" else self.trials
        for flag, count in {
            "--trials": trials,
            "--max-iter": self.max_iter,
            "--sample": self.sample,
        }.items():
            if count is not None:
                whole_number(count, flag)
        if trials and trials > _MOST_TRIALS:
            raise UsageError(f"--trials takes at most {_MOST_TRIALS:,}. For every row, use all.")
        check_sigma(self.sigma)
        if not 0 <= self.trim < 1:
            raise UsageError(f"--outliers must be from 0% to under 100%, not {100 * self.trim:g}%.")
        if self.method == "random" and self.trials not in (None, 1):
            raise UsageError("--method random makes one draw per seed: leave out --trials.")
        if log_remoteness(self.seed_options) and self.method != "orss":
            raise UsageError("--similarity applies to ORSS only: add --method orss.")
        if self.tol is not None and not (isinstance(self.tol, Real) and self.tol >= 0):
            raise UsageError(f"tol must be a number of at least 0, not {self.tol!r}.")
        if self.limited:
            self._check_limits()

    @property
    def limited(self) -> bool:
        return (self.min_size, self.max_size, self.balance) != (None, None, None)

    def _check_limits(self) -> None:
        sizes = {"--min-size": self.min_size, "--max-size": self.max_size}
        for flag, size in sizes.items():
            if size is not None and not (isinstance(size, Real) and 0 < float(size) < math.inf):
                raise UsageError(f"{flag} must be a positive number, not {size!r}.")
        if self.balance is not None and not 0 <= self.balance < math.inf:
            raise UsageError(f"--balance must be 0% or more, not {100 * self.balance:g}%.")
        if self.min_size and self.max_size and self.min_size > self.max_size:
            raise UsageError(f"--min-size {self.min_size:g} is over --max-size {self.max_size:g}.")
        if self.refine == "none":
            raise UsageError("Size limits need refined centers: use --refine swap or kmeans2.")
        if self.trim:
            raise UsageError("Size limits count every row: leave out the share in --outliers.")

    @property
    def seed_options(self) -> SeedOptions:
        return SeedOptions(self.trials, self.similarity, self.sigma)
