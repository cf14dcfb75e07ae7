"""Nearest-row search by regime: a tree, all matrix products, or products within cells."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from ..geometry.distances import sparse_targets
from ..geometry.nearest.products import nearest_labels
from ..geometry.rows import Rows
from ..runtime.arrays import Floats, Indices, Mask, Matrix
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks, thread_count
from .cells import draw_cells
from .products import closest, lowest

Task = TypeVar("Task")

_TREE_COLUMNS = 6  # in more, a tree prunes less and less, and products take over
_EXACT_WORK = 4e10  # rows² x (columns + 16): about 3 s on one core; beyond, cells are quicker
_EXACT_ROWS = 8000  # for fewer, a cell's list is half of all rows
_BLOCK = 256  # queries in one product; more would push its scores out of cache


class Index(Protocol):
    exact: bool
    order: Indices  # the rows with near ones together, which makes all later work cache-friendly

    def search(self, queries: Any, count: int) -> tuple[Indices, Floats]:
        """Each query's nearest rows as places in `order`, nearest first, and squared distances.

        Both are (queries, count). Queries are dense or sparse as its rows are. None stands for
        the index's own rows, taken in its `order`.
        """


def index_of(rows: Rows, neighbours: int = 1) -> Index:
    """The quickest kind of index for these rows. Sizes alone decide."""
    if not isinstance(rows, np.ndarray):
        return SparseScan(rows)
    count, width = rows.shape
    if neighbours > count // 8:
        return Scan(rows)
    if width <= _TREE_COLUMNS:
        return Tree(rows)
    if count**2 * (width + 16) <= _EXACT_WORK or count <= _EXACT_ROWS:
        return Scan(rows)
    return Cells(rows)


class Tree:
    """A k-d tree (Bentley 1975): exact, and the quickest for few columns."""

    exact = True

    def __init__(self, rows: Matrix) -> None:
        from scipy.spatial import KDTree

        build = partial(KDTree, leafsize=24, balanced_tree=False, compact_nodes=False)
        self.order = build(rows).indices
        self.tree = build(rows.take(self.order, axis=0))  # each leaf's rows side by side

    def search(self, queries: Matrix | None, count: int) -> tuple[Indices, Floats]:
        rows = self.tree.data if queries is None else queries

        def answer(at: slice) -> tuple[slice, Indices, Floats]:
            distances, found = self.tree.query(rows[at], range(1, count + 1))
            # The tree answers n for a query so far away that its distances overflow.
            return at, np.minimum(found, self.tree.n - 1), distances**2

        return _collect(answer, row_blocks(len(rows), count, 1 << 16), len(rows), count)


class Scan:
    """Every query against every row. A row's penalty is added to squared distances to it."""

    exact = True

    def __init__(self, rows: Matrix) -> None:
        self.rows = rows
        self.penalties: Floats = np.zeros(len(rows))
        self.order: Indices = np.arange(len(rows))

    def search(self, queries: Matrix | None, count: int) -> tuple[Indices, Floats]:
        rows = self.rows if queries is None else queries
        return _collect(
            lambda at: (at, *closest(rows[at], self.rows, self.order, count, self.penalties)),
            row_blocks(len(rows), max(count, 64), 64 * _BLOCK),
            len(rows),
            count,
        )


class SparseScan:
    """Every query against every row, in time that grows with their entries."""

    exact = True

    def __init__(self, rows: Rows) -> None:
        self.rows, self.targets = rows, sparse_targets(rows)
        self.order: Indices = np.arange(len(rows))

    def search(self, queries: Any, count: int) -> tuple[Indices, Floats]:
        rows: Any = self.rows if queries is None else queries
        return _collect(
            lambda at: (at, *lowest(self.targets.block_distances(rows[at]), count)),
            row_blocks(len(rows), len(self.rows), 1 << 19),
            len(rows),
            count,
        )


class Cells:
    """Each query against the list of its nearest cell: approximate, but a row finds itself."""

    exact = False

    def __init__(self, rows: Matrix) -> None:
        announce("indexing rows")
        self.rows = rows
        self.penalties: Floats = np.zeros(len(rows))  # as for `Scan`
        self.centers, homes, self.lists = draw_cells(rows)
        self.order: Indices = homes.argsort(kind="stable")
        self.homes, self.places = homes[self.order], inverse(self.order)

    def search(self, queries: Matrix | None, count: int) -> tuple[Indices, Floats]:
        homes = self.homes if queries is None else nearest_labels(queries, self.centers)

        def answer(at: Indices) -> tuple[Indices, Indices, Floats]:
            block = self.rows[self.order[at]] if queries is None else queries[at]
            listed = self.lists[homes[at[0]]]
            pool = listed if len(listed) >= count else self.order
            found, distances = closest(block, self.rows, pool, count, self.penalties)
            return at, self.places[found], distances

        by_cell = np.split(homes.argsort(kind="stable"), np.bincount(homes).cumsum())
        blocks = [cell[at] for cell in by_cell for at in row_blocks(len(cell), 1, 2 * _BLOCK)]
        return _collect(answer, blocks, len(homes), count)

    def among(self, is_listed: Mask) -> "Cells":
        """An index that finds only these of the rows, unless a cell's list has too few of them."""
        thinned = copy(self)
        thinned.lists = [own[is_listed[own]] for own in self.lists]
        return thinned


def inverse(order: Indices) -> Indices:
    """Each row's place in `order`."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return places


def _collect(
    answer: Callable[[Task], tuple[slice | Indices, Indices, Floats]],
    tasks: Sequence[Task],
    queries: int,
    count: int,
) -> tuple[Indices, Floats]:
    """Run the tasks, each of which answers some of the queries, and report progress."""
    found, distances = np.empty((queries, count), np.int32), np.empty((queries, count))

    def store(task: Task) -> None:
        at, found[at], distances[at] = answer(task)

    for batch in row_blocks(len(tasks), 1, 32 * thread_count()):
        announce("finding neighbours", batch.start, len(tasks))
        parallel_map(store, tasks[batch])
    return found, distances
