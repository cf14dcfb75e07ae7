"""Data where centers do well and a plain graph cut does not."""

import numpy as np
import pytest
from plain_kmeans import blobs, same_groups
from scipy.spatial.distance import cdist
from shapes import ari, gaussian_graph, moons, topics

from kseed import fit_spectral


def islands(sizes, width):
    centers = np.zeros((len(sizes), width))
    centers[:, 0] = [0, 5, *range(60, 30 * len(sizes), 30)]
    return blobs(centers, sizes)


@pytest.mark.parametrize("k", [6, None])
@pytest.mark.parametrize("width", [2, 5, 40])
def test_small_far_clusters_beside_large_near_ones(width, k):
    X, truth = islands([700, 500, 25, 25, 25, 25], width)
    assert ari(fit_spectral(X, k).labels, truth) > 0.93


def test_the_same_from_distances_and_from_weights():
    X, truth = islands([500, 400, 25, 25], 3)
    assert ari(fit_spectral(cdist(X, X), 4, metric="precomputed").labels, truth) > 0.93
    assert ari(fit_spectral(X, 4, weights=np.where(truth < 2, 500, 1)).labels, truth) > 0.93


def test_the_same_from_a_graph():
    X, truth = islands([400, 300, 20, 20], 2)
    assert ari(fit_spectral(gaussian_graph(X, 1), 4, affinity=True).labels, truth) > 0.9


def test_the_same_on_a_coarse_level():
    X, truth = islands([16_000, 11_000, 40, 40], 2)
    assert ari(fit_spectral(X, 4).labels, truth) > 0.96


def test_a_small_cluster_beside_a_large_one():
    X, truth = blobs([[0] * 10, [6] + [0] * 9], [2000, 25])
    assert ari(fit_spectral(X, 2).labels, truth) > 0.9


@pytest.mark.parametrize("levels", [2, 5])
@pytest.mark.parametrize("k", [2, 3])
def test_a_column_of_few_values_makes_no_clusters(levels, k):
    X, truth = blobs([[0, 0], [6, 0], [0, 6]][:k], 700)
    X = np.column_stack([X, np.random.default_rng(1).integers(levels, size=len(X))])
    assert ari(fit_spectral(X, k).labels, truth) > 0.95


def test_shapes_survive_a_column_of_few_values():
    X, truth = moons(1000, 0.04)
    X = np.column_stack([X, 0.1 * np.random.default_rng(1).integers(2, size=len(X))])
    assert same_groups(fit_spectral(X, 2).labels, truth)


def test_outliers_do_not_upset_a_mixture():
    X, truth = islands([700, 500, 25, 25], 12)
    X = np.vstack([X, np.diag([1e3, 1e9, -1e30] + [0] * 9)[:3]])
    for k in (4, None):
        assert ari(fit_spectral(X, k).labels[:-3], truth) > 0.93


def test_unequal_spreads_in_many_columns():
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=1800)
    noise = rng.normal(size=(1800, 128)) * np.linspace(0.5, 1.5, 6)[truth, None]
    assert ari(fit_spectral(0.6 * rng.normal(size=(6, 128))[truth] + noise, 6).labels, truth) > 0.95


def test_groups_smaller_than_the_neighbourhood():
    X, truth = blobs(15 * np.eye(5), 6)
    assert same_groups(fit_spectral(X, 5).labels, truth)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("k", [5, 90])
def test_topics_are_counted_and_found(k, metric):
    X, truth = topics(k, 2700 // k)
    fit = fit_spectral(X, metric=metric)
    assert 0.9 * k <= fit.k <= 1.1 * k
    assert ari(fit.labels, truth) > 0.85


def test_clumps_of_near_repeats_take_no_topic():
    X, truth = topics(3, 500, noise=2)
    clumps = X[::500].repeat(20, axis=0) + np.random.default_rng(1).normal(0, 1e-4, (60, 200))
    labels = fit_spectral(np.vstack([X, clumps]), 3, metric="cosine").labels
    assert ari(labels[:-60], truth) > 0.9


def test_a_hundred_clusters_in_a_plane_are_counted():
    X, truth = blobs(6 * np.indices((10, 10)).reshape(2, -1).T, 40)
    fit = fit_spectral(X)
    assert fit.k == 100
    assert ari(fit.labels, truth) > 0.95


def test_long_clusters_with_valleys_are_counted_beside_far_ones():
    rng, truth = np.random.default_rng(0), np.arange(3000) % 6
    centers = np.array([[0, 0], [7, 0], [14, 0], [60, 0], [67, 0], [74, 0]])
    assert fit_spectral(centers[truth] + rng.normal(size=(3000, 2)) * [1, 2]).k == 6
