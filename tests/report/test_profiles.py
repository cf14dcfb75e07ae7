"""Profiles against plain sums over each cluster's rows."""

import numpy as np
import pandas as pd
import pytest
from command import blobs

import kseed
from kseed.report.findings import Findings


def test_profiles_are_in_the_users_units_and_rows():
    X, _ = blobs([[0, 0, 0], [12, 0, 0]], [40, 20])
    X = np.r_[[[np.nan, 0, 0]], X * [500, 1, 0] + 7]
    weights = np.random.default_rng(0).uniform(1, 3, len(X))
    fit = kseed.fit_kmeans(X, 2, scale="standard", weights=weights)
    for profile in Findings(fit).profiles():
        rows = np.flatnonzero(fit.labels == profile.cluster)
        offsets, own = X[rows] - fit.centers[profile.cluster], weights[rows]
        squares = ((offsets / fit.model.space.numbers.scale) ** 2).sum(axis=1)
        assert (profile.size, profile.typical_row) == (len(rows), rows[squares.argmin()])
        assert profile.spread**2 == pytest.approx(np.average(squares, weights=own))
        trait = profile.traits[0]
        assert trait.column == "x1"
        assert trait.mean == pytest.approx(np.average(X[rows, 0], weights=own))
        assert trait.deviation**2 == pytest.approx(np.average(offsets[:, 0] ** 2, weights=own))
        assert trait.overall_mean == pytest.approx(np.average(X[1:, 0], weights=weights[1:]))


def test_a_sampled_profile_and_figure_keep_a_rare_cluster():
    X, _ = blobs([[0, 0], [100, 0]], [400_000, 3])
    findings = Findings(kseed.fit_kmeans(X, 2, init=X[[0, -1]], refine="none"))
    large, rare = findings.profiles()
    assert large.spread**2 == pytest.approx(((X[:-3] - X[0]) ** 2).sum(axis=1).mean(), rel=0.02)
    assert (rare.size, rare.typical_row) == (3, len(X) - 1)
    assert np.bincount(findings.scene().labels) == pytest.approx([100_000, 3], rel=0.02)


def names(X, k):
    return set(kseed.fit_kmeans(X, k).profile()["name"])


def test_places_across_the_date_line_are_named_and_drawn_side_by_side():
    X, _ = blobs([[-17, 175], [-17, 185]], [200, 200])
    places = pd.DataFrame({"lat": X[:, 0], "lon": (X[:, 1] + 180) % 360 - 180})
    assert names(places, 2) == {"west", "east"}
    assert np.ptp(kseed.fit_kmeans(places, 2).plot().axes[0].get_xlim()) < 90


def test_values_whose_squares_overflow_still_give_names():
    X, _ = blobs([[0, 0], [9, 0]], [200, 200])
    assert names(X * 1e200, 2) == {"low x1", "high x1"}


def test_clusters_that_would_share_a_name_get_finer_ones():
    X, _ = blobs([[0], [9], [18], [27]], [100] * 4)
    assert names(X, 4) == {"very low x1", "low x1", "high x1", "very high x1"}


def test_an_outlier_cell_does_not_hide_its_column_from_the_names():
    X, _ = blobs([[25, 0, 0], [60, 0, 0]], [200, 200])
    X *= [1, 0.1, 5000]
    X[0, 0] = 2000  # not so far that the row is left out of the fit
    assert names(pd.DataFrame(X, columns=["age", "height", "income"]), 2) == {"low age", "high age"}
