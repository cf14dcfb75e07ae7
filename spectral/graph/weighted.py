"""A weighted graph, and what its partitions cut."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csc_array, csr_array

from ...runtime.arrays import Floats, Indices, Mask, Matrix
from ...runtime.threads import parallel_map, row_blocks

Result = TypeVar("Result")

_BAND_EDGES = 1 << 17  # one thread's task: a megabyte of edges, which stays in cache
_SELF_CONTAINED = 0.1  # of the median conductance; at 0, ARI without k falls by 0.019


@dataclass(frozen=True, eq=False)
class Graph:
    """The matrix W as symmetric positive `edges` and a diagonal of `loops`, with node `sizes`.

    Every node has an edge or a loop.
    """

    edges: csr_array  # (nodes, nodes)
    loops: Floats  # (nodes,), as are the rest
    sizes: Floats
    strengths: Floats = field(init=False)  # the weight of each node's edges: the diagonal of D - W
    volumes: Floats = field(init=False)  # the row sums of W: the diagonal of D

    def __len__(self) -> int:
        return len(self.sizes)

    def __post_init__(self) -> None:
        ones = np.ones(len(self))
        strengths = np.concatenate(self.map_bands(lambda _, band: band @ ones))
        object.__setattr__(self, "strengths", strengths)
        object.__setattr__(self, "volumes", strengths + self.loops)

    @property
    def conductances(self) -> Floats:
        """The share of each node's volume that leaves it. Their sum is the normalized cut."""
        return self.strengths / self.volumes

    def cut_share(self, labels: Indices) -> float:
        """The share of all weight that lies between these clusters, not within them."""
        labels = labels.astype(np.int32, copy=False)

        def crossing(at: slice, band: csr_array) -> float:
            crosses = labels[at].repeat(np.diff(band.indptr)) != labels.take(band.indices)
            return float((band.data * crosses).sum(dtype=np.float64))

        return sum(self.map_bands(crossing)) / float(self.volumes.sum())

    def modularity(self, labels: Indices, resolution: float = 1) -> float:
        """The share of all weight that lies within these clusters, less what chance would give.

        After Newman and Girvan (2004). A higher `resolution` favours smaller clusters.
        """
        shares = np.bincount(labels, self.volumes) / self.volumes.sum()
        return 1 - self.cut_share(labels) - resolution * float(shares @ shares)

    @cached_property
    def self_contained(self) -> Mask:
        """The nodes whose conductance is far below that of most: each is a cluster already."""
        conductances = self.conductances
        return conductances < _SELF_CONTAINED * np.median(conductances[self.strengths > 0])

    def map_bands(self, function: Callable[[slice, csr_array], Result]) -> list[Result]:
        """`function(nodes, their rows of edges)` for consecutive bands of nodes, in parallel."""
        return parallel_map(lambda band: function(*band), self._bands)

    def laplacian_times(self, vectors: Floats, shift: float = 0) -> Floats:
        """L + shift·D times each column."""
        product = np.empty_like(vectors)

        def multiply(at: slice, band: csr_array) -> None:
            diagonal = self.strengths[at] + shift * self.volumes[at]
            np.subtract(diagonal[:, None] * vectors[at], band @ vectors, out=product[at])

        self.map_bands(multiply)
        return product

    def merged(self, groups: Indices) -> "Graph":
        """The graph with one node per group. Cuts and volumes stay as they were."""
        members, fine = membership(groups, self.edges.dtype), self.edges
        renamed = fine.data, members.indices[fine.indices], fine.indptr
        edges = members.T.tocsr() @ csr_array(renamed, members.shape)
        loops = group_sums(groups, self.loops) + edges.diagonal()
        edges.data[edges.indices == edge_sources(edges)] = 0
        edges.eliminate_zeros()
        return Graph(edges, loops, group_sums(groups, self.sizes))

    @cached_property
    def _bands(self) -> list[tuple[slice, csr_array]]:
        edges, bands = self.edges, []
        for at in row_blocks(len(self), edges.nnz // len(self), _BAND_EDGES):
            starts = edges.indptr[at.start : at.stop + 1]
            span = slice(starts[0], starts[-1])
            band = csr_array((len(starts) - 1, len(self)))  # the constructor would copy views
            band.data, band.indices = edges.data[span], edges.indices[span]
            band.indptr = starts - starts[0]
            bands.append((at, band))
        return bands


def membership(groups: Indices, dtype: DTypeLike = np.float64) -> csr_array:
    """The matrix with a 1 in each node's row, at its group's column."""
    starts = np.arange(len(groups) + 1, dtype=np.int32)
    return csr_array((np.ones(len(groups), dtype), groups.astype(np.int32), starts))


def group_sums(groups: Indices, values: Floats) -> Floats:
    return np.asarray(np.bincount(groups, values), np.float64)


def group_means(rows: Matrix, groups: Indices, weights: Floats) -> Matrix:
    """Each group's weighted mean row, in float32 unless the rows are float64."""
    totals, starts = np.bincount(groups, weights), np.arange(len(groups) + 1)
    shares = (weights / totals[groups]).astype(np.promote_types(rows.dtype, np.float32))
    return np.asarray(csc_array((shares, groups, starts), (len(totals), len(groups))) @ rows)


def edge_sources(edges: csr_array) -> Indices:
    """The row of each stored entry."""
    return np.arange(edges.shape[0], dtype=np.int32).repeat(np.diff(edges.indptr))


def strongest_columns(matrix: csr_array, values: Matrix, default: Indices) -> Indices:
    """For each row, the column of its entry with the highest value; `default` in an empty row."""
    strongest, lengths = default.copy(), np.diff(matrix.indptr)
    if matrix.nnz:
        peaks = np.maximum.reduceat(values, matrix.indptr[:-1][lengths > 0])
        highest = np.flatnonzero(values == peaks.repeat(lengths[lengths > 0]))
        strongest[edge_sources(matrix)[highest]] = matrix.indices[highest]
    return strongest


def with_k_clusters(labels: Indices, k: int) -> Indices:
    """Fill each empty cluster with a node of the largest."""
    counts = np.bincount(labels, minlength=k)
    for empty in np.flatnonzero(counts == 0):
        largest = counts.argmax()
        labels[(labels == largest).argmax()] = empty
        counts[largest] -= 1
    return labels
