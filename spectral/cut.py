"""Cut a graph into k clusters: make the candidates, and keep the best."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..geometry.points import Points
from ..kmeans.plan import Plan
from ..kmeans.solve import solve
from ..runtime.notes import Note
from ..runtime.progress import announce, listening
from .candidates import Candidate, Way, best_candidate
from .centers.fits import mixtures_of, smoothed_kmeans
from .centers.nodes import Placed, Positions
from .communities.hierarchy import Communities
from .count import network_counts, point_counts
from .eigen.embedding import Embedding
from .eigen.solve import ROUGH, Accuracy
from .graph.borders import lifted, redrawn
from .graph.coarsen import Level, coarsen
from .graph.components import Locate, merge_by_distance
from .graph.weighted import Graph, with_k_clusters

# The communities of points are found at a level of about so many nodes, and then redrawn. From 250
# nodes to all of them the scores are alike, and a small level needs no compiled loops.
_COARSE_NODES, _NODES_PER_CLUSTER = 1000, 8
_THIN_CUT = 0.01  # of the weight; smoothing would blur the shapes that so thin a cut follows
_FINE_RESOLUTION = 4  # cuts each cluster in parts, which shows how thick its own cuts are


@dataclass(frozen=True)
class Method:
    """`classic` labels by plain k-means on the first k eigenvectors."""

    plan: Plan
    rng: np.random.Generator
    classic: bool = False
    accuracy: Accuracy = ROUGH


@dataclass(frozen=True)
class Cut:
    """The candidate that won, and the graph with a node for each of its `clusters`."""

    winner: Candidate
    clusters: Graph
    embedding: Embedding
    k_candidates: tuple[int, ...]

    @property
    def notes(self) -> tuple[Note, ...]:
        notes = []
        if self.k_candidates:
            others = " and ".join(map(str, self.k_candidates[1:]))
            runners_up = f"; runners-up: {others}" if others else ""
            notes.append(f"Estimated k = {self.k_candidates[0]}{runners_up}.")
        if 1 < len(self.clusters) < len(self.winner.labels):
            notes.append(f"The labels come from {self.winner.way}.")
        return tuple(map(Note, notes))


def cut_network(graph: Graph, k: int | None, method: Method) -> Cut:
    """Exactly k clusters, or one per node if there are fewer. None estimates k."""
    runs = (Communities.find(graph, 1, method.rng) for _ in range(method.plan.restarts))
    communities = max(runs, key=lambda run: run.modularity)
    communities = communities.resolved(method.rng).at_least(k or 1, method.rng)
    counts = () if k else network_counts(communities)
    k = min(k or counts[0], len(graph))
    winner, clusters = Candidate(Way.COMMUNITIES, communities.labels), communities.merged
    if k < len(communities):
        modular = Candidate(Way.COMMUNITIES, communities.most_modular(k, method.rng))
        thin = Candidate(Way.THIN_CUTS, communities.thinnest(k, method.rng))
        winner = best_candidate([modular, thin], graph)
        clusters = graph.merged(winner.labels)
    return Cut(winner, clusters, Embedding(graph, k, method.accuracy), counts)


def cut_neighbours(
    graph: Graph, k: int | None, method: Method, locate: Locate, positions: Positions | None
) -> Cut:
    """The same for a graph of nearest rows. The classic pipeline has no use for `positions`."""
    level = coarsen(graph)
    placed = Placed(positions, *level.working(1)) if positions and len(graph) > 1 else None
    # With random numbers of their own, these leave the labels as they would be with k given.
    searching, counting = method.rng.spawn(2)

    @cache
    def communities(fewest: int, run: int) -> Communities:
        if fewest > 1 and len(first := communities(1, run)) >= fewest:
            return first
        coarse = level.coarsened_to(_COARSE_NODES, _NODES_PER_CLUSTER * fewest)[0].graph
        return Communities.find(coarse, _FINE_RESOLUTION, searching).at_least(fewest, searching)

    counts = () if k else point_counts(communities(1, 0), len(graph), placed, method.plan, counting)
    k = min(k or counts[0], len(graph))
    embedding = Embedding(graph, k, method.accuracy)
    winner = _own_cut(level, communities, embedding, method, locate)
    if placed and 1 < k < len(graph):
        winner = _against_centers(level, winner, placed, method)
    return Cut(winner, graph.merged(winner.labels), embedding, counts)


def _own_cut(
    level: Level,
    communities: Callable[[int, int], Communities],
    embedding: Embedding,
    method: Method,
    locate: Locate,
) -> Candidate:
    """The candidate that goes by the graph."""
    graph, k, components = level.graph, embedding.count, level.coarsened_to(0, 0)[1]
    if k in (1, len(graph)):
        return Candidate(Way.THIN_CUTS, np.arange(len(graph)) % k)
    if k <= components.max() + 1:
        return Candidate(Way.PIECES, merge_by_distance(components, graph.sizes, k, locate))
    if method.classic:
        points = Points(np.ascontiguousarray(embedding.spectrum.vectors), graph.sizes)
        fit = solve(points, k, method.plan, method.rng)
        converged = fit.converged and embedding.spectrum.converged
        return Candidate(
            Way.EIGENVECTORS, with_k_clusters(fit.labels, k), fit.iterations, converged
        )
    runs = (communities(k, run).thinnest(k, method.rng) for run in range(method.plan.restarts))
    thinnest = min((redrawn(graph, lifted(level, run)) for run in runs), key=graph.cut_share)
    return Candidate(Way.THIN_CUTS, thinnest)


def _against_centers(level: Level, own: Candidate, placed: Placed, method: Method) -> Candidate:
    """They compete at a working level, and a winner with centers then labels all nodes."""
    announce("comparing with centers")
    k, positions = int(own.labels.max()) + 1, placed.positions
    if own.way is Way.PIECES and not (positions.directional or positions.has_discrete_column):
        return own
    working, places = level.working(k)
    if placed.level is not working:
        placed = Placed(positions, working, places)
    candidates, kept = [replace(own, labels=own.labels[placed.members])], None
    is_thick = working.graph.cut_share(candidates[0].labels) > _THIN_CUT
    with listening(None):
        if not positions.directional:
            mixtures, kept = mixtures_of(placed, k, method.plan, method.rng)
            candidates += mixtures
        if positions.directional or (positions.is_wide and is_thick):
            candidates.append(smoothed_kmeans(placed, k, method.plan, method.rng))
    best = best_candidate(candidates, working.graph, placed, kept)
    if best is candidates[0]:
        return own
    if not (best.mixture and placed.coarse):
        return replace(best, labels=lifted(level, best.labels))
    labels = best.mixture.label(positions.rows)[positions.order]
    return replace(best, labels=with_k_clusters(labels, k))
