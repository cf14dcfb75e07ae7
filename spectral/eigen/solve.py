"""The smallest eigenpairs of (D - W) v = λ D v, the relaxed normalized cut (Shi and Malik 2000).

A small graph is solved densely. A larger one starts from the solution at its next coarser level,
which rounds of filtering and Rayleigh-Ritz then refine. Whole blocks of vectors are refined at
once because Lanczos, which follows one, silently drops repeated eigenvalues.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...runtime.arrays import Floats, Matrix
from ...runtime.progress import announce
from ...runtime.threads import parallel_map, row_blocks
from ..graph.coarsen import Level
from ..graph.weighted import Graph
from .filters import inverse_filter, polynomial_filter

_DENSE_NODES = 400  # LAPACK takes hundredths of a second for these, and time grows as the cube
_DENSE_RATIO = 3  # with fewer nodes for each vector, a block is nearly the whole matrix
_COPIES = 4  # of the vectors or the matrix: the input, the result, and LAPACK's work space
_MOST_ROUNDS = 100  # bounds the time on a graph that does not converge, which a note reports
_POLYNOMIAL_FROM = 4e-3  # below this eigenvalue, multigrid is the quicker filter
_NEGLIGIBLE = 1e-11  # eigenvalues that rounding cannot tell from 0
_MANY_VECTORS = 100  # with more, their products outweigh all else, and float32 halves that
_CHUNK_CELLS = 1 << 22  # filtered at a time: at most 32 MB in each temporary array


@dataclass(frozen=True)
class Accuracy:
    """How far to refine eigenpairs, and the means that suit it."""

    tolerance: float  # for squared residuals, as a share of the block's largest eigenvalue
    last_change: float  # the same for eigenvalues in the last round; what is left is far less
    dtype: type[np.floating[Any]]
    spare: int  # further columns, which hasten the wanted ones
    gain: float  # of one polynomial filter; too much drowns the last columns in rounding


# The first is enough to look at. The second is for the classic pipeline and for a user's graph.
ROUGH = Accuracy(1e-2, 0.15, np.float32, 2, 50)
PRECISE = Accuracy(1e-7, 1e-7, np.float64, 8, 1e5)


@dataclass(frozen=True)
class Spectrum:
    """Ascending eigenvalues, D-orthonormal columns, and the largest of their residuals' norms."""

    values: Floats  # (count,)
    vectors: Matrix  # (nodes, count)
    residual: float = 0.0
    converged: bool = True

    def first(self, count: int) -> "Spectrum":
        values = np.maximum(self.values[:count], 0)
        return replace(self, values=values, vectors=self.vectors[:, :count])


def smallest_eigenpairs(level: Level, count: int, accuracy: Accuracy) -> Spectrum:
    graph, width = level.graph, count + count // 8 + accuracy.spare
    if _is_small(level, width):
        return _solve_densely(graph, count, accuracy).first(count)
    values, vectors = _start(level, width, accuracy)
    for left in reversed(range(_MOST_ROUNDS)):
        before, values = values, _refine(level, vectors, values, accuracy)
        allowed = max(accuracy.tolerance * values[-1], _NEGLIGIBLE)
        settled = (before - values)[:count].max() <= max(
            accuracy.last_change * values[-1], _NEGLIGIBLE
        )
        if settled or not left:
            residual = _residuals(graph, vectors, values)[:count].max()
            if converged := settled and residual**2 <= allowed:
                break
    return Spectrum(values, vectors, residual, bool(converged)).first(count)


def bytes_needed(nodes: int, count: int, accuracy: Accuracy) -> float:
    """About the peak memory of finding `count` eigenvectors and clustering their rows."""
    if nodes <= _DENSE_RATIO * count:
        return _COPIES * 8.0 * nodes**2
    return float(_COPIES * np.dtype(accuracy.dtype).itemsize * nodes * count)


def _is_small(level: Level, width: int) -> bool:
    return len(level.graph) <= max(_DENSE_NODES, _DENSE_RATIO * width) or not level.coarser


