import numpy as np
import pytest
from command import TRIANGLE, blobs
from scipy.sparse import csr_matrix
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kseed

X, TRUTH = blobs(TRIANGLE, 40)


def excused(_):
    """As scikit-learn's own KMeans is: a weight and repeats lead to other random draws."""
    names = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    return dict.fromkeys(names, "the seeds are drawn at random")


@parametrize_with_checks([kseed.KMeans(), kseed.Spectral()], expected_failed_checks=excused)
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
    rows = np.r_[np.round(X / 2), np.zeros((30, 2))]
    fitted, plain = kseed.KMeans("auto", **options).fit(rows), kseed.fit_kmeans(rows, 3, **options)
    assert fitted.inertia_ == pytest.approx(plain.cost)
    assert np.bincount(fitted.labels_).tolist() == plain.sizes.tolist()


CLOUD = np.random.default_rng(0).normal(size=(500, 3))


@pytest.mark.parametrize(
    "options", [{}, {"tol": 0}, {"tol": 0.02}, {"max_iter": 3}, {"algorithm": "elkan"}]
)
def test_given_centers_lead_where_they_do_in_scikit_learn(options):
    ours, theirs = (
        kind(5, init=CLOUD[:5], n_init=1, **options).fit(CLOUD)
        for kind in (kseed.KMeans, cluster.KMeans)
    )
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert (ours.n_iter_, ours.inertia_) == pytest.approx((theirs.n_iter_, theirs.inertia_))


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_ten_starts_end_as_low_as_scikit_learns(init):
    options = {"init": init, "n_init": 10, "random_state": 0, "copy_x": False, "verbose": 0}
    ours, theirs = (kind(9, **options).fit(CLOUD.copy()) for kind in (kseed.KMeans, cluster.KMeans))
    assert ours.inertia_ <= theirs.inertia_


def test_a_function_gives_each_start_and_the_best_is_kept(caplog, capsys):
    starts = [X[:3], X[::40], X[:3]]
    with caplog.at_level("INFO", "kseed"):
        init = lambda rows, k, random_state: starts.pop()  # noqa: E731
        fitted = kseed.KMeans(3, init=init, n_init=3, max_iter=1, verbose=1).fit(X)
    assert fitted.labels_.tolist() == TRUTH.tolist()
    assert (len(caplog.records), starts, capsys.readouterr().out) == (3, [], "")


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("container", [np.asarray, csr_matrix])
def test_float32_and_sparse_rows(container, copies):
    rows = container(np.tile(X, (copies, 1)).astype(np.float32))
    fitted = kseed.KMeans(3).fit(rows)
    assert fitted.cluster_centers_.dtype == fitted.transform(rows).dtype == np.float32
    assert adjusted_rand_score(TRUTH, fitted.predict(X)) == 1
    assert np.array_equal(fitted.predict(rows), fitted.labels_)


def test_predictions_follow_centers_that_were_reordered():
    fitted = kseed.KMeans(3).fit(X)
    fitted.cluster_centers_ = fitted.cluster_centers_[::-1]
    assert np.array_equal(fitted.predict(X), 2 - fitted.labels_)


def test_too_few_distinct_rows_still_give_n_clusters_centers():
    with pytest.warns(ConvergenceWarning, match="only 2"):
        fitted = kseed.KMeans(3).fit(np.eye(2).repeat(3, axis=0))
    assert (fitted.n_clusters_, fitted.transform(np.eye(2)).shape) == (2, (2, 3))


def test_limits_and_trimming():
    assert np.bincount(kseed.KMeans(4, balance="0%").fit_predict(X)).tolist() == [30] * 4
    assert kseed.KMeans(None, max_size=24).fit(X).n_clusters_ == 5
    trimmed = kseed.KMeans(3, outliers="1%").fit(rows := np.r_[X, [[1e4, 0]]])
    assert np.flatnonzero(trimmed.predict(rows) < 0).tolist() == [120]
    assert -trimmed.score(rows) == pytest.approx(trimmed.inertia_)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 121},
        {"init": X[:2]},
        {"init": "kmeans"},
        {"init": "random", "method": "orss"},
        {"n_init": 0},
        {"tol": -1},
        {"algorithm": "full"},
    ],
)
def test_wrong_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        kseed.KMeans(**options).fit(X)


@pytest.mark.parametrize("method", ["fit_predict", "fit_transform"])
def test_weights_may_be_given_by_position(method):
    weights, model = np.arange(len(X)) % 5, kseed.KMeans(3)
    getattr(model, method)(X, None, weights)
    assert model.inertia_ == kseed.KMeans(3).fit(X, sample_weight=weights).inertia_
