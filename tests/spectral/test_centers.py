"""The parts of the mixtures and of the graph's levels, against plain definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import blobs, squares
from shapes import as_graph

from kseed.geometry.points import Points
from kseed.spectral.centers.agglomerate import groups_of
from kseed.spectral.centers.mixture import Mixture
from kseed.spectral.centers.valleys import saddles
from kseed.spectral.graph.borders import redrawn


def random_points(seed):
    rng = np.random.default_rng(seed)
    return Points(rng.normal(size=(40, 3)) * rng.lognormal(size=(40, 1)), rng.uniform(0.5, 2, 40))


def random_weights(rng, nodes, density=1):
    W = np.triu(rng.lognormal(0, 2, (nodes, nodes)) * (rng.random((nodes, nodes)) < density), 1)
    return W + W.T + np.eye(nodes)


@given(st.integers(0, 999))
def test_a_step_of_em_matches_its_definition(seed):
    points = random_points(seed)
    mixture = Mixture.of(groups_of(points, np.arange(40) % 3))
    costs = squares(points.rows, mixture.centers) * mixture.scales + mixture.offsets
    odds = np.exp(costs.min(axis=1, keepdims=True) - costs)
    odds *= (points.weights / odds.sum(axis=1))[:, None]
    groups = mixture.step(points)
    np.testing.assert_allclose(groups.centers, odds.T @ points.rows / odds.sum(axis=0)[:, None])
    scatters = (odds * squares(points.rows, groups.centers)).sum(axis=0)
    np.testing.assert_allclose(groups.scatters, scatters)
    assert (mixture.label(points.rows) == costs.argmin(axis=1)).all()


@pytest.mark.parametrize(("gap", "saddle"), [(0, 1), (4, 0.4), (30, 0)])
def test_saddles_of_two_gaussians(gap, saddle):
    X = blobs([[0, 0], [gap, 0]], 5000)[0]
    found = saddles(Points.unweighted(X), (X[:, 0] > gap / 2).astype(int), 2)
    np.testing.assert_allclose(found, [[0, saddle], [saddle, 0]], atol=0.05)


def test_random_rows_in_many_columns_show_no_valley():
    X = np.random.default_rng(0).normal(size=(200, 1000))
    assert saddles(Points.unweighted(X), np.arange(200) % 2, 2).max() > 0.8


@given(st.integers(0, 999), st.sampled_from([2, 30]))
def test_votes_match_dense_ones(seed, k):
    rng = np.random.default_rng(seed)
    W, labels = random_weights(rng, 300, 0.02), rng.permutation(300) % k
    graph, expected = as_graph(W), labels
    for _ in range(3):
        ties = (W - np.eye(300)) @ np.eye(k)[expected]
        voted = np.where(graph.self_contained | ~ties.any(axis=1), expected, ties.argmax(axis=1))
        if len(set(voted)) < k:
            break
        expected = voted
    assert (redrawn(graph, labels) == expected).all()


@pytest.mark.parametrize("groups", [3, 200])
def test_merged_graphs_match_dense_ones(groups):
    W, members = random_weights(np.random.default_rng(0), 400, 0.05), np.arange(400) % groups
    merged, M = as_graph(W).merged(members), np.eye(groups)[members]
    np.testing.assert_allclose(merged.edges.toarray() + np.diag(merged.loops), M.T @ W @ M)
