"""Cluster a graph or distances that the user brings."""

import html
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..features.preparation import Preparation
from ..labelling.anchors import NearestAnchor
from ..labelling.cluster_map import ClusterMap
from ..labelling.numbering import by_size, first_rows, renumbered
from ..partitioned.labels import Labels
from ..report.fit import Eigenpairs, Network
from ..report.networks import NetworkFindings
from ..runtime.arrays import Indices
from ..runtime.errors import UsageError
from ..runtime.threads import thread_limit
from ..spectral.count import gathered
from ..spectral.cut import Cut, cut_network
from ..spectral.graph.given import checked_similarities, given_graph
from ..spectral.pipeline import cut_distances
from ..tabular.graphs import as_graph
from ..tabular.options import ReadOptions
from ..tabular.table import Table
from .cuts import SpectralJob, clustering_of, graph_fit, shortage_notes
from .groups import Groups, group_map, most_automatic
from .prepare import prepare
from .result import SpectralClustering


class GraphClustering(SpectralClustering):
    """Its rows have no features, so `centers` and `cost` refer to the embedding.

    That takes far longer than the labels, and is found only when something asks for it.
    """

    _head: Table
    _map: ClusterMap
    _embed: Callable[[], SpectralClustering]

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    @property
    def head(self) -> Table:
        return self._head

    @property
    def centers(self) -> Any:
        return self._embedded.centers

    @property
    def cost(self) -> float:
        return self._embedded.cost

    @cached_property
    def labelling(self) -> Labels:
        labelling = self._embedded.labelling
        return replace(labelling, model=replace(labelling.model, map=self._map))

    @property
    def clusters(self) -> Indices:
        return self._map.clusters(self.k)

    @property
    def groups(self) -> Indices | None:
        return self._map.groups

    @cached_property
    def findings(self) -> NetworkFindings:
        return NetworkFindings(self)

    @property
    def nodes(self) -> list[str]:
        """The nodes' names, in the order of the labels."""
        return self.findings.names(slice(None))

    def added(self, extras: Collection[str] = ()) -> Iterator[dict[str, Any]]:
        return super().added(extras) if extras else iter([self._map.columns(self.labels)])

    def group_of(self, labels: Indices) -> Indices:
        return self._map.group_of(labels)

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        raise UsageError(
            "A fit of a graph or of distances has no features to compare new rows with."
        )

    def _score(self) -> str:
        return f"modularity {self.modularity:z.3f}"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    @cached_property
    def _embedded(self) -> SpectralClustering:
        with thread_limit(None):
            return self._embed()


def fit_graph(
    X: Any, job: SpectralJob, reading: ReadOptions, affinity: bool, groups: Groups
) -> GraphClustering:
    """`X` holds similarities if `affinity`, or else distances."""
    table, notes = as_graph(X, reading, edges=affinity), []
    if affinity:
        graph, nodes, unlinked = given_graph(checked_similarities(table.values), job.k)
        cut, edges = cut_network(graph, job.k, job.method), graph.edges.nnz // 2 + unlinked.edges
        notes += unlinked.notes
    else:
        found = cut_distances(table.values, job.k, job.options, job.method)
        cut, nodes, edges = found.cut, found.nodes, None
    k, own = len(cut.clusters), np.where(nodes < 0, -1, cut.winner.labels[nodes])
    sizes = np.bincount(own + 1, minlength=k + 1)[1:]
    order = by_size(sizes, first_rows(own, k))
    labels, sizes = renumbered(own, order), sizes[order]
    notes += [*cut.notes, *shortage_notes(k, job)]
    gathering = ClusterMap()
    if groups is not None:
        number = None if groups == "auto" else min(groups, k)
        own_groups = gathered(cut.clusters, number, most_automatic(k))[order]
        gathering, remarks = group_map(own_groups, sizes, groups)
        notes += remarks
    network = Network(edges, cut.embedding.graph.strengths[nodes])
    fitted = replace(graph_fit(cut, nodes), network=network)
    table = replace(table, values=np.empty((table.rows, 0)))  # the matrix may be the caller's
    return GraphClustering(
        labels=labels,
        sizes=sizes,
        iterations=cut.winner.iterations,
        converged=cut.winner.converged,
        seed_rows=None,
        outlier_rows=0,
        skipped_rows=len(labels) - int(sizes.sum()),
        filled_cells=0,
        method_notes=tuple(notes),
        origin=job.origin._replace(k_candidates=cut.k_candidates),
        graph=fitted,
        _head=table,
        _map=gathering,
        _embed=partial(_embedded, table, fitted.eigenpairs, labels[labels >= 0], cut, job),
    )


def _embedded(
    table: Table, eigenpairs: Eigenpairs, labels: Indices, cut: Cut, job: SpectralJob
) -> SpectralClustering:
    """The same clusters, as a fit whose rows are the eigenvectors'."""
    names = tuple(f"v{number + 1}" for number in range(len(cut.clusters)))
    table = replace(table, values=eigenpairs.vectors, columns=names, named=True)
    data = prepare(table, Preparation(raw=True))
    points = data.shown.points
    rule = NearestAnchor(points.rows, labels)
    return clustering_of(data, points, labels, rule, cut, job, renumber=False)
