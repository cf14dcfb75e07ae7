"""Compare numbers of clusters and seeders on an array or a DataFrame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..features.preparation import Preparation
from ..kmeans.plan import Plan
from ..partitioned.held import HeldTable
from ..runtime.errors import UsageError, whole_number
from ..runtime.threads import thread_limit
from ..seeding.methods import SEEDERS
from .comparison import Comparison, compare_clusterings
from .kmeans import generator
from .prepare import prepare_held

_MOST_CANDIDATES = 500


@dataclass(frozen=True)
class DataComparison(Comparison):
    """A comparison, with the data that it was made on."""

    prepared: HeldTable = field(repr=False, compare=False)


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
    categories: str | Sequence[str] | None = None,
    column_weights: Mapping[str, float] | None = None,
    scale: str | None = None,
    metric: str | None = None,
    missing: str | None = None,
    na: Sequence[str] = (),
    outliers: str | float | None = None,
    text: str | None = None,
    embed: bool = False,
    embed_model: str | None = None,
    transpose: bool = False,
    raw: bool = False,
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
    how = Preparation.of(locals() | {"refine": "swap"})
    ks = k if isinstance(k, range) else range(whole_number(k, "-k"), k + 1)
    if not ks or ks.step != 1 or ks.start < 1 or ks[_MOST_CANDIDATES:]:
        raise UsageError(f"-k must be a run of 1 to {_MOST_CANDIDATES} numbers, from 1 or higher.")
    names = [methods] if isinstance(methods, str) else methods
    names = names or (list(SEEDERS) if len(ks) == 1 else [Plan.method])
    plans = [Plan(name, refine=refine) for name in dict.fromkeys(names)]
    runs, rng = whole_number(runs, "--runs"), generator(random_state)
    if how.trim:
        raise UsageError("compare takes --outliers auto or none. Trim with `kseed kmeans`.")
    with thread_limit(threads):
        prepared = prepare_held(X, how, ks[-1])
        found = compare_clusterings(prepared.held.points, prepared.space, ks, plans, runs, rng)
    return DataComparison(**vars(found), prepared=prepared)
