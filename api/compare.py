"""Compare numbers of clusters and seeders on an array or a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..geometry.errors import UsageError, whole_number
from ..geometry.threads import thread_limit
from ..kmeans.plan import Plan
from ..report.comparison import Comparison, compare_clusterings
from ..seeding.methods import SEEDERS
from .kmeans import generator
from .prepare import Prepared, prepare

_MOST_CANDIDATES = 500


@dataclass(frozen=True)
class DataComparison(Comparison):
    """A comparison, with the data that it was made on."""

    prepared: Prepared = field(repr=False, compare=False)


def compare(
    X: Any,
    k: int | range = range(2, 11),
    *,
    methods: Sequence[str] = (),
    refine: str = "kmeans2",
    runs: int = 3,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    weights: Any = None,
    scale: str = "none",
    metric: str = "euclidean",
    missing: str = "skip",
    random_state: int | None = 0,
    threads: int | None = None,
) -> DataComparison:
    """Score each k and each seeder, and recommend a k.

    Args:
        X: Rows of numbers, as for `fit_kmeans`, whose other options also apply.
        k: One number of clusters, or a range of them.
        methods: The seeders to try. By default k-means++ for a range, and all for one k.
        refine: What follows each seeding: "none", "kmeans2" or "swap".
        runs: How many random states each seeder gets at each k.
    """
    ks = k if isinstance(k, range) else range(whole_number(k, "-k"), k + 1)
    if not ks or ks.step != 1 or ks.start < 1 or ks[_MOST_CANDIDATES:]:
        raise UsageError(f"-k must be a run of 1 to {_MOST_CANDIDATES} numbers, from 1 or higher.")
    names = [methods] if isinstance(methods, str) else methods
    names = names or (list(SEEDERS) if len(ks) == 1 else [Plan.method])
    plans = [Plan(name, refine=refine) for name in dict.fromkeys(names)]
    runs, rng = whole_number(runs, "--runs"), generator(random_state)
    with thread_limit(threads):
        prepared = prepare(X, weights, scale, metric, missing, columns, exclude)
        found = compare_clusterings(prepared.points, prepared.space, ks, plans, runs, rng)
    return DataComparison(**vars(found), prepared=prepared)