def _start(level: Level, width: int, accuracy: Accuracy) -> tuple[Floats, Matrix]:
    """Ritz pairs from the next coarser level. They hold here too, since merging keeps all cuts."""
    graph, coarser = level.graph, level.coarser
    assert coarser  # the last level counts as small
    if _is_small(coarser, width):
        dense = _solve_densely(coarser.graph, width, accuracy)
        values, vectors = dense.values, dense.vectors[level.parents]
    else:
        values, vectors = _start(coarser, width, accuracy)
        values, vectors = _refine(coarser, vectors, values, accuracy), vectors[level.parents]
    if len(values) < width:
        noise = np.random.default_rng(0).normal(size=(len(graph), width - len(values)))
        vectors = np.hstack([vectors, noise / np.sqrt(graph.volumes)[:, None]], dtype=vectors.dtype)
        values = _rayleigh_ritz(graph, vectors, 1)
    return values, vectors


def _solve_densely(graph: Graph, count: int, accuracy: Accuracy) -> Spectrum:
    scales = graph.volumes**-0.5
    matrix = graph.edges.toarray() * -scales[:, None] * scales
    np.fill_diagonal(matrix, graph.conductances)
    values, vectors = np.linalg.eigh(matrix)
    return Spectrum(values[:count], (scales[:, None] * vectors[:, :count]).astype(accuracy.dtype))


def _refine(level: Level, vectors: Matrix, values: Floats, accuracy: Accuracy) -> Floats:
    """Improve Ritz pairs in place by one round, and return the new values."""
    announce("finding eigenvectors")
    cutoff = min(max(values[-1], _NEGLIGIBLE), 1.5)
    columns = _CHUNK_CELLS // len(vectors)  # at a time, which keeps temporary arrays small

    def invert(at: slice) -> None:
        if values[at][-1] > _NEGLIGIBLE / 10:  # the null space is exact from the start
            chunk = vectors[:, at].astype(np.float64)
            vectors[:, at] = inverse_filter(level, chunk, values[at], cutoff / 20)

    if cutoff < _POLYNOMIAL_FROM:
        parallel_map(invert, row_blocks(len(values), 1, min(columns // 4, len(values) // 2)))
    else:
        for at in row_blocks(len(values), 1, max(4, columns)):
            chunk = vectors[:, at].copy()
            vectors[:, at] = polynomial_filter(level.graph, chunk, cutoff, accuracy.gain)
    return _rayleigh_ritz(level.graph, vectors, cutoff)


def _rayleigh_ritz(graph: Graph, vectors: Matrix, largest: float) -> Floats:
    """Turn the columns, in place, into the best eigenvectors in their span. Returns the values."""
    source = _precise_enough(vectors, largest)
    dtype = source.dtype if vectors.shape[1] > _MANY_VECTORS else np.float64

    def project(at: slice, band: csr_array) -> Floats:
        own = source[at].astype(dtype, copy=False)
        images = graph.strengths[at, None].astype(dtype) * own - band @ source
        scaled = np.sqrt(graph.volumes[at, None]).astype(dtype) * own
        return np.array([own.T @ images, scaled.T @ scaled])

    stiffness, mass = sum(graph.map_bands(project), np.zeros((2, 1, 1)))
    whitening = np.linalg.inv(np.linalg.cholesky(mass))
    values, rotation = np.linalg.eigh(whitening @ stiffness @ whitening.T)
    rotation = (whitening.T @ rotation).astype(vectors.dtype)

    def rotate(at: slice) -> None:
        vectors[at] = vectors[at] @ rotation

    parallel_map(rotate, row_blocks(*vectors.shape))
    return values


def _residuals(graph: Graph, vectors: Matrix, values: Floats) -> Floats:
    """Each column's norm of D^(-1/2) (L v - λ D v)."""
    source = _precise_enough(vectors, values[-1])

    def squares(at: slice, band: csr_array) -> Floats:
        errors = graph.volumes[at, None].astype(source.dtype) * -values.astype(source.dtype)
        errors += graph.strengths[at, None].astype(source.dtype)
        errors *= source[at]
        errors -= band @ source
        return np.asarray((1 / graph.volumes[at]).astype(source.dtype) @ errors**2, np.float64)

    norms: Floats = np.sqrt(np.sum(graph.map_bands(squares), axis=0))
    return norms


def _precise_enough(vectors: Matrix, largest: float) -> Matrix:
    """Products in float32 would drown tiny eigenvalues in rounding."""
    return vectors if largest >= _POLYNOMIAL_FROM else vectors.astype(np.float64, copy=False)
