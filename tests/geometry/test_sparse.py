"""Sparse rows mean what their dense twins mean."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array, csr_array
from scipy.spatial.distance import cdist

from kseed.geometry.distances import distances_to, own_distances, squared_distances
from kseed.geometry.nearest.search import nearest_centers
from kseed.geometry.points import Points
from kseed.geometry.projection import principal_components
from kseed.geometry.sparse.rows import SparseRows
from kseed.geometry.totals import cluster_means, cluster_totals, weighted_mean
from kseed.kmeans.plan import Plan
from kseed.kmeans.solve import solve

METRICS = ["euclidean", "cosine", "correlation"]


def twins(values, metric, weights=None):
    rows, usable = SparseRows.of(csr_array(values), metric)
    full = values - values.mean(axis=1, keepdims=True) * (metric == "correlation")
    if metric != "euclidean":
        lengths = np.linalg.norm(full, axis=1)
        assert (usable == (lengths > 0)).all()
        full = (full / np.where(usable, lengths, 1)[:, None]).round(12)
    weights = (np.ones(len(values)) if weights is None else weights)[usable]
    return [Points(kind[usable], weights, metric != "euclidean") for kind in (rows, full)]


def topics(seed, count=120, width=40):
    """Rows that all share a column, as distances to unrelated rows would otherwise tie."""
    rng = np.random.default_rng(seed)
    chances = np.where(np.arange(width) % 4 == rng.integers(4, size=(count, 1)), 0.7, 0.05)
    chances[:, 0] = 1
    return rng.uniform(1, 2, (count, width)) * (rng.random((count, width)) < chances)


@st.composite
def awkward_twins(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = draw(st.integers(1, 30)), draw(st.integers(1, 12))
    values = rng.normal(size=shape) * (rng.random(shape) < draw(st.sampled_from([0.1, 0.5, 1])))
    metric = draw(st.sampled_from(METRICS))
    if metric == "euclidean":
        values[:, 0] += draw(st.sampled_from([0, 1e7])) * (rng.random(len(values)) < 0.8)
    values = values[rng.integers(len(values), size=len(values))]
    values *= draw(st.sampled_from([1, 1e-60, 1e60]))
    pair = twins(values, metric, rng.uniform(0.1, 5, len(values)))
    assume(len(pair[0]))
    return *pair, rng


@settings(max_examples=120, deadline=None, derandomize=True)
@given(awkward_twins())
def test_distances_and_totals(case):
    sparse, full, rng = case
    size, rows = np.abs(full.rows).max(), sparse.rows
    close = {"rtol": 1e-7, "atol": 1e-10 if full.spherical else (1e-12 * size) ** 2}
    np.testing.assert_allclose(rows.dense(), full.rows, atol=1e-11 * size)
    centers = np.vstack([sparse.at([0, -1]), full.rows[::2].mean(axis=0)])
    expected = cdist(full.rows, centers, "sqeuclidean")
    labels = rng.integers(3, size=len(full))
    own = expected[np.arange(len(full)), labels]
    np.testing.assert_allclose(squared_distances(rows, centers), expected, **close)
    np.testing.assert_allclose(squared_distances(centers, rows), expected.T, **close)
    np.testing.assert_allclose(distances_to(rows, centers[2]), expected[:, 2], **close)
    np.testing.assert_allclose(own_distances(rows, centers, labels), own, **close)
    np.testing.assert_allclose(nearest_centers(rows, centers)[1], expected.min(axis=1), **close)
    pairs = cdist(full.rows, full.rows, "sqeuclidean")
    np.testing.assert_allclose(squared_distances(rows, rows), pairs, **close)
    assert not squared_distances(rows, rows)[pairs == 0].any()
    assert not distances_to(rows, centers[0])[pairs[0] == 0].any()
    ours, theirs = (cluster_totals(points, labels, centers) for points in (sparse, full))
    np.testing.assert_allclose(ours.costs, theirs.costs, **close)
    np.testing.assert_allclose(ours.means(centers), theirs.means(centers), atol=1e-10 * size)
    np.testing.assert_allclose(weighted_mean(sparse), weighted_mean(full), atol=1e-10 * size)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "options",
    [
        {"method": "kmeans++"},
        {"method": "random"},
        {"method": "greedy"},
        {"method": "orss"},
        {"method": "orss", "similarity": "cosine"},
        {"method": "orss", "similarity": "gaussian", "sigma": 2.0},
        {"method": "orss", "similarity": lambda rows, at: 1 / (1 + abs(rows - at).sum(axis=1))},
        {"sample": 60},
    ],
)
def test_seeds_and_lloyd_steps(metric, options):
    pair = twins(topics(0), metric, np.random.default_rng(1).uniform(0.5, 2, 120))
    plan = Plan(refine="kmeans2", **options)
    ours, theirs = (solve(points, 5, plan, np.random.default_rng(2)) for points in pair)
    assert (ours.seed_rows == theirs.seed_rows).all() and (ours.labels == theirs.labels).all()
    assert ours.converged and ours.cost == pytest.approx(theirs.cost)
    np.testing.assert_allclose(ours.centers, theirs.centers, atol=1e-9)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("blanks", [0, 200])
def test_the_default_fit(metric, blanks):
    pair = twins(np.pad(topics(3), [(0, 0), (0, blanks)]), metric)
    ours, theirs = (solve(points, 4, Plan(), np.random.default_rng(0)) for points in pair)
    assert ours.cost == pytest.approx(theirs.cost, rel=2e-3)  # the two searches may differ
    np.testing.assert_allclose(cluster_means(pair[0], ours.labels, 4), ours.centers, atol=1e-9)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("blanks", [0, 200])
def test_more_clusters_than_distinct_rows(metric, blanks):
    points = twins(np.pad(np.tile(topics(0, 3) / 10, (7, 1)), [(0, 0), (0, blanks)]), metric)[0]
    for init in (None, np.random.default_rng(0).random((5, 40 + blanks))):
        found = solve(points, 5, Plan(), np.random.default_rng(0), init)
        assert found.converged and len(found.centers) == 3 and found.cost < 1e-20


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("width", [40, 400])
def test_principal_components(metric, width):
    pair = twins(topics(1, width=width), metric, np.linspace(1, 2, 120))
    ours, theirs = (principal_components(points, 3) for points in pair)
    np.testing.assert_allclose(ours.shares, theirs.shares)
    np.testing.assert_allclose(ours.project(pair[0].rows), theirs.project(pair[1].rows), atol=1e-7)


def test_untidy_matrices_are_read_and_left_alone():
    entries = [1, 2, 0, np.nan, 1, 5, 5, 5], ([0, 0, 1, 2, 2, 3, 3, 3], [2, 2, 0, 0, 1, 0, 1, 2])
    matrix = coo_array(entries, shape=(4, 3)).tocsr()
    before = matrix.data.copy()
    usable = {metric: SparseRows.of(matrix, metric)[1].tolist() for metric in METRICS}
    assert usable == {
        "euclidean": [True, True, False, True],
        "cosine": [True, False, False, True],
        "correlation": [True, False, False, False],
    }
    rows = SparseRows.of(matrix)[0]
    assert rows[::-3].dense().tolist() == [[5, 5, 5], [0, 0, 3]]
    assert rows[:0].shape == rows[np.zeros(4, bool)].shape == (0, 3)
    np.testing.assert_array_equal(matrix.data, before)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_memory_follows_the_entries(metric):
    rng, count = np.random.default_rng(0), 3000
    words = rng.zipf(1.3, (count, 12)) % 25_000 * 4 + np.arange(count)[:, None] % 4
    matrix = coo_array((np.ones(words.size), (np.arange(count).repeat(12), words.ravel())))
    tracemalloc.start()
    points = Points.unweighted(SparseRows.of(matrix, metric)[0], metric != "euclidean")
    solve(points, 4, Plan(), rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.04 * 8 * count * points.width
