"""Spectral clustering of arrays, DataFrames and similarity matrices."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from ..features.preparation import Preparation
from ..geometry.points import Points
from ..kmeans.plan import Plan
from ..report.fit import Fit, Origin
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import whole_number
from ..runtime.threads import thread_limit
from ..seeding.contract import Trials
from ..spectral.cut import Method
from ..spectral.eigen.solve import PRECISE, ROUGH
from ..spectral.pipeline import GraphOptions, cut_points
from . import further_fits
from .cuts import SpectralJob, fit_rows
from .graphs import fit_graph
from .groups import Groups, check_groups, with_groups
from .keywords import Call, Shared, takes_shared
from .prepare import prepare
from .result import SpectralClustering

_CLASSIC_RESTARTS = 4  # of k-means on eigenvectors; more seldom find a lower cost
_REFITS = 10  # for stability: fewer than for k-means, as each takes longer


@takes_shared
def fit_spectral(
    X: Any,
    k: int | None = None,
    *,
    knn: int | None = None,
    sigma: float | None = None,
    mutual: bool = False,
    affinity: bool = False,
    method: str = "kmeans++",
    trials: Trials | None = None,
    max_iter: int | None = None,
    restarts: int | None = None,
    groups: Groups = None,
    describe: Sequence[str] = (),
    stability: bool = False,
    **shared: Unpack[Shared],
) -> SpectralClustering:
    """Cluster rows of any shape by their neighbour graph, or find a graph's communities.

    Args:
        X: Rows of numbers, as for `fit_kmeans`, which also explains the options not listed here.
        k: The number of clusters. None estimates it.
        knn: Join each row to this many nearest others; 0 joins all pairs. None suits the data.
        sigma: The width of the Gaussian weights, after `scale` and `metric`. It selects the classic
            pipeline; without it the graph tunes itself.
        mutual: Join two rows only if each is among the other's nearest.
        affinity: `X` is the graph: a symmetric matrix of similarities, dense or SciPy sparse, or a
            DataFrame of edges (two nodes, and perhaps a weight).
        metric: Also "precomputed", where `X` is a square matrix of distances.
        method: The seeder of the runs of k-means within, which `trials` and `max_iter` also
            apply to.
        restarts: Searches for communities, or runs of the classic k-means, of which the best stays.
    """
    call = Call.checked(fit_spectral, locals())
    preparation = Preparation.of(call.options).keeping_outliers()
    is_graph = affinity or shared.get("metric") == "precomputed"
    k = None if k is None else whole_number(k, "k")
    check_groups(groups, k)
    options, classic = GraphOptions(knn, sigma, mutual), sigma is not None
    if restarts is None:
        restarts = _CLASSIC_RESTARTS if classic else 1
    plan = Plan(method, trials, refine="kmeans2", max_iter=max_iter, restarts=restarts)
    accuracy = PRECISE if classic or affinity else ROUGH
    method_of = partial(Method, plan, classic=classic, accuracy=accuracy)
    measure = None if is_graph else partial(_stability, options, method_of)
    origin = Origin(str(call), "given" if k else "estimated", measure, None, stability)
    job = SpectralJob(k, options, method_of(call.generator()), origin)
    with thread_limit(call.threads):
        if is_graph:
            return fit_graph(X, job, preparation.reading, affinity, groups)
        return with_groups(fit_rows(prepare(X, preparation, k), job), groups)


def _stability(options: GraphOptions, method_of: Callable[..., Method], fit: Fit) -> Floats:
    def refit(points: Points, rng: np.random.Generator) -> Indices:
        found = cut_points(points, fit.k, options, method_of(rng), fit.model.space.unit)
        return found.cut.winner.labels[found.nodes]

    return further_fits.stability(refit, fit, _REFITS)
