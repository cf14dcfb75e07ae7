import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from plain_kmeans import blobs, same_groups, squares
from scipy.cluster.vq import kmeans2
from scipy.sparse import csr_array

import kseed

TRIANGLE = [[0, 0], [12, 0], [0, 12]]
X, TRUTH = blobs(TRIANGLE, [20, 60, 40])

CHANGES_OF_UNIT = {
    "float32 offset": lambda X: (X + 1e5).astype("f4"),
    "timestamps": lambda X: X + 1.7e9,
    "huge float32": lambda X: (X * 1e30).astype("f4"),
    "tiny float32": lambda X: (X * 1e-30).astype("f4"),
    "huge": lambda X: X * 1e250,
    "tiny": lambda X: X * 1e-250,
    "float16": lambda X: (X * 1000).astype("f2"),
    "bytes": lambda X: (X * 10 + 70).astype("u1"),
    "large unsigned": lambda X: (X * 1000 + 4e9).astype("u4"),
}


@pytest.mark.parametrize("size", [30, 20_000])
@pytest.mark.parametrize("change", CHANGES_OF_UNIT)
def test_units_and_types_do_not_matter(change, size):
    rows, truth = blobs(TRIANGLE, size)
    assert same_groups(kseed.fit_kmeans(CHANGES_OF_UNIT[change](rows), 3).labels, truth)


@pytest.mark.parametrize("size", [50, 30_000])
def test_near_and_far_clusters_in_float32(size):
    rows, truth = blobs([[-1e5, 0], [-1e5, 14], [1e5, 0], [1e5, 14]], size)
    assert same_groups(kseed.fit_kmeans(rows.astype("f4"), 4).labels, truth)


@pytest.mark.parametrize("options", [{}, {"sample": 1000}])
def test_a_rare_far_group_and_an_outlier_survive_sampling(options):
    rows, truth = blobs([[0, 0], [3000, 0], [0, 9000]], [200_000, 10, 1])
    fit = kseed.fit_kmeans(rows, 3, **options)
    assert same_groups(fit.labels, truth)
    assert fit.cost == pytest.approx(squares(rows, fit.centers).min(axis=1).sum())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["kmeans++", "orss", "greedy"])
@pytest.mark.parametrize("size", [30, 3000])
def test_an_astronomical_outlier_leaves_the_other_clusters_alone(method, size):
    rows, truth = blobs([*TRIANGLE, [1e200, 0]], [size] * 3 + [1], spread=0.7)
    assert same_groups(kseed.fit_kmeans(rows, 4, method=method).labels, truth)


def test_a_sample_with_too_few_distinct_rows_grows():
    rows = np.r_[np.repeat([0.0, 100], 5000), 0.001]
    assert kseed.fit_kmeans(rows, 3, sample=10).k == 3


@pytest.mark.parametrize(("rows", "width"), [(2000, 3), (70_000, 3), (9000, 64)])
def test_thread_count_changes_no_bit(rows, width):
    data = np.random.default_rng(1).normal(size=(rows, width)).astype("f4")
    one, many = (kseed.fit_kmeans(data, 17, threads=threads) for threads in (1, 3))
    assert (one.centers.tobytes(), one.cost) == (many.centers.tobytes(), many.cost)


def test_ten_steps_equal_scipy():
    data = np.random.default_rng(2).normal(size=(800, 3))
    fit = kseed.fit_kmeans(data, 6, init=data[:6], refine="kmeans2", max_iter=10)
    np.testing.assert_allclose(fit.centers, kmeans2(data, data[:6].copy(), minit="matrix")[0])


def test_numbering():
    assert (kseed.fit_kmeans(X, 3).labels == np.array([2, 0, 1])[TRUTH]).all()
    assert (kseed.fit_kmeans(X, 3, init=TRIANGLE, refine="kmeans2").labels == TRUTH).all()
    bare = kseed.fit_kmeans(X, 3, refine="none")
    assert (bare.centers == X[kseed.choose_seeds(X, 3)]).all()


@pytest.mark.parametrize("refine", ["none", "kmeans2", "swap"])
def test_assign_repeats_the_fit_despite_ties(refine):
    for state in range(15):
        grid = np.random.default_rng(state).integers(0, 4, (14, 2))
        fit = kseed.fit_kmeans(grid, 4, refine=refine, random_state=state)
        assert (fit.assign(grid) == fit.labels).all()


def test_weights_are_repeats_and_zero_is_deletion():
    counts = np.arange(len(X)) % 3
    far = np.where(counts[:, None] == 0, X * 1e3, X)
    weighted, repeated = (
        kseed.fit_kmeans(far, 3, weights=counts),
        kseed.fit_kmeans(X.repeat(counts, 0), 3),
    )
    assert weighted.cost == pytest.approx(repeated.cost)
    assert (weighted.labels == squares(far, weighted.centers).argmin(axis=1)).all()
    assert counts[weighted.seed_rows].all()


