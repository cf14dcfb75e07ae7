"""Profiles against plain sums over each cluster's rows."""

import numpy as np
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
