import numpy as np
import pytest
from plain_kmeans import blobs, same_groups
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from shapes import gaussian_graph, moons, smallest_eigenvalues

from kseed import DataError
from kseed.kmeans.plan import Plan
from kseed.spectral.cut import Method
from kseed.spectral.eigen.solve import PRECISE
from kseed.spectral.graph.given import checked_similarities
from kseed.spectral.pipeline import GraphOptions, cut_distances

ROWS, SIDES = moons(150, 0.05)
DISTANCES = cdist(ROWS, ROWS)


def labels_of(distances, k):
    found = cut_distances(distances, k, GraphOptions(), Method(Plan(), np.random.default_rng(0)))
    return found.cut.winner.labels[found.nodes]


@pytest.mark.parametrize("scale", [1, 1e-250, 1e250])
@pytest.mark.parametrize("k", [2, None])
def test_distances_give_the_shapes(scale, k):
    assert same_groups(labels_of(DISTANCES * scale, k), SIDES)


def test_repeats_share_a_label():
    rows = np.r_[np.arange(300).repeat(3), 0]
    assert same_groups(labels_of(DISTANCES[rows][:, rows], 2), SIDES[rows])
    assert list(labels_of(np.zeros((4, 4), int), 2)) == [0] * 4


def test_spare_components_merge_by_distance():
    X, truth = blobs([[0, 0], [1000, 0], [30, 0], [1030, 0]], 40)
    assert same_groups(labels_of(cdist(X, X), 2), truth % 2)


def test_sigma_is_in_the_units_of_the_distances():
    method = Method(Plan(), np.random.default_rng(0), True, PRECISE)
    found = cut_distances(DISTANCES, 4, GraphOptions(sigma=0.2), method)
    true = smallest_eigenvalues(gaussian_graph(ROWS, 0.2), 4)
    np.testing.assert_allclose(found.cut.embedding.spectrum.values, true, atol=1e-7)


@pytest.mark.parametrize(
    ("matrix", "complaint"),
    [
        (np.ones((3, 4)), "square matrix, but this one is 3 x 4"),
        (np.array([[0, -2], [-2, 0]]), "Row 1, column 2 holds -2"),
        (np.array([[0, 1], [np.nan, 0]]), "Row 2, column 1 holds nan"),
        (np.array([[0, np.inf], [np.inf, 0]]), "holds inf"),
        (np.array([[0, 1], [3, 0]], "u1"), "symmetric matrix, but row 2, column 1 holds 3"),
        (np.array([[1, 0.2], [0.2, 1]]), "diagonal of 0.*affinity=True"),
        (csr_array(np.eye(2)), "sparse"),
    ],
)
def test_bad_distances_are_refused(matrix, complaint):
    with pytest.raises(DataError, match=complaint):
        labels_of(matrix, 2)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine"])
@pytest.mark.parametrize(("size", "columns"), [(4, 3), (30, 3), (200, 100)])
def test_distances_are_not_taken_for_similarities(metric, size, columns):
    X = blobs(6 * np.eye(columns)[:3], size)[0]
    with pytest.raises(DataError, match='metric="precomputed"'):
        checked_similarities(np.abs(cdist(X, X, metric)))


def test_similarities_without_a_diagonal_are_not_taken_for_distances():
    rng = np.random.default_rng(0)
    noise = [rng.random((size, size)) for size in (3, 4, 5, 8, 20, 100) for _ in range(20)]
    kernels = [gaussian_graph(ROWS, sigma, knn=0) for sigma in (0.05, 1, 100)]
    bipartite = np.kron(1 - np.eye(2), np.ones((9, 9)))
    for W in [*noise, *kernels, bipartite, np.ones((50, 50))]:
        assert checked_similarities(W + W.T - 2 * np.diag(W.diagonal())).max() == 1
