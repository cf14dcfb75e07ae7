import numpy as np
import pytest
from command import TRIANGLE, blobs
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kseed

X, TRUTH = blobs(TRIANGLE, 40)


@parametrize_with_checks([kseed.KMeans(), kseed.Spectral()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [kseed.KMeans("auto"), kseed.Spectral(3)])
def test_a_pipeline_fits_and_predicts(estimator):
    pipeline = make_pipeline(StandardScaler(), estimator).fit(X * [1e4, 1])
    assert adjusted_rand_score(TRUTH, estimator.labels_) == 1
    assert np.array_equal(pipeline.predict(X * [1e4, 1]), estimator.labels_)


@pytest.mark.parametrize("copies", [1, 20])
def test_distances_score_and_inertia_agree(copies):
    rows = np.tile(X, (copies, 1))
    fitted = kseed.KMeans(3).fit(rows)
    distances = np.linalg.norm(rows[:, None] - fitted.cluster_centers_, axis=2)
    np.testing.assert_allclose(fitted.transform(rows), distances)
    assert np.array_equal(fitted.labels_, distances.argmin(axis=1))
    assert [-fitted.score(rows), fitted.inertia_] == pytest.approx(
        [(distances.min(1) ** 2).sum()] * 2
    )


@pytest.mark.parametrize("method", ["orss", "greedy"])
def test_a_seeder_starts_scikit_learns_kmeans(method):
    theirs = cluster.KMeans(3, init=kseed.sklearn_init(method), n_init=3, random_state=0)
    assert adjusted_rand_score(TRUTH, theirs.fit_predict(X)) == 1


@pytest.mark.parametrize("options", [{}, {"scale": "robust"}])
def test_repeated_rows_count_as_they_do_in_fit_kmeans(options):
    rows = np.r_[np.round(X / 4), np.zeros((30, 2))]
    fitted, plain = kseed.KMeans("auto", **options).fit(rows), kseed.fit_kmeans(rows, 3, **options)
    assert fitted.inertia_ == pytest.approx(plain.cost)
    assert np.bincount(fitted.labels_).tolist() == plain.sizes.tolist()
