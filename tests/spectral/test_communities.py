"""Leiden, the tree of mergers and the rule for k, against plain definitions and planted graphs."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import blobs, same_groups
from scipy.linalg import block_diag
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shapes import ari, as_graph, gaussian_graph, moons

from kseed import fit_spectral
from kseed.geometry.merging import cut_tree
from kseed.runtime.compiled import loops
from kseed.spectral.communities.leiden import leiden
from kseed.spectral.communities.merging import gain, graph_tree, resolution


def modularity(W, labels):
    chance = np.outer(W.sum(axis=0), W.sum(axis=0)) / W.sum()
    return (W - chance)[labels[:, None] == labels].sum() / W.sum()


def random_graph(seed, nodes, density=0.2):
    rng = np.random.default_rng(seed)
    W = rng.lognormal(0, 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < density / 2)
    return W + W.T + 0.1 * np.eye(nodes)


def planted(sizes, inside, across, seed=0, tail=0):
    """Each node has about so many edges. A `tail` of 1 makes a few nodes hubs."""
    rng, truth = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    pull = (1 + rng.pareto(2, len(truth))) ** tail
    chances = np.where(
        truth[:, None] == truth, inside / np.array(sizes)[truth], across / len(truth)
    )
    links = np.triu(
        rng.random(chances.shape) < chances * np.outer(pull, pull) / pull.mean() ** 2, 1
    )
    return 1.0 * (links | links.T), truth


@given(st.integers(0, 999), st.integers(2, 30))
def test_communities_are_connected_and_no_merger_is_better(seed, nodes):
    W = random_graph(seed, nodes)
    labels = leiden(as_graph(W), np.random.default_rng(seed))
    found = modularity(W, labels)
    assert as_graph(W).modularity(labels) == pytest.approx(found)
    assert connected_components(W * (labels[:, None] == labels))[0] == labels.max() + 1
    for a, b in combinations(range(labels.max() + 1), 2):
        assert modularity(W, np.where(labels == a, b, labels)) <= found + 1e-6


@given(st.integers(0, 999), st.integers(1, 12))
def test_a_start_keeps_its_count_and_only_gains(seed, k):
    W, start = random_graph(seed, 20), np.arange(20) % k
    labels = leiden(as_graph(W), np.random.default_rng(seed), 1, start)
    assert set(labels) == set(start)
    assert modularity(W, labels) >= modularity(W, start) - 1e-6


def test_compiled_loops_give_what_interpreted_ones_do(monkeypatch):
    found = []
    for is_compiled in (False, True):
        monkeypatch.setattr(loops, "worth_loading", lambda _, answer=is_compiled: answer)
        graphs = as_graph(random_graph(0, 400, 0.02)), as_graph(planted([100] * 3, 4, 2)[0] + 1e-3)
        found.append([leiden(graph, np.random.default_rng(0)).tolist() for graph in graphs])
    assert found[0] == found[1]


@given(st.integers(0, 999), st.sampled_from([gain, resolution]))
def test_each_merger_is_the_best_of_all_pairs(seed, priority):
    W = random_graph(seed, 9, 0.4)
    tree = graph_tree(as_graph(W), priority)
    for count, (*_, tie, product) in zip(range(9, 1, -1), tree, strict=True):
        members = np.eye(count)[cut_tree(tree, 9, count)]
        ties = members.T @ W @ members / W.sum()
        volumes = ties.sum(axis=0)
        pairs = combinations(range(count), 2)
        best = max(priority(ties[a, b], volumes[a], volumes[b]) for a, b in pairs)
        assert priority(tie, product, 1) == pytest.approx(best)


@given(st.integers(0, 999), st.integers(1, 25), st.sampled_from([1, 8]))
def test_any_graph_gets_exactly_k_clusters(seed, k, power):
    W = random_graph(seed, 24, 0.15) ** power
    W[0, 1] = W[1, 0] = 1
    fit = fit_spectral(W, k, affinity=True)
    kept = fit.labels >= 0
    assert set(fit.labels[kept]) == set(range(min(k, kept.sum())))
    assert list(fit.sizes) == sorted(np.bincount(fit.labels[kept]), reverse=True)
    assert fit.modularity == pytest.approx(modularity(W[kept][:, kept], fit.labels[kept]))


@pytest.mark.parametrize("k", [4, None])
def test_hubs_strays_and_fringes_take_no_cluster(k):
    W, truth = planted([150] * 4, 12, 2, tail=1)
    W = block_diag(W, 5 * (1 - np.eye(4)), *[1 - np.eye(2)] * 5)
    W[0, 600] = W[600, 0] = 1
    fit = fit_spectral(W, k, affinity=True)
    assert ari(fit.labels[:600], truth) > 0.9
    assert fit.sizes[3] > 100
    assert (fit.labels[-10:] == -1).all()
    assert any("tiny pieces" in note for note in fit.notes)


def test_many_tiny_pieces_leave_the_given_k_to_the_rest():
    W, truth = planted([100] * 3, 8, 1)
    fit = fit_spectral(block_diag(W, *[1 - np.eye(3)] * 100), 3, affinity=True)
    assert ari(fit.labels[:300], truth) > 0.9


def test_two_clear_camps_are_not_split_by_chance():
    W, truth = planted([400, 400], 7, 0.7)
    assert ari(fit_spectral(W, affinity=True).labels, truth) > 0.9


@pytest.mark.parametrize("k", [2, None])
def test_a_given_graph_of_shapes_is_cut_where_it_is_thin(k):
    X, truth = moons(400, 0.09)
    fit = fit_spectral(1.0 * (gaussian_graph(X, 9, 12) > 0), k, affinity=True)
    assert ari(fit.labels, truth) > 0.95
    assert "thinnest" in fit.notes[-1]


def test_memory_grows_with_the_edges():
    pairs = coo_array((np.ones(4000), (np.arange(4000), np.arange(4000) ^ 1)))
    tracemalloc.start()
    try:
        fit, peak = fit_spectral(pairs, affinity=True), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert fit.k == 2000
    assert peak < 30e6  # a number for each pair of clusters would take 32 MB


def test_groups_gather_linked_communities():
    W = block_diag(*(planted([30] * 3, 15, 6, seed)[0] for seed in range(2)))
    W[0, -1] = W[-1, 0] = 1
    for groups in (2, "auto"):
        fit = fit_spectral(W, 6, affinity=True, groups=groups)
        assert same_groups(fit.group_of(fit.labels), np.arange(180) // 90)


@pytest.mark.parametrize("size", [300, 1200])
def test_two_moons_are_two(size):
    assert [fit_spectral(moons(size, 0.05, seed)[0]).k for seed in range(20, 25)] == [2] * 5


def test_many_types_in_two_lineages_are_not_two():
    rng = np.random.default_rng(0)
    centers = rng.normal(0, 1, (12, 20))
    centers[6:, 0] += 3
    X, truth = blobs(centers, 120)
    fit = fit_spectral(X)
    assert fit.k >= 8
    assert ari(fit.labels, truth) > 0.7
