"""Spectral clustering of arrays, DataFrames and similarity matrices."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..features.preparation import Preparation
from ..geometry.points import Points
from ..kmeans.plan import Plan
from ..report.fit import Fit, Origin
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import UsageError, whole_number
from ..runtime.threads import thread_limit
from ..seeding.contract import Trials
from ..spectral.cut import Method
from ..spectral.eigen.solve import PRECISE, ROUGH
from ..spectral.pipeline import GraphOptions, cut_points
from . import refits
from .cuts import Job, fit_graph, fit_rows
from .kmeans import generator
from .prepare import prepare
from .result import Clustering, call_of

_RESTARTS = 4  # of each k-means on eigenvectors; more seldom find a lower cut
_REFITS = 10  # for stability: fewer than for k-means, as each takes longer


@dataclass(frozen=True, eq=False, repr=False)
class SpectralClustering(Clustering):
    """A `Clustering` whose centers are its clusters' means, and whose `assign` gives a new row the
    label of the nearest fitted one.

    Attributes:
        eigenvalues: The k smallest of (D - W) v = λ D v, ascending.
        embedding: Their eigenvectors as columns, with one row per input row; NaN for a skipped one.
            For Dask input, the rows are the `landmarks`.
        normalized_cut: The sum over clusters of the share of their edges' weight that leaves them.
        k_candidates: The estimate of k and its runners-up; empty where k was given.
        recall: The share of true neighbours found, on a sample; None where the search was exact.
        affinity: Whether the input was a graph or distances. `centers` and `cost` then refer to
            the embedding.
        landmarks: The input rows that the graph was made of, where the rows were not in memory.
    """

    eigenvalues: Floats
    embedding: Matrix = field(repr=False)
    normalized_cut: float
    k_candidates: tuple[int, ...]
    recall: float | None = None
    affinity: bool = False
    landmarks: Indices | None = field(default=None, repr=False)

    @property
    def nodes(self) -> list[str] | None:
        """A graph's nodes, in the order of the labels."""
        head = self.prepared.source.head
        return head.side[head.key].tolist() if self.affinity and head.key else None

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        if self.affinity:
            raise UsageError(
                "A fit of a graph or of distances has no features to compare new rows with."
            )
        return super().assign(X, threads)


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
    text: str | None = None,
    embed: bool = False,
    embed_model: str | None = None,
    transpose: bool = False,
    raw: bool = False,
    stability: bool = False,
    random_state: int | None = 0,
    threads: int | None = None,
) -> SpectralClustering:
    """Cluster rows by the eigenvectors of their neighbour graph, which follows any shape.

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
        method: The seeder of the k-means on the eigenvectors, which `trials`, `max_iter` and
            `restarts` also apply to.

    Raises:
        UsageError: An option is wrong. Messages spell options as the command does.
        DataError: The data cannot be clustered.
    """
    keywords = dict(locals())
    is_graph = affinity or metric == "precomputed"
    how = Preparation.of(keywords | {"outliers": "none", "metric": None if is_graph else metric})
    k = None if k is None else whole_number(k, "-k")
    options, classic = GraphOptions(knn, sigma, mutual), sigma is not None
    restarts = _RESTARTS if restarts is None else restarts
    plan = Plan(method, trials, refine="kmeans2", max_iter=max_iter, restarts=restarts)
    method_of = partial(
        Method, plan, classic=classic, accuracy=PRECISE if classic or affinity else ROUGH
    )
    measure = None if is_graph else partial(_stability, options, method_of)
    origin = Origin(
        call_of(fit_spectral, keywords), "given" if k else "estimated", measure, None, stability
    )
    job = Job(k, options, method_of(generator(random_state)), origin)
    with thread_limit(threads):
        if is_graph:
            _check_graph_options(keywords)
            return SpectralClustering(**fit_graph(X, job, weights, affinity))
        return SpectralClustering(**fit_rows(prepare(X, how, k), job))


def _check_graph_options(keywords: dict[str, Any]) -> None:
    flag = "--affinity" if keywords["affinity"] else "--metric precomputed"
    neutral = {"scale": "none", "metric": "euclidean" if keywords["affinity"] else "precomputed"}
    about_points: tuple[str, ...] = (
        "columns",
        "exclude",
        "describe",
        "categories",
        "column_weights",
        "scale",
        "metric",
    )
    about_points += (
        "na",
        "text",
        "transpose",
        "stability",
        *("sigma", "mutual") * keywords["affinity"],
    )
    for name in about_points:
        if keywords[name] and keywords[name] != neutral.get(name):
            raise UsageError(
                f"--{name.replace('_', '-')} applies to points, and {flag} gives a graph: drop one."
            )


def _stability(options: GraphOptions, method_of: Callable[..., Method], fit: Fit) -> Floats:
    def refit(points: Points, rng: np.random.Generator) -> Indices:
        found = cut_points(points, fit.k, options, method_of(rng), fit.model.space.unit)
        return found.cut.partition.labels[found.nodes]

    return refits.stability(refit, fit, _REFITS)
