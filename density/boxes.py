"""DBSCAN's kernels for many rows of few columns, on a k-d tree (Bentley 1975).

Whole boxes are counted or joined at once where they lie within the radius, so the time does not
grow with the pairs within it. Nodes are in preorder, which needs no stack: after a node comes its
first child, and `skips` leads past all that is below it.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Indices, Mask, Matrix
from ..runtime.compiled.jit import kernel, subroutine
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks

_LEAF_ROWS = 32  # more make the tree shallower, and the pairs of two leaves many
_LEAVES = 2048  # in one call of a kernel


class Tree(NamedTuple):
    """Node i has the `rows` from `starts[i]` to `ends[i]`, in the box from `lows` to `highs`."""

    rows: Floats  # (n, columns)
    starts: Indices
    ends: Indices
    skips: Indices
    lows: Floats  # (nodes, columns)
    highs: Floats


def link_in_tree(
    rows: Matrix, weights: Floats, radius: float, least: float
) -> tuple[Indices, Mask]:
    """As for `Linked`. The `rows` may be overwritten."""
    announce("indexing rows")
    tree, order = _build(rows.astype(np.float64, copy=False))
    weights, radius, least = weights[order], float(radius), float(least)
    leaves = np.flatnonzero(tree.skips == np.arange(1, len(tree.skips) + 1))
    waves = [leaves[at] for at in row_blocks(len(leaves), 1, _LEAVES)]
    masses, node_masses = np.zeros(len(rows)), _node_sums(tree, weights)
    announce("counting neighbours")
    parallel_map(lambda own: _count(tree, own, weights, node_masses, radius, least, masses), waves)
    is_core = masses >= least
    cores = _node_sums(tree, is_core.astype(np.float64))
    parents, joined = np.where(is_core, np.arange(len(rows)), -1), np.full(len(cores), -1)
    for at in reversed(row_blocks(len(cores), 1, 2 * _LEAVES)):
        announce("linking rows", len(cores) - at.stop, len(cores))
        _link(tree, at.start, at.stop, cores, radius, parents, joined)
    may_join = ~is_core & (masses > weights)
    parallel_map(lambda own: _attach(tree, own, is_core, may_join, cores, radius, parents), waves)
    roots, was_core = np.empty_like(parents), np.empty_like(is_core)
    roots[order], was_core[order] = _all_roots(parents, order), is_core
    return roots, was_core


@kernel
def _build(rows: Floats) -> tuple[Tree, Indices]:
    """Halve each box across its longest side. Also returns where each row has come from."""
    count, width = rows.shape
    order = np.arange(count)
    # Memory that is not written to costs nothing, and few of these nodes are ever needed.
    starts, ends = np.empty(2 * count, np.int64), np.empty(2 * count, np.int64)
    lows, highs = np.empty((2 * count, width)), np.empty((2 * count, width))
    pending, nodes = [(0, count)], 0
    while pending:
        start, end = pending.pop()
        starts[nodes], ends[nodes], side, longest = start, end, 0, 0.0
        for column in range(width):
            low = high = rows[start, column]
            for row in range(np.uint64(start), np.uint64(end)):
                low, high = min(low, rows[row, column]), max(high, rows[row, column])
            lows[nodes, column], highs[nodes, column] = low, high
            if high - low > longest:
                side, longest = column, high - low
        if end - start > _LEAF_ROWS and longest > 0:
            middle = lows[nodes, side] + longest / 2
            middle = middle if middle < highs[nodes, side] else lows[nodes, side]
            border = _partition(rows, order, start, end, side, middle)
            pending.append((border, end))
            pending.append((start, border))
        nodes += 1
    skips = np.arange(1, nodes + 1)
    for node in range(nodes - 2, -1, -1):
        if starts[node + 1] == starts[node]:
            skips[node] = skips[skips[node + 1]]
    return Tree(rows, starts[:nodes], ends[:nodes], skips, lows[:nodes], highs[:nodes]), order


@subroutine
def _partition(rows: Floats, order: Indices, start: int, end: int, side: int, middle: float) -> int:
    """Every row is swapped, since a branch would go wrong half of the time."""
    border = np.uint64(start)
    for row in range(np.uint64(start), np.uint64(end)):
        is_low = rows[row, side] <= middle
        for column in range(rows.shape[1]):
            rows[row, column], rows[border, column] = rows[border, column], rows[row, column]
        order[row], order[border] = order[border], order[row]
        border += np.uint64(is_low)
    return np.int64(border)  # type: ignore[return-value]


@kernel
def _node_sums(tree: Tree, values: Floats) -> Floats:
    sums = np.zeros(len(tree.skips))
    for node in range(len(sums) - 1, -1, -1):
        if tree.skips[node] > node + 1:
            sums[node] = sums[node + 1] + sums[tree.skips[node + 1]]
        else:
            for row in range(tree.starts[node], tree.ends[node]):
                sums[node] += values[row]
    return sums


@kernel
def _count(
    tree: Tree,
    leaves: Indices,
    weights: Floats,
    node_masses: Floats,
    radius: float,
    least: float,
    masses: Floats,
) -> None:
    """Add up what lies within the radius of each row of the `leaves`, until that is enough."""
    for leaf in leaves:
        lacking = _add_leaf(tree, leaf, leaf, weights, node_masses, radius, least, masses)
        node = 0
        while lacking and node < len(tree.skips):
            near, far = _box_bounds(tree, leaf, node)
            is_cut = near <= radius < far and tree.skips[node] > node + 1
            if is_cut or node < leaf < tree.skips[node]:
                node += 1
                continue
            if node != leaf and near <= radius:
                lacking = _add_leaf(tree, leaf, node, weights, node_masses, radius, least, masses)
            node = tree.skips[node]


@subroutine
def _add_leaf(
    tree: Tree,
    leaf: int,
    node: int,
    weights: Floats,
    node_masses: Floats,
    radius: float,
    least: float,
    masses: Floats,
) -> bool:
    """Count a node's rows for those of a leaf. Tells whether any of these still lacks weight."""
    lacking = False
    for row in range(tree.starts[leaf], tree.ends[leaf]):
        mass = masses[row]
        if mass < least:
            near, far = _row_bounds(tree, row, node)
            if far <= radius:
                mass += node_masses[node]
            elif near <= radius:
                for other in range(tree.starts[node], tree.ends[node]):
                    mass += weights[np.uint64(other)] * (_square(tree, row, other) <= radius)
            masses[row] = mass
            lacking |= mass < least
    return lacking


