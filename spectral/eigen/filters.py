"""Two ways to damp, in some vectors, all but the eigenvectors of the smallest eigenvalues."""

import math

import numpy as np
from scipy.sparse import csr_array

from ...runtime.arrays import Floats, Matrix
from ..graph.coarsen import Level
from ..graph.weighted import Graph, membership

_CG_STEPS = 2  # in a round; one is a quarter quicker, but loses 0.06 of ARI on large mixtures
_DAMPING = 0.8  # of Jacobi's steps; 4/5 smooths best on a grid in two dimensions
# A correction that is constant on aggregates falls short. With 1, those mixtures lose 0.04.
_OVERSHOOT = 1.2


def polynomial_filter(graph: Graph, vectors: Matrix, cutoff: float, gain: float) -> Matrix:
    """The Chebyshev polynomial of D⁻¹L that is smallest from `cutoff` to 2, times the vectors.

    It lifts eigenvalue 0 by `gain`. Its degree grows as 1/√cutoff, so it suits graphs that are well
    connected (Zhou and Saad 2007). Overwrites the (nodes, count) `vectors`.
    """
    middle, radius = 1 + cutoff / 2, 1 - cutoff / 2
    degree = math.ceil(math.acosh(gain) / math.acosh(middle / radius))
    own = (2 / radius * (middle - graph.conductances)).astype(vectors.dtype)[:, None]
    others = (2 / radius / graph.volumes).astype(vectors.dtype)[:, None]
    previous, current = np.zeros_like(vectors), vectors

    def advance(at: slice, band: csr_array) -> None:
        following = band @ current
        following *= others[at]
        following += own[at] * current[at]
        np.subtract(following, previous[at], out=previous[at])

    for step in range(degree):
        graph.map_bands(advance)
        previous, current = current, previous if step else previous / 2
    return current


def inverse_filter(level: Level, vectors: Floats, values: Floats, shift: float) -> Floats:
    """Nearly (L + shift·D)⁻¹ D times vectors whose Rayleigh quotients are `values`, rescaled.

    A few steps of conjugate gradients with a multigrid cycle, whose cost does not depend on how
    small the eigenvalues are. Overwrites the (nodes, count) `vectors`.
    """
    graph = level.graph
    residuals = graph.laplacian_times(vectors, shift)
    np.subtract(graph.volumes[:, None] * vectors * (values + shift), residuals, out=residuals)
    directions, before = np.zeros_like(vectors), np.ones(len(values))
    for _ in range(_CG_STEPS):
        smoothed = _cycle(level, residuals, shift)
        progress = _dots(residuals, smoothed)
        directions *= progress / before
        directions += smoothed
        images = graph.laplacian_times(directions, shift)
        lengths, before = progress / _dots(directions, images), progress
        vectors += lengths * directions
        residuals -= lengths * images
    return vectors


def _cycle(level: Level, targets: Floats, shift: float) -> Floats:
    """A rough solution of (L + shift·D) x = targets, by one multigrid V-cycle."""
    graph = level.graph
    steps = (_DAMPING / (graph.strengths + shift * graph.volumes))[:, None]
    guess = steps * targets
    if level.coarser:
        missing = membership(level.parents).T @ (targets - graph.laplacian_times(guess, shift))
        guess += (_OVERSHOOT * _cycle(level.coarser, missing, shift)).take(level.parents, axis=0)
        guess += steps * (targets - graph.laplacian_times(guess, shift))
    return guess


def _dots(a: Floats, b: Floats) -> Floats:
    """Of matching columns, and positive: a column that is already exact must not divide 0 by 0."""
    dots: Floats = np.einsum("ij,ij->j", a, b)
    return np.maximum(dots, np.finfo(float).tiny)
