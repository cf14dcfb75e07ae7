import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_kmeans import blobs, same_groups
from scipy.sparse.csgraph import connected_components
from shapes import as_graph, gaussian_graph, moons, normalized_cut, smallest_eigenvalues

from kseed import fit_spectral
from kseed.spectral.eigen import solve as eigen
from kseed.spectral.eigen.solve import PRECISE, ROUGH, smallest_eigenpairs
from kseed.spectral.graph.coarsen import coarsen

NOISE = np.random.default_rng(0).normal(size=(900, 12))
GRAPHS = {
    "well connected": lambda: gaussian_graph(NOISE, 3),
    "long and thin": lambda: gaussian_graph(NOISE[:, :2] * [100, 1], 50, knn=20),
    "ring": lambda: sum(np.roll(np.eye(900), step, axis=0) for step in (-2, -1, 1, 2)),
    "components": lambda: gaussian_graph(blobs(50 * np.eye(4), 200)[0], 2),
    "equal parts, barely tied": lambda: np.kron(np.eye(5), gaussian_graph(NOISE[:150], 3)) + 1e-13,
    "star": lambda: np.pad(np.zeros((600, 600)), (1, 0), constant_values=1),
    "complete": lambda: np.ones((500, 500)),
}


@pytest.mark.parametrize(("accuracy", "error"), [(PRECISE, 1e-5), (ROUGH, 3e-2)])
@pytest.mark.parametrize("name", GRAPHS)
def test_eigenpairs_match_a_dense_solver(name, accuracy, error):
    W = GRAPHS[name]()
    found = smallest_eigenpairs(coarsen(as_graph(W)), 7, accuracy)
    true, volumes, V = smallest_eigenvalues(W, 7), W.sum(axis=1)[:, None], found.vectors
    assert found.converged
    np.testing.assert_allclose(found.values, true, atol=error * true[-1])
    np.testing.assert_allclose(V.T @ (volumes * V), np.eye(7), atol=1e-4)
    residuals = (volumes * V * (1 - found.values) - W @ V) / np.sqrt(volumes)
    assert np.linalg.norm(residuals, axis=0).max() == pytest.approx(found.residual, abs=1e-5)


def test_unconverged_vectors_are_reported(monkeypatch):
    monkeypatch.setattr(eigen, "_MOST_ROUNDS", 1)
    fit = fit_spectral(moons(1000, 0.1)[0], 4, sigma=1)
    assert not fit.converged
    assert "did not converge" in fit.notes[-1]


def random_graph(seed, nodes, density):
    rng = np.random.default_rng(seed)
    W = rng.lognormal(0, 3, (nodes, nodes)) * (rng.random((nodes, nodes)) < density)
    return W + W.T + np.eye(nodes)


@given(st.integers(0, 999), st.integers(1, 80), st.sampled_from([0.005, 0.02, 0.3]))
def test_each_level_keeps_its_cut_and_the_last_is_the_components(seed, nodes, density):
    W = random_graph(seed, nodes, density)
    top = coarsen(as_graph(W))
    for size in (nodes // 2, nodes // 8, 0):
        level, places = top.coarsened_to(size, 0)
        assert level.graph.conductances.sum() == pytest.approx(normalized_cut(W, places))
    assert same_groups(places, connected_components(W)[1])


@pytest.mark.parametrize("affinity", [False, True])
def test_eigenvectors_are_found_only_when_asked_for(affinity, monkeypatch):
    X, calls = moons(200, 0.1)[0], []
    monkeypatch.setattr(
        "kseed.spectral.eigen.embedding.smallest_eigenpairs",
        lambda *arguments: calls.append(1) or smallest_eigenpairs(*arguments),
    )
    fit = fit_spectral(gaussian_graph(X, 1) if affinity else X, 5, affinity=affinity, groups=2)
    assert all([repr(fit), fit.notes, len(fit.profile()), fit.modularity, fit.groups.any()])
    assert not calls
    assert fit.embedding.shape == (400, len(fit.eigenvalues))
    assert fit.cost > 0
    assert len(calls) == 1
