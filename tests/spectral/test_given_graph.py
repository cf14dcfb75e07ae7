import numpy as np
import pytest
from plain_kmeans import same_groups
from scipy.linalg import block_diag
from scipy.sparse import coo_matrix, csr_array
from shapes import ari, gaussian_graph, moons, normalized_cut, smallest_eigenvalues

from kseed import DataError, UsageError, fit_spectral

ROWS, SIDES = moons(250, 0.05)
W = gaussian_graph(ROWS, 0.1, knn=0)


@pytest.mark.parametrize("form", [np.array, csr_array, coo_matrix, lambda W: W * 1e305])
def test_a_matrix_is_the_graph(form):
    fit = fit_spectral(form(W), 2, affinity=True)
    assert same_groups(fit.labels, SIDES)
    np.testing.assert_allclose(fit.eigenvalues, smallest_eigenvalues(W, 2), atol=1e-9)
    assert fit.normalized_cut == pytest.approx(normalized_cut(W, fit.labels))


@pytest.mark.parametrize(
    ("k", "size", "inside", "across"), [(4, 50, 0.3, 0.01), (80, 15, 0.9, 1e-3)]
)
def test_k_is_estimated_from_an_adjacency_matrix(k, size, inside, across):
    truth = np.repeat(range(k), size)
    chances = np.where(truth[:, None] == truth, inside, across)
    links = np.triu(np.random.default_rng(0).random(chances.shape) < chances, 1)
    assert same_groups(fit_spectral(links | links.T, affinity=True).labels, truth)


def test_an_unlinked_row_is_skipped():
    fit = fit_spectral(block_diag(W, 1), 2, affinity=True)
    assert fit.labels[-1] == -1
    assert same_groups(fit.labels[:-1], SIDES)
    assert "skipped: 1" in fit.notes[0]


def test_spare_components_share_a_cluster():
    parts = block_diag(*(np.ones((size, size)) for size in (4, 12, 4, 9)))
    assert list(fit_spectral(parts, 3, affinity=True).sizes) == [12, 9, 8]


@pytest.mark.parametrize(
    ("matrix", "complaint"),
    [
        (np.ones((3, 4)), "square matrix, but this one is 3 x 4"),
        ([[1, -2], [-2, 1]], "Row 1, column 2 holds -2"),
        ([[1, 1], [1, np.nan]], "Row 2, column 2 holds nan"),
        (csr_array([[1, 0], [3, 1]]), "symmetric matrix, but row 2, column 1 holds 3"),
        (csr_array([[1j, 1], [1, 1]]), "real numbers"),
        (np.eye(3), "links no two rows"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, complaint):
    with pytest.raises(DataError, match=complaint):
        fit_spectral(matrix, 2, affinity=True)


def test_a_graph_has_no_features():
    with pytest.raises(UsageError, match="`sigma` does not go with `affinity`"):
        fit_spectral(W, 2, affinity=True, sigma=1)
    with pytest.raises(UsageError, match="no features"):
        fit_spectral(W, 2, affinity=True).assign(W)


def test_a_large_community_is_not_sliced_to_even_the_sizes():
    sizes = np.geomspace(20, 200, 10).astype(int)
    truth = np.repeat(range(10), sizes)
    chances = np.where(truth[:, None] == truth, 14 / sizes[truth], 2 / len(truth))
    links = np.triu(np.random.default_rng(0).random(chances.shape) < chances, 1)
    assert ari(fit_spectral(links | links.T, 10, affinity=True).labels, truth) > 0.98
