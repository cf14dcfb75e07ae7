"""Clusters among noise, with no distance given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from plain_kmeans import blobs, hard_points, same_groups
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from shapes import moons, topics
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score as ari

import kseed
from kseed.density.levels import densities, level_tree
from kseed.geometry.merging import Forest
from kseed.neighbours.find import find_neighbours
from kseed.runtime.compiled import loops

RNG = np.random.default_rng


def three_in_noise():
    X = blobs([[0, 0], [20, 0], [0, 20]], [600, 300, 150], 0.8)[0]
    truth = np.repeat([0, 1, 2, -1], [600, 300, 150, 250])
    return np.r_[X, RNG(1).uniform(-15, 35, (250, 2))], truth


@pytest.mark.parametrize("is_compiled", [False, True])
def test_the_tree_has_the_components_of_each_level(monkeypatch, is_compiled):
    monkeypatch.setattr(loops, "worth_loading", lambda _: is_compiled)
    near, weights = find_neighbours(three_in_noise()[0], 8), RNG(0).uniform(1, 2, 1300)
    found = densities(near, weights)
    tree, levels = level_tree(near.nodes, weights, found), found.levels
    rows, others = np.arange(1300).repeat(8), near.nodes.ravel()

    def components_above(level):
        kept = (levels[rows] > level) & (levels[others] > levels[rows])
        graph = csr_array((np.ones(kept.sum()), (rows[kept], others[kept])), (1300, 1300))
        return connected_components(graph, directed=False)[1]

    for level in np.quantile(levels, [0.01, 0.2, 0.5, 0.9]):
        forest, is_above = Forest(1300), levels > level
        forest.join(*tree.touching[levels[tree.passes] > level].T)
        assert same_groups(forest.roots(tree.basins)[is_above], components_above(level)[is_above])
    for merger in np.unique(tree.passes, return_index=True)[1]:
        own = components_above(levels[tree.passes[merger]])
        peak = np.where(tree.basins == tree.branches[merger, 1], levels, -np.inf).argmax()
        assert tree.sums[merger, 1, 0] == pytest.approx(weights[own == own[peak]].sum())


def test_order_threads_and_units_change_nothing():
    X, truth = three_in_noise()
    X, order = X.round(1), RNG(0).permutation(len(X))  # with ties and equal rows
    labels = kseed.fit_density(X).labels
    assert ari(truth, labels) > 0.9
    np.testing.assert_array_equal(kseed.fit_density(X[order], threads=1).labels, labels[order])
    for factor in (1e-200, 1e200):
        assert ari(kseed.fit_density(X * factor).labels, labels) > 0.99


def test_weights_are_copies_of_any_scale():
    X, weights = three_in_noise()[0], RNG(0).integers(1, 4, 1300)
    labels = kseed.fit_density(X, weights=weights).labels
    assert same_groups(kseed.fit_density(X.repeat(weights, axis=0)).labels, labels.repeat(weights))
    assert same_groups(kseed.fit_density(X, weights=weights / 1024).labels, labels)


def test_the_least_size_is_kept():
    X = np.r_[three_in_noise()[0], RNG(0).normal(30, 0.05, (6, 2))]
    for least, k in ((None, 3), (200, 2), (400, 1), (2000, 0)):
        fit = kseed.fit_density(X, min_size=least)
        assert fit.k == k
        assert (fit.sizes >= fit.min_size).all()
    small = kseed.fit_density(X, min_size=5).labels[-6:]
    assert small.min() == small.max() >= 3


def test_shapes_and_wide_rows():
    X, truth = moons(400, 0.05)
    assert ari(truth, kseed.fit_density(X).labels) > 0.95
    X, truth = topics(6, 100)
    for rows in (X, csr_array(X)):
        assert ari(truth, kseed.fit_density(rows, metric="cosine").labels) > 0.9


@pytest.mark.parametrize("shape", [(300, 2), (5000, 2), (1000, 10)])
def test_one_cloud_is_one_cluster(shape):
    fit = kseed.fit_density(RNG(0).normal(size=shape))
    assert fit.k == 1
    assert fit.noise_rows < 0.1 * shape[0]


def test_a_small_far_group_does_not_join_touching_clusters():
    X, truth = blobs([[0, 0], [3.5, 0], [60, 60]], [1000, 1000, 60])
    assert kseed.fit_density(X[:2000]).k == 2
    fit = kseed.fit_density(X)
    assert fit.k == 3
    assert ari(truth, fit.labels) > 0.65


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_of_background_is_no_hot_spot(seed):
    """Spots below the least size would lift the patch about them."""
    rng, sizes = RNG(seed), [300] * 5 + [20] * 8
    spots = blobs(rng.uniform(-200, 200, (13, 2)), sizes)[0]
    labels = kseed.fit_density(np.r_[spots, rng.uniform(-220, 220, (6000, 2))]).labels
    assert np.mean(labels[:1500] >= 0) > 0.9
    assert np.mean(labels[-6000:] >= 0) < 0.05


def test_touching_even_clusters_above_a_background_stay_whole():
    rng = RNG(0)
    boxes = rng.uniform(0, 10, (2000, 2)) + np.repeat([[0, 0], [10.6, 0]], 1000, axis=0)
    spots = blobs([[-100, 50], [80, -90]], 300)[0]
    labels = kseed.fit_density(np.r_[boxes, spots, rng.uniform(-200, 200, (3000, 2))]).labels
    assert np.mean(labels[:2000] >= 0) > 0.95


def test_whole_numbers_keep_their_density():
    X = blobs([[0, 0], [14, 0]], [20_000, 10_000], 3)[0].round()
    assert ari(np.repeat([0, 1], [20_000, 10_000]), kseed.fit_density(X).labels) > 0.8


def test_many_equal_rows_are_a_cluster_and_hide_no_other():
    X, truth = three_in_noise()
    labels = kseed.fit_density(np.r_[X, np.full((50_000, 2), 25.0)]).labels
    assert not labels[1300:].any()
    assert ari(truth, labels[:1300]) > 0.9
    assert kseed.fit_density(np.eye(3).repeat([5, 4, 1], axis=0)).sizes.tolist() == [5, 4]


def test_a_few_near_duplicates_leave_their_cluster_whole():
    X, truth = three_in_noise()
    labels = kseed.fit_density(np.r_[X, RNG(0).normal(0, 1e-6, (40, 2))], min_size=100).labels
    assert ari(truth, labels[:1300]) > 0.9


def test_tight_clumps_make_larger_clusters():
    X = blobs([[0, 0], [20, 0]], [150, 100])[0].repeat(30, axis=0)
    fit = kseed.fit_density(X + RNG(0).normal(0, 1e-5, X.shape), min_size=1000)
    assert ari(np.repeat([0, 1], [4500, 3000]), fit.labels) > 0.9


@given(hard_points())
def test_a_model_gives_the_fitted_rows_their_labels(job):
    X, weights = job[0].rows, job[0].weights
    fit = kseed.fit_density(X, weights=weights)
    np.testing.assert_array_equal(fit.assign(X), fit.labels)
    assert fit.noise_rows + fit.sizes.sum() == len(X)


def test_a_clump_that_stays_apart_is_joined_once():
    """It becomes one row that is still below the least size, and that no other row links to."""
    for seed in range(40):
        rng = RNG(seed)
        X = np.r_[blobs(1000 * rng.normal(size=(5, 40)), [4, 3, 4, 6, 1])[0], np.full((1, 40), 1e9)]
        fit = kseed.fit_density(X)
        assert fit.noise_rows + fit.sizes.sum() == len(X)


def test_a_sparse_cluster_stays_apart_from_a_dense_one_beside_it():
    truth, scores = np.repeat([0, 1], [300, 60]), []
    for rng in map(RNG, range(20)):
        X = np.r_[rng.uniform(0, 1, (300, 2)), rng.uniform([1.25, 0], [2.75, 1], (60, 2))]
        scores.append(ari(truth, kseed.fit_density(X).labels))
    assert np.mean(np.array(scores) > 0.9) >= 0.85


def test_long_thin_curves_are_not_broken_at_chance_gaps():
    truth, angles = RNG(0).integers(3, size=20_000), RNG(1).uniform(0, 5, 20_000)
    X = np.c_[np.cos(angles), np.sin(angles)] * (1 + truth[:, None])
    assert same_groups(truth, kseed.fit_density(X).labels)


@pytest.mark.parametrize("mean", [3, 10])
def test_a_column_of_counts_does_not_cut_one_cloud_into_stripes(mean):
    rng = RNG(0)
    frame = pd.DataFrame({"orders": rng.poisson(mean, 2000), "spend": rng.normal(100, 20, 2000)})
    assert kseed.fit_density(frame).k == 1


def test_real_gaps_in_a_rounded_column_stay():
    X, truth = blobs([[0, 0], [12, 0], [40, 0]], [700, 700, 700])
    X[:, 0] = X[:, 0].round()
    assert ari(truth, kseed.fit_density(X).labels) > 0.9


def test_a_few_uneven_values_are_not_taken_for_rounded():
    truth = np.arange(1200) % 6
    X = np.c_[np.array([5, 10, 20, 30, 50, 100])[truth], RNG(0).normal(size=(1200, 2))]
    assert ari(truth, kseed.fit_density(X).labels) > 0.9


def test_one_cloud_is_seldom_split_at_a_chance_peak():
    counts = [kseed.fit_density(RNG(seed).normal(size=(500, 2))).k for seed in range(100)]
    assert counts.count(1) >= 94


def test_thin_shapes_of_few_rows_are_found():
    jobs = (make_moons(150, noise=0.05, random_state=seed) for seed in range(10))
    assert np.mean([ari(truth, kseed.fit_density(X).labels) for X, truth in jobs]) > 0.8


def test_a_skewed_count_is_one_cloud_too():
    rng = RNG(0)
    frame = pd.DataFrame({"orders": rng.geometric(0.2, 3000), "spend": rng.normal(100, 20, 3000)})
    assert kseed.fit_density(frame).k == 1


def test_filled_blanks_make_no_cluster_of_their_own():
    X, truth = blobs([[0, 0], [12, 3]], [1000, 1000])
    X[::6, 1] = np.nan
    fit = kseed.fit_density(frame := pd.DataFrame(X, columns=["spend", "rating"]))
    assert fit.k == 2
    assert ari(truth, fit.labels) > 0.9
    np.testing.assert_array_equal(fit.assign(frame), fit.labels)


def test_a_hot_spot_has_no_detached_patches_of_the_background():
    centers = np.array([[11, 7], [33, 7], [11, 20], [33, 20]])
    for rng in map(RNG, range(3)):
        spots = centers.repeat(300, axis=0) + rng.normal(0, 0.55, (1200, 2))
        fit = kseed.fit_density(np.r_[rng.random((3000, 2)) * [44, 27], spots])
        assert fit.k == 4
        assert np.nanmax(fit.distance) < 6
