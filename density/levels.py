"""Each row's density, and the tree in which rows join as the level of density falls.

As in HDBSCAN (Campello, Moulavi and Sander 2013), two rows join at the level of the sparser: their
mutual reachability. Only near neighbours are joined, so the tree takes one pass over the rows from
the densest down (Chazal, Guibas, Oudot and Skraba 2013).
"""

from typing import Any, NamedTuple

import numpy as np

from ..neighbours.find import Neighbours
from ..runtime.arrays import Floats, Indices
from ..runtime.compiled.loops import loop_runner
from ..runtime.threads import parallel_map, row_blocks

_SECONDS = 6e-8  # that the interpreter takes for each link
_HIGHEST = 200  # exponent; sums of weights times more might overflow
_NIL = 1e-24  # of the usual squared distance; less is rounding


class Densities(NamedTuple):
    """`levels`, (n,), are logarithms of density, about 0, if the rows fill so many `dimensions`."""

    levels: Floats
    dimensions: float

    @property
    def closeness(self) -> Floats:
        """The scale on which a cluster's life is measured: one over the squared core distance.

        In many dimensions all distances are alike, and the root of the density takes its place.
        """
        return np.exp(np.minimum(self.levels * max(2 / self.dimensions, 0.5), _HIGHEST))


class Tree(NamedTuple):
    """Each row lies in the basin of a peak, and the mergers join basins, from the top level down.

    A branch is named by the basin of its highest peak, which is its lowest. For each of m mergers
    there are two sides.
    """

    basins: Indices  # (n,)
    passes: Indices  # (m,), the row at which the sides meet
    touching: Indices  # (m, 2), the basins that meet there
    branches: Indices  # (m, 2)
    sums: Floats  # (m, 2, 3), over the rows above the pass: weight, and that times level, closeness


def densities(near: Neighbours, weights: Floats) -> Densities:
    """The weight about each row, over the volume of its mean distance. `weights` are by node."""
    usual = near.distances[:, -1]
    floor = _NIL * (np.median(usual[usual > 0]) if usual.any() else 1)

    def measure(at: slice) -> tuple[Floats, Floats, float]:
        squares, others = np.maximum(near.distances[at], floor), weights[near.nodes[at]]
        masses = weights[at] + others.sum(axis=1)
        spreads = np.einsum("ij,ij->i", squares, others / masses[:, None])
        # Levina and Bickel's estimate (2004), from the outer half, which near-duplicates spare.
        return masses, spreads, np.log(squares[:, -1] / squares[:, half - 1]).sum()

    count = near.nodes.shape[1]
    half = count // 2
    blocks = row_blocks(len(weights), count)
    masses, spreads, growth = zip(*parallel_map(measure, blocks), strict=True)
    ranks = (1 / np.arange(half, count)).sum()
    dimensions = float(np.clip(2 * ranks * len(weights) / (sum(growth) or _NIL), 1, count))
    levels = np.log(np.concatenate(masses)) - dimensions / 2 * np.log(np.concatenate(spreads))
    return Densities(levels - np.median(levels), dimensions)


def level_tree(links: Indices, weights: Floats, found: Densities) -> Tree:
    """`links`, (n, count), has each row's neighbours, nearest first."""
    rows, count = links.shape
    order = np.argsort(-found.levels, kind="stable")
    terms = weights[:, None] * np.c_[np.ones(rows), found.levels, found.closeness]
    basins, numbers, sums = np.full(rows, -1), np.empty((rows, 5), np.int64), np.empty((rows, 2, 3))
    mergers = loop_runner(_SECONDS * links.size)(
        _descend,
        *(order, np.ravel(links), count, terms.ravel(), np.arange(rows), np.zeros(3 * rows)),
        *(basins, numbers.ravel(), sums.ravel()),
    )
    numbers = numbers[:mergers]
    return Tree(basins, numbers[:, 0], numbers[:, 1:3], numbers[:, 3:], sums[:mergers])


def _descend(
    order: Any,
    links: Any,
    count: int,
    terms: Any,
    parents: Any,
    totals: Any,
    basins: Any,
    numbers: Any,
    sums: Any,
) -> int:
    """Fill the last three, and return the number of mergers. `totals` are by branch."""
    peaks = mergers = 0
    for row in order:
        own = -1
        for link in range(row * count, (row + 1) * count):
            basin = other = basins[links[link]]
            if basin < 0 or basin == basins[row]:
                continue
            while parents[other] != other:
                parents[other] = parents[parents[other]]
                other = parents[other]
            if own < 0:
                own, basins[row] = other, basin
            elif other != own:
                at = 5 * mergers
                numbers[at], numbers[at + 1], numbers[at + 2] = row, basins[row], basin
                numbers[at + 3], numbers[at + 4] = own, other
                for term in range(3):
                    first, second = totals[3 * own + term], totals[3 * other + term]
                    sums[6 * mergers + term], sums[6 * mergers + 3 + term] = first, second
                    totals[3 * min(own, other) + term] = first + second
                parents[max(own, other)] = own = min(own, other)
                mergers += 1
        if own < 0:
            own = basins[row] = peaks
            peaks += 1
        for term in range(3):
            totals[3 * own + term] += terms[3 * row + term]
    return mergers
