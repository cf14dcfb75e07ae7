import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from plain_kmeans import blobs, hard_points, same_groups, squares
from shapes import agreement, moons, three_lines

from kseed import DataError, fit_spectral
from kseed.neighbours import search

MOONS, SIDES = moons(300, 0.04)
TOUCHING, HALVES = moons(1000, 0.09)


@pytest.mark.parametrize(
    "X",
    [MOONS * 1e-200, MOONS * 1e-9, MOONS * 1e200, MOONS + 1e11, MOONS.astype("f2")],
    ids=["1e-200", "1e-9", "1e200", "offset", "float16"],
)
def test_units_do_not_matter(X):
    assert same_groups(fit_spectral(X, 2).labels, SIDES)


@pytest.mark.parametrize("options", [{}, {"mutual": True}, {"knn": 25}])
def test_lone_outliers_take_no_cluster(options):
    X = np.vstack([TOUCHING, [[6, 0], [0, 1e4], [-1e30, 0]]])
    assert agreement(fit_spectral(X, 2, **options).labels[:-3], HALVES) > 0.98


def test_a_far_row_with_many_repeats_is_a_cluster():
    X = np.vstack([MOONS, [[9, 0]] * 200])
    assert same_groups(fit_spectral(X, 3).labels, np.r_[SIDES, [2] * 200])


def test_repeats_act_as_weights():
    counts = np.random.default_rng(0).integers(1, 20, len(TOUCHING))
    weighted = fit_spectral(TOUCHING, 5, weights=counts)
    repeated = fit_spectral(TOUCHING.repeat(counts, axis=0), 5)
    assert same_groups(repeated.labels, weighted.labels.repeat(counts))
    assert repeated.cost == pytest.approx(weighted.cost)


def test_idle_and_blank_rows_change_nothing():
    X = np.vstack([[[np.nan, 0]], TOUCHING[:5] + 1e-9, TOUCHING])
    fit = fit_spectral(X, 3, weights=np.r_[1, np.zeros(5), np.ones(len(TOUCHING))])
    alone = fit_spectral(TOUCHING, 3)
    assert list(fit.labels) == [-1, *alone.labels[:5], *alone.labels]
    assert np.isnan(fit.embedding[0]).all()
    assert (fit.embedding[1:] == np.vstack([alone.embedding[:5], alone.embedding])).all()


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_other_metrics_ignore_length(metric):
    X, truth = blobs(9 * np.eye(8)[:3], 80)
    lengths = np.random.default_rng(0).lognormal(0, 3, (len(X), 1))
    assert same_groups(fit_spectral(X * lengths, 3, metric=metric).labels, truth)


def test_spare_components_merge_by_distance():
    X, truth = blobs([[0, 0], [1000, 0], [30, 0], [1030, 0], [60, 0]], [40, 90, 200, 40, 30])
    assert same_groups(fit_spectral(X, 2).labels, truth % 2)


def test_thousands_of_components_merge_by_distance():
    centers, sides = moons(1000, 0.03)
    X, clumps = blobs(centers, 12, 1e-7)
    assert same_groups(fit_spectral(X, 2).labels, sides[clumps])


def test_a_far_tiny_component_takes_no_cluster_from_larger_components():
    X = np.vstack([MOONS, blobs([[50, 0]], 12)[0]])
    assert same_groups(fit_spectral(X, 2).labels[:-12], SIDES)


