from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_kmeans import hard_points, lloyd, squares

from kseed.geometry.nearest.assignment import Assignment
from kseed.geometry.nearest.bounded import BoundedSearch
from kseed.geometry.nearest.fresh import FreshSearch
from kseed.geometry.nearest.pruned import PrunedSearch
from kseed.geometry.nearest.running import RunningAssignment
from kseed.geometry.points import Points
from kseed.kmeans.lloyd import iterate, solution_of

compiled, pruned, fresh = (
    partial(RunningAssignment, kind=kind) for kind in (BoundedSearch, PrunedSearch, FreshSearch)
)
every_strategy = pytest.mark.parametrize("strategy", [Assignment, compiled, pruned, fresh])


def fit(strategy, points, start, steps=None):
    assignment = strategy(points)
    return solution_of(assignment, iterate(assignment, np.asarray(start, float), steps))


@every_strategy
@pytest.mark.parametrize(("width", "k"), [(2, 9), (20, 5), (60, 18)])
def test_steps_match_the_plain_method(strategy, width, k):
    rng = np.random.default_rng(width)
    points = Points(rng.normal(size=(1500, width)), rng.lognormal(size=1500))
    expected = lloyd(points.rows, points.weights, points.rows[:k], 7)
    solution = fit(strategy, points, points.rows[:k], 7)
    np.testing.assert_allclose(solution.centers, expected, atol=1e-12)
    assert (solution.iterations, solution.converged) == (7, False)


@every_strategy
@settings(max_examples=100)
@given(case=hard_points(), k=st.integers(1, 30))
def test_the_end_is_a_fixed_point_with_no_empty_cluster(strategy, case, k):
    points, rng = case
    solution = fit(strategy, points, points.at(rng.integers(len(points), size=k)))
    distances = squares(points.rows, solution.centers)
    assert solution.converged
    assert len(set(solution.labels)) == min(k, len(np.unique(points.rows, axis=0)))
    assert solution.cost == pytest.approx(points.weights @ distances.min(axis=1), rel=1e-8, abs=0)
    for label, center in enumerate(solution.centers):
        members = points.take(solution.labels == label)
        offset = np.average(members.rows - center, axis=0, weights=members.weights)
        radius = np.sqrt(distances[solution.labels == label, label].max())
        assert np.abs(offset).max() <= 1e-8 * radius + 1e-15 * np.abs(center).max()


@every_strategy
def test_an_outlier_does_not_end_the_steps_early(strategy):
    rows = np.r_[np.random.default_rng(0).random((1000, 2)), [[1e9, 1e9]]]
    solution = fit(strategy, Points.unweighted(rows), rows[:6])
    means = [rows[solution.labels == j].mean(axis=0) for j in range(6)]
    np.testing.assert_allclose(solution.centers, means, rtol=1e-10)


@every_strategy
def test_a_million_equal_rows_keep_their_value(strategy):
    rows = np.repeat(np.float32([[0.1], [0.7]]), 500_000, axis=0)
    solution = fit(strategy, Points.unweighted(rows), rows[[0, -1]])
    assert (solution.centers == rows[[0, -1]]).all()
    assert solution.cost == 0


@every_strategy
def test_spherical_centers_have_length_one(strategy):
    rows = np.random.default_rng(0).normal(size=(500, 3))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    solution = fit(strategy, Points.unweighted(rows, spherical=True), rows[:5])
    sums = np.array([rows[solution.labels == j].sum(axis=0) for j in range(5)])
    np.testing.assert_allclose(solution.centers, sums / np.linalg.norm(sums, axis=1, keepdims=True))
    assert solution.converged


@settings(max_examples=200)
@given(case=hard_points(), k=st.integers(1, 30), wide=st.booleans(), shares=st.booleans())
def test_kernels_and_their_twin_agree_to_the_last_digit(case, k, wide, shares):
    points, rng = case
    start = points.at(rng.integers(len(points), size=k))
    with (
        patch("kseed.geometry.nearest.bounded.is_wide", lambda *_: wide),
        patch("kseed.geometry.nearest.relabelling._SHARE_WORK", 1 if shares else 1e9),
    ):
        ours, twin = (fit(strategy, points, start) for strategy in (compiled, pruned))
    assert (ours.cost, ours.iterations) == (twin.cost, twin.iterations)
    assert (ours.centers == twin.centers).all() and (ours.labels == twin.labels).all()
