"""Every route of DBSCAN against a plain reference, and against scikit-learn."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import hard_points, same_groups
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from workloads import embeddings

import kseed
from kseed.density import dbscan as module
from kseed.density.boxes import link_in_tree
from kseed.geometry.merging import Forest
from kseed.neighbours import pairs


def assert_is_dbscan(labels, distances, within, least, weights=1):
    """A border row must be with one of its nearest core rows."""
    is_close = distances <= within * (1 + 1e-10)
    is_core = (is_close * weights).sum(axis=1) >= least
    expected = connected_components(is_close[is_core][:, is_core])[1]
    assert same_groups(labels[is_core], expected)
    np.testing.assert_array_equal(labels >= 0, is_close[:, is_core].any(axis=1))
    for row in np.flatnonzero(~is_core & (labels >= 0)):
        gaps = distances[row, is_core]
        assert labels[row] in labels[is_core][gaps <= gaps.min() * (1 + 1e-9)]


@st.composite
def jobs(draw, widths):
    """Clumps of several spreads, perhaps on a grid, far from 0, or with one very far row."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    rows, width = draw(st.integers(2, 500)), draw(st.sampled_from(widths))
    own = rng.integers(6, size=rows)
    X = 4 * rng.normal(size=(6, width))[own] + rng.normal(size=(rows, width)) / 2 ** own[:, None]
    X = np.round(X, draw(st.sampled_from([0, 1, 6]))) + draw(st.sampled_from([0, 1e4]))
    X[0] *= draw(st.sampled_from([1, 1e12]))
    distances = cdist(X, X)
    within = np.quantile(distances, draw(st.sampled_from([0.01, 0.05, 0.3, 0.9])), method="lower")
    weights = rng.integers(1, draw(st.sampled_from([2, 5])), rows).astype(float)
    return X, distances, float(within), draw(st.sampled_from([1, 2, 5, 40])), weights


@given(jobs([1, 2, 3, 20, 150]), st.booleans())
def test_products_are_dbscan(job, is_sparse):
    X, distances, within, least, weights = job
    with pytest.MonkeyPatch.context() as patch:
        for name, size in (("_BLOCK", 60), ("_TILE", 150)):
            patch.setattr(pairs, name, size)
        rows = csr_array(X) if is_sparse and X.max() < 1e3 else X
        labels = kseed.fit_density(rows, within, min_size=least, weights=weights).labels
    assert_is_dbscan(labels, distances, within, least, weights)


@given(hard_points())
def test_rounding_loses_no_pair(job):
    X, weights = job[0].rows, job[0].weights
    distances = cdist(*[X.astype(float)] * 2)
    within = float(np.quantile(distances, 0.03, method="lower"))
    labels = kseed.fit_density(X, within, min_size=4, weights=weights).labels
    assert_is_dbscan(labels, distances, within, 4, weights)


@given(jobs([1, 2, 3, 6]))
def test_the_tree_is_dbscan(job):
    X, distances, within, least, weights = job
    roots, _ = link_in_tree(X.copy(), weights, within**2 * (1 + 1e-9), least)
    assert_is_dbscan(roots, distances, within, least, weights)


@pytest.mark.parametrize("tree_rows", [0, 10**9])
@pytest.mark.parametrize("least", [2, 12])
def test_scikit_learn_agrees(monkeypatch, tree_rows, least):
    monkeypatch.setattr(module, "_TREE_ROWS", tree_rows)
    X = np.random.default_rng(0).standard_t(3, (6000, 2))
    labels, peer = kseed.fit_density(X, 0.1, min_size=least).labels, DBSCAN(0.1, min_samples=least)
    core = peer.fit(X).core_sample_indices_
    assert same_groups(labels[core], peer.labels_[core])
    np.testing.assert_array_equal(labels < 0, peer.labels_ < 0)


@pytest.mark.parametrize(
    ("values", "within", "least", "expected"),
    [
        ([0, 1], 1, 2, [0, 0]),
        ([0, 1], 0.999, 2, [-1, -1]),
        ([0.2, 0.3, 0.4, 0.8], 0.1, 2, [0, 0, 0, -1]),
        ([5, 5, 6, 7, 7, 7], 0, 2, [1, 1, -1, 0, 0, 0]),
        ([0, 9, 18], 1, 1, [0, 1, 2]),
        ([0, 1, 2, 7], 1, 3, [0, 0, 0, -1]),
        ([0, 1, 2, 7], 1, 4, [-1] * 4),
        ([0, 1e-200, 5e-200], 2e-200, 2, [0, 0, -1]),
        ([0, 1e200, 5e200], 2e200, 2, [0, 0, -1]),
        ([0, 1, 5], 1e300, 2, [0, 0, 0]),
        ([3], 1, 2, [-1]),
    ],
)
def test_edges_of_the_definition(values, within, least, expected):
    X = np.array(values, float)[:, None]
    assert kseed.fit_density(X, within, min_size=least).labels.tolist() == expected


def test_weights_count_as_rows_and_rows_of_none_are_labelled_afterwards():
    X, weights = np.array([[0.0], [10], [10.5], [20], [0.5], [30]]), [3, 0.1, 2.9, 2, 0, 0]
    fit = kseed.fit_density(X, 1, min_size=3, weights=weights)
    assert fit.labels.tolist() == [1, 0, 0, -1, 1, -1]
    assert (fit.noise_rows, fit.skipped_rows) == (2, 0)


