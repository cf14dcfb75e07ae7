"""Seeding and k-means on arrays and DataFrames."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from ..features.preparation import Preparation, share
from ..geometry.rows import dense
from ..kmeans.plan import Plan
from ..kmeans.sizes.limits import fitting_k
from ..kmeans.solution import Solution
from ..kmeans.solve import solve, solve_fewest
from ..partitioned.prepared import Prepared
from ..report.fit import Origin
from ..report.wording import count, segments_note
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import DataError, UsageError, whole_number
from ..runtime.notes import Note, option
from ..runtime.threads import thread_limit
from ..seeding.contract import Similarity, Trials
from ..seeding.methods import SEEDERS
from ..tabular.read import as_table
from .earlier import Start, model_in
from .further_fits import kmeans_stability, other_ks
from .groups import Groups, check_groups, with_groups
from .kept_options import advising, inherited, kept_options, prepared_k
from .keywords import Call, Shared, checked_range, takes_shared
from .prepare import noting_outliers, prepare
from .result import Clustering, model_of, with_rows_as_centers

_LARGEST_START = 1e120  # the squares of larger values, weighted and summed, may overflow


@takes_shared
def choose_seeds(
    X: Any,
    k: int,
    method: str = "kmeans++",
    *,
    trials: Trials | None = None,
    similarity: str | Similarity | None = None,
    sigma: float | None = None,
    **shared: Unpack[Shared],
) -> Indices:
    """The indices of k distinct rows of `X`, in pick order; fewer if there are not that many.

    The options are those of `fit_kmeans`.
    """
    call = Call.checked(choose_seeds, locals())
    options = Preparation.of(call.options).keeping_outliers()
    k, plan = whole_number(k, "k"), Plan(method, trials, similarity, sigma)
    with thread_limit(call.threads):
        data = prepare(as_table(X, options.reading), options, k)
        seed_options = _in_space(plan, data).seed_options
        seeds = SEEDERS[method](data.shown.points, k, call.generator(), seed_options)
    return data.shown.numbers(np.array(seeds.rows))


@takes_shared
def fit_kmeans(
    X: Any,
    k: int | range | Literal["auto"] | None = None,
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
    outliers: str | float | None = None,
    groups: Groups = None,
    describe: Sequence[str] = (),
    stability: bool = False,
    **shared: Unpack[Shared],
) -> Clustering:
    """Cluster the rows of an array or a DataFrame.

    Args:
        X: A DataFrame is prepared as a table: identifiers are left out, and scales, categories,
            blanks and outliers are seen to. An array or a SciPy sparse matrix is taken as it is.
            A Dask array or DataFrame is clustered where it lies, on the current client if any.
        k: The number of clusters, "auto", or a range to choose it from. `init` or `max_size`
            can stand in for it.
        method: The seeder: "kmeans++", "orss", "greedy" or "random".
        trials: How many draws compete for each seed, or "all" to try every row.
        similarity: For ORSS: "inverse-square", "gaussian", "cosine", or a function
            `similarity(rows, point)` that returns one value, not negative, for each row.
        sigma: The width of the Gaussian similarity.
        refine: "swap", "kmeans2" (Lloyd steps alone) or "none".
        init: k starting centers, in place of seeds. Or an earlier fit or a loaded model, to refit
            with its columns, options, cluster numbers, mergers and names.
        max_iter: The most Lloyd steps on all rows. It shortens the swap search too.
        tol: As in scikit-learn, it ends the last Lloyd run. By default the job's size decides.
        restarts: Keep the best of this many runs.
        sample: Fit on this many rows, then label all.
        min_size, max_size: Limits on each cluster's rows, or on its weight with `weights`.
        balance: How far a cluster's size may be from the mean, such as "5%".
        outliers: "auto", "none", or a share to trim, such as "2%".
        groups: Gather the clusters into this many broader groups, or "auto".
        describe: Columns that are not clustered, but appear in the profiles.
        stability: Put each cluster's stability into its profile and the notes.
    """
    call = Call.checked(fit_kmeans, locals(), _with_earlier)
    given, earlier = call.options, model_in(init)
    check_k(k := given["k"], init, given["max_size"])
    check_groups(groups, k)
    options = asked = Preparation.of(given)
    slack = None if given["balance"] is None else share(given["balance"], "balance")
    seeding = method, trials, similarity, sigma
    limits = given["min_size"], given["max_size"], slack
    plan = Plan(
        *seeding, refine, max_iter, restarts, sample, options.trim, *limits, tol, not earlier
    )
    if plan.limited or refine == "none":  # every row counts towards a size, and may be a seed
        options = options.keeping_outliers()
    with thread_limit(call.threads), advising(earlier):
        ks = checked_range(k) if isinstance(k, range) else None
        wanted = None if ks or k in (None, "auto") else whole_number(k, "k")
        about_k = ks[-1] if ks else wanted
        if earlier:
            wanted, about_k = len(earlier.centers), prepared_k(earlier)
        data = prepare(X, options, about_k, all_rows=plan.limited)
        data = noting_outliers(data, asked) if plan.limited else data
        if data.space.off_topic:  # which has done the trimming
            plan = replace(plan, trim=0)
        origin = Origin(k_rule="limits" if k is None and init is None else "given")
        notes: tuple[Note, ...] = ()
        if ks or k == "auto":
            origin, note = _chosen_k(data, ks, plan, call.generator())
            wanted, notes = origin.k_candidates[0], (note,)
        plan = _in_space(plan, data)
        start = earlier and Start.of(earlier, data)
        centers = start.centers() if start else _starting_centers(init, wanted, data)
        solution = _solved(data, wanted, plan, call.generator(), centers)
        solution = replace(solution, notes=notes + solution.notes)
        if data.space.off_topic:
            solution = replace(solution, rule=data.space.off_topic.rule)
        origin = origin._replace(
            call=str(call),
            stability=partial(kmeans_stability, plan),
            other_ks=other_ks,
            shows_stability=stability,
            is_bare=refine == "none",
        )
        renumber = init is None and refine != "none"
        model = replace(model_of(data, solution), options=kept_options(given, data, about_k))
        model = replace(model, map=earlier.map) if earlier else model
        fit = Clustering.of(data, model, solution, origin, renumber)
        fit = start.compared(fit) if start else fit
        return with_groups(with_rows_as_centers(fit) if refine == "none" else fit, groups)


def _with_earlier(given: dict[str, Any]) -> dict[str, Any]:
    earlier = model_in(given["init"])
    return inherited(given, earlier) if earlier else given


def check_centers_suit(is_text: bool) -> None:
    if is_text:
        raise UsageError(f"With {option('text')}, {option('init')} takes a model, not centers.")


def check_k(k: object, init: Any, max_size: float | None) -> None:
    """One of these must set the number of clusters."""
    if k is None and init is None and max_size is None:
        raise UsageError(
            f"Give the number of clusters with {option('k')}, or let {option('k', 'auto')} "
            "choose it."
        )


def _solved(
    data: Prepared, k: int | None, plan: Plan, rng: np.random.Generator, start: Floats | None
) -> Solution:
    k = k if start is None else len(start)
    solution = (
        solve(data.points, k, plan, rng, start) if k else solve_fewest(data.points, plan, rng)
    )
    found = len(solution.centers)
    if not k:
        note = f"{found} is the lowest k that {option('max_size')} allows."
    elif found < k and data.options.like:
        raise DataError(f"{count(found, 'distinct row')} cannot make the model's {k} clusters.")
    elif found < k:
        note = f"Only {count(found, 'distinct row')} could be found, so k is {found}, not {k}."
    else:
        return solution
    return replace(solution, notes=(Note(note), *solution.notes))


def _chosen_k(
    data: Prepared, ks: range | None, plan: Plan, rng: np.random.Generator
) -> tuple[Origin, Note]:
    """The best k that the size limits allow. A range that they rule out gets their error later."""
    from ..kmeans.choose.auto import AUTO_ROWS, choose_k

    allowed, tried = partial(fitting_k, data.points, plan), ks
    if ks and allowed(ks.start) in ks:
        tried = range(allowed(ks.start), allowed(ks[-1]) + 1)
    choice = choose_k(data.points.sample(AUTO_ROWS, rng).points, rng, plan.trim, tried)
    best = choice.ranked[0]  # below the range if the distinct rows are few, as the fit will say
    k = max(best, tried.start) if tried else allowed(best)
    others = [other for other in choice.ranked[1:] if k != other == allowed(other)]
    rule, note = "auto", f"{option('k', ks or 'auto')} chose {k}."
    if k != best and not ks:
        rule, note = (
            "limits",
            f"The best k is {best}, and the nearest within the size limits is {k}.",
        )
    elif k != best or (tried and len(tried) == 1):
        rule = "given" if tried == ks else "limits"
    elif k == 1:
        advice = f"To cut it into segments all the same, use {option('k', range(4, 8))}."
        rule, note = "segments", f"The data shows no clusters, so k is 1. {advice}"
    elif not choice.is_clear:
        rule, note = "segments", f"{note} {segments_note(others)}"
    return Origin(k_rule=rule, k_candidates=(k, *others)), Note(note)


def _in_space(plan: Plan, data: Prepared) -> Plan:
    return replace(plan, sigma=plan.sigma and plan.sigma * data.space.unit)


def _starting_centers(init: Any, k: int | None, data: Prepared) -> Floats | None:
    if init is None:
        return None
    named = option("init")
    check_centers_suit(data.source.head.is_text)
    if isinstance(init, str):
        raise UsageError(
            f"{named} takes k centers or a model, not {init!r}. To name a seeder, use `method`."
        )
    head = data.source.head
    table = as_table(init, like=head)
    if table.values.shape != (k or table.rows, len(head.columns)):
        raise DataError(
            f"{named} has {table.rows} rows and {len(table.columns)} columns, but {option('k')} "
            f"and the data call for {k or table.rows} and {len(head.columns)}."
        )
    centers, usable = data.space.project(table.values.astype(np.float64))
    if not usable.all():
        raise DataError(f"Row {usable.argmin() + 1} of {named} has a blank or no direction.")
    if np.abs(centers := dense(centers)).max() > _LARGEST_START:
        raise DataError(f"{named} has a value that is too far from the data to compute with.")
    return centers
