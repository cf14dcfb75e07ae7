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
    assert names(X * 1e200, 2) == {"x1 < 5e+200", "x1 >= 5e+200"}


def test_names_have_round_thresholds_and_ranges():
    X, _ = blobs([[0], [9], [18], [27]], [100] * 4)
    assert names(X, 4) == {"x1 < 5", "5 <= x1 < 15", "15 <= x1 < 25", "x1 >= 25"}


def test_an_outlier_cell_does_not_hide_its_column_from_the_names():
    X, _ = blobs([[25, 0, 0], [60, 0, 0]], [200, 200])
    X *= [1, 0.1, 5000]
    X[0, 0] = 2000  # not so far that the row is left out of the fit
    assert names(pd.DataFrame(X, columns=["age", "height", "income"]), 2) == {
        "age < 50",
        "age >= 50",
    }


def test_totals_count_every_row_once_and_only_amounts_have_shares():
    X, _ = blobs([[0, 0], [9, 0]], [200, 100])
    X[0] = 1e6  # an outlier, which is not fitted
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "revenue": rng.lognormal(4, 1, 300)})
    frame = frame.assign(age=rng.integers(20, 70, 300), w=rng.uniform(1, 2, 300))
    frame.loc[5, "revenue"] = np.nan
    fit = kseed.fit_kmeans(frame, 2, describe=["revenue", "age"], weights="w")
    totals, found = frame.revenue.groupby(fit.labels).sum(), fit.profile()
    assert fit.outlier_rows == 1
    np.testing.assert_allclose(found["total revenue"], totals)
    np.testing.assert_allclose(found["share of revenue"], totals / totals.sum())
    words = f"{found.share[1]:.0%} of rows, {totals[1] / totals.sum():.0%} of revenue"
    assert fit.findings.overview().share_words(1) == words


def test_a_territory_has_its_reach_in_km():
    X = blobs([[30, 0], [30, 20], [50, 10]], 100)[0]
    fit = kseed.fit_kmeans(pd.DataFrame(X, columns=["lat", "lon"]), 3)
    found = fit.profile()
    assert set(found["name"]) == {"south-west", "south-east", "north"}
    np.testing.assert_allclose(found.reach_km, pd.Series(fit.distance).groupby(fit.labels).max())


@pytest.mark.parametrize("pattern", ["emb_{}", "{}", "c{}"])
def test_an_embedding_is_never_named_by_a_coordinate(pattern):
    X = blobs(np.random.default_rng(1).normal(size=(3, 64)), 40)[0]
    frame = pd.DataFrame(X, columns=[pattern.format(at) for at in range(64)])
    fit = kseed.fit_kmeans(frame.assign(title=[f"paper {row}" for row in range(120)]), 3)
    assert all(p.name == f"like {p.typical_id}" and not p.rule for p in fit.findings.profiles())
    assert fit.findings.overview().shown(None) == []


def test_a_series_is_drawn_as_curves_in_its_order():
    hours, rng = np.arange(24), np.random.default_rng(0)
    X = np.sin(hours / 4 + rng.integers(2, size=(80, 1)) * 2) + rng.normal(0, 0.1, (80, 24))
    frame = pd.DataFrame(X, columns=[f"load{hour}" for hour in hours])
    fit = kseed.fit_kmeans(frame.sort_index(axis=1), 2)
    drawn = [line.get_ydata() for line in fit.plot().axes[0].lines]
    np.testing.assert_allclose(drawn, frame.groupby(fit.labels).mean())
    answers = pd.DataFrame(rng.integers(1, 6, (80, 24))).add_prefix("q")
    assert not kseed.fit_kmeans(answers, 2).findings.subject.series