def test_scaled_centers_are_in_the_users_units_and_start_a_new_fit():
    data = X * [1e6, 1]
    fit = kseed.fit_kmeans(data, 3, scale="standard")
    np.testing.assert_allclose(fit.centers[0], data[TRUTH == 1].mean(axis=0))
    again = kseed.fit_kmeans(data, 3, scale="standard", init=fit.centers, refine="none")
    assert again.cost == pytest.approx(fit.cost)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_direction_metrics_ignore_length_and_skip_zero_rows(metric):
    rows, truth = blobs(np.eye(3, 12), 30, spread=0.04)
    rows *= np.random.default_rng(0).lognormal(0, 1.5, (90, 1))
    fit = kseed.fit_kmeans(np.r_[np.zeros((1, 12)), rows].astype("f2"), 3, metric=metric)
    assert fit.labels[0] == -1
    assert same_groups(fit.labels[1:], truth)


def test_fewer_distinct_rows_than_k():
    fit = kseed.fit_kmeans(np.repeat([[0.1, 0.7], [0.3, 0.2]], 20, axis=0), 10**9)
    assert (fit.k, fit.cost) == (2, 0)
    assert "distinct" in fit.notes[0]


def test_multiples_of_a_row_are_one_direction():
    rng = np.random.default_rng(0)
    rows = np.tile(rng.normal(size=(2, 5)), (50, 1)) * rng.uniform(1, 9, (100, 1))
    assert kseed.fit_kmeans(rows, 5, metric="cosine").k == 2


def test_a_frame_keeps_its_rows_and_is_matched_by_name():
    frame = pd.DataFrame({"name": "x", "a": X[:, 0], "b": X[:, 1], "w": 2.0})
    frame.loc[5, "a"] = np.nan
    fit = kseed.fit_kmeans(frame, 3, weights="w")
    assert (fit.labels[5], fit.sizes.sum(), fit.model.columns) == (-1, 119, ("a", "b"))
    assert (fit.assign(frame[["b", "a"]]) == fit.labels).all()
    assert (kseed.fit_kmeans(frame, 3, exclude="w", columns=None, missing="mean").labels >= 0).all()


def test_the_callers_array_is_never_changed():
    data = np.r_[[[np.nan, 0]], X]
    kept = data.copy()
    kseed.fit_kmeans(data, 3, scale="standard")
    np.testing.assert_array_equal(data, kept)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"k": 0}, kseed.UsageError, "`k`"),
        ({"k": 2.5}, kseed.UsageError, "`k`"),
        ({"method": "nope"}, kseed.UsageError, "orss"),
        ({"similarity": "cosine"}, kseed.UsageError, '`method="orss"`'),
        ({"method": "orss", "similarity": "gaussian"}, kseed.UsageError, "`sigma`"),
        ({"sample": 2}, kseed.UsageError, "`sample=2`"),
        ({"random_state": -1}, kseed.UsageError, "`random_state`"),
        ({"trials": 10**8}, kseed.UsageError, "all"),
        ({"init": "k-means++"}, kseed.UsageError, "method"),
        ({"init": X[:3] * 1e200}, kseed.DataError, "too far"),
        ({"X": [[1, np.nan], [2, np.nan]], "missing": "mean"}, kseed.DataError, "Column 2"),
        ({"init": np.eye(2)}, kseed.DataError, "`init`"),
        ({"weights": np.ones(3)}, kseed.DataError, "120 rows"),
        ({"weights": -np.ones(120)}, kseed.DataError, "negative"),
        ({"weights": np.zeros(120)}, kseed.DataError, "zero"),
        ({"weights": np.full(120, 1e200)}, kseed.DataError, "rescale"),
        ({"X": np.r_[X, [[0, -1.797e308]]]}, kseed.DataError, "too far"),
        ({"X": [[1, np.inf]]}, kseed.DataError, "finite"),
        ({"X": [[1, np.nan], [np.nan, 1]]}, kseed.DataError, '`missing="mean"`'),
        ({"X": [[1, np.nan], [2, 1]], "missing": "error"}, kseed.DataError, "(?i)row 1"),
    ],
)
def test_errors_name_the_cause(options, error, words):
    with pytest.raises(error, match=words):
        kseed.fit_kmeans(**{"X": X, "k": 3} | options)


def test_a_small_job_loads_numpy_alone():
    check = """
import sys, kseed, numpy
kseed.fit_kmeans(numpy.random.rand(1000, 4), 5, method="greedy")
assert not {"numba", "scipy", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("outlier", [1e12, -1e12, 9.97e36])
def test_a_far_outlier_does_not_round_standardised_rows_off(dtype, outlier):
    X, truth = blobs([[0, 0], [9, 9], [18, 18]], 300)
    X[0], truth[0] = outlier, 3
    assert same_groups(kseed.fit_kmeans(X.astype(dtype), 4, scale="standard").labels, truth)


@pytest.mark.parametrize("fit", [kseed.fit_kmeans, kseed.fit_spectral])
@pytest.mark.parametrize(
    "wrap", [np.asarray, memoryview, partial(pd.DataFrame, copy=False), csr_array]
)
def test_a_result_outlives_changes_to_the_callers_rows(fit, wrap):
    rows = blobs(TRIANGLE, 30)[0]
    given, expected = wrap(rows), fit(wrap(rows.copy()), 3)
    found = fit(given, 3)
    (given.data if isinstance(given, csr_array) else rows)[:] *= -100
    np.testing.assert_array_equal(found.distance, expected.distance)
    np.testing.assert_array_equal(found.assign(rows / 50), expected.assign(rows / 50))
    pd.testing.assert_frame_equal(found.profile(), expected.profile())
