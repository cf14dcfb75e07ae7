"""Scores against scikit-learn's."""

import math

import numpy as np
import pytest
from command import TRIANGLE, blobs
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from kseed.geometry.distances import own_distances
from kseed.geometry.points import Points
from kseed.geometry.silhouette import Silhouette
from kseed.geometry.totals import cluster_means
from kseed.report.agreement import agreement
from kseed.report.scores import calinski_harabasz, davies_bouldin


def scores(points, labels):
    means = cluster_means(points, labels, labels.max() + 1)
    squares = own_distances(points.rows, means, labels)
    others = (
        score(points, labels, means, squares) for score in (calinski_harabasz, davies_bouldin)
    )
    return Silhouette(points, 1000).of(labels), *others


@given(st.integers(0, 1000), st.integers(2, 8), st.integers(1, 5))
def test_geometric_scores(seed, k, width):
    rng = np.random.default_rng(seed)
    X, labels = rng.normal(size=(k + 12, width)), np.r_[np.arange(k), rng.integers(k, size=12)]
    theirs = metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score
    expected = [score(X, labels) for score in theirs]
    assert scores(Points.unweighted(X + 1e6), labels) == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_weights_count_as_shares():
    X, labels = blobs(TRIANGLE, 20, spreads=3)
    weights = np.random.default_rng(0).integers(1, 4, 60)
    weighted = scores(Points(X, weights * 1.0), labels)
    assert scores(Points(X, weights * 1e-9), labels) == pytest.approx(weighted)
    assert weighted[2] == pytest.approx(
        metrics.davies_bouldin_score(X.repeat(weights, axis=0), labels.repeat(weights))
    )


def test_one_cluster_has_no_scores():
    assert all(map(math.isnan, scores(Points.unweighted(np.eye(4)), np.zeros(4, int))))


def test_a_sampled_silhouette_is_close_on_sorted_rows():
    X, labels = blobs(TRIANGLE, [1500, 400, 100], spreads=[1, 3, 2])
    sampled = Silhouette(Points.unweighted(X), 500).of(labels)
    assert sampled == pytest.approx(metrics.silhouette_score(X, labels), abs=0.02)


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc")), min_size=1, max_size=30))
def test_agreement_leaves_out_skipped_and_unlabelled_rows(pairs):
    labels, truth = map(np.array, zip(*pairs, strict=True))
    found = agreement(np.r_[labels, -1, 0], np.r_[truth, ["a", ""]], 4)
    assert found.ari == pytest.approx(metrics.adjusted_rand_score(truth, labels))
    assert found.nmi == pytest.approx(metrics.normalized_mutual_info_score(truth, labels), abs=1e-9)
    assert all(found.cross_table[j][name] == pairs.count((j, name)) for j, name in pairs)
