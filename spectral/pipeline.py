"""Spectral clustering of points: distinct rows, neighbours, a graph, and its cut."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from ..geometry.distances import own_distances
from ..geometry.distinct import distinct_rows
from ..geometry.points import Points
from ..kmeans.lloyd import run_lloyd
from ..labelling.numbering import first_rows
from ..neighbours.find import Neighbours, find_neighbours, neighbours_in, sparse_neighbours
from ..neighbours.hubs import has_hubs
from ..neighbours.leading import leading_rows
from ..neighbours.lookup import Lookup, coordinates, distinct_among
from ..neighbours.search import index_of, inverse
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import check_sigma, whole_number
from ..runtime.memory import require_memory
from ..runtime.notes import option
from ..runtime.progress import announce
from ..seeding.contract import SeedOptions
from ..seeding.methods import SEEDERS
from .centers.nodes import FEW_COLUMNS, Positions
from .cut import Cut, Method, cut_neighbours
from .graph.affinity import classic_graph, relative, tuned_graph
from .graph.given import checked_distances
from .graph.weighted import Graph, group_sums

# In more columns than a few, some neighbours are chance: it takes more of them, and a second look.
_NEIGHBOURS, _WIDE_NEIGHBOURS = 10, 15
_MOST_SHARED = 50  # with a longer `knn`, counting common neighbours would outlast the search
_STRETCHES = 100  # of a line; more place the cuts more finely, but each shows density less well
_BYTES_PER_NEIGHBOUR = 64  # at the peak, while the graph is made symmetric


@dataclass(frozen=True)
class GraphOptions:
    """`knn` 0 joins all pairs; None leaves it to the data. `sigma` selects the classic graph."""

    knn: int | None = None
    sigma: float | None = None
    mutual: bool = False

    def __post_init__(self) -> None:
        if self.knn is not None:
            whole_number(self.knn, "knn", 0)
        check_sigma(self.sigma)


@dataclass(frozen=True)
class PointCut:
    """`nodes` gives each point's node in the cut, and `distinct` one point of each kind."""

    cut: Cut
    nodes: Indices  # (points,)
    distinct: Indices  # (distinct points,)
    recall: float | None


def cut_points(
    points: Points, k: int | None, options: GraphOptions, method: Method, unit: float = 1
) -> PointCut:
    """Cluster the points. `unit` is what the user's values were multiplied by."""
    distinct, kinds = distinct_rows(points.rows)
    chosen = distinct
    if options.sigma is None and points.width - points.spherical == 1:
        chosen, kinds = _stretches(points, k or 0)
    weights = relative(group_sums(kinds, points.weights))
    if not np.array_equal(chosen, np.arange(len(points))):
        points = points.take(chosen)
    rows = points.rows if options.sigma else leading_rows(points)
    wide = options.sigma is None and rows.shape[1] > FEW_COLUMNS
    reduced = points.sparse and rows.shape[1] < points.width
    dense_search = partial(find_neighbours, rows, corrects_hubs=wide)
    find = partial(sparse_neighbours, points.rows, rows) if reduced else dense_search
    near = _neighbours(find, len(rows), options, wide)
    if reduced and has_hubs(near.nodes):  # short rows are near all others
        near = dense_search(near.nodes.shape[1])
    graph, order, recall = _graph(near, weights, options, unit, wide), near.order, near.recall
    positions = None if options.sigma else Positions(rows, order, near.nodes)
    del near  # its distances are as large as the graph
    cut = cut_neighbours(graph, k, method, lambda nodes: index_of(rows[order[nodes]]), positions)
    return PointCut(cut, inverse(order)[kinds], distinct, recall)


def cut_distances(
    distances: Matrix, k: int | None, options: GraphOptions, method: Method
) -> PointCut:
    """Cluster rows by a square matrix of their distances, which this checks."""
    distances = checked_distances(distances)
    distinct = distinct_among(distances)
    index = Lookup(distances, distinct)
    kinds = np.empty(len(distances), np.intp)
    others = np.setdiff1d(np.arange(len(distances)), distinct)
    kinds[distinct] = index.order
    if len(others):
        kinds[others] = index.search(distances[others], 1)[0][:, 0]
    sizes = relative(np.bincount(kinds).astype(np.float64))
    rows = None if options.sigma else coordinates(distances, distinct)
    wide = rows is not None and rows.shape[1] > FEW_COLUMNS
    near = _neighbours(partial(neighbours_in, index), len(distinct), options, wide)
    graph = _graph(near, sizes, options, 1 / index.peak, wide)
    positions = None if rows is None else Positions(rows, near.order, near.nodes)
    cut = cut_neighbours(
        graph, k, method, lambda nodes: Lookup(distances, distinct[nodes]), positions
    )
    return PointCut(cut, kinds, distinct, None)


def _stretches(points: Points, k: int) -> tuple[Indices, Indices]:
    """Short stretches of points on a line: the middle point of each, and each point's stretch.

    On a line, a cut crosses as many neighbour edges where points are dense as where they are
    sparse. The weights of the stretches bring density into the graph.
    """
    count, rng = max(_STRETCHES, 6 * k), np.random.default_rng(0)
    # Half of the starts go by distance and half by density, so that every scale is resolved.
    seeders = SEEDERS["kmeans++"], SEEDERS["random"]
    seeds = [seeder(points, count // 2, rng, SeedOptions()).rows for seeder in seeders]
    fit = run_lloyd(points, np.unique(points.at(np.concatenate(seeds)), axis=0), 10)
    stretches = np.unique(fit.labels, return_inverse=True)[1]
    by_offset = own_distances(points.rows, fit.centers, fit.labels).argsort(kind="stable")
    return by_offset[first_rows(stretches[by_offset], stretches.max() + 1)], stretches


def _neighbours(
    find: Callable[[int], Neighbours], rows: int, options: GraphOptions, wide: bool
) -> Neighbours:
    if rows == 1:
        return Neighbours(np.zeros(1, int), np.empty((1, 0), int), np.empty((1, 0)))
    usual = _WIDE_NEIGHBOURS if wide else _NEIGHBOURS
    count = min(usual if options.knn is None else options.knn or rows, rows - 1)
    require_memory(
        rows * count * _BYTES_PER_NEIGHBOUR,
        f"A graph of {rows:,} rows with {count:,} neighbours each",
        f"Use fewer neighbours, such as {option('knn', 10)}.",
    )
    return find(count)


def _graph(
    near: Neighbours, weights: Floats, options: GraphOptions, unit: float, wide: bool
) -> Graph:
    announce("building the graph")
    if len(weights) == 1:
        return Graph(csr_array((1, 1)), weights, weights)
    if options.sigma is None:
        shared = wide and near.nodes.shape[1] <= _MOST_SHARED
        return tuned_graph(near, weights[near.order], options.mutual, shared)
    return classic_graph(near, weights[near.order], options.sigma, options.mutual, unit)
