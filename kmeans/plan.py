"""The choices that shape one k-means run, checked once."""

from dataclasses import dataclass

from ..runtime.errors import UsageError, check_sigma, choice, whole_number
from ..seeding.contract import SeedOptions, Similarity, Trials
from ..seeding.methods import SEEDERS
from ..seeding.similarity import log_remoteness

_MOST_TRIALS = 1000
REFINEMENTS = ("none", "kmeans2", "swap")


@dataclass(frozen=True)
class Plan:
    """The command's method options. `sigma` is in the units of the points.

    `trim` is the share of the weight that gets no say.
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

    @property
    def seed_options(self) -> SeedOptions:
        return SeedOptions(self.trials, self.similarity, self.sigma)
