"""From prepared rows to a spectral clustering."""

from dataclasses import dataclass, replace

import numpy as np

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
from ..runtime.arrays import Indices
from ..runtime.notes import Note
from ..spectral.cut import Cut, Method
from ..spectral.eigen.embedding import RowEigenpairs
from ..spectral.pipeline import GraphOptions, cut_points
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
    labels = found.cut.winner.labels[found.nodes]
    rule, nodes = NearestAnchor(points.rows[anchors], labels[anchors]), found.nodes
    if data.is_whole and sample.rows is not None:
        nodes = np.full(data.source.rows, -1)
        nodes[sample.rows] = found.nodes
        rows = data.source.projection
        if rows and (unfitted := rows.usable & ~rows.fitted).any():
            nodes[unfitted] = found.nodes[anchors][rule.nearest(rows.rows[unfitted])[:, 0]]
    landmarks = None if data.is_whole else sample.rows
    graph = replace(graph_fit(found.cut, nodes), recall=found.recall, landmarks=landmarks)
    fit = clustering_of(data, points, labels, rule, found.cut, job)
    notes = fit.method_notes
    if (recall := found.recall) is not None:
        text = f"The neighbour search was approximate: it found {recall:.0%} of them on a sample."
        notes = (Note(text), *notes)
    return replace(fit, graph=graph, method_notes=notes)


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


def graph_fit(cut: Cut, nodes: Indices) -> GraphFit:
    """`nodes` has each row's node in the cut, or -1."""
    clusters = cut.clusters
    modularity = clusters.modularity(np.arange(len(clusters)))
    eigenpairs = RowEigenpairs(cut.embedding, nodes)
    return GraphFit(eigenpairs, float(clusters.conductances.sum()), modularity)


def shortage_notes(k: int, job: SpectralJob) -> list[Note]:
    if not job.k or k == job.k:
        return []
    return [Note(f"Only {k} of the rows are distinct, so k is {k}, not {job.k}.")]


def clustering_of(
    data: Prepared,
    points: Points,
    labels: Indices,
    rule: NearestAnchor,
    cut: Cut,
    job: SpectralJob,
    renumber: bool = True,
) -> SpectralClustering:
    k = len(cut.clusters)
    notes = [*cut.notes, *shortage_notes(k, job)]
    centers = cluster_means(points, labels, k)
    cost = float(points.weights @ own_distances(points.rows, centers, labels))
    if len(points) < len(data.points):
        notes.append(
            Note(
                f"The graph and its cut are those of {len(points):,} weighted landmarks, and "
                "each row took the label of its nearest landmark."
            )
        )
    steps, converged = cut.winner.iterations, cut.winner.converged
    solution = Solution(centers, labels, cost, steps, converged, notes=tuple(notes), rule=rule)
    model = model_of(data, solution)
    if not data.points.in_memory:
        totals = Labels.of(data, model, solution).totals()
        model = replace(model, centers=totals.means(centers, data.space.spherical))
        solution = replace(solution, masses=totals.weights)
    origin = job.origin._replace(k_candidates=cut.k_candidates)
    return SpectralClustering.of(data, model, solution, origin, renumber)
