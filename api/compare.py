"""Compare numbers of clusters and seeders on an array or a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

from ..features.preparation import Preparation
from ..kmeans.plan import Plan
from ..partitioned.prepared import Prepared
from ..runtime.errors import UsageError, whole_number
from ..runtime.notes import option
from ..runtime.threads import thread_limit
from ..seeding.methods import SEEDERS
from ..tabular.read import as_table
from .comparison import Comparison, compare_clusterings
from .keywords import Call, Shared, checked_range, takes_shared
from .prepare import prepare


@dataclass(frozen=True)
class DataComparison(Comparison):
    """A comparison, with the data that it was made on."""

    prepared: Prepared = field(repr=False, compare=False)


@takes_shared
def compare(
    X: Any,
    k: int | range = range(2, 11),
    *,
    methods: Sequence[str] = (),
    refine: str = "kmeans2",
    runs: int = 3,
    outliers: str | float | None = None,
    **shared: Unpack[Shared],
) -> DataComparison:
    """Score each k and each seeder, and recommend a k.

    Args:
        X: Rows of numbers, as for `fit_kmeans`, whose other options also apply.
        k: One number of clusters, or a range of them.
        methods: The seeders to try. By default k-means++ for a range, and all for one k.
        refine: What follows each seeding: "none", "kmeans2" or "swap".
        runs: How many random states each seeder gets at each k.
    """
    call = Call.checked(compare, locals())
    options = Preparation.of(call.options)
    ks = checked_range(k if isinstance(k, range) else range(whole_number(k, "k"), k + 1))
    names = [methods] if isinstance(methods, str) else methods
    names = names or (list(SEEDERS) if len(ks) == 1 else [Plan.method])
    plans = [Plan(name, refine=refine) for name in dict.fromkeys(names)]
    runs, rng = whole_number(runs, "runs"), call.generator()
    if options.trim:
        raise UsageError(
            f"In a comparison, {option('outliers')} is auto or none. k-means can trim."
        )
    with thread_limit(call.threads):
        data = prepare(as_table(X, options.reading), options, ks[-1])
        found = compare_clusterings(data.shown.points, data.space, ks, plans, runs, rng)
    return DataComparison(**vars(found), prepared=data)
