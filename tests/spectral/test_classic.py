import numpy as np
import pytest
from plain_kmeans import blobs, same_groups
from shapes import gaussian_graph, moons, normalized_cut, smallest_eigenvalues, three_lines

from kseed import DataError, UsageError, fit_spectral

BOX = np.random.default_rng(0).random((600, 3)) * [4, 2, 1]


@pytest.mark.parametrize("rows", [100, 600])
@pytest.mark.parametrize(("knn", "mutual"), [(10, False), (25, True), (0, False)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_generalized_eigenproblem_is_solved(rows, knn, mutual, weighted):
    weights = np.random.default_rng(1).uniform(1, 3, rows) if weighted else np.ones(rows)
    fit = fit_spectral(BOX[:rows], 4, knn=knn, sigma=0.7, mutual=mutual, weights=weights)
    W = gaussian_graph(BOX[:rows], 0.7, knn, mutual) * np.outer(weights, weights)
    scaled = W.sum(axis=1)[:, None] * fit.embedding
    np.testing.assert_allclose(fit.eigenvalues, smallest_eigenvalues(W, 4), atol=1e-7)
    errors = scaled * (1 - fit.eigenvalues) - W @ fit.embedding
    assert np.linalg.norm(errors) < 1e-4 * np.linalg.norm(scaled)
    assert np.linalg.matrix_rank(fit.embedding) == 4
    assert fit.normalized_cut == pytest.approx(normalized_cut(W, fit.labels))


def test_three_lines_are_recovered():
    draws = map(three_lines, range(100))
    assert sum(same_groups(fit_spectral(X, 3, sigma=2).labels, y) for X, y in draws) >= 95


@pytest.mark.parametrize("method", ["kmeans++", "orss", "greedy", "random"])
def test_each_seeder_works(method):
    X, truth = blobs([[0, 0], [6, 0], [0, 6]], 60, 0.7)
    assert same_groups(fit_spectral(X, 3, knn=0, sigma=1, method=method).labels, truth)


def test_each_component_has_a_zero_eigenvalue():
    X, truth = blobs(100 * np.eye(6), 200)
    assert same_groups(fit_spectral(X, 6, sigma=2).labels, truth)
    assert list(fit_spectral(X, 8, sigma=2).eigenvalues > 0) == [False] * 6 + [True] * 2


def test_sigma_is_in_the_units_of_the_data():
    plain, huge = fit_spectral(BOX, 3, sigma=0.5), fit_spectral(BOX * 1e250, 3, sigma=0.5e250)
    np.testing.assert_allclose(huge.eigenvalues, plain.eigenvalues, atol=1e-8)


def test_rows_whose_weights_vanish_join_the_nearest_cluster():
    X, truth = moons(1000, 0.04)
    fit = fit_spectral(X, 2, sigma=0.004)
    assert same_groups(fit.labels, truth)
    assert "separate pieces" in fit.notes[0]


def test_a_sigma_too_small_is_refused():
    with pytest.raises(DataError, match=r"weights vanish.*Raise `sigma`"):
        fit_spectral(BOX, 2, sigma=1e-4)


def test_a_graph_too_large_for_memory_is_refused():
    with pytest.raises(DataError, match=r"GB of memory.*knn=10"):
        fit_spectral(np.arange(2e6).reshape(-1, 2), 2, knn=0, sigma=1)


@pytest.mark.parametrize(
    ("option", "value"),
    [("sigma", 0), ("sigma", np.nan), ("knn", -1), ("knn", 2.5), ("k", 0), ("method", "none")],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(UsageError, match=f"`{option}`"):
        fit_spectral(BOX, **{option: value})