@kernel
def _link(
    tree: Tree,
    first: int,
    end: int,
    cores: Floats,
    radius: float,
    parents: Indices,
    joined: Indices,
) -> None:
    """Link the core rows of some nodes, last first, to those of all later nodes.

    `joined` has a core row of each node whose core rows are all known to share a cluster, or -1.
    """
    for leaf in range(end - 1, first - 1, -1):
        if tree.skips[leaf] > leaf + 1 or not cores[leaf]:
            _note_joined(tree, leaf, cores, parents, joined)
            continue
        _link_rows(tree, leaf, leaf, radius, parents, joined)
        _note_joined(tree, leaf, cores, parents, joined)
        node = leaf + 1
        while node < len(tree.skips):
            near, far = _box_bounds(tree, leaf, node)
            if near <= radius and cores[node]:
                _note_joined(tree, node, cores, parents, joined)
                are_joined = joined[leaf] >= 0 and joined[node] >= 0
                if are_joined and far <= radius:
                    _unite(parents, joined[leaf], joined[node])
                if not are_joined or _root(parents, joined[leaf]) != _root(parents, joined[node]):
                    if tree.skips[node] > node + 1:
                        node += 1
                        continue
                    _link_rows(tree, leaf, node, radius, parents, joined)
            node = tree.skips[node]


