"""Seeding and k-means on arrays and DataFrames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from ..features.preparation import Preparation, share
from ..geometry.rows import dense
from ..kmeans.plan import Plan
from ..kmeans.sizes.limits import fitting_k
from ..kmeans.solution import Solution
from ..kmeans.solve import solve, solve_fewest
from ..partitioned.dataset import Prepared
from ..report import wording
from ..report.fit import Origin
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import DataError, UsageError, whole_number
from ..runtime.threads import thread_limit
from ..seeding.contract import Similarity, Trials
from ..seeding.methods import SEEDERS
from ..tabular.read import as_table
from .prepare import prepare, prepare_held
from .refits import kmeans_stability, other_ks
from .result import Clustering, call_of, model_of, present, with_rows_as_centers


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
    categories: str | Sequence[str] | None = None,
    column_weights: Mapping[str, float] | None = None,
    scale: str | None = None,
    metric: str | None = None,
    missing: str | None = None,
    na: Sequence[str] = (),
    text: str | None = None,
    embed: bool = False,
    embed_model: str | None = None,
    transpose: bool = False,
    raw: bool = False,
    random_state: int | None = 0,
    threads: int | None = None,
) -> Indices:
    """The indices of k distinct rows of `X`, in pick order; fewer if there are not that many.

    The options are those of `fit_kmeans`.
    """
    how = Preparation.of(locals() | {"refine": "none"})
    k, rng = whole_number(k, "-k"), generator(random_state)
    plan = _checked(Plan(method, trials, similarity, sigma))
    with thread_limit(threads):
        data = prepare_held(X, how, k)
        seeds = SEEDERS[method](data.held.points, k, rng, _in_space(plan, data).seed_options)
    return data.held.numbers(np.array(seeds.rows))


def fit_kmeans(
    X: Any,
    k: int | Literal["auto"] | None = None,
    *,
    method: str = "kmeans++",
    trials: Trials | None = None,
    similarity: str | Similarity | None = None,
    sigma: float | None = None,
    refine: str = "swap",
    init: Any = None,
    max_iter: int | None = None,
    tol: float | None = None,
    restarts: int = 1,
    sample: int | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
    balance: str | float | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    describe: Sequence[str] = (),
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
    stability: bool = False,
    random_state: int | None = 0,
    threads: int | None = None,
) -> Clustering:
    """Cluster the rows of an array or a DataFrame.

    Args:
        X: A DataFrame is prepared as a table: identifiers are left out, and scales, categories,
            blanks and outliers are seen to. An array or a SciPy sparse matrix is taken as it is.
            A Dask array or DataFrame is clustered where it lies, on the current client if any.
        k: The number of clusters, or "auto". `init` or `max_size` can stand in for it.
        method: The seeder: "kmeans++", "orss", "greedy" or "random".
        trials: How many draws compete for each seed, or "all" to try every row.
        similarity: For ORSS: "inverse-square", "gaussian", "cosine", or a function
            `similarity(rows, point)` that returns one value, not negative, for each row.
        sigma: The width of the Gaussian similarity.
        refine: "swap", "kmeans2" (Lloyd steps alone) or "none".
        init: k starting centers, in place of seeds.
        max_iter: The most Lloyd steps on all rows. It shortens the swap search too.
        tol: As in scikit-learn, it ends the last Lloyd run. By default the job's size decides.
        restarts: Keep the best of this many runs.
        sample: Fit on this many rows, then label all.
        min_size, max_size: Limits on each cluster's rows, or on its weight with `weights`.
        balance: How far a cluster's size may be from the mean, such as "5%".
        columns, exclude: The only columns to use, and those to leave out: names or patterns.
        describe: Columns that have no say, but appear in the profiles.
        weights: One number for each row, or the name of a column.
        categories: "auto", "all", "none", or the columns to use as categories.
        column_weights: For some columns, a factor on their squared distances.
        scale: "auto", "none", "standard" or "robust".
        metric: "euclidean", "cosine", "correlation" or "haversine".
        missing: For a row with a blank: "auto", "skip" (label -1), "mean" or "error".
        na: Further values that stand for a blank.
        outliers: "auto", "none", or a share to trim, such as "2%".
        text: Cluster by this column's words alone.
        embed, embed_model: Cluster `text` by meaning, with this model from the hub or a folder.
        transpose: Cluster the columns.
        raw: Take a table as it is, like a matrix.
        stability: Put each cluster's stability into its profile and the notes.
        random_state: The seed of all random choices; None for a fresh one.
        threads: All cores by default. The result does not depend on it.

    Raises:
        UsageError: An option is wrong. Messages spell options as the command does.
        DataError: The data cannot be clustered.
    """
    how, call = Preparation.of(locals()), call_of(fit_kmeans, locals())
    plan = Plan(method, trials, similarity, sigma, refine, max_iter, restarts, sample, how.trim)
    plan = _limited(_checked(replace(plan, tol=tol)), min_size, max_size, balance)
    _check_k(k, init, max_size)
    rng, has_limits = generator(random_state), (min_size, max_size, balance) != (None, None, None)
    if has_limits and how.outliers in (None, "auto"):  # every row counts towards a size
        how = replace(how, outliers="none")
    with thread_limit(threads):
        count = None if k in (None, "auto") else whole_number(k, "-k")
        data, notes = prepare(X, how, count, has_limits), tuple[str, ...]()
        if k == "auto":
            count = fitting_k(data, plan, _automatic_k(data, plan, generator(random_state)))
            notes = (
                f"-k auto chose {count}."
                if count > 1
                else "The data shows no clusters, so k is 1.",
            )
            if how.text is not None and not embed:  # words are laid out for their number of topics
                data = prepare(data.source, how, count, has_limits)
        plan = _in_space(plan, data)
        solution = _solved(data, count, plan, rng, init)
        if count and len(solution.centers) < count and data.space.fence:  # too few rows are left
            data = prepare(data.source, replace(how, outliers="none"))
            solution = _solved(data, count, plan, rng, init)
        solution = replace(solution, notes=notes + solution.notes)
        rule = "auto" if k == "auto" else "limits" if k is None and init is None else "given"
        origin = Origin(call, rule, partial(kmeans_stability, plan), other_ks, stability)
        renumber = init is None and refine != "none"
        fit = present(data, model_of(data, solution), solution, origin, renumber)
        return with_rows_as_centers(fit) if refine == "none" else fit


def _solved(
    data: Prepared, k: int | None, plan: Plan, rng: np.random.Generator, init: Any
) -> Solution:
    start = None if init is None else _starting_centers(init, k, data)
    if not (k := k if start is None else len(start)):
        solution = solve_fewest(data, plan, rng)
        note = f"{len(solution.centers)} is the lowest k that --max-size allows."
    elif len((solution := solve(data, k, plan, rng, start)).centers) < k:
        found = len(solution.centers)
        note = (
            f"Only {wording.count(found, 'distinct row')} could be found, so k is {found}, not {k}."
        )
    else:
        return solution
    return replace(solution, notes=(note, *solution.notes))


def _automatic_k(data: Prepared, plan: Plan, rng: np.random.Generator) -> int:
    from ..kmeans.choose.auto import AUTO_ROWS, choose_k

    return choose_k(data.sample(AUTO_ROWS, rng).points, rng, plan.trim)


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


def _limited(
    plan: Plan, least: float | None, most: float | None, balance: str | float | None
) -> Plan:
    slack = None if balance is None else share(balance, "--balance")
    return replace(plan, min_size=least, max_size=most, balance=slack)


def _check_k(k: object, init: Any, max_size: float | None) -> None:
    if isinstance(init, str):
        raise UsageError(f"init takes k centers, not {init!r}. To name a seeder, use method.")
    if k is None and init is None and max_size is None:
        raise UsageError("Give the number of clusters with -k, or let -k auto choose it.")
    if k == "auto" and init is not None:
        raise UsageError("--init fixes the number of clusters: give it with -k.")


def _in_space(plan: Plan, data: Prepared) -> Plan:
    return replace(plan, sigma=plan.sigma and plan.sigma * data.space.unit)


def _starting_centers(init: Any, k: object, data: Prepared) -> Floats:
    head = data.source.head
    table = as_table(init, like=head)
    if table.values.shape != (table.rows if k is None else k, len(head.columns)):
        raise DataError(
            f"--init has {table.rows} rows and {len(table.columns)} columns, but -k and the data "
            f"call for {k or table.rows} and {len(head.columns)}."
        )
    centers, usable = data.space.project(
        table.values if head.is_text else table.values.astype(np.float64)
    )
    if not usable.all():
        raise DataError(f"Row {usable.argmin() + 1} of --init has a blank or no direction.")
    if np.abs(centers := dense(centers)).max() > 1e120:
        raise DataError("--init has a value that is too far from the data to compute with.")
    return centers
