"""Trimmed k-means against a plain reference, in memory and in shards."""

import numpy as np
import pytest
from command import TRIANGLE, blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from shards import in_shards
from sklearn.metrics import adjusted_rand_score

import kseed
from kseed.geometry.nearest import search
from kseed.geometry.points import Points
from kseed.kmeans.plan import Plan
from kseed.kmeans.solve import solve
from kseed.kmeans.trimming.assignment import TrimmedAssignment


def fit(data, k, seed=0, init=None, **plan):
    data = Points.unweighted(data) if isinstance(data, np.ndarray) else data
    return solve(data, k, Plan(**plan), np.random.default_rng(seed), init)


def plain_labels(X, weights, centers, share):
    squares = ((X[:, None] - centers) ** 2).sum(axis=2)
    nearest = squares.min(axis=1)
    at_least_as_far = (nearest * (1 + 1e-9) >= nearest[:, None]) @ weights
    trimmed = at_least_as_far <= share * weights.sum() * (1 + 1e-9)
    return np.where(trimmed, -1, squares.argmin(axis=1)), nearest


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([0.001, 0.05, 0.3, 0.9]), st.booleans(), st.booleans())
def test_each_step_totals_the_kept_rows(seed, share, weighted, compiled):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 2)).round(seed % 3 * 3)
    X[:5] *= 10.0 ** (seed % 13)
    weights = rng.lognormal(size=200) if weighted else np.ones(200)
    steps = search._COMPILED_FROM if compiled else 1
    rows, centers = TrimmedAssignment(share, Points(X, weights), 4, steps), rng.normal(size=(4, 2))
    for stride in [1, 0.01, 0.01, 0.3, 0.001]:
        centers = centers + stride * rng.normal(size=centers.shape)
        totals, (labels, nearest) = rows.step(centers), plain_labels(X, weights, centers, share)
        kept = labels >= 0
        assert rows.trimmed.tolist() == np.flatnonzero(~kept).tolist()
        assert totals.weights == pytest.approx(np.bincount(labels[kept], weights[kept], 4))
        assert totals.cost == pytest.approx(weights[kept] @ nearest[kept])


@pytest.mark.parametrize("refine", ["swap", "kmeans2"])
@pytest.mark.parametrize("method", ["kmeans++", "orss", "greedy"])
@pytest.mark.parametrize("far", [1e2, 1e12])
def test_outliers_take_no_center(far, method, refine):
    X, truth = blobs(2 * np.array(TRIANGLE), 100)
    outliers = np.random.default_rng(1).uniform(2, 9, (6, 2)) * far
    found = fit(np.r_[X, outliers], 3, trim=0.02, method=method, refine=refine)
    assert (found.labels[300:] == -1).all()
    assert adjusted_rand_score(truth, found.labels[:300]) == 1
    assert found.seed_rows.max() < 300
    for label, center in enumerate(found.centers):
        assert center == pytest.approx(X[found.labels[:300] == label].mean(axis=0))


def test_the_search_takes_a_center_back_from_a_tight_group_of_outliers():
    X, truth = blobs([*TRIANGLE, [500, 500]], [100, 100, 100, 6])
    found = fit(X, 3, init=X[[0, 100, 300]], trim=0.02)
    assert adjusted_rand_score(truth, found.labels) == 1
    assert (found.labels[300:] == -1).all()


def test_the_radius_repeats_the_labels():
    X, weights = blobs(TRIANGLE, 100, 3)[0], np.random.default_rng(0).lognormal(size=300)
    found = fit(Points(X, weights), 5, trim=0.1)
    labels, nearest = plain_labels(X, weights, found.centers, 0.1)
    assert found.labels.tolist() == labels.tolist()
    assert ((nearest > found.rule.radius) == (labels < 0)).all()


def test_sparse_rows_are_trimmed_as_dense_ones_are():
    from scipy.sparse import csr_array

    from kseed.geometry.sparse.rows import SparseRows

    X = np.maximum(blobs(9 * np.eye(3, 8), 60)[0], 0)
    sparse = Points.unweighted(SparseRows.of(csr_array(X), "euclidean")[0])
    got, expected = (fit(rows, 3, init=X[::60], trim=0.1) for rows in (sparse, X))
    assert adjusted_rand_score(got.labels, expected.labels) == 1
    assert got.cost == pytest.approx(expected.cost)


@pytest.mark.parametrize(("sample", "tolerance"), [(None, 1e-9), (3000, 0.05)])
def test_shards_trim_about_the_rows_that_memory_does(sample, tolerance):
    X = np.r_[blobs(TRIANGLE, 3000, 2)[0], np.full((9, 2), 1e2)]
    options = {"init": X[[0, 3000, 6000]], "trim": 0.05, "refine": "kmeans2"}
    with in_shards(X) as data:
        got, expected = fit(data, 3, sample=sample, **options), fit(X, 3, **options)
    assert got.centers == pytest.approx(expected.centers, abs=5 * tolerance)
    assert got.rule.radius == pytest.approx(expected.rule.radius, rel=2 * tolerance)


@pytest.mark.parametrize("X", [np.ones((1, 2)), np.ones((9, 2)), np.eye(3).repeat([20, 1, 1], 0)])
def test_few_distinct_rows(X):
    found = fit(X, 3, trim=0.3)
    assert found.cost == 0
    assert (found.labels >= 0).mean() >= 0.7


@pytest.mark.parametrize("seed", range(4))
def test_trimming_is_as_good_as_a_start_from_the_untrimmed_fit(seed):
    """The small groups are as far out as the rows to trim, so seeds alone would miss them."""
    centers = np.random.default_rng(seed).normal(0, 4, (7, 3))
    X = blobs(centers, [3000, 2000, 900, 500, 300, 200, 160], seed=seed)[0]
    started = kseed.fit_kmeans(X, outliers="2%", init=kseed.fit_kmeans(X, 7).centers)
    costs = [kseed.fit_kmeans(X, 7, outliers="2%", random_state=s).cost for s in range(3)]
    assert max(costs) < 1.003 * started.cost
