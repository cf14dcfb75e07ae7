"""Shapes that call for spectral clustering, and its definitions in dense matrices."""

import numpy as np
from plain_kmeans import squares
from scipy.linalg import eigh
from scipy.sparse import csr_array

from kseed.spectral.graph.weighted import Graph


def moons(size, noise, seed=0):
    rng = np.random.default_rng(seed)
    angles, truth = rng.uniform(0, np.pi, 2 * size), np.repeat([0, 1], size)
    arcs = np.column_stack([np.cos(angles), np.sin(angles)])
    arcs[size:] = [1, 0.5] - arcs[size:]
    return arcs + rng.normal(0, noise, arcs.shape), truth


def three_lines(seed):
    truth = np.repeat([0, 1, 2], 40)
    return np.column_stack([np.random.default_rng(seed).uniform(0, 3, 120), truth + 1]), truth


def topics(k, size, noise=1.0):
    """Rows like sentence embeddings: of length 1, with variance that falls off along the axes."""
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(k), size)
    rows = rng.normal(size=(k, 200))[truth] + noise * rng.normal(size=(len(truth), 200))
    rows /= np.arange(1, 201) ** 0.4
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), truth


def ari(labels, truth):
    """The adjusted Rand index, from the pairs that each labelling and both put together."""
    both, ours, theirs = (
        (np.unique(groups, return_counts=True)[1] ** 2).sum() - len(truth)
        for groups in (labels * (truth.max() + 1) + truth, labels, truth)
    )
    chance = float(ours) * theirs / len(truth) / (len(truth) - 1)
    return (both - chance) / ((ours + theirs) / 2 - chance)


def agreement(labels, truth):
    """The share of rows on which two labellings into two clusters agree."""
    share = np.mean(labels == truth)
    return max(share, 1 - share)


def gaussian_graph(rows, sigma, knn=10, mutual=False):
    distances = squares(rows, rows)
    near = distances.argsort(axis=1).argsort(axis=1) <= (knn or len(rows))
    return np.exp(-distances / (2 * sigma**2)) * (near & near.T if mutual else near | near.T)


def smallest_eigenvalues(W, count):
    D = np.diag(W.sum(axis=1))
    return eigh(D - W, D, eigvals_only=True, subset_by_index=[0, count - 1])


def as_graph(W):
    return Graph(csr_array(W - np.diag(W.diagonal())), W.diagonal(), np.ones(len(W)))


def normalized_cut(W, labels):
    return sum(W[labels == j][:, labels != j].sum() / W[labels == j].sum() for j in set(labels))
