"""Outliers are not fitted, and real small groups are."""

import numpy as np
import pandas as pd
import pytest
from command import blobs
from segments import ari, people
from sklearn.datasets import load_digits

import kseed


def table(X):
    return pd.DataFrame(X).add_prefix("pixel")


@pytest.mark.parametrize("width", [2, 8, 64])
@pytest.mark.parametrize("outliers", [1, 10, 40])
def test_outliers_get_a_label_but_no_cluster(width, outliers):
    X, truth = blobs(12 * np.pad([[0, 0], [1, 0], [0, 1], [1, 1]], [(0, 0), (0, width - 2)]), 250)
    strays = np.random.default_rng(outliers).normal(0, 2000, (outliers, width))
    fit = kseed.fit_kmeans(frame := table(np.r_[X, strays]), 4)
    assert (ari(truth, fit.labels[:1000]), fit.labels.min(), fit.outlier_rows) == (1, 0, outliers)
    np.testing.assert_array_equal(fit.assign(frame), fit.labels)
    assert ari(truth, kseed.fit_kmeans(frame, 4, outliers="none").labels[:1000]) < 0.9


@pytest.mark.parametrize("width", [2, 30])
@pytest.mark.parametrize(("size", "spread"), [(5, 1), (20, 1), (20, 10), (80, 5)])
def test_a_small_far_group_keeps_its_cluster(width, size, spread):
    centers = np.outer([0, 10, 300], np.ones(width))
    X, truth = blobs(centers, [500, 500, size], np.array([1, 1, spread]))
    assert ari(truth, kseed.fit_kmeans(table(X), 3).labels) == 1


def test_clean_rows_are_left_alone():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    np.testing.assert_array_equal(
        kseed.fit_kmeans(table(X), 4).labels, kseed.fit_kmeans(X, 4).labels
    )


def test_a_trimmed_share_has_no_label_in_the_fit_or_later():
    X = np.r_[blobs([[0, 0], [10, 0]], 95)[0], np.random.default_rng(0).uniform(50, 900, (10, 2))]
    fit = kseed.fit_kmeans(X, 2, outliers="5%")
    assert np.flatnonzero(fit.labels < 0).tolist() == list(range(190, 200))
    np.testing.assert_array_equal(fit.assign(X), fit.labels)


@pytest.mark.parametrize("row", [[9999, 99_999, 1e9], [4500, 20, 50_000]])
def test_an_outlying_row_or_cell_spoils_no_name(row):
    frame = people()[0]
    clean = kseed.fit_kmeans(frame, 3).profile()
    frame.loc[len(frame)] = row
    found = kseed.fit_kmeans(frame, 3).profile()
    assert [name.split(",")[0] for name in found["name"]] == [
        n.split(",")[0] for n in clean["name"]
    ]
    np.testing.assert_allclose(found["income"], clean["income"], rtol=0.01)


def test_outliers_do_not_change_how_pixels_are_prepared():
    X = load_digits().data[:600]
    fit = kseed.fit_kmeans(table(np.r_[X, np.random.default_rng(0).normal(0, 1000, (6, 64))]), 10)
    assert (set(fit.preparation.values()), fit.outlier_rows) == ({"as it is"}, 6)
