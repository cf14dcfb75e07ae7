"""Latitude and longitude as points on a sphere."""

import numpy as np
import pandas as pd
import pytest
from command import blobs
from segments import ari
from sklearn.metrics.pairwise import haversine_distances

import kseed


def places(X):
    return pd.DataFrame({"longitude": (X[:, 1] + 180) % 360 - 180, "latitude": X[:, 0]})


def test_a_cluster_spans_the_date_line():
    X, truth = blobs([[-17, 180], [-17, 160]], 100)
    fit = kseed.fit_kmeans(places(X), 2)
    assert ari(truth, fit.labels) == 1
    assert abs(fit.centers[fit.labels[0], 0]) > 179


def test_a_cluster_circles_the_pole():
    ring = np.c_[np.full(100, 89.5), np.linspace(-180, 179, 100)]
    labels = kseed.fit_kmeans(places(np.r_[ring, blobs([[75, 0]], 100)[0]]), 2).labels
    assert ari(np.repeat([0, 1], 100), labels) == 1


def test_distances_are_km_along_the_surface():
    X = blobs([[50, 10], [-30, 140]], 50, 8)[0]
    fit = kseed.fit_kmeans(X, 2, metric="haversine")
    arcs = haversine_distances(np.radians(X), np.radians(fit.centers)).min(axis=1)
    np.testing.assert_allclose(fit.distance, 6371 * arcs, rtol=1e-4)


def test_a_place_beside_other_columns_is_one_thing():
    X, truth = blobs([[0, 180], [0, 150]], 100)
    frame = places(X).assign(price=np.random.default_rng(0).normal(3e5, 1e4, 200))
    assert ari(truth, kseed.fit_kmeans(frame, 2).labels) == 1


def test_the_figure_is_a_map_with_north_up():
    axes = kseed.fit_kmeans(places(blobs([[60, 10], [60, 20]], 50)[0]), 2).plot().axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("longitude", "latitude")
    assert not axes.yaxis_inverted()
    assert axes.get_aspect() == pytest.approx(2, rel=0.1)
    axes.figure.draw_without_rendering()


def test_other_numbers_are_refused_as_degrees():
    with pytest.raises(kseed.DataError, match="no place on Earth"):
        kseed.fit_kmeans(blobs([[500, 0]], 50)[0], 2, metric="haversine")


def test_a_few_impossible_places_are_skipped():
    X, truth = blobs([[-17, 180], [-17, 160]], 100)
    X[:3, 0] = 999
    labels = kseed.fit_kmeans(places(X), 2).labels
    assert (labels[:3].tolist(), ari(truth[3:], labels[3:])) == ([-1] * 3, 1)


@pytest.mark.parametrize("bad", [[0, 0], [-52, 5], [5, 52]])
def test_one_bad_place_does_not_set_the_scale(bad):
    X, truth = blobs([[52, 5], [52.1, 5], [52.2, 5]], 100, 0.01)
    X[0] = bad
    frame = places(X).assign(orders=np.random.default_rng(0).normal(10 + truth, 0.7))
    assert ari(truth[1:], kseed.fit_kmeans(frame, 3).labels[1:]) > 0.9


@pytest.mark.parametrize("failures", [6, 60])
@pytest.mark.parametrize("beside", [False, True])
def test_failed_geocodes_are_blanks(failures, beside):
    X, truth = blobs([[52.4, 4.9], [51.9, 4.5], [52.1, 5.1]], 100, 0.02)
    failed = np.arange(300) % (300 // failures) == 0
    others = {"orders": np.random.default_rng(0).normal(10 * truth)} if beside else {}
    found, expected = (
        kseed.fit_kmeans(places(np.where(failed[:, None], blank, X)).assign(**others), 3)
        for blank in (0, np.nan)
    )
    np.testing.assert_array_equal(found.labels, expected.labels)
    rules = ["rule", "precision", "recall"]  # in SQL, 0,0 is no blank
    pd.testing.assert_frame_equal(*(own.profile().drop(columns=rules) for own in (found, expected)))


def test_a_cell_that_repeats_the_place_is_left_out():
    X, _ = blobs([[40, -74], [50, -100]], 100)
    table = places(X).assign(Location=[f"({a:.4f}, {b:.4f})" for a, b in X])
    fit, plain = kseed.fit_kmeans(table, 2), kseed.fit_kmeans(places(X), 2)
    assert (fit.columns, fit.cost) == (plain.columns, plain.cost)
    assert len(kseed.fit_kmeans(table, 2, exclude=["latitude", "longitude"]).columns) == 2
    assert len(kseed.fit_kmeans(table.assign(Location=table.Location.values[::-1]), 2).columns) == 4
