import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import blobs, hard_points, squares

import kseed
from kseed.geometry.points import Points
from kseed.kmeans.coreset import coreset, fixed_order
from kseed.kmeans.plan import Plan
from kseed.kmeans.solve import solve


@pytest.mark.parametrize("size", [12, 1500])
@pytest.mark.parametrize("state", range(3))
def test_every_cluster_of_a_grid_gets_a_center_from_random_seeds(size, state):
    means = 7 * np.array(list(itertools.product(range(7), repeat=2)))
    fit = kseed.fit_kmeans(blobs(means, size)[0], 49, method="random", random_state=state)
    assert len(set(squares(fit.centers, means).argmin(axis=1))) == 49


def test_small_clusters_beside_large_ones_on_wide_data():
    means = np.random.default_rng(0).normal(0, 1.2, (24, 64))
    fit = kseed.fit_kmeans(blobs(means, [1500] * 8 + [60] * 16)[0], 24, method="random")
    assert len(set(squares(fit.centers, means).argmin(axis=1))) == 24


def test_one_column_reaches_the_exhaustive_optimum():
    x = np.sort(np.random.default_rng(1).lognormal(size=24))
    cuts = itertools.combinations(range(1, 24), 3)
    best = min(sum(part.var() * len(part) for part in np.split(x, at)) for at in cuts)
    assert kseed.fit_kmeans(x, 4).cost == pytest.approx(best)


@given(case=hard_points(80), k=st.integers(1, 6))
def test_swap_is_no_worse_than_lloyd(case, k):
    seeds = solve(case[0], k, Plan(refine="none"), np.random.default_rng(0)).centers
    swap, lloyd = (
        solve(case[0], len(seeds), Plan(refine=refine), np.random.default_rng(0), seeds)
        for refine in ("swap", "kmeans2")
    )
    assert swap.cost <= lloyd.cost * (1 + 1e-3)
    assert len(swap.centers) == len(lloyd.centers)


def test_a_coreset_is_unbiased_and_keeps_a_rare_far_group():
    rows, truth = blobs([[0, 0], [500, 0]], [20_000, 4])
    rng = np.random.default_rng(0)
    points = Points(rows, rng.uniform(1, 3, len(rows)))
    samples = [coreset(points, 400, rng) for _ in range(40)]
    assert all(len(sample) == 400 and truth[chosen].sum() == 4 for sample, chosen in samples)
    total = np.mean([sample.weights.sum() for sample, _ in samples])
    assert total == pytest.approx(points.weights.sum(), rel=0.03)


def test_a_low_max_iter_spares_a_large_job_the_trials_unless_they_are_asked_for():
    X = np.random.default_rng(0).random((4000, 200), np.float32)
    X = X[fixed_order(Points.unweighted(X))]  # in which a search draws its seeds
    hasty, asked = (kseed.fit_kmeans(X, 300, max_iter=1, trials=t) for t in (None, 7))
    assert hasty.seed_rows.tolist() == kseed.choose_seeds(X, 300, trials=1).tolist()
    assert asked.seed_rows.tolist() == kseed.choose_seeds(X, 300).tolist()
    assert ("`trials`" in hasty.notes[0], asked.notes) == (True, ())
    assert kseed.fit_kmeans(X[:300], 20, max_iter=1).method_notes == ()
