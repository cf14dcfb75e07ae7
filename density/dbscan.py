"""DBSCAN (Ester, Kriegel, Sander and Xu 1996).

A row is core if the rows within a distance of it, itself included, weigh enough. Core rows within
that distance of each other share a cluster. Any other row joins the nearest core row within it.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from threading import Lock
from typing import NamedTuple

import numpy as np

from ..geometry.distances import squared_distances
from ..geometry.groups import any_rows
from ..geometry.merging import Forest
from ..geometry.rows import Rows, stored_width
from ..neighbours.pairs import Block, Pairs, tiles
from ..neighbours.products import lowest
from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.errors import KernelError
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks, thread_count

_TREE_COLUMNS = 8  # in more, a tree prunes less and less, and products take over
_TREE_ROWS = 30_000  # for fewer, products are done before the kernels would be loaded
_FIRST_ROWS = 6  # of a block, which are linked ahead of the rest
_ASKED_ROWS = 101  # whose median is good enough for advice


class Linked(NamedTuple):
    """`roots`, (n,), has for each row one row that stands for its cluster, or -1."""

    roots: Indices
    is_core: Mask
    recall: float | None = None


def dbscan(rows: Rows, chosen: Indices, weights: Floats, radius: float, least: float) -> Linked:
    """For the `chosen` rows, which are distinct and have these `weights`. `radius` is squared."""
    if isinstance(rows, np.ndarray) and rows.shape[1] <= _TREE_COLUMNS and len(chosen) > _TREE_ROWS:
        from .boxes import link_in_tree

        with suppress(KernelError):
            return Linked(*link_in_tree(rows.take(chosen, axis=0), weights, radius, least))
    only_links = bool(2 * weights.min() >= least)  # any neighbour makes a row core
    pairs = Pairs(rows, chosen, radius, either_end=only_links)
    if only_links:
        roots = _link(pairs, *np.ones((2, len(chosen)), bool))
        is_core = np.bincount(roots, weights)[roots] >= least
        roots = np.where(is_core, roots, -1)
    else:
        is_core, has_neighbour = _cores(pairs, weights, least)
        roots = _link(pairs, is_core, has_neighbour)
    return Linked(roots, is_core, pairs.recall(roots))


def _cores(pairs: Pairs, weights: Floats, least: float) -> tuple[Mask, Mask]:
    """Which rows are core, and which have any neighbour."""
    masses, has_neighbour = weights.copy(), np.zeros(len(weights), bool)

    def count(block: Block) -> None:
        rows = block.rows
        for tile in tiles(block.pool):
            if not len(rows := rows[masses[rows] < least]):
                return
            found, others, _ = pairs.close(rows, tile)
            np.add.at(masses, found, weights[others])
            has_neighbour[found] = True

    _for_each(count, pairs.blocks, "counting neighbours")
    return masses >= least, has_neighbour


def _link(pairs: Pairs, is_core: Mask, has_neighbour: Mask) -> Indices:
    """Pairs that share a cluster already are not measured, so a wide radius costs little.

    The threads take turns to write, and no result depends on their order.
    """
    forest, turn, matters = Forest(len(is_core)), Lock(), is_core | has_neighbour
    nearest, least_squares = np.full(len(is_core), -1), np.full(len(is_core), np.inf)

    def attach(cores: Indices, borders: Indices, squares: Floats) -> None:
        before = least_squares[borders]
        np.minimum.at(least_squares, borders, squares)
        is_least = squares == least_squares[borders]
        nearest[borders[is_least & (squares < before)]] = -1
        np.maximum.at(nearest, borders[is_least], cores[is_least])

    def link(block: Block) -> None:
        parts = filter(len, np.split(block.rows[is_core[block.rows]], [_FIRST_ROWS]))
        # Where most rows are close, the first few leave the others nothing to link.
        for tile, rows in product(tiles(block.pool[matters[block.pool]]), parts):
            with turn:
                groups = forest.roots(rows), forest.roots(tile)
            if np.ptp(np.concatenate(groups)):
                cores, others, squares = pairs.close(rows, tile, groups)
                is_border = ~is_core[others]
                with turn:
                    forest.join(cores[~is_border], others[~is_border])
                    attach(cores[is_border], others[is_border], squares[is_border])

    _for_each(link, pairs.blocks, "linking rows")
    roots = forest.roots(np.arange(len(is_core)))
    return np.where(is_core, roots, np.append(roots, -1)[nearest])


def _for_each(work: Callable[[Block], None], blocks: list[Block], stage: str) -> None:
    for wave in row_blocks(len(blocks), 1, 32 * thread_count()):
        announce(stage, wave.start, len(blocks))
        parallel_map(work, blocks[wave])


def usual_radius(rows: Rows, chosen: Indices, weights: Floats, least: float) -> float:
    """About the squared radius at which half of the rows are core; infinite if none can be."""
    asked = chosen[any_rows(len(chosen), _ASKED_ROWS)]
    count = int(min(2 * least / np.median(weights) + 1, len(chosen)))

    def nearest(at: slice) -> tuple[Floats, Floats]:
        squares = squared_distances(rows[asked], rows[chosen[at]])
        columns, squares = lowest(squares, min(count, squares.shape[1]))
        return squares, weights[at][columns]

    blocks = row_blocks(len(chosen), len(asked) + stored_width(rows), 1 << 21)
    squares, masses = map(np.hstack, zip(*parallel_map(nearest, blocks), strict=True))
    order = squares.argsort(axis=1)
    is_enough = np.take_along_axis(masses, order, 1).cumsum(axis=1) >= least
    radii = np.where(is_enough, np.take_along_axis(squares, order, 1), np.inf).min(axis=1)
    return float(np.median(radii))
