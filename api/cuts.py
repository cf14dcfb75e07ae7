"""From prepared rows or a graph to a spectral clustering."""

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
from ..labelling.anchors import NearestAnchor
from ..partitioned.budget import spectral_row_bytes
from ..partitioned.labels import Labels
from ..partitioned.prepared import Prepared
from ..report.fit import GraphFit, Origin
from ..runtime.arrays import Indices, Matrix
from ..runtime.notes import Note
from ..spectral.cut import Cut, Method, cut_graph
from ..spectral.graph.given import checked_similarities, given_graph
from ..spectral.pipeline import GraphOptions, cut_distances, cut_points
from ..tabular.graphs import as_graph
from ..tabular.options import ReadOptions
from .prepare import prepare
from .result import SpectralClustering, model_of

_MOST_LANDMARKS = 200_000  # more would draw finer borders, in proportionally more time
_PILOT_ROWS, _PILOT_CENTERS = 5000, 32  # of a rough fit that takes a few milliseconds


@dataclass(frozen=True)
class SpectralJob:
    k: int | None
    options: GraphOptions
    method: Method
    origin: Origin


def fit_rows(data: Prepared, job: SpectralJob) -> SpectralClustering:
    """Rows that are not in the graph take the label of the nearest that is."""
    sample = data.points.in_memory or _landmarks(data, job)
    points = sample.points
    found = cut_points(points, job.k, job.options, job.method, data.space.unit)
    # Unless repeats abound, all rows serve as anchors, which spares a copy of them.
    anchors = slice(None) if 2 * len(found.distinct) > len(points) else found.distinct
    labels = found.cut.partition.labels[found.nodes]
    rule, nodes = NearestAnchor(points.rows[anchors], labels[anchors]), found.nodes
    if data.is_whole and sample.rows is not None:
        nodes = np.full(data.source.rows, -1)
        nodes[sample.rows] = found.nodes
        rows = data.source.projection
        if rows and (unfitted := rows.usable & ~rows.fitted).any():
            nodes[unfitted] = found.nodes[anchors][rule.nearest(rows.rows[unfitted])[:, 0]]
    landmarks = None if data.is_whole else sample.rows
    graph = replace(_graph_fit(found.cut, nodes), recall=found.recall, landmarks=landmarks)
    return _clustering(data, points, labels, rule, found.cut, graph, job)


def fit_graph(X: Any, job: SpectralJob, reading: ReadOptions, affinity: bool) -> SpectralClustering:
    """`X` holds similarities if `affinity`, or else distances. The points are the embedding."""
    table = as_graph(X, reading, edges=affinity)
    if affinity:
        graph, nodes = given_graph(checked_similarities(table.values))
        cut = cut_graph(graph, job.k, job.method)
    else:
        found = cut_distances(table.values, job.k, job.options, job.method)
        cut, nodes = found.cut, found.nodes
    if unlinked := np.count_nonzero(nodes < 0):
        note = Note(f"Rows linked to no other are skipped: {unlinked:,}.")
        cut = replace(cut, notes=(note, *cut.notes))
    fitted = replace(_graph_fit(cut, nodes), is_given=True)
    names = tuple(f"v{number + 1}" for number in range(fitted.embedding.shape[1]))
    table = replace(table, values=fitted.embedding, columns=names, named=True)
    data = prepare(table, Preparation(raw=True))
    points, labels = data.shown.points, cut.partition.labels[nodes[nodes >= 0]]
    return _clustering(data, points, labels, NearestAnchor(points.rows, labels), cut, fitted, job)


def _landmarks(data: Prepared, job: SpectralJob) -> Sample:
    assert data.source.budget
    points, rng = data.points, job.method.rng
    size = min(data.source.budget.sample_rows(spectral_row_bytes(points.width, 8)), _MOST_LANDMARKS)
    if len(points) <= size:
        return points.sample(size, rng)
    # Drawn about rough centers, a rare cluster gets enough landmarks not to pass for outliers.
    pilot = points.sample(min(size, _PILOT_ROWS), rng).points
    rough = solve(pilot, _PILOT_CENTERS, Plan(refine="kmeans2", max_iter=3), rng)
    return points.sample(size, rng, rough.centers)


def _graph_fit(cut: Cut, nodes: Indices) -> GraphFit:
    """`nodes` has each row's node in the cut, or -1."""
    embedding: Matrix = cut.spectrum.vectors[nodes]
    embedding[nodes < 0] = np.nan
    return GraphFit(cut.spectrum.values, embedding, cut.normalized_cut)


def _clustering(
    data: Prepared,
    points: Points,
    labels: Indices,
    rule: NearestAnchor,
    cut: Cut,
    graph: GraphFit,
    job: SpectralJob,
) -> SpectralClustering:
    k, notes = len(cut.spectrum.values), list(cut.notes)
    centers = cluster_means(points, labels, k)
    cost = float(points.weights @ own_distances(points.rows, centers, labels))
    if job.k and k < job.k:
        notes.append(Note(f"Only {k} of the rows are distinct, so k is {k}, not {job.k}."))
    if len(points) < len(data.points):
        notes.append(
            Note(
                f"The graph and its cut are those of {len(points):,} weighted landmarks, and "
                "each row took the label of its nearest landmark."
            )
        )
    steps, converged = cut.partition.iterations, cut.partition.converged and cut.spectrum.converged
    solution = Solution(centers, labels, cost, steps, converged, notes=tuple(notes), rule=rule)
    model = model_of(data, solution)
    if not data.points.in_memory:
        totals = Labels.of(data, model, solution).totals()
        model = replace(model, centers=totals.means(centers, data.space.spherical))
        solution = replace(solution, masses=totals.weights)
    origin = job.origin._replace(k_candidates=cut.k_candidates)
    return replace(SpectralClustering.of(data, model, solution, origin), graph=graph)