@pytest.mark.parametrize("tree_rows", [0, 10**9])
def test_a_border_row_joins_the_nearer_of_two_clusters_and_does_not_link_them(
    monkeypatch, tree_rows
):
    monkeypatch.setattr(module, "_TREE_ROWS", tree_rows)
    X, weights = np.array([[-1.0], [0], [0.9], [1.9], [2.9]]), [3, 1, 1, 1, 3]
    assert kseed.fit_density(X, 1, min_size=5, weights=weights).labels.tolist() == [0, 0, 0, 1, 1]
    assert kseed.fit_density(-X, 1, min_size=5, weights=weights).labels.tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(("metric", "within"), [("cosine", 0.02), ("correlation", 0.01)])
def test_directions_are_linked_by_one_less_their_similarity(form, metric, within):
    X = np.random.default_rng(0).exponential(size=(400, 5)) ** 2
    labels = kseed.fit_density(form(X), within, min_size=4, metric=metric).labels
    assert labels.min() < 0 < labels.max()
    assert_is_dbscan(labels, cdist(X, X, metric), within, 4)


@pytest.mark.parametrize("tree_rows", [0, 10**9])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_weights_equal_repeated_rows_and_the_input_is_left_alone(monkeypatch, tree_rows, form):
    monkeypatch.setattr(module, "_TREE_ROWS", tree_rows)
    rng = np.random.default_rng(0)
    X, copies = rng.normal(size=(300, 2)) * (rng.random((300, 2)) < 0.8), rng.integers(1, 4, 300)
    given, weights = form(X.copy()), copies.astype(float)
    labels = kseed.fit_density(given, 0.2, min_size=9, weights=weights).labels
    repeated = kseed.fit_density(form(X.repeat(copies, axis=0)), 0.2, min_size=9).labels
    assert_is_dbscan(labels, cdist(X, X), 0.2, 9, copies)
    assert same_groups(repeated, labels.repeat(copies))
    np.testing.assert_array_equal(csr_array(given).toarray(), X)
    np.testing.assert_array_equal(weights, copies)


def test_places_are_linked_in_km_across_the_date_line_and_the_pole():
    latitudes, longitudes = [10, 10, 89.999, 89.999, 10], [179.999, -179.999, 0, 180, 179.99]
    table = pd.DataFrame({"lat": latitudes, "lon": longitudes, "floors": [1.5, 900, 3, 4, 5]})
    assert kseed.fit_density(table, 0.23).labels.tolist() == [0, 0, 1, 1, -1]
    assert kseed.fit_density(table, 0.22).labels.tolist() == [0, 0, -1, -1, -1]
    assert not kseed.fit_density(table, 50_000).labels.any()
    with pytest.raises(kseed.UsageError, match="in km"):
        kseed.fit_density(table, 1, columns=["lat", "lon", "floors"])


def test_a_table_is_not_scaled_or_filled():
    table = pd.DataFrame({"age": [30, 31, 30, None, None], "income": [5e4, 5e4, 50_010, 7, 7]})
    fit = kseed.fit_density(table, 2)
    assert (fit.labels.tolist(), fit.noise_rows, fit.skipped_rows) == ([0, 0, -1, -1, -1], 1, 2)


def test_many_wide_rows_are_searched_by_cells_whatever_their_order(monkeypatch):
    X, rng = embeddings(6000, 128), np.random.default_rng(0)
    X[:1000] = X[1000:2000] + rng.normal(0, 0.02, (1000, 128))
    exact = kseed.fit_density(X, 0.05, metric="cosine")
    monkeypatch.setattr(pairs, "_EXACT_ROWS", 1000)
    fit, order = kseed.fit_density(X, 0.05, metric="cosine"), rng.permutation(len(X))
    assert (exact.k, exact.recall) == (1000, None)
    assert 990 <= fit.k <= 1000
    assert fit.recall == pytest.approx(fit.k / 1000, abs=0.01)
    shuffled = kseed.fit_density(X[order], 0.05, metric="cosine", threads=1)
    assert same_groups(shuffled.labels, fit.labels[order])


def test_a_search_by_cells_finds_nearly_all_core_rows(monkeypatch):
    """A row counts only the neighbours that it finds itself."""
    X = np.random.default_rng(0).normal(size=(12_000, 10))
    exact = kseed.fit_density(X, 1.8, min_size=20)
    monkeypatch.setattr(pairs, "_EXACT_ROWS", 1000)
    fit = kseed.fit_density(X, 1.8, min_size=20)
    assert 0.99 < len(fit.model.rule.labels) / len(exact.model.rule.labels) <= 1
    assert fit.recall > 0.99


@pytest.mark.parametrize("width", [2, 40])
def test_memory_does_not_grow_with_the_pairs(width):
    X = np.random.default_rng(0).random((20_000, width))
    tracemalloc.start()
    fit = kseed.fit_density(X, 100, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.sizes.tolist() == [len(X)]
    assert peak < 150e6  # a byte for each pair would be 400 MB


@given(st.lists(st.tuples(st.integers(0, 59), st.integers(0, 59)), min_size=1, max_size=80))
def test_a_forest_has_the_connected_components(edges):
    forest, edges = Forest(60), np.array(edges)
    for some in np.array_split(edges, 3):
        forest.join(*some.T)
    graph = csr_array((np.ones(len(edges)), edges.T), (60, 60))
    assert same_groups(forest.roots(np.arange(60)), connected_components(graph)[1])
