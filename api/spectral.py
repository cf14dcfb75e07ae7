"""Spectral clustering of arrays, DataFrames and similarity matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..features.preparation import Preparation
from ..geometry.distances import own_distances
from ..geometry.totals import cluster_means
from ..kmeans.dataset import Sample
from ..kmeans.plan import Plan
from ..kmeans.solution import Solution
from ..partitioned.budget import spectral_row_bytes
from ..partitioned.held import HeldTable
from ..partitioned.points import ShardedPoints
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import UsageError, whole_number
from ..runtime.threads import thread_limit
from ..seeding.contract import Trials
from ..spectral.cut import Cut, Method, cut_graph
from ..spectral.eigen.solve import PRECISE, ROUGH
from ..spectral.graph.given import checked_similarities, given_graph
from ..spectral.neighbours.anchors import anchor_finder
from ..spectral.pipeline import GraphOptions, cut_points
from ..tabular.read import as_table
from ..tabular.table import Table
from .kmeans import generator
from .prepare import prepare, prepare_held
from .result import Clustering, model_of, present

_RESTARTS = 4
_MOST_LANDMARKS = 200_000  # more would draw finer borders, in proportionally more time


@dataclass(frozen=True, eq=False)
class SpectralClustering(Clustering):
    """A `Clustering` whose centers are its clusters' means, and whose `assign` gives a new row the
    label of the nearest fitted one.

    Attributes:
        eigenvalues: The k smallest of (D - W) v = λ D v, ascending.
        embedding: Their eigenvectors as columns, with one row per input row; NaN for a skipped one.
            For Dask input, the rows are those of the landmarks, `landmarks`.
        normalized_cut: The sum over clusters of the share of their edges' weight that leaves them.
        k_candidates: The estimate of k and its runners-up; empty where k was given.
        recall: The share of true neighbours found, on a sample; None where the search was exact.
        affinity: Whether the input was a graph. `centers` and `cost` then refer to the embedding.
        landmarks: The input rows that the graph was made of, where the rows were not in memory.
    """

    eigenvalues: Floats
    embedding: Matrix = field(repr=False)
    normalized_cut: float
    k_candidates: tuple[int, ...]
    recall: float | None = None
    affinity: bool = False
    landmarks: Indices | None = field(default=None, repr=False)

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        if self.affinity:
            raise UsageError("A fit with --affinity has no features to compare new rows with.")
        return super().assign(X, threads)


def fit_spectral(
    X: Any,
    k: int | None = None,
    *,
    knn: int = 10,
    sigma: float | None = None,
    mutual: bool = False,
    affinity: bool = False,
    method: str = "kmeans++",
    trials: Trials | None = None,
    max_iter: int | None = None,
    restarts: int | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    weights: Any = None,
    scale: str = "none",
    metric: str = "euclidean",
    missing: str = "skip",
    random_state: int | None = 0,
    threads: int | None = None,
) -> SpectralClustering:
    """Cluster rows by the eigenvectors of their neighbour graph, which follows any shape.

    Args:
        X: Rows of numbers, as for `fit_kmeans`, which also explains the options not listed here.
        k: The number of clusters. None estimates it.
        knn: Join each row to this many nearest others; 0 joins all pairs.
        sigma: The width of the Gaussian weights, after `scale` and `metric`. It selects the classic
            pipeline; without it the graph tunes itself.
        mutual: Join two rows only if each is among the other's nearest.
        affinity: `X` is the graph: a symmetric matrix of similarities, dense or SciPy sparse.
        method: The seeder of the k-means on the eigenvectors, which `trials`, `max_iter` and
            `restarts` also apply to.

    Raises:
        UsageError: An option is wrong. Messages spell options as the command does.
        DataError: The data cannot be clustered.
    """
    k = None if k is None else whole_number(k, "-k")
    options, classic = GraphOptions(knn, sigma, mutual), sigma is not None
    restarts = _RESTARTS if restarts is None else restarts
    plan = Plan(method, trials, refine="kmeans2", max_iter=max_iter, restarts=restarts)
    how = Method(plan, generator(random_state), classic, PRECISE if classic or affinity else ROUGH)
    for_points = {
        "--sigma": classic,
        "--mutual": mutual,
        "--columns": columns,
        "--exclude": exclude,
        "--scale": scale != "none",
        "--metric": metric != "euclidean",
    }
    if affinity and (given := [flag for flag, used in for_points.items() if used]):
        raise UsageError(f"{given[0]} applies to points, and --affinity gives a graph: drop one.")
    preparation = Preparation(
        columns=columns,
        exclude=exclude,
        weights=weights,
        scale=scale,
        metric=metric,
        missing=missing,
    )
    with thread_limit(threads):
        if affinity:
            return _fit_graph(X, k, weights, how)
        data = prepare(X, preparation)
        if isinstance(data, ShardedPoints):
            return _fit_landmarks(data, k, options, how)
        assert isinstance(data, HeldTable)
        return _fit_points(data, k, options, how)


def _fit_points(
    data: HeldTable, k: int | None, options: GraphOptions, how: Method
) -> SpectralClustering:
    points = data.held.points
    found = cut_points(points, k, options, how, data.space.unit)
    # Unless repeats abound, all rows serve as anchors, which spares a copy of them.
    anchors = slice(None) if 2 * len(found.distinct) > len(points) else found.distinct
    nodes = np.full(data.rows, -1)
    nodes[data.held.numbers(np.arange(len(points)))] = found.nodes
    if len(data.idle):
        nodes[data.idle] = found.nodes[anchors][anchor_finder(points.rows[anchors])(data.idle_rows)]
    result = _result(data, found.cut, nodes, _embedding(found.cut, nodes), anchors, k)
    return replace(result, recall=found.recall)


def _fit_landmarks(
    data: ShardedPoints, k: int | None, options: GraphOptions, how: Method
) -> SpectralClustering:
    """Fit a weighted sample, and give each row the label of the nearest row in that."""
    most = data.budget.sample_rows(spectral_row_bytes(data.width, 8))
    points, landmarks = data.sample(min(most, _MOST_LANDMARKS), how.rng)
    table, no_rows = replace(data.table, values=points.rows), np.empty(0, np.intp)
    held = HeldTable(Sample(points), table, data.space, no_rows, points.rows[:0])
    fit = _fit_points(held, k, options, how)
    solution = Solution(fit.model.centers, no_rows, fit.cost, fit.iterations, fit.converged)
    totals, notes = data.labels(fit.model, solution).totals(), fit.notes
    model = replace(fit.model, centers=totals.means(fit.model.centers, data.space.spherical))
    if len(points) < len(data):
        notes += (
            f"The graph and its cut are those of {len(points):,} weighted landmarks, and "
            "each row took the label of its nearest landmark.",
        )
    whole = present(data, model, replace(solution, notes=notes, masses=totals.weights))
    return replace(fit, **vars(whole), landmarks=landmarks)


def _fit_graph(X: Any, k: int | None, weights: Any, how: Method) -> SpectralClustering:
    if not issparse(X):
        table = as_table(X) if isinstance(X, Table) else as_table(np.asarray(X))
        X, weights = table.values, table.weights if weights is None else weights
    similarities = checked_similarities(X)
    masses = np.zeros(similarities.shape[0])
    weighed = prepare_held(masses, Preparation(weights=weights)).held
    masses[weighed.numbers(np.arange(len(weighed.points)))] = weighed.points.weights
    graph, nodes = given_graph(similarities, masses)
    cut = cut_graph(graph, k, how)
    if unlinked := np.count_nonzero(nodes < 0):
        cut = replace(
            cut, notes=(f"Rows linked to no other are skipped: {unlinked:,}.", *cut.notes)
        )
    embedding = _embedding(cut, nodes)
    names = tuple(f"v{number + 1}" for number in range(embedding.shape[1]))
    data = prepare_held(Table(embedding, names, named=True), Preparation(weights=masses))
    return replace(_result(data, cut, nodes, embedding, slice(None), k), affinity=True)


def _embedding(cut: Cut, nodes: Indices) -> Matrix:
    embedding = cut.spectrum.vectors[nodes]
    embedding[nodes < 0] = np.nan
    return embedding


def _result(
    data: HeldTable,
    cut: Cut,
    nodes: Indices,
    embedding: Matrix,
    anchors: Indices | slice,
    asked: int | None,
) -> SpectralClustering:
    """`nodes` holds each input row's node in the cut."""
    points, partition, k = data.held.points, cut.partition, len(cut.spectrum.values)
    labels = partition.labels[nodes if data.held.rows is None else nodes[data.held.rows]]
    centers = cluster_means(points, labels, k)
    cost = float(points.weights @ own_distances(points.rows, centers, labels))
    notes = cut.notes
    if asked and k < asked:
        notes += (f"Only {k} of the rows are distinct, so k is {k}, not {asked}.",)
    converged = partition.converged and cut.spectrum.converged
    solution = Solution(centers, labels, cost, partition.iterations, converged, notes=notes)
    model = model_of(data, centers, (points.rows[anchors], labels[anchors]))
    return SpectralClustering(
        **vars(present(data, model, solution)),
        eigenvalues=cut.spectrum.values,
        embedding=embedding,
        normalized_cut=cut.normalized_cut,
        k_candidates=cut.k_candidates,
    )
