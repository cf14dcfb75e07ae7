"""Cut a graph into k clusters: components first, then eigenvectors, then labels."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.points import Points
from ..kmeans.plan import Plan
from ..kmeans.solve import solve
from ..runtime.arrays import Indices
from .eigen.solve import ROUGH, Accuracy, Spectrum, smallest_eigenpairs
from .graph.coarsen import WORKING_NODES, Level, coarsen
from .graph.components import SPECK, Locate, merge_by_distance, merge_by_size
from .graph.weighted import Graph
from .labels.embedding import Partition, with_k_clusters
from .labels.estimate import MOST_CLUSTERS, rank_counts, vectors_to_estimate
from .labels.labelling import best_partition, full_labels, vectors_wanted

_NODES_PER_VECTOR = 20


@dataclass(frozen=True)
class Method:
    """`classic` labels by plain k-means on the first k eigenvectors."""

    plan: Plan
    rng: np.random.Generator
    classic: bool = False
    accuracy: Accuracy = ROUGH

    @property
    def rough(self) -> Accuracy:
        """The accuracy that is enough to choose k and labels."""
        return replace(ROUGH, dtype=self.accuracy.dtype)


@dataclass(frozen=True)
class Cut:
    """Clusters of nodes, with the graph's first k eigenpairs."""

    partition: Partition
    spectrum: Spectrum
    normalized_cut: float
    k_candidates: tuple[int, ...]
    notes: tuple[str, ...]


def cut_graph(graph: Graph, k: int | None, method: Method, locate: Locate | None = None) -> Cut:
    """Exactly k clusters, or one per node if there are fewer. None estimates k."""
    level = coarsen(graph)
    last, components = level.coarsened_to(0, 0)
    count, notes = len(last.graph), []
    candidates = () if k else _estimate(level, components, method)
    if candidates:
        others = " and ".join(map(str, candidates[1:]))
        notes.append(f"Estimated k = {candidates[0]}{others and f'; runners-up: {others}'}.")
    k = min(k or candidates[0], len(graph))
    if count < k:
        partition, spectrum = _by_eigenvectors(level, k, method)
        spectrum.values[:count] = 0
    else:
        partition = Partition(_by_components(graph, components, k, locate))
        spectrum = _null_space(graph, partition.labels, method)
    if count > k:
        rule = "by distance" if locate else "smallest first"
        notes.append(f"The graph has {count:,} separate components, merged {rule} into {k}.")
    if not spectrum.converged:
        notes.append(
            f"The eigenvectors did not converge (residual {spectrum.residual:.1e}), "
            "so the clusters may be poor."
        )
    normalized_cut = float(graph.merged(partition.labels).conductances.sum())
    return Cut(partition, spectrum, normalized_cut, candidates, tuple(notes))


def _estimate(level: Level, components: Indices, method: Method) -> tuple[int, ...]:
    masses = np.bincount(components, level.graph.sizes)
    if len(masses) >= min(MOST_CLUSTERS, len(level.graph)):
        return (int(np.count_nonzero(masses >= SPECK * masses.max())),)
    count = vectors_to_estimate(len(level.graph), len(masses))
    working = _working_level(level, count)
    rng = method.rng.spawn(1)[0]  # leaves the labels as they would be with k given
    spectrum = smallest_eigenpairs(working, count, method.rough)
    return rank_counts(working, spectrum, len(level.graph), method.plan, rng)


def _working_level(level: Level, vectors: int) -> Level:
    return level.coarsened_to(WORKING_NODES, _NODES_PER_VECTOR * vectors)[0]


def _by_eigenvectors(level: Level, k: int, method: Method) -> tuple[Partition, Spectrum]:
    if method.classic or k == len(level.graph):
        spectrum = smallest_eigenpairs(level, k, method.accuracy)
        points = Points(np.ascontiguousarray(spectrum.vectors), level.graph.sizes)
        fit = solve(points, k, method.plan, method.rng)
        return Partition(with_k_clusters(fit.labels, k), fit.iterations, fit.converged), spectrum
    working = _working_level(level, vectors_wanted(k))
    spectrum = smallest_eigenpairs(working, vectors_wanted(k), method.rough)
    partition = best_partition(working, spectrum, k, method.plan, method.rng)
    if working is level and method.accuracy == method.rough:
        return partition, spectrum.first(k)
    spectrum = smallest_eigenpairs(level, k, method.accuracy, spectrum)
    if working is not level:
        partition = replace(
            partition, labels=full_labels(level, partition.labels, spectrum.vectors)
        )
    return partition, spectrum


def _by_components(graph: Graph, components: Indices, k: int, locate: Locate | None) -> Indices:
    if locate and 1 < k <= components.max():
        return merge_by_distance(components, graph.sizes, k, locate)
    return merge_by_size(components, graph.sizes, k)


def _null_space(graph: Graph, labels: Indices, method: Method) -> Spectrum:
    """Clusters that cut no edge are eigenvectors themselves, of eigenvalue 0."""
    volumes = np.bincount(labels, graph.volumes)
    heights = np.diag(volumes**-0.5).astype(method.accuracy.dtype)
    return Spectrum(np.zeros(len(volumes)), heights[labels])
