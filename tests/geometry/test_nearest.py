from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_kmeans import hard_points, squares

from kseed.geometry.distances import distances_to, squared_distances
from kseed.geometry.nearest import bounded as search
from kseed.geometry.nearest.fresh import FreshSearch
from kseed.geometry.nearest.products import nearest_labels
from kseed.geometry.nearest.pruned import PrunedSearch
from kseed.geometry.nearest.search import nearest_centers


def assert_nearest(labels, rows, centers):
    plain = squares(rows, centers)
    np.testing.assert_allclose(plain[np.arange(len(rows)), labels], plain.min(axis=1), rtol=1e-13)


def assert_bounds_hold(found, rows, centers):
    bounds, others = found._bounds, np.sqrt(squares(rows, centers)) * found._zoom
    own = np.arange(len(rows)), found.labels
    assert (bounds.upper >= np.minimum(others[own], 1e37)).all()
    others[own] = np.inf
    assert (bounds.lower <= others.min(axis=1)).all()
    if span := bounds.groups.shape[1]:
        aged = bounds.groups - found._since[bounds.stamps].astype(float)
        assert (aged[:, np.arange(len(centers)) % span] <= others).all()


def searcher(rows, centers, wide, repeated=False):
    with patch.object(search, "is_wide", lambda *_: wide):
        return search.BoundedSearch(rows, centers, repeated)


def compiled_labels(wide, rows, centers):
    found = searcher(rows, centers, wide)
    found.update(centers)
    return found.labels


def labels_by(kind, rows, centers):
    found = kind(rows, centers)
    found.update(centers)
    return found.labels


both_kernels = pytest.mark.parametrize("wide", [False, True])
every_search = pytest.mark.parametrize(
    "label",
    [
        nearest_labels,
        partial(labels_by, PrunedSearch),
        partial(labels_by, FreshSearch),
        partial(compiled_labels, False),
        partial(compiled_labels, True),
    ],
)


@given(hard_points())
def test_distances_match_direct_subtraction(case):
    rows = case[0].rows
    plain = squares(rows, rows[:20])
    np.testing.assert_allclose(squared_distances(rows, rows[:20]), plain, rtol=1e-8)
    np.testing.assert_allclose(distances_to(rows, rows[0].astype(float)), plain[:, 0], rtol=1e-13)


@every_search
@settings(max_examples=150)
@given(case=hard_points(), k=st.integers(1, 40))
def test_labels_are_nearest(label, case, k):
    points, rng = case
    centers = points.at(rng.integers(len(points), size=k))
    assert_nearest(label(points.rows, centers), points.rows, centers)


@every_search
def test_ties_go_to_the_lowest_index(label):
    rows = np.random.default_rng(0).integers(0, 5, (2000, 3)).astype(float)
    centers = rows[:30]
    assert (label(rows, centers) == squares(rows, centers).argmin(axis=1)).all()


@both_kernels
@settings(max_examples=100)
@given(case=hard_points(), k=st.integers(2, 70))
def test_bounds_survive_any_motion(wide, case, k):
    points, rng = case
    centers = points.at(rng.integers(len(points), size=k))
    found = searcher(points.rows, centers, wide, repeated=True)
    for share in (0, 0.3, 0.01, 0, 0.001, 0.1, 1e-6):
        towards = points.at(rng.integers(len(points), size=k)) - centers
        moved = centers + share * towards * (rng.random((k, 1)) < 0.5)
        if found.fits(moved):
            centers = moved
            found.update(centers)
            assert_nearest(found.labels, points.rows, centers)
            assert_bounds_hold(found, points.rows, centers)


def test_bounds_hold_when_all_rounding_errors_point_one_way():
    rng = np.random.default_rng(4)
    rows = rng.integers(90, 100, (400, 96)) + rng.choice([0.49, -0.49], (400, 1))
    rows[:, 0] = 127  # makes 1 the step of the rounding
    rows *= rng.choice([1, -1], (400, 1))
    centers = np.vstack([rows[:40], -rows[:40], np.zeros((5, 96))])  # their median is 0
    found = searcher(rows, centers, wide=True, repeated=True)
    found.update(centers)
    assert_nearest(found.labels, rows, centers)
    assert_bounds_hold(found, rows, centers)


@pytest.mark.parametrize("groups", [0, 32, 96])
def test_centers_share_bounds_when_memory_is_short(monkeypatch, groups):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(1500, 3)) @ rng.normal(size=(3, 24))
    monkeypatch.setattr(search, "_GROUP_BYTES", 4 * groups * len(rows))
    centers = rows[:203]
    found = searcher(rows, centers, wide=True, repeated=True)
    assert found._bounds.groups.shape[1] == groups
    for step in (0.02, 0.02, 0.001, 0.001, 0.3, 0.001, 0.02):
        centers = centers + rng.normal(0, step, centers.shape)
        found.update(centers)
        assert_nearest(found.labels, rows, centers)
        assert_bounds_hold(found, rows, centers)


@both_kernels
@pytest.mark.parametrize(("width", "gap"), [(2, 1e7), (100, 1e7), (100, 300), (100, 0)])
def test_margins_are_close_even_between_far_groups(wide, width, gap):
    rows = np.random.default_rng(2).normal(size=(500, width)) + gap * (np.arange(500) % 2)[:, None]
    found = searcher(rows, rows[:40], wide, repeated=True)
    found.update(rows[:40])
    found.update(rows[:40] + 0.1)
    nearest, second = found.margins()
    plain, share = np.sort(squares(rows, rows[:40] + 0.1), axis=1), 0.05 if gap else 0.001
    np.testing.assert_allclose(second, plain[:, 1], rtol=share)
    assert (np.abs(nearest - plain[:, 0]) < share * second).all()


def test_wide_and_narrow_kernels_total_alike():
    rng = np.random.default_rng(5)
    rows, weights = rng.normal(size=(900, 70)).astype("f4"), rng.random(900)
    centers = rows[:33].astype(float)
    narrow, wide = (searcher(rows, centers, wide, repeated=True) for wide in (False, True))
    for moved in (centers, centers * 0.5, centers * 0.49):
        expected = narrow.update(moved, weights)
        np.testing.assert_allclose(wide.update(moved, weights), expected, atol=1e-9)


def test_read_only_and_fortran_rows():
    rows = np.asfortranarray(np.random.default_rng(3).normal(size=(100, 5)))
    rows.flags.writeable = False
    assert_nearest(nearest_centers(rows, rows[:7], repeats=1e9).labels, rows, rows[:7])
