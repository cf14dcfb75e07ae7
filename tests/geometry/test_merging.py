"""The merge tree against its definition, and against SciPy."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import same_groups, squares
from scipy.cluster.hierarchy import fcluster, linkage

from kseed.geometry.merging import cut_tree, merge_tree, spherical_cost


def log_likelihood_cost(weights, scatters):
    return weights * (np.log((scatters + 1) / weights) - np.log(weights))


def plain_cost(rows, weights, labels, cost):
    total = 0
    for label in set(labels):
        own, mass = labels == label, weights[labels == label].sum()
        mean = np.average(rows[own], axis=0, weights=weights[own])
        center = mean / np.linalg.norm(mean) if cost is spherical_cost else mean
        scatter = weights[own] @ squares(rows[own], [center])[:, 0]
        total += cost(mass, scatter) if cost is log_likelihood_cost else scatter
    return total


@given(st.integers(0, 99), st.sampled_from([None, spherical_cost, log_likelihood_cost]))
def test_each_merger_is_the_cheapest(seed, cost):
    rng = np.random.default_rng(seed)
    rows, weights = rng.normal(0.5, 1, (8, 4)), rng.lognormal(size=8)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    tree = merge_tree(squares(rows, rows), weights, 1, cost, np.zeros(8))
    for step, (*_, rise, _) in enumerate(tree):
        before, after = cut_tree(tree, 8, 8 - step), cut_tree(tree, 8, 7 - step)
        choices = [np.where(before == a, b, before) for a, b in combinations(set(before), 2)]
        found = plain_cost(rows, weights, after, cost)
        assert found == pytest.approx(min(plain_cost(rows, weights, c, cost) for c in choices))
        assert rise == pytest.approx(found - plain_cost(rows, weights, before, cost))


@pytest.mark.parametrize("count", [1, 2, 17, 200])
def test_equal_weights_give_scipys_tree(count):
    rows = np.random.default_rng(0).normal(size=(200, 3))
    ours, theirs = merge_tree(squares(rows, rows), np.ones(200), count), linkage(rows, "ward")
    np.testing.assert_allclose(np.sqrt(2 * ours[:, 2]), theirs[: 200 - count, 2])
    labels = cut_tree(ours, 200, count)
    assert same_groups(labels, fcluster(theirs, count, "maxclust"))
    assert (np.diff(np.unique(labels, return_index=True)[1]) > 0).all()


def test_an_empty_group_joins_first():
    rows = np.array([[0.0], [1], [50], [3]])
    tree = merge_tree(squares(rows, rows), np.array([1.0, 1, 0, 1]))
    assert cut_tree(tree, 4, 3).tolist() == [0, 1, 2, 2]
