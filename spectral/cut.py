"""Cut a graph into k clusters: by components or eigenvectors, unless centers do better."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.points import Points
from ..kmeans.plan import Plan
from ..kmeans.solve import solve
from ..runtime.arrays import Indices
from ..runtime.memory import require_memory
from ..runtime.notes import Note
from .centers.candidates import CenteredClusters, better_candidate
from .centers.nodes import Placed, Positions
from .count import likeliest_counts
from .eigen.solve import ROUGH, Accuracy, Spectrum, bytes_needed, smallest_eigenpairs
from .graph.coarsen import Level, coarsen
from .graph.components import Locate, merge_by_distance, merge_by_size
from .graph.weighted import Graph
from .labels.borders import lifted
from .labels.embedding import NodeLabels, with_k_clusters
from .labels.labelling import best_partition, full_labels, vectors_wanted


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

    partition: NodeLabels
    spectrum: Spectrum
    normalized_cut: float
    k_candidates: tuple[int, ...]
    notes: tuple[Note, ...]


def cut_graph(
    graph: Graph,
    k: int | None,
    method: Method,
    locate: Locate | None = None,
    positions: Positions | None = None,
) -> Cut:
    """Exactly k clusters, or one per node if there are fewer. None estimates k."""
    level = coarsen(graph)
    last, components = level.coarsened_to(0, 0)
    count, notes = len(last.graph), []
    placed = Placed(positions, *level.working(1)) if positions and len(graph) > 1 else None
    candidates: tuple[int, ...] = ()
    if not k:
        rng = method.rng.spawn(1)[0]  # leaves the labels as they would be with k given
        candidates = likeliest_counts(
            level, placed, method.plan, method.rough, rng, not method.classic
        )
        others = " and ".join(map(str, candidates[1:]))
        runners_up = f"; runners-up: {others}" if others else ""
        notes.append(f"Estimated k = {candidates[0]}{runners_up}.")
    k = min(k or candidates[0], len(graph))
    require_memory(
        bytes_needed(len(graph), k, method.accuracy),
        f"Finding {k:,} eigenvectors of {len(graph):,} nodes",
        "Ask for fewer clusters, or use k-means.",
    )
    working, places = level.working(vectors_wanted(k))
    if placed and placed.level is not working:
        placed = Placed(placed.positions, working, places)
    if count < k:
        partition, spectrum = _by_eigenvectors(level, working, k, method, placed)
        spectrum.values[:count] = 0
    else:
        partition = NodeLabels(_by_components(graph, components, k, locate))
        spectrum = _null_space(graph, partition.labels, method)
        if placed and (across := _across_components(level, partition, placed, method)):
            partition = across
        elif count > k:
            rule = "by distance" if locate else "smallest first"
            notes.append(f"The graph has {count:,} separate components, merged {rule} into {k}.")
    if not spectrum.converged:
        notes.append(
            f"The eigenvectors did not converge (residual {spectrum.residual:.1e}), "
            "so the clusters may be poor."
        )
    normalized_cut = float(graph.merged(partition.labels).conductances.sum())
    return Cut(partition, spectrum, normalized_cut, candidates, tuple(map(Note, notes)))


def _by_eigenvectors(
    level: Level, working: Level, k: int, method: Method, placed: Placed | None
) -> tuple[NodeLabels, Spectrum]:
    if method.classic or k == len(level.graph):
        spectrum = smallest_eigenpairs(level, k, method.accuracy)
        points = Points(np.ascontiguousarray(spectrum.vectors), level.graph.sizes)
        fit = solve(points, k, method.plan, method.rng)
        return NodeLabels(with_k_clusters(fit.labels, k), fit.iterations, fit.converged), spectrum
    spectrum = smallest_eigenpairs(working, vectors_wanted(k), method.rough)
    partition = best_partition(working, spectrum, k, method.plan, method.rng, is_alone=not placed)
    if placed and (
        candidate := better_candidate(placed, partition.labels, method.plan, method.rng)
    ):
        partition = _for_all_nodes(level, placed, candidate)
    if working is level and method.accuracy == method.rough:
        return partition, spectrum.first(k)
    spectrum = smallest_eigenpairs(level, k, method.accuracy, spectrum)
    if len(partition.labels) < len(level.graph):
        labels = full_labels(level, partition.labels, spectrum.vectors)
        partition = replace(partition, labels=labels)
    return partition, spectrum


def _by_components(graph: Graph, components: Indices, k: int, locate: Locate | None) -> Indices:
    if locate and 1 < k <= components.max():
        return merge_by_distance(components, graph.sizes, k, locate)
    return merge_by_size(components, graph.sizes, k)


def _across_components(
    level: Level, whole: NodeLabels, placed: Placed, method: Method
) -> NodeLabels | None:
    """Better clusters, where components may be a column's levels or clumps of near repeats."""
    if not (
        whole.labels.any()
        and (placed.positions.has_discrete_column or placed.positions.directional)
    ):
        return None
    labels = np.empty(len(placed.level.graph), whole.labels.dtype)
    labels[placed.places] = whole.labels
    candidate = better_candidate(placed, labels, method.plan, method.rng)
    if candidate and placed.level.graph.merged(candidate.partition.labels).edges.nnz:
        return _for_all_nodes(level, placed, candidate)
    return None


def _for_all_nodes(level: Level, placed: Placed, candidate: CenteredClusters) -> NodeLabels:
    if not placed.coarse:
        return candidate.partition
    if not candidate.mixture:
        return replace(candidate.partition, labels=lifted(level, candidate.partition.labels))
    labels = candidate.mixture.label(placed.positions.rows)[placed.positions.order]
    return NodeLabels(with_k_clusters(labels, len(candidate.mixture.centers)))


def _null_space(graph: Graph, labels: Indices, method: Method) -> Spectrum:
    """Clusters that cut no edge are eigenvectors themselves, of eigenvalue 0."""
    volumes = np.bincount(labels, graph.volumes)
    heights = np.diag(volumes**-0.5).astype(method.accuracy.dtype)
    return Spectrum(np.zeros(len(volumes)), heights[labels])
