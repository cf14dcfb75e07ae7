"""Each seeder's draws follow its definition."""

import itertools

import numpy as np
import pytest
from plain_kmeans import squares
from scipy.stats import chisquare

from kseed.geometry.points import Points
from kseed.seeding.contract import SeedOptions
from kseed.seeding.methods import SEEDERS

ROWS = np.array([[0.0, 1], [2, 0.5], [0.5, 3], [3, 2], [1, 1]])
# No two are equal, or two trials could tie.
WEIGHTS = np.array([2, 1.1, 0.5, 0.9, 3])
D = squares(ROWS, ROWS)
RUNS = 1200


searching = pytest.mark.parametrize("searched", [False, True])


def chances(first, masses_after, k):
    """The probability of every sequence of k picks."""
    table = np.zeros((len(ROWS),) * k)
    for picks in itertools.permutations(range(len(ROWS)), k):
        steps = [first, *(masses_after(list(picks[:i])) for i in range(1, k))]
        table[picks] = np.prod([m[pick] / m.sum() for m, pick in zip(steps, picks, strict=True)])
    return table


def assert_follows(expected, method, copies=1, last=None, **options):
    points = Points(np.tile(ROWS, (copies, 1)), np.tile(WEIGHTS, copies))
    rng, seen = np.random.default_rng(0), np.zeros_like(expected)
    for _ in range(RUNS):
        picks = SEEDERS[method](points, expected.ndim, rng, SeedOptions(**options)).rows
        seen[tuple(np.remainder(picks, len(ROWS)))] += 1
    assert not seen[expected == 0].any()
    if last:
        earlier = tuple(range(expected.ndim - last))
        seen, expected = seen.sum(axis=earlier), expected.sum(axis=earlier)
    assert chisquare(seen[expected > 0], RUNS * expected[expected > 0]).pvalue > 1e-3


def by_distance(picks):
    return WEIGHTS * D[picks].min(axis=0)


@pytest.mark.parametrize("copies", [1, 100])  # many rows keep D stale, so draws get rejected
@searching
def test_textbook_kmeanspp(copies, searched):
    assert_follows(
        chances(WEIGHTS, by_distance, 4), "kmeans++", copies, last=2, trials=1, searched=searched
    )


@searching
def test_the_best_of_two_trials(searched):
    def best_of_two(picks):
        single, masses = by_distance(picks), np.zeros(len(ROWS))
        for pair in itertools.product(range(len(ROWS)), repeat=2):
            winner = min(pair, key=lambda row: by_distance([*picks, row]).sum())
            masses[winner] += single[list(pair)].prod()
        return masses

    assert_follows(
        chances(WEIGHTS, best_of_two, 3), "kmeans++", 20, last=2, trials=2, searched=searched
    )


def test_orss_starts_from_a_pair():
    assert_follows(chances(WEIGHTS * (D @ WEIGHTS), by_distance, 3), "orss", 20, last=2)


def test_random_goes_by_weight():
    expected = chances(WEIGHTS, lambda picks: WEIGHTS * (D[picks].min(axis=0) > 0), 3)
    assert_follows(expected, "random", 20, last=2)


def test_gaussian_similarity():
    def remoteness(distances):
        return np.exp(distances / (2 * 1.5**2))

    def later(picks):
        nearest = D[picks].min(axis=0)
        return WEIGHTS * remoteness(nearest) * (nearest > 0)

    from_mean = remoteness(squares(ROWS, [np.average(ROWS, axis=0, weights=WEIGHTS)])[:, 0])
    first = WEIGHTS * (WEIGHTS @ from_mean + WEIGHTS.sum() * from_mean)
    assert_follows(chances(first, later, 2), "orss", similarity="gaussian", sigma=1.5)