@subroutine
def _link_rows(
    tree: Tree, leaf: int, node: int, radius: float, parents: Indices, joined: Indices
) -> None:
    """Link the core rows of two leaves, or of one."""
    for row in range(tree.starts[leaf], tree.ends[leaf]):
        if parents[row] < 0:
            continue
        near, far = _row_bounds(tree, row, node)
        if near > radius:
            continue
        for other in range(max(row + 1, tree.starts[node]), tree.ends[node]):
            is_apart = parents[other] >= 0 and parents[other] != parents[row]
            if is_apart and _square(tree, row, other) <= radius:
                _unite(parents, row, other)
                if joined[node] >= 0:
                    if joined[leaf] >= 0:
                        return
                    break
        if leaf == node and far <= radius:  # so this row has linked all that follow
            return


@subroutine
def _note_joined(tree: Tree, node: int, cores: Floats, parents: Indices, joined: Indices) -> None:
    if joined[node] >= 0 or not cores[node]:
        return
    if tree.skips[node] > node + 1:
        first, second = node + 1, tree.skips[node + 1]
        one = joined[first if cores[first] else second]
        other = joined[second if cores[second] else first]
        if one >= 0 and other >= 0 and _root(parents, one) == _root(parents, other):
            joined[node] = one
        return
    root = -1
    for row in range(tree.starts[node], tree.ends[node]):
        if parents[row] >= 0:
            if root >= 0 and _root(parents, row) != root:
                return
            root = _root(parents, row)
    joined[node] = root


@kernel
def _attach(
    tree: Tree,
    leaves: Indices,
    is_core: Mask,
    may_join: Mask,
    cores: Floats,
    radius: float,
    parents: Indices,
) -> None:
    """Make the nearest core row within the radius the parent of each row that `may_join`."""
    for leaf in leaves:
        start, end = tree.starts[leaf], tree.ends[leaf]
        nearest, node = np.full(end - start, radius), 0 if may_join[start:end].any() else len(cores)
        while node < len(cores):
            is_near = cores[node] > 0 and _box_bounds(tree, leaf, node)[0] <= radius
            if is_near and tree.skips[node] == node + 1:
                for row in range(start, end):
                    if may_join[row] and _row_bounds(tree, row, node)[0] <= nearest[row - start]:
                        for other in range(tree.starts[node], tree.ends[node]):
                            square = _square(tree, row, other)
                            if is_core[other] and square <= nearest[row - start]:
                                nearest[row - start], parents[row] = square, other
            node = node + 1 if is_near else tree.skips[node]


@kernel
def _all_roots(parents: Indices, order: Indices) -> Indices:
    roots = np.full(len(parents), -1)
    for row in range(len(parents)):
        if parents[row] >= 0:
            roots[row] = order[_root(parents, row)]
    return roots


@subroutine
def _root(parents: Indices, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@subroutine
def _unite(parents: Indices, row: int, other: int) -> None:
    row, other = _root(parents, row), _root(parents, other)
    parents[min(row, other)] = max(row, other)


@subroutine
def _square(tree: Tree, row: int, other: int) -> float:
    total = 0.0
    for column in range(tree.rows.shape[1]):
        total += (tree.rows[np.uint64(row), column] - tree.rows[np.uint64(other), column]) ** 2
    return total


@subroutine
def _row_bounds(tree: Tree, row: int, node: int) -> tuple[float, float]:
    """The least and the greatest squared distance from a row to a node's box."""
    near = far = 0.0
    for column in range(tree.rows.shape[1]):
        value = tree.rows[np.uint64(row), column]
        below = tree.lows[np.uint64(node), column] - value
        above = value - tree.highs[np.uint64(node), column]
        near += max(below, above, 0.0) ** 2
        far += min(below, above) ** 2
    return near, far


@subroutine
def _box_bounds(tree: Tree, one: int, node: int) -> tuple[float, float]:
    """The same between two nodes' boxes."""
    near = far = 0.0
    a, b = np.uint64(one), np.uint64(node)
    for column in range(tree.rows.shape[1]):
        below = tree.lows[b, column] - tree.highs[a, column]
        above = tree.lows[a, column] - tree.highs[b, column]
        near += max(below, above, 0.0) ** 2
        far += min(below, above) ** 2
    return near, far
