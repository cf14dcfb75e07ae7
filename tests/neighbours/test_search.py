import numpy as np
import pytest
from hypothesis import given
from plain_kmeans import blobs, hard_points, squares

from kseed.geometry.distinct import distinct_rows
from kseed.labelling.anchors import NearestAnchor
from kseed.neighbours import search
from kseed.neighbours.find import find_neighbours


@given(hard_points())
def test_distinct_rows_match_numpy(case):
    rows = case[0].rows[case[1].integers(len(case[0]), size=200)]
    first, kinds = distinct_rows(rows)
    assert list(first) == sorted(np.unique(rows, axis=0, return_index=True)[1])
    assert (rows[first][kinds] == rows).all()


def test_signs_matter_except_on_zero():
    rows = np.array([[0.0, 1], [-0.0, 1], [1, -1], [-1, 1], [1, 1], [-1, -1]])
    assert list(distinct_rows(rows)[1]) == [0, 0, 1, 2, 3, 4]


@given(hard_points())
def test_exact_neighbours_match_direct_subtraction(case):
    rows = case[0].rows[distinct_rows(case[0].rows)[0]]
    count = min(len(rows) - 1, case[1].choice([1, 5, 10, 299]))
    if count == 0:
        return
    near = find_neighbours(rows, count)
    true = squares(rows[near.order], rows[near.order])
    assert near.recall is None
    assert (near.nodes != np.arange(len(rows))[:, None]).all()
    np.testing.assert_allclose(near.distances, np.sort(true)[:, 1 : count + 1], rtol=1e-6)
    np.testing.assert_allclose(near.distances, np.take_along_axis(true, near.nodes, 1), rtol=1e-6)


def test_products_span_several_tiles():
    rows = np.random.default_rng(0).normal(size=(9001, 12))
    found = search.Scan(rows).search(rows[-50:], 11)[0]
    assert (found == squares(rows[-50:], rows).argsort()[:, :11]).all()


@pytest.fixture
def cell_rows(monkeypatch):
    """Rows that are searched by cells, with one far group and one outlier."""
    monkeypatch.setattr(search, "_EXACT_WORK", 0)
    rows = blobs(3 * np.eye(10), 900)[0]
    rows[:900] += 1e9
    rows[-1] = 1e30
    return rows


def test_cells_find_most_neighbours_and_measure_how_many(cell_rows):
    near = find_neighbours(cell_rows, 10)
    true = search.Scan(cell_rows[near.order]).search(None, 11)[0][:, 1:]
    recall = (near.nodes[:, :, None] == true[:, None]).any(axis=2).mean()
    assert recall > 0.9
    assert near.recall == pytest.approx(recall, abs=0.03)


def test_each_anchor_finds_itself_in_cells(cell_rows):
    assert (
        list(NearestAnchor(cell_rows, None).nearest(cell_rows[::-7])[:, 0])
        == list(range(9000))[::-7]
    )


@pytest.mark.parametrize("columns", [2, 20])
def test_a_row_out_of_all_range_still_finds_an_anchor(columns):
    anchors = np.random.default_rng(0).normal(size=(100, columns))
    assert 0 <= NearestAnchor(anchors, None).nearest(np.full((1, columns), 1e300))[0, 0] < 100
