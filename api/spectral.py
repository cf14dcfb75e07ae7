"""Spectral clustering of arrays, DataFrames and similarity matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..geometry.arrays import Floats, Indices, Matrix
from ..geometry.distances import own_distances
from ..geometry.errors import UsageError, whole_number
from ..geometry.threads import thread_limit
from ..geometry.totals import cluster_means
from ..kmeans.plan import Plan
from ..kmeans.solution import Solution
from ..partitioned.table import is_partitioned
from ..seeding.contract import Trials
from ..spectral.cut import Cut, Method, cut_graph
from ..spectral.eigen import PRECISE, ROUGH
from ..spectral.extend import anchor_finder
from ..spectral.given import checked_similarities, given_graph
from ..spectral.pipeline import GraphOptions, cut_points
from ..tabular.read import as_table
from ..tabular.table import Table
from .kmeans import generator
from .prepare import Prepared, prepare
from .result import Clustering, present

_RESTARTS = 4


@dataclass(frozen=True, eq=False)
class SpectralClustering(Clustering):
    """A `Clustering` whose centers are its clusters' means, and whose `assign` gives a new row the
    label of the nearest fitted one.

    Attributes:
        eigenvalues: The k smallest of (D - W) v = λ D v, ascending.
        embedding: Their eigenvectors as columns, with one row per input row; NaN for a skipped one.
            For Dask input, the rows are those of the landmarks, `census.sample_rows`.
        normalized_cut: The sum over clusters of the share of their edges' weight that leaves them.
        k_candidates: The estimate of k and its runners-up; empty where k was given.
        recall: The share of true neighbours found, on a sample; None where the search was exact.
        affinity: Whether the input was a graph. `centers` and `cost` then refer to the embedding.
    """

    eigenvalues: Floats
    embedding: Matrix = field(repr=False)
    normalized_cut: float
    k_candidates: tuple[int, ...]
    recall: float | None = None
    affinity: bool = False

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
    with thread_limit(threads):
        if affinity:
            return _fit_graph(X, k, weights, how)
        reading = weights, scale, metric, missing, columns, exclude
        if is_partitioned(X):
            from .partitioned import fit_landmarks, prepare_shards

            fit = partial(_fit_points, k=k, options=options, how=how)
            return fit_landmarks(prepare_shards(X, *reading), fit, how.rng)
        prepared = prepare(X, *reading)
        return _fit_points(prepared, k, options, how)


def _fit_points(
    prepared: Prepared, k: int | None, options: GraphOptions, how: Method
) -> SpectralClustering:
    points = prepared.points
    found = cut_points(points, k, options, how, prepared.space.unit)
    # Unless repeats abound, all rows serve as anchors, which spares a copy of them.
    anchors = slice(None) if 2 * len(found.distinct) > len(points) else found.distinct
    nodes = np.full(len(prepared.fitted), -1)
    nodes[prepared.fitted] = found.nodes
    if len(prepared.idle_rows):
        nearest = anchor_finder(points.rows[anchors])(prepared.idle_rows)
        nodes[prepared.usable & ~prepared.fitted] = found.nodes[anchors][nearest]
    result = _result(prepared, found.cut, nodes, _embedding(found.cut, nodes), anchors, k)
    return replace(result, recall=found.recall)


def _fit_graph(X: Any, k: int | None, weights: Any, how: Method) -> SpectralClustering:
    if not issparse(X):
        table = as_table(X) if isinstance(X, Table) else as_table(np.asarray(X))
        X, weights = table.values, table.weights if weights is None else weights
    similarities = checked_similarities(X)
    weighed = prepare(np.zeros(similarities.shape[0]), weights)
    masses = np.zeros(len(weighed.fitted))
    masses[weighed.fitted] = weighed.points.weights
    graph, nodes = given_graph(similarities, masses)
    cut = cut_graph(graph, k, how)
    if unlinked := np.count_nonzero(nodes < 0):
        cut = replace(
            cut, notes=(f"Rows linked to no other are skipped: {unlinked:,}.", *cut.notes)
        )
    embedding = _embedding(cut, nodes)
    names = tuple(f"v{number + 1}" for number in range(embedding.shape[1]))
    prepared = prepare(Table(embedding, names, named=True), masses)
    return replace(_result(prepared, cut, nodes, embedding, slice(None), k), affinity=True)


def _embedding(cut: Cut, nodes: Indices) -> Matrix:
    embedding = cut.spectrum.vectors[nodes]
    embedding[nodes < 0] = np.nan
    return embedding


def _result(
    prepared: Prepared,
    cut: Cut,
    nodes: Indices,
    embedding: Matrix,
    anchors: Indices | slice,
    asked: int | None,
) -> SpectralClustering:
    """`nodes` holds each input row's node in the cut."""
    points, partition, k = prepared.points, cut.partition, len(cut.spectrum.values)
    labels = partition.labels[nodes[prepared.fitted]]
    centers = cluster_means(points, labels, k)
    cost = float(points.weights @ own_distances(points.rows, centers, labels))
    notes = cut.notes
    if asked and k < asked:
        notes += (f"Only {k} of the rows are distinct, so k is {k}, not {asked}.",)
    converged = partition.converged and cut.spectrum.converged
    solution = Solution(centers, labels, cost, partition.iterations, converged, notes=notes)
    return SpectralClustering(
        **vars(present(prepared, solution, anchors=anchors)),
        eigenvalues=cut.spectrum.values,
        embedding=embedding,
        normalized_cut=cut.normalized_cut,
        k_candidates=cut.k_candidates,
    )
