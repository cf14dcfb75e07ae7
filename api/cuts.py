"""From prepared rows or a graph to the fields of a spectral clustering."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..features.preparation import Preparation
from ..geometry.distances import own_distances
from ..geometry.points import Points
from ..geometry.totals import cluster_means
from ..kmeans.dataset import Sample
from ..kmeans.plan import Plan
from ..kmeans.solution import Solution
from ..kmeans.solve import solve
from ..neighbours.anchors import anchor_finder
from ..partitioned.budget import spectral_row_bytes
from ..partitioned.dataset import Prepared
from ..partitioned.held import HeldTable
from ..partitioned.points import ShardedPoints
from ..report.fit import Origin
from ..runtime.arrays import Indices, Matrix
from ..spectral.cut import Cut, Method, cut_graph
from ..spectral.graph.given import checked_similarities, given_graph
from ..spectral.pipeline import GraphOptions, cut_distances, cut_points
from ..tabular.graphs import as_graph
from ..tabular.weights import as_weights, check_heaviest
from .prepare import prepare_held
from .result import model_of, present

_MOST_LANDMARKS = 200_000  # more would draw finer borders, in proportionally more time
_SCOUTS, _ROUGH_CENTERS = 5000, 32


@dataclass(frozen=True)
class Job:
    k: int | None
    options: GraphOptions
    method: Method
    origin: Origin


def fit_rows(data: Prepared, job: Job) -> dict[str, Any]:
    """Rows that are not in the graph take the label of the nearest that is."""
    sample = data.held or _landmarks(data, job)
    points = sample.points
    found = cut_points(points, job.k, job.options, job.method, data.space.unit)
    # Unless repeats abound, all rows serve as anchors, which spares a copy of them.
    anchors = slice(None) if 2 * len(found.distinct) > len(points) else found.distinct
    nodes, landmarks = found.nodes, sample.rows
    if isinstance(data, HeldTable) and not data.is_sample:
        nodes, landmarks = np.full(data.source.rows, -1), None
        nodes[sample.numbers(np.arange(len(points)))] = found.nodes
        if len(data.idle):
            nearest = anchor_finder(points.rows[anchors])(data.idle_rows)
            nodes[data.idle] = found.nodes[anchors][nearest]
    fields = _fields(data, points, found.cut, found.nodes, anchors, job)
    embedding = _embedding(found.cut, nodes)
    return fields | {"embedding": embedding, "recall": found.recall, "landmarks": landmarks}


def _landmarks(data: Prepared, job: Job) -> Sample:
    assert isinstance(data, ShardedPoints)
    most = data.budget.sample_rows(spectral_row_bytes(data.width, 8))
    rng = job.method.rng
    if len(data) <= (size := min(most, _MOST_LANDMARKS)):
        return data.sample(size, rng)
    # Drawn about rough centers, a rare cluster gets enough landmarks not to pass for outliers.
    scouts = data.sample(min(size, _SCOUTS), rng).points
    rough = solve(scouts, _ROUGH_CENTERS, Plan(refine="kmeans2", max_iter=3), rng)
    return data.sample(size, rng, rough.centers)


def fit_graph(X: Any, job: Job, weights: Any, affinity: bool) -> dict[str, Any]:
    """The points are the rows of the embedding."""
    table = as_graph(X, edges=affinity)
    if weights is not None:
        table = replace(table, weights=as_weights(weights, table.rows))
    check_heaviest((masses := table.masses()).max())
    if affinity:
        graph, nodes = given_graph(checked_similarities(table.values), masses)
        cut = cut_graph(graph, job.k, job.method)
    else:
        found = cut_distances(table.values, masses, job.k, job.options, job.method)
        cut, nodes = found.cut, found.nodes
    if unlinked := np.count_nonzero(nodes < 0):
        cut = replace(
            cut, notes=(f"Rows linked to no other are skipped: {unlinked:,}.", *cut.notes)
        )
    embedding = _embedding(cut, nodes)
    names = tuple(f"v{number + 1}" for number in range(embedding.shape[1]))
    table = replace(table, values=embedding, columns=names, named=True)
    data = prepare_held(table, Preparation(raw=True, scale="none"))
    own = nodes if data.held.rows is None else nodes[data.held.rows]
    fields = _fields(data, data.held.points, cut, own, slice(None), job)
    return fields | {"embedding": embedding, "affinity": True}


def _embedding(cut: Cut, nodes: Indices) -> Matrix:
    embedding = cut.spectrum.vectors[nodes]
    embedding[nodes < 0] = np.nan
    return embedding


def _fields(
    data: Prepared, points: Points, cut: Cut, nodes: Indices, anchors: Indices | slice, job: Job
) -> dict[str, Any]:
    """`nodes` holds each point's node in the cut."""
    partition, k, notes = cut.partition, len(cut.spectrum.values), cut.notes
    labels = partition.labels[nodes]
    centers = cluster_means(points, labels, k)
    cost = float(points.weights @ own_distances(points.rows, centers, labels))
    if job.k and k < job.k:
        notes += (f"Only {k} of the rows are distinct, so k is {k}, not {job.k}.",)
    if len(points) < len(data):
        notes += (
            f"The graph and its cut are those of {len(points):,} weighted landmarks, and "
            "each row took the label of its nearest landmark.",
        )
    converged = partition.converged and cut.spectrum.converged
    solution = Solution(centers, labels, cost, partition.iterations, converged, notes=notes)
    model = model_of(data, solution, (points.rows[anchors], labels[anchors]))
    if isinstance(data, ShardedPoints):
        totals = data.labels(model, solution).totals()
        model = replace(model, centers=totals.means(centers, data.space.spherical))
        solution = replace(solution, masses=totals.weights)
    return vars(present(data, model, solution, job.origin)) | {
        "eigenvalues": cut.spectrum.values,
        "normalized_cut": cut.normalized_cut,
        "k_candidates": cut.k_candidates,
    }
