"""Neighbours among many columns: components, shared neighbours, hubs, and sparse rows."""

import tracemalloc

import numpy as np
import pytest
from plain_kmeans import same_groups, squares
from scipy.sparse import csr_array
from shapes import ari, moons, topics

from kseed import fit_spectral
from kseed.geometry.distinct import distinct_rows
from kseed.geometry.points import Points
from kseed.geometry.sparse.rows import SparseRows
from kseed.neighbours import find
from kseed.neighbours.hubs import has_hubs
from kseed.neighbours.leading import leading_rows
from kseed.spectral.graph.affinity import tuned_graph

NOISE = np.random.default_rng(0).normal(size=(600, 300))


def documents(count, columns):
    """Word counts of three topics. Half of a document's words are common to all."""
    rng, truth = np.random.default_rng(0), np.arange(count) % 3
    words = rng.integers(100, size=(count, 30))
    words[:, 15:] += 100 * (truth[:, None] + 1)
    at = np.arange(count).repeat(30), words.ravel() * (columns // 400)
    return csr_array((np.ones(words.size), at), (count, columns)), truth


def test_components_are_taken_only_where_few_hold_the_variance():
    falling = NOISE / np.arange(1, 301)
    assert leading_rows(Points.unweighted(falling)).shape == (600, 64)
    for rows in (
        np.random.default_rng(1).normal(size=(2000, 150)),
        np.vstack([falling, np.full(300, 1e30)]),
    ):
        assert leading_rows(Points.unweighted(rows)).shape == rows.shape


def test_shapes_survive_many_faint_columns():
    X, truth = moons(300, 0.04)
    assert same_groups(fit_spectral(np.hstack([X, NOISE * 0.003]), 2).labels, truth)


def test_edges_shrink_by_the_neighbours_that_their_ends_do_not_share():
    near, ones = find.find_neighbours(NOISE[:100, :9], 15), np.ones(100)
    plain, shared = (tuned_graph(near, ones, False, s).edges.toarray() for s in (False, True))
    lists = np.eye(100) + np.eye(100)[near.nodes].sum(axis=1)
    np.testing.assert_allclose(shared, plain * (lists @ lists.T) / 16, rtol=1e-5)


def test_hubs_are_seen_and_corrected():
    rows = NOISE[:300, :100] * np.repeat([0.5, 1.5], 150)[:, None]
    near = find.find_neighbours(rows, 15)
    assert has_hubs(near.nodes)
    assert not has_hubs(find.find_neighbours(topics(5, 100)[0], 15).nodes)
    remoteness = near.distances.mean(axis=1)
    corrected = squares(rows, rows) - np.minimum(remoteness, np.quantile(remoteness, 0.99))
    np.fill_diagonal(corrected, np.inf)
    assert (find.find_neighbours(rows, 15, True).nodes == corrected.argsort()[:, :15]).all()


def test_hubs_are_seen_in_a_sample_of_many_rows(monkeypatch):
    monkeypatch.setattr("kseed.neighbours.search._EXACT_WORK", 0)
    rng, is_loose = np.random.default_rng(0), np.arange(9000) % 2
    rows = (rng.normal(size=(9000, 60)) * (0.5 + is_loose[:, None])).astype("f4")
    for corrects_hubs in (False, True):
        near = find.find_neighbours(rows, 15, corrects_hubs)
        kinds = is_loose[near.order]
        assert (kinds[near.nodes[kinds == 1]].mean() > 0.3) == corrects_hubs


def test_sparse_rows_have_the_repeats_and_neighbours_of_dense_ones():
    dense = (NOISE * (NOISE > 2))[np.random.default_rng(0).integers(200, size=300)]
    dense[::50] = 0
    rows = SparseRows.of(csr_array(dense))[0]
    first, kinds = distinct_rows(rows)
    assert (kinds == distinct_rows(dense)[1]).all()
    ours, plain = find.find_neighbours(rows[first], 5), find.find_neighbours(dense[first], 5)
    np.testing.assert_allclose(ours.distances, plain.distances)


@pytest.mark.parametrize(
    "options",
    [{"metric": "cosine"}, {"metric": "correlation"}, {}, {"metric": "cosine", "sigma": 1}],
)
def test_sparse_rows_are_clustered_and_assigned(options):
    X, truth = documents(600, 400)
    fit = fit_spectral(X, 3, **options)
    assert ari(fit.labels, truth) > 0.95
    assert (fit.assign(X) == fit.labels).all()


def test_sparse_rows_stay_sparse():
    X, truth = documents(900, 100_000)
    tracemalloc.start()
    try:
        labels, peak = fit_spectral(X, metric="cosine").labels, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ari(labels, truth) > 0.95
    assert peak < 100e6  # dense rows would take 720 MB


def test_many_sparse_rows_are_searched_by_shortlist(monkeypatch):
    monkeypatch.setattr(find, "_EXACT_SPARSE_ROWS", 0)
    X, truth = documents(900, 400)
    fit = fit_spectral(X, 3, metric="cosine")
    assert 0.5 < fit.recall < 1
    assert ari(fit.labels, truth) > 0.95
