"""Seeding and k-means on arrays and DataFrames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ..features.preparation import Preparation
from ..kmeans.plan import Plan
from ..kmeans.solve import solve
from ..partitioned.dataset import Prepared
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import DataError, UsageError, whole_number
from ..runtime.threads import thread_limit
from ..seeding.contract import Similarity, Trials
from ..seeding.methods import SEEDERS
from ..tabular.read import as_table
from .prepare import prepare, prepare_held
from .result import Clustering, model_of, present


def choose_seeds(
    X: Any,
    k: int,
    method: str = "kmeans++",
    *,
    trials: Trials | None = None,
    similarity: str | Similarity | None = None,
    sigma: float | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    weights: Any = None,
    scale: str = "none",
    metric: str | None = None,
    missing: str = "skip",
    random_state: int | None = 0,
    threads: int | None = None,
) -> Indices:
    """The indices of k distinct rows of `X`, in pick order; fewer if there are not that many.

    The options are those of `fit_kmeans`.
    """
    k, rng = whole_number(k, "-k"), generator(random_state)
    plan = _checked(Plan(method, trials, similarity, sigma))
    how = Preparation(
        columns=columns,
        exclude=exclude,
        weights=weights,
        scale=scale,
        metric=_metric(metric, similarity),
        missing=missing,
    )
    with thread_limit(threads):
        data = prepare_held(X, how)
        seeds = SEEDERS[method](data.held.points, k, rng, _in_space(plan, data).seed_options)
    return data.held.numbers(np.array(seeds.rows))


def fit_kmeans(
    X: Any,
    k: int | Literal["auto"],
    *,
    method: str = "kmeans++",
    trials: Trials | None = None,
    similarity: str | Similarity | None = None,
    sigma: float | None = None,
    refine: str = "swap",
    init: Any = None,
    max_iter: int | None = None,
    restarts: int = 1,
    sample: int | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    weights: Any = None,
    scale: str = "none",
    metric: str | None = None,
    missing: str = "skip",
    random_state: int | None = 0,
    threads: int | None = None,
) -> Clustering:
    """Cluster the rows of an array or a DataFrame.

    Args:
        X: Rows of numbers, with NaN for a blank. A DataFrame's text and ID columns are left out.
            A Dask array or DataFrame is clustered where it lies, on the current client if any.
        k: The number of clusters, or "auto".
        method: The seeder: "kmeans++", "orss", "greedy" or "random".
        trials: How many draws compete for each seed, or "all" to try every row.
        similarity: For ORSS: "inverse-square", "gaussian", "cosine", or a function
            `similarity(rows, point)` that returns one value, not negative, for each row.
        sigma: The width of the Gaussian similarity.
        refine: "swap", "kmeans2" (Lloyd steps alone) or "none".
        init: k starting centers, in place of seeds.
        max_iter: The most Lloyd steps on all rows. It shortens the swap search too.
        restarts: Keep the best of this many runs.
        sample: Fit on this many rows, then label all.
        columns: The only columns to use, by name.
        exclude: Columns to leave out, by name.
        weights: One number for each row, or the name of a column.
        scale: "none", "standard" or "robust".
        metric: "euclidean" (the default), "cosine" or "correlation".
        missing: For a row with a blank: "skip" (label -1), "mean" or "error".
        random_state: The seed of all random choices; None for a fresh one.
        threads: All cores by default. The result does not depend on it.

    Raises:
        UsageError: An option is wrong. Messages spell options as the command does.
        DataError: The data cannot be clustered.
    """
    rng, count = generator(random_state), None if k == "auto" else whole_number(k, "-k")
    plan = _checked(Plan(method, trials, similarity, sigma, refine, max_iter, restarts, sample))
    if isinstance(init, str):
        raise UsageError(f"init takes k centers, not {init!r}. To name a seeder, use method.")
    if init is not None and count is None:
        raise UsageError("--init fixes the number of clusters: give it with -k.")
    how = Preparation(
        columns=columns,
        exclude=exclude,
        weights=weights,
        scale=scale,
        metric=_metric(metric, similarity),
        missing=missing,
    )
    with thread_limit(threads):
        data = prepare(X, how)
        notes: tuple[str, ...] = ()
        if count is None:
            count, notes = _automatic_k(data, generator(random_state))
        start = None if init is None else _starting_centers(init, count, data)
        solution = solve(data, count, _in_space(plan, data), rng, start)
        if (found := len(solution.centers)) < count:
            notes += (f"Only {found} of the rows are distinct, so k is {found}, not {count}.",)
        solution = replace(solution, notes=notes + solution.notes)
        model = model_of(data, solution.centers)
        return present(data, model, solution, init is None and refine != "none")


def generator(random_state: int | None) -> np.random.Generator:
    """The source of all random choices of one fit."""
    seed = None if random_state is None else whole_number(random_state, "--random-state", 0)
    return np.random.default_rng(seed)


def _checked(plan: Plan) -> Plan:
    if plan.sigma is not None and plan.similarity != "gaussian":
        raise UsageError("--sigma is the width of --similarity gaussian: give both or neither.")
    if plan.max_iter is not None and plan.refine == "none":
        raise UsageError("--max-iter counts Lloyd steps: add --refine kmeans2.")
    return plan


def _metric(metric: str | None, similarity: str | Similarity | None) -> str:
    if similarity == "cosine" and metric == "euclidean":
        raise UsageError("--similarity cosine compares directions: leave out --metric euclidean.")
    return metric or ("cosine" if similarity == "cosine" else "euclidean")


def _in_space(plan: Plan, data: Prepared) -> Plan:
    return replace(plan, sigma=plan.sigma and plan.sigma * data.space.unit)


def _automatic_k(data: Prepared, rng: np.random.Generator) -> tuple[int, tuple[str, ...]]:
    from ..kmeans.choose.auto import choose_k
    from ..kmeans.choose.sweep import SWEEP_ROWS

    k = choose_k(data.sample(SWEEP_ROWS, rng).points, rng)
    return k, (f"-k auto chose {k}." if k > 1 else "The data shows no clusters, so k is 1.",)


def _starting_centers(init: Any, k: int, data: Prepared) -> Floats:
    table, space = data.table, data.space
    values = as_table(init, like=table).values
    if values.shape != (k, len(table.columns)):
        raise DataError(
            f"--init has {len(values)} rows and {values.shape[1]} columns, but -k and the data "
            f"call for {k} and {len(table.columns)}."
        )
    centers, usable = space.project(values.astype(np.float64))
    if not usable.all():
        raise DataError(f"Row {usable.argmin() + 1} of --init has a blank or no direction.")
    if np.abs(centers).max() > 1e120:
        raise DataError("--init has a value that is too far from the data to compute with.")
    return centers.astype(np.float64)