@pytest.mark.parametrize("size", [100, 20_000])
def test_one_column_is_cut_where_it_is_sparse(size):
    X, truth = blobs([[0], [6]], [size, size // 2])
    assert agreement(fit_spectral(X, 2).labels, truth) > 0.99


def test_long_clusters_stay_whole_in_a_large_graph():
    X, truth = moons(30_000, 0.09)
    fit = fit_spectral(X)
    assert fit.k == 2
    assert agreement(fit.labels, truth) > 0.99


def test_round_clusters_of_a_large_graph_get_true_borders():
    X, truth = blobs([[0] * 5, [2.2] * 5], 15_000)
    assert agreement(fit_spectral(X, 2).labels, truth) > 0.99


@given(hard_points(most_rows=120))
def test_any_points_give_k_clusters_that_assign_repeats(case):
    points, rng = case
    k, kinds = int(rng.choice([1, 2, 5, 30, 119])), np.unique(points.rows, axis=0)
    fit = fit_spectral(points.rows, k, weights=points.weights, mutual=bool(rng.integers(2)))
    assert set(fit.labels) == set(range(min(k, len(kinds))))
    assert (fit.assign(points.rows) == fit.labels).all()
    assert fit.embedding.shape == (len(points), fit.k)
    assert np.isfinite(fit.embedding).all()
    assert (np.diff(fit.eigenvalues) >= 0).all()


@given(hard_points(most_rows=60))
def test_any_points_get_an_estimate(case):
    points, rng = case
    fit = fit_spectral(points.rows, weights=points.weights, mutual=bool(rng.integers(2)))
    assert set(fit.labels) == set(range(fit.k_candidates[0]))


def test_centers_are_means_and_cost_is_about_them():
    fit = fit_spectral(MOONS, 2)
    np.testing.assert_allclose(fit.centers, [MOONS[fit.labels == j].mean(axis=0) for j in (0, 1)])
    assert fit.cost == pytest.approx(squares(MOONS, fit.centers)[range(600), fit.labels].sum())


def test_new_rows_follow_the_shape():
    fit, (later, sides) = fit_spectral(MOONS, 2), moons(100, 0.04, seed=1)
    assert (fit.assign(later) == fit.labels[[0, -1]][sides]).all()


@pytest.mark.parametrize("k", [2, 7, 25])
def test_k_is_estimated_and_stated(k):
    X = blobs(5.5 * np.indices((5, 5)).reshape(2, -1).T[:k], 120)[0]
    fit = fit_spectral(X)
    assert fit.k == fit.k_candidates[0] == k
    assert fit.notes[0].startswith(f"Estimated k = {k}; runners-up: {fit.k_candidates[1]} and")
    assert (fit.labels == fit_spectral(X, k).labels).all()


def with_a_far_group(X):
    rng = np.random.default_rng(0)
    return np.vstack([X, X.max(axis=0) + 5 + rng.normal(0, 0.3, (len(X) // 25, X.shape[1]))])


def test_a_small_far_group_does_not_hide_touching_clusters():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        centers, steps = rng.normal(size=(9, 12)).cumsum(axis=0), rng.uniform(0, 8, 2000)
        own = steps.astype(int)
        onward = (steps - own) * (rng.random(2000) < 0.5)  # half of the rows form bridges
        X = centers[own] + onward[:, None] * (centers[own + 1] - centers[own])
        fit = fit_spectral(with_a_far_group(X + rng.normal(0, 0.45, X.shape)))
        assert fit.sizes.max() < 1900, seed
        assert not set(fit.labels[:2000]) & set(fit.labels[2000:])


def test_one_cloud_and_a_small_far_group_are_two_clusters():
    fit = fit_spectral(with_a_far_group(np.random.default_rng(0).normal(size=(2000, 12))))
    assert fit.sizes.tolist() == [2000, 80]


def test_three_lines_are_counted():
    assert sum(fit_spectral(three_lines(seed)[0]).k == 3 for seed in range(100)) >= 90


@pytest.mark.parametrize(("rows", "k"), [(1, 1), (2, 2), (8, 2)])
def test_k_is_estimated_for_fewer_rows_than_neighbours(rows, k):
    assert fit_spectral(blobs([[0, 0], [50, 0]], 4)[0][:rows]).k == k


def test_an_approximate_search_is_stated_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(search, "_EXACT_WORK", 0)
    X = blobs(4 * np.eye(10)[:4], 7000)[0].astype("f4")
    one, three = (fit_spectral(X, 4, threads=threads) for threads in (1, 3))
    assert f"approximate: it found {one.recall:.0%}" in one.notes[0]
    assert one.embedding.tobytes() == three.embedding.tobytes()
    assert (one.labels == three.labels).all()
    assert (one.assign(X) == one.labels).all()


def test_a_small_job_compiles_nothing():
    script = (
        "import sys, numpy, kseed;"
        "X = numpy.random.default_rng(0).random((4000, 3));"
        "kseed.fit_spectral(X).assign(X); kseed.fit_spectral(X, 20, sigma=1);"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("k", "options"), [(3000, {}), (15_000, {"sigma": 1.0})])
def test_more_eigenvectors_than_fit_in_memory_are_refused(k, options, monkeypatch):
    monkeypatch.setattr("kseed.runtime.memory.free_memory", lambda: 5e8)
    with pytest.raises(DataError, match=f"{k:,} eigenvectors of 20,000 nodes needs about"):
        _ = fit_spectral(np.random.default_rng(0).random((20_000, 2)), k, **options).embedding
