import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_kmeans import hard_points, squares

from kseed.geometry import search
from kseed.geometry.distances import distances_to, squared_distances
from kseed.geometry.nearest import nearest_centers, nearest_labels
from kseed.geometry.search import BoundedSearch


def assert_nearest(labels, rows, centers):
    plain = squares(rows, centers)
    np.testing.assert_allclose(plain[np.arange(len(rows)), labels], plain.min(axis=1), rtol=1e-13)


def compiled_labels(rows, centers):
    found = BoundedSearch(rows, centers)
    found.update(centers)
    return found.labels


@given(hard_points())
def test_distances_match_direct_subtraction(case):
    rows = case[0].rows
    plain = squares(rows, rows[:20])
    np.testing.assert_allclose(squared_distances(rows, rows[:20]), plain, rtol=1e-8)
    np.testing.assert_allclose(distances_to(rows, rows[0].astype(float)), plain[:, 0], rtol=1e-13)


@pytest.mark.parametrize("label", [nearest_labels, compiled_labels])
@settings(max_examples=150)
@given(case=hard_points(), k=st.integers(1, 40))
def test_labels_are_nearest(label, case, k):
    points, rng = case
    centers = points.at(rng.integers(len(points), size=k))
    assert_nearest(label(points.rows, centers), points.rows, centers)


@pytest.mark.parametrize("label", [nearest_labels, compiled_labels])
def test_ties_go_to_the_lowest_index(label):
    rows = np.random.default_rng(0).integers(0, 5, (2000, 3)).astype(float)
    centers = rows[:30]
    assert (label(rows, centers) == squares(rows, centers).argmin(axis=1)).all()


@settings(max_examples=100)
@given(case=hard_points(), k=st.integers(2, 70))
def test_bounds_survive_any_motion(case, k):
    points, rng = case
    centers = points.at(rng.integers(len(points), size=k))
    found = BoundedSearch(points.rows, centers, repeated=True)
    for share in (0, 0.3, 0.01, 0, 0.001, 0.1, 1e-6):
        towards = points.at(rng.integers(len(points), size=k)) - centers
        moved = centers + share * towards * (rng.random((k, 1)) < 0.5)
        if found.fits(moved):
            centers = moved
            found.update(centers)
            assert_nearest(found.labels, points.rows, centers)


def test_centers_share_bounds_when_memory_is_short(monkeypatch):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(1500, 3)) @ rng.normal(size=(3, 64))
    monkeypatch.setattr(search, "_GROUP_BYTES", 4 * 32 * len(rows))
    centers = rows[:203]
    found = BoundedSearch(rows, centers, repeated=True)
    assert found._bounds.group_size > 1
    for _ in range(8):
        centers = centers + rng.normal(0, 0.02, centers.shape)
        found.update(centers)
        assert_nearest(found.labels, rows, centers)


def test_margins_are_close_even_between_far_groups():
    rows = np.random.default_rng(2).normal(size=(500, 2)) + 1e7 * (np.arange(500) % 2)[:, None]
    found = BoundedSearch(rows, rows[:10])
    found.update(rows[:10])
    found.update(rows[:10] + 0.1)
    nearest, second = found.margins()
    plain = np.sort(squares(rows, rows[:10] + 0.1), axis=1)
    np.testing.assert_allclose(second, plain[:, 1], rtol=0.05)
    assert (np.abs(nearest - plain[:, 0]) < 0.05 * second).all()


def test_read_only_and_fortran_rows():
    rows = np.asfortranarray(np.random.default_rng(3).normal(size=(100, 5)))
    rows.flags.writeable = False
    assert_nearest(nearest_centers(rows, rows[:7], repeats=1e9).labels, rows, rows[:7])
