"""The searches for small jobs, for sparse rows and for many centers, and their parts."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import blobs, hard_points, same_groups, squares
from scipy.sparse import csr_array
from sklearn.datasets import load_iris

import kseed
from kseed.geometry.merging import cut_tree, merge_tree
from kseed.geometry.nearest.fresh import padded_frame
from kseed.geometry.nearest.listed import FramedRows
from kseed.geometry.nearest.relabelling import frame
from kseed.geometry.points import Points
from kseed.geometry.sparse.rows import SparseRows
from kseed.geometry.totals import cluster_means, cluster_totals
from kseed.kmeans.effort import Search, effort_for
from kseed.kmeans.lloyd import run_lloyd
from kseed.kmeans.plan import Plan
from kseed.kmeans.search.choice import improve
from kseed.kmeans.search.transfers import Partition
from kseed.kmeans.search.variants import VariantSteps, _ward_homes
from kseed.kmeans.solve import solve
from kseed.runtime.threads import thread_limit


def plain_cost(rows, weights, labels, spherical=False):
    cost = 0
    for label in np.unique(labels):
        own = labels == label
        center = np.average(rows[own], axis=0, weights=weights[own])
        center /= np.linalg.norm(center) if spherical else 1
        cost += weights[own] @ squares(rows[own], [center])[:, 0]
    return cost


def best_move_gain(rows, weights, labels, spherical=False):
    """The most that moving one row can lower the cost, as a share of it."""
    moves = itertools.product(range(len(rows)), np.unique(labels))
    tried = (np.where(np.arange(len(rows)) == row, label, labels) for row, label in moves)
    least = min(plain_cost(rows, weights, moved, spherical) for moved in tried)
    return 1 - least / plain_cost(rows, weights, labels, spherical)


def directions(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@given(seed=st.integers(0, 99), k=st.integers(1, 6))
def test_variants_merge_as_the_merge_tree_does(seed, k):
    rng = np.random.default_rng(seed)
    means, weights = rng.normal(size=(3, 8, 4)), rng.lognormal(size=(3, 8))
    for own, masses, homes in zip(
        means, weights, _ward_homes(means, weights.copy(), k), strict=True
    ):
        assert same_groups(homes, cut_tree(merge_tree(squares(own, own), masses, k), 8, k))


@pytest.mark.parametrize("spherical", [False, True])
def test_variants_take_lloyd_steps_and_know_their_cost(spherical):
    rng = np.random.default_rng(0)
    points = Points(directions(rng.normal(size=(200, 3))), np.linspace(0.5, 1.5, 200), spherical)
    starts = points.rows[:15].reshape(3, 5, 3)
    found = VariantSteps(points, np.float64).run(starts, 2, 0)
    for start, centers, cost in zip(starts, found.centers, found.costs, strict=True):
        np.testing.assert_allclose(centers, run_lloyd(points, start, 3).centers)
        labels = run_lloyd(points, start, 2).labels
        assert cost == pytest.approx(plain_cost(points.rows, points.weights, labels, spherical))


@pytest.mark.parametrize(("k", "optimum"), [(3, 78.8514), (5, 46.4462), (10, 25.8341)])
def test_the_proven_optima_of_iris(k, optimum):
    costs = [kseed.fit_kmeans(load_iris().data, k, random_state=state).cost for state in range(10)]
    assert sum(cost < optimum + 1e-4 for cost in costs) >= 9


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_few_wide_rows_are_searched_in_their_span(metric):
    X, truth = blobs(np.random.default_rng(1).normal(0, 0.7, (5, 2000)), 8)
    repeated = np.arange(44) % 40
    assert same_groups(kseed.fit_kmeans(X[repeated], 5, metric=metric).labels, truth[repeated])


@given(seed=st.integers(0, 999), spread=st.sampled_from([0, 1, 25]), spherical=st.booleans())
def test_nearly_a_cluster_for_each_row(seed, spread, spherical):
    rng = np.random.default_rng(seed)
    points = Points(directions(rng.normal(size=(30, 9))), rng.lognormal(0, spread, 30), spherical)
    with np.errstate(divide="raise", over="raise", invalid="raise"):
        swap, lloyd = (
            solve(points, 25, Plan(refine=refine), np.random.default_rng(0), points.rows[:25])
            for refine in ("swap", "kmeans2")
        )
    assert swap.cost <= lloyd.cost * (1 + 1e-3)


@pytest.mark.parametrize("gap", [1e3, 1e5, 1e9])
def test_a_far_group_does_not_blur_the_others(gap):
    means = [*(8 * np.array(list(itertools.product(range(4), repeat=2)))), [gap, gap]]
    X, truth = blobs(means, 20)
    assert same_groups(kseed.fit_kmeans(X, 17, method="random", refine="swap").labels, truth)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize("even", [True, False])
def test_sparse_transfers_end_where_no_move_pays(metric, even):
    rng = np.random.default_rng(1)
    values = rng.uniform(10, 20, (12, 30)) * (rng.random((12, 30)) < 0.3)
    weights = np.ones(12) if even else rng.uniform(0.3, 1.7, 12)
    points = Points(SparseRows.of(csr_array(values), metric)[0], weights, metric != "euclidean")
    partition, rows = Partition(points, 3), points.rows.dense()
    partition.assign(np.arange(12) % 3, 3)
    for _ in range(10):
        partition.sweep()
    assert best_move_gain(rows, weights, partition.labels, points.spherical) < 1e-5
    unit = weights.mean() * (rows**2).sum(axis=1).mean()
    expected = plain_cost(rows, weights, partition.labels, points.spherical)
    assert partition.costs().sum() * unit == pytest.approx(expected, rel=1e-5)


def test_short_documents_find_their_topics_on_any_threads(monkeypatch):
    monkeypatch.setattr("kseed.kmeans.search.transfers._BLOCK_WORK", 1e4)
    rng, truth = np.random.default_rng(0), np.arange(3000) // 500
    words = rng.integers(150, size=(3000, 8)) + 150 * truth[:, None]
    matrix = csr_array((np.ones(words.size), words.ravel(), np.arange(3001) * 8))
    points, fits = Points.unweighted(SparseRows.of(matrix, "cosine")[0], True), []
    for threads in (1, 3):
        with thread_limit(threads):
            fits.append(solve(points, 6, Plan(), np.random.default_rng(0)))
    assert same_groups(fits[0].labels, truth)
    assert (fits[0].centers == fits[1].centers).all()


def framed(rows, weights):
    return FramedRows(rows, weights, padded_frame(*frame(rows, rows.astype(float))))


def test_each_part_of_a_list_gives_its_best_center():
    rng = np.random.default_rng(0)
    X, centers = rng.normal(5, 1, (500, 70)).astype("f4"), rng.normal(5, 1, (203, 70))
    rows, factors = framed(X, np.ones(500)), rng.uniform(0.5, 1, 203)
    best, rough = rows.best_of_all(rows.inside(centers), factors, 4)
    plain = squares(X, centers) * factors
    lowest = np.column_stack([plain[:, part::4].min(axis=1) for part in range(4)])
    assert (best % 4 == np.arange(4)).all()
    np.testing.assert_allclose(np.take_along_axis(plain, best, 1), lowest, rtol=0.01)
    np.testing.assert_allclose(rough / rows.frame.zoom**2, lowest, rtol=0.01)


def test_listed_transfers_end_where_no_move_pays():
    rng = np.random.default_rng(2)
    points = Points(rng.normal(100, 1, (20, 50)).astype("f4"), rng.uniform(0.5, 2, 20))
    rows, X, weights = (
        framed(points.rows, points.weights),
        points.rows.astype(float),
        points.weights,
    )
    labels, means = np.arange(20, dtype=np.int32) % 4, rows.inside(X[:4])
    before, masses = plain_cost(X, weights, labels), np.bincount(labels, weights)
    rows.average(labels, means)
    gain = sum(rows.transfer(labels, np.full(20, n % 4, "i4"), means, masses) for n in range(80))
    after = plain_cost(X, weights, labels)
    assert before - gain / rows.frame.zoom**2 == pytest.approx(after, rel=1e-5)
    assert best_move_gain(X, weights, labels) < 1e-5
    np.testing.assert_allclose(rows.outside(means), cluster_means(points, labels, 4), atol=1e-4)


@pytest.mark.parametrize("max_iter", [1, 3, None])
def test_thousands_of_centers_get_exact_labels_on_any_threads(max_iter):
    X = np.random.default_rng(0).normal(size=(4000, 384)).astype("f4")
    one, three = (kseed.fit_kmeans(X, 1400, max_iter=max_iter, threads=n) for n in (1, 3))
    assert (one.labels == three.labels).all()
    assert (one.labels[:300] == squares(X[:300], one.model.centers).argmin(axis=1)).all()
    assert one.sizes.min() > 0
    assert one.iterations <= (max_iter or np.inf)


def test_many_centers_on_wide_rows_each_find_a_cluster():
    means = np.random.default_rng(0).normal(0, 1.5, (300, 80))
    X, truth = blobs(means, np.arange(300) % 20 + 3)
    assert effort_for(*X.shape, 300, None).search == Search.NEIGHBOURHOODS
    fit = kseed.fit_kmeans(X.astype("f4"), 300)
    assert fit.cost < 1.01 * plain_cost(X, np.ones(len(X)), truth)  # lists vary by processor


@given(case=hard_points(), k=st.integers(2, 40))
def test_the_listed_search_copes_with_hard_rows(case, k):
    points, rng = case
    points = replace(points, rows=points.rows.astype(float))  # one type, so one compile
    start = points.at(rng.integers(len(points), size=k))
    effort = replace(
        effort_for(*points.rows.shape, k, None), search=Search.NEIGHBOURHOODS, rounds=2, sweeps=3
    )
    found, before = (
        improve(points, start, rng, effort).centers,
        squares(points.rows, start).min(axis=1),
    )
    assert found.shape == start.shape
    assert run_lloyd(points, found).cost <= points.weights @ before * (1 + 1e-6)


def test_totals_of_many_centers():
    rng = np.random.default_rng(3)
    points = Points(rng.normal(size=(4000, 70)), rng.random(4000))
    labels, centers = rng.integers(5, 95, 4000), rng.normal(size=(100, 70))
    members = (labels == np.arange(100)[:, None]) * points.weights
    totals, offsets = cluster_totals(points, labels, centers), points.rows - centers[labels]
    np.testing.assert_allclose(totals.offsets, members @ offsets)
    np.testing.assert_allclose(totals.costs, members @ (offsets**2).sum(axis=1))
