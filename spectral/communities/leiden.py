"""Raise a partition's modularity by the Leiden algorithm (Traag, Waltman and van Eck 2019).

Nodes move between communities, each community is cut into connected parts, and the parts become the
nodes of the next level. It runs on one thread, so the result is the same for any number.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Floats, Indices, Matrix
from ...runtime.compiled.loops import Run, loop_runner
from ...runtime.progress import announce
from ..graph.weighted import Graph, group_sums
from . import loops

Numbers = NDArray[Any]  # uint32, since Numba checks each signed index for being negative

# A round that gains less modularity than this is the last, and the next would gain about a tenth of
# that. A small graph takes no time, and goes on longer.
_SETTLED, _SETTLED_IF_SMALL, _SMALL_EDGES = 0.015, 1e-3, 50_000
_RUNS = 5000  # of consecutive nodes, which are shuffled; single nodes would miss the cache
_SECONDS_PER_EDGE = 4e-6  # of all rounds, where the loops are interpreted
_LIGHTEST = float(np.finfo(np.float32).tiny)


class _Level(NamedTuple):
    """A graph without loops. Weights and volumes are shares of the whole volume."""

    starts: Indices  # (nodes + 1,)
    targets: Numbers  # (edges,)
    weights: Matrix  # (edges,)
    volumes: Floats  # (nodes,)


def leiden(
    graph: Graph, rng: np.random.Generator, resolution: float = 1, start: Indices | None = None
) -> Indices:
    """(nodes,) communities, numbered from 0. From a `start`, their number stays as it is."""
    edges, total = graph.edges, graph.volumes.sum()
    weights = np.multiply(edges.data, 1 / total, out=np.empty(edges.nnz, np.float32))
    level = _Level(
        edges.indptr.astype(np.int64),
        edges.indices.astype(np.int32, copy=False).view(np.uint32),
        np.maximum(weights, _LIGHTEST, out=weights),
        np.maximum(graph.volumes / total, _LIGHTEST),
    )
    run = loop_runner(_SECONDS_PER_EDGE * edges.nnz)
    search = _Search(float(resolution), start is not None, rng, run)
    labels, modularity = np.arange(len(graph)), -np.inf
    if start is not None:
        labels, modularity = start, graph.modularity(start, resolution)
    settled = _SETTLED_IF_SMALL if edges.nnz < _SMALL_EDGES else _SETTLED
    while True:
        announce("finding communities")
        before = modularity
        labels, modularity = search.round(level, labels)
        if modularity - before < settled:
            return labels.astype(np.intp)


@dataclass(frozen=True)
class _Search:
    resolution: float
    keeps_count: bool
    rng: np.random.Generator
    run: Run

    def round(self, level: _Level, labels: Numbers) -> tuple[Numbers, float]:
        """Better labels and their modularity, after one pass up the levels."""
        parents = []
        while True:
            order = self._shuffled(len(labels))
            labels = self._moved(level, labels, order)
            if labels.max() + 1 == len(labels):
                break
            parts = self._refined(level, labels, order)
            level, finer = self._aggregated(level, parts), labels
            labels = np.empty(len(level.volumes), np.uint32)
            labels[parts] = finer
            parents.append(parts)
        for parts in reversed(parents):
            labels = labels.take(parts)
        chance = self.resolution * level.volumes @ level.volumes
        return labels, float(1 - level.weights.sum(dtype=np.float64) - chance)

    def _shuffled(self, nodes: int) -> Numbers:
        length = 1 + nodes // _RUNS
        starts = self.rng.permutation(np.arange(0, nodes, length, dtype=np.uint32))
        order: Numbers = (starts[:, None] + np.arange(length, dtype=np.uint32)).ravel()
        return order[order < nodes]

    def _moved(self, level: _Level, labels: Numbers, order: Numbers) -> Numbers:
        nodes = len(labels)
        totals = np.bincount(labels, level.volumes, nodes)
        counts = np.bincount(labels, minlength=nodes).astype(np.int32)
        unused = np.empty(nodes, np.uint32)
        spare = nodes - int(labels.max()) - 1
        unused[:spare] = np.arange(nodes - spare, nodes)
        labels, queue = labels.astype(np.uint32), (order.copy(), np.ones(nodes, bool))
        state = labels, totals, counts, *queue, unused, spare, *_scratch(nodes)
        self.run(loops.move_nodes, *level, *state, self.resolution, self.keeps_count)
        return _renumbered(labels)

    def _refined(self, level: _Level, labels: Numbers, order: Numbers) -> Numbers:
        """Parts of the communities, or those themselves where no two nodes would join."""
        nodes = len(labels)
        parts = np.arange(nodes, dtype=np.uint32)
        state = parts, level.volumes.copy(), np.ones(nodes, bool), *_scratch(nodes)
        self.run(loops.refine, *level, labels, order, *state, self.resolution)
        parts = _renumbered(parts)
        return labels if parts.max() + 1 == nodes else parts

    def _aggregated(self, level: _Level, parts: Numbers) -> _Level:
        volumes = group_sums(parts, level.volumes)
        count, most = len(volumes), len(level.targets) + 1
        starts = np.zeros(count + 1, np.int64)
        targets, weights = np.empty(most, np.uint32), np.empty(most, np.float32)
        members = np.full(count, -1, np.int32), np.empty(len(parts), np.int32)
        merged = starts, targets, weights
        self.run(loops.aggregate, *level[:3], parts, *members, *merged, np.zeros(count))
        return _Level(starts, targets[: starts[-1]], weights[: starts[-1]], volumes)


def _scratch(nodes: int) -> tuple[Floats, Numbers]:
    return np.zeros(nodes), np.empty(nodes + 1, np.uint32)


def _renumbered(labels: Numbers) -> Numbers:
    is_used = np.zeros(len(labels), bool)
    is_used[labels] = True
    numbers: Numbers = (is_used.cumsum(dtype=np.uint32) - 1).take(labels)
    return numbers
