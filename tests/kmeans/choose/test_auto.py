"""The rule for k, on kinds of structure and on clouds with none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs
from sklearn.metrics import adjusted_rand_score

import kseed
from kseed.geometry.points import Points
from kseed.kmeans.choose.auto import choose_k
from kseed.kmeans.choose.rule import are_topics

GRID = np.mgrid[:7, :7].reshape(2, -1).T
NESTED = (8 * np.array(TRIANGLE)[:, None] + 0.8 * np.array(TRIANGLE)).reshape(-1, 2)
STRUCTURES = {
    "few rows": (blobs(TRIANGLE, 10)[0], 3),
    "one column": (blobs([[0], [7], [15]], 60)[0], 3),
    "many clusters": (blobs(7 * GRID, 25)[0], 49),
    "nested": (blobs(NESTED, 50)[0], 9),
    "unbalanced": (blobs([[0, 0], [15, 0], [0, 15], [-15, 3]], [1500, 40, 40, 30])[0], 4),
    "overlapping": (blobs(3.6 * GRID[[0, 1, 7, 8, 15]], 250)[0], 5),
    "stretched": (blobs(TRIANGLE, 100)[0] @ [[1, 0.5], [0, 0.6]], 3),
    "wide": (blobs(12 * np.eye(5, 300), 60)[0], 5),
    "equal rows": (np.repeat([[0.1, 0.7], [0.3, 0.2], [5.1, 0.9]], 20, axis=0), 3),
    "tiny units far out": (blobs(TRIANGLE, 40)[0] * 1e-80 + 1e-72, 3),
    "rare far group": (blobs([[0, 0], [1000, 0]], [50_000, 5])[0], 2),
    "one row": (np.ones((1, 3)), 1),
    "one distinct row": (np.ones((30, 3)), 1),
}


def chosen(X, weights=None):
    points = Points.unweighted(X) if weights is None else Points(X, weights)
    return choose_k(points, np.random.default_rng(0)).ranked[0]


@pytest.mark.parametrize("name", STRUCTURES)
def test_structure_is_found(name):
    X, k = STRUCTURES[name]
    assert chosen(X) == k


@pytest.mark.parametrize("width", [1, 2, 5, 40])
@pytest.mark.parametrize("law", ["normal", "uniform"])
def test_one_cloud_has_no_clusters_however_it_is_stretched(law, width):
    rng = np.random.default_rng(width)
    X = getattr(rng, law)(size=(300, width))
    assert (chosen(X), chosen(X @ rng.lognormal(size=(width, width)))) == (1, 1)


def test_a_grid_of_ratings_is_one_cloud():
    assert chosen(np.random.default_rng(0).integers(1, 6, (600, 2)).astype(float)) == 1


def test_yes_or_no_answers_are_one_cloud_unless_they_go_together():
    rng = np.random.default_rng(0)
    assert chosen(rng.integers(0, 2, (500, 6)).astype(float)) == 1
    kinds = np.kron(np.eye(3), np.ones((100, 8)))
    assert chosen(np.abs(kinds - (rng.random(kinds.shape) < 0.05))) == 3


@pytest.mark.parametrize("width", [6, 40])
def test_endless_fine_structure_does_not_give_endless_clusters(width):
    rng = np.random.default_rng(width)
    X = np.sin(rng.normal(size=(900, 4)) @ rng.normal(size=(4, width))) * rng.lognormal(
        size=(900, 1)
    )
    assert chosen(X) < 20


def test_weights_can_make_clusters_of_even_rows():
    x = np.linspace(0, 20, 400)
    assert chosen(x[:, None], np.exp(-((x - 5) ** 2)) + np.exp(-((x - 15) ** 2))) == 2


def flags(codes):
    return 1.4 * np.eye(codes.max() + 1)[codes]


def survey(rng, rows, questions, faithful):
    kinds = np.arange(rows) % 3
    answers = np.where(
        rng.random((questions, rows)) < faithful, kinds, rng.integers(3, size=(questions, rows))
    )
    return np.column_stack([flags(codes) for codes in answers])


def segments(each):
    X = blobs([[0, 0, 0], [8, 0, 5], [0, 8, 9]], each)[0]
    return X / X.std(axis=0)


def test_copies_of_rows_are_no_clusters():
    rng = np.random.default_rng(0)
    assert chosen(segments(60).repeat(rng.geometric(0.1, 180), axis=0)) == 3
    assert chosen(rng.normal(size=(150, 1)).repeat(10, axis=0)) == 1
    assert chosen(survey(rng, 150, 10, 0.6).repeat(10, axis=0)) == 3


def test_a_crowd_of_equal_rows_is_a_cluster():
    assert chosen(np.r_[blobs([[8, 8, 8]], 300)[0], np.zeros((200, 3))]) == 2


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("law", ["lognormal", "exponential", "pareto"])
def test_skew_alone_is_one_cloud(law, width):
    assert chosen(getattr(np.random.default_rng(0), law)(2, size=(800, width))) == 1


def test_skewed_columns_do_not_hide_clusters():
    assert chosen(np.c_[segments(200), np.random.default_rng(0).lognormal(0, 0.5, (600, 2))]) == 3


def test_categories_and_flags_that_go_with_nothing_add_no_clusters():
    rng = np.random.default_rng(0)
    unrelated = np.column_stack([flags(rng.integers(levels, size=600)) for levels in (3, 2, 5)])
    assert chosen(np.c_[segments(200), unrelated]) == 3
    words = {name: rng.choice([*"abc", ""], 600) for name in ("desk", "plan", "team")}
    table = pd.DataFrame(segments(200)).add_prefix("score ").assign(**words)
    assert kseed.fit_kmeans(table, "auto", categories="all").k == 3
    assert chosen(np.c_[segments(200), 2.4 * (rng.random((600, 3)) < [0.02, 0.1, 0.5])]) == 3
    assert chosen(np.c_[rng.normal(size=(600, 2)), unrelated]) == 1


@pytest.mark.parametrize(("faithful", "k"), [(0.9, 3), (0.7, 3), (0, 1)])
def test_a_survey_has_as_many_clusters_as_kinds_of_people(faithful, k):
    assert chosen(survey(np.random.default_rng(0), 400, 5, faithful)) == k


def test_hundreds_of_clusters_on_a_grid_are_found():
    assert chosen(blobs(14 * np.mgrid[:20, :15].reshape(2, -1).T, 15)[0]) == 300


def test_embeddings_get_their_topics_and_not_the_parts_of_those():
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(4, 256)).repeat(8, axis=0) + 0.5 * rng.normal(size=(32, 256))
    X = blobs(parts, 25, 1.5)[0]
    assert chosen(X / np.linalg.norm(X, axis=1, keepdims=True)) == 4


def test_trimmed_rows_do_not_count_for_k():
    outliers = np.random.default_rng(0).normal(size=(6, 3)) * 1e4
    points = Points.unweighted(np.r_[segments(100), outliers])
    assert choose_k(points, np.random.default_rng(0), trim=0.02).ranked[0] == 3


def test_sparse_rows_get_a_k_and_a_comparison():
    from scipy.sparse import csr_array

    import kseed

    rates = 0.01 + 0.5 * np.kron(np.eye(4, 12), np.ones((50, 25)))
    X = csr_array(np.random.default_rng(0).poisson(rates).astype(float))
    assert kseed.fit_kmeans(X, "auto", metric="cosine").k == 4
    assert kseed.compare(X, range(2, 7), metric="cosine").recommended_k == 4


def test_one_column_of_even_ratings_is_one_cloud():
    assert chosen(np.random.default_rng(0).integers(1, 8, (600, 1)).astype(float)) == 1


def test_a_row_a_little_far_from_its_cluster_makes_no_other():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(1024, 32))
    noise[0] *= 3
    assert (
        kseed.fit_kmeans(30 * rng.normal(size=(16, 32))[np.arange(1024) % 16] + noise, "auto").k
        == 16
    )


def touching():
    return blobs(3.6 * GRID[[0, 1, 7, 8, 15]], 250)


FAR_ROWS = {
    "a wild row": ([[3000, 0]], 1),
    "strewn rows": ([[900, 0], [0, -2000], [-1e5, 1e5]], 3),
    "a far group": (blobs([[150, 0]], 40)[0], 1),
}


@pytest.mark.parametrize("name", FAR_ROWS)
@pytest.mark.parametrize("k", ["auto", range(2, 11)])
def test_far_rows_do_not_hide_the_clusters_of_the_rest(name, k):
    (X, _), (far, groups) = touching(), FAR_ROWS[name]
    fit = kseed.fit_kmeans(np.r_[X, far], k)
    assert fit.k == 5 + groups
    assert adjusted_rand_score(kseed.fit_kmeans(X, 5).labels, fit.labels[: len(X)]) > 0.95


def test_compare_looks_past_a_wild_row_and_says_so():
    found = kseed.compare(np.r_[touching()[0], [[3000, 0]]], range(2, 9))
    assert found.recommended_k == 6
    assert "far rows" in found.notes[0]


def test_looking_past_far_rows_keeps_to_the_range():
    X = np.r_[touching()[0], FAR_ROWS["strewn rows"][0]]
    for ks in (range(2, 3), range(2, 6), range(9, 12)):
        assert set(kseed.fit_kmeans(X, ks).k_candidates) <= set(ks)


def test_small_far_clusters_keep_their_own_centers():
    centers = [[0, 0], [8, 0], [60, 0], [60, 8], [68, 4]]
    assert chosen(blobs(centers, [1500, 1500, 70, 70, 70])[0]) == 5


def test_a_table_of_categories_is_not_taken_for_embeddings():
    """Its rows are wide and of about one length too."""
    rng = np.random.default_rng(0)
    sample = Points.unweighted(np.c_[survey(rng, 300, 12, 0.5), rng.normal(0, 0.1, 300)])
    assert are_topics(sample)
    assert not are_topics(replace(sample, categories=(slice(0, 3),)))


def test_far_rows_beside_very_many_faint_clusters_still_get_a_k(monkeypatch):
    """The search then starts from many clusters, and has no solution for k = 1."""
    monkeypatch.setattr("kseed.kmeans.choose.auto._small_clusters", lambda _: 20)
    assert chosen(np.r_[np.random.default_rng(0).normal(size=(500, 2)), [[1e6, 0]]]) == 2
