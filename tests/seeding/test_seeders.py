import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import blobs, hard_points, squares
from sklearn.cluster import kmeans_plusplus

import kseed
from kseed.geometry.points import Points
from kseed.seeding import greedy
from kseed.seeding.contract import SeedOptions
from kseed.seeding.methods import SEEDERS


@pytest.mark.parametrize("method", SEEDERS)
@given(case=hard_points(60), k=st.integers(1, 25), searched=st.booleans())
def test_seeds_are_as_many_distinct_rows_as_there_can_be(method, case, k, searched):
    points, rng = case
    picks = SEEDERS[method](points, k, rng, SeedOptions(searched=searched)).rows
    distinct = len(np.unique(points.rows, axis=0))
    assert len(picks) == len(np.unique(points.rows[picks], axis=0)) == min(k, distinct)


@given(hard_points())
def test_greedy_takes_the_best_row(case):
    points, rng = case
    picks, D = (
        SEEDERS["greedy"](points, 8, rng, SeedOptions()).rows,
        squares(points.rows, points.rows),
    )
    for step in range(1, len(picks)):
        costs = np.minimum(D, D[picks[:step]].min(axis=0)) @ points.weights
        before = D[picks[:step]].min(axis=0) @ points.weights
        assert costs[picks[step]] <= costs.min() + 1e-12 * before


def test_greedy_says_when_it_samples(monkeypatch):
    monkeypatch.setattr(greedy, "EXACT_ROWS", 50)
    points, rng = Points.unweighted(blobs([[0, 0]], 60)[0]), np.random.default_rng(0)
    assert "--trials all" in greedy.greedy(points, 3, rng, SeedOptions()).notes[0].for_command()
    assert not greedy.greedy(points, 3, rng, SeedOptions("all")).notes


def test_trials_judged_on_a_sample_are_as_good_as_on_all_rows():
    X = blobs(np.random.default_rng(0).normal(0, 6, (30, 4)), 700)[0]
    ours = [X[kseed.choose_seeds(X, 30, random_state=state)] for state in range(12)]
    peer = [kmeans_plusplus(X, 30, random_state=state)[0] for state in range(12)]
    costs = [np.mean([squares(X[::7], c).min(axis=1).sum() for c in runs]) for runs in (ours, peer)]
    assert costs[0] < 1.06 * costs[1]


@pytest.mark.parametrize("method", ["kmeans++", "orss", "greedy"])
def test_a_rare_far_group_gets_a_seed(method):
    X, truth = blobs([[0, 0], [1e5, 0]], [50_000, 3])
    assert set(truth[kseed.choose_seeds(X, 2, method)]) == {0, 1}


def test_similarity_zero_is_infinitely_far():
    X = np.kron(np.eye(4), np.ones((10, 3))) * np.random.default_rng(0).integers(1, 9, (40, 12))
    for state in range(10):
        picks = kseed.choose_seeds(X, 4, "orss", similarity="cosine", random_state=state)
        assert set(picks // 10) == {0, 1, 2, 3}


def test_a_narrow_gaussian_takes_the_farthest_row():
    X = np.array([[0.0], [1], [2], [1000], [1500]])
    assert kseed.choose_seeds(X, 3, "orss", similarity="gaussian", sigma=1e-3).tolist() == [4, 0, 3]


@pytest.mark.parametrize("values", [[-1.0] * 3, [np.nan] * 3, [1.0]])
def test_a_faulty_similarity_is_an_error(values):
    with pytest.raises(kseed.DataError, match="similarity"):
        kseed.choose_seeds(np.eye(3), 2, "orss", similarity=lambda rows, point: values)
