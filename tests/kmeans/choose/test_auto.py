"""The rule for k, on kinds of structure and on clouds with none."""

import numpy as np
import pytest
from command import TRIANGLE, blobs

from kseed.geometry.points import Points
from kseed.kmeans.choose.auto import choose_k

GRID = np.mgrid[:7, :7].reshape(2, -1).T
NESTED = (8 * np.array(TRIANGLE)[:, None] + 0.8 * np.array(TRIANGLE)).reshape(-1, 2)
STRUCTURES = {
    "few rows": (blobs(TRIANGLE, 10)[0], 3),
    "one column": (blobs([[0], [7], [15]], 60)[0], 3),
    "many clusters": (blobs(7 * GRID, 25)[0], 49),
    "nested": (blobs(NESTED, 50)[0], 9),
    "unbalanced": (blobs([[0, 0], [15, 0], [0, 15], [-15, 3]], [1500, 40, 40, 30])[0], 4),
    "overlapping": (blobs(3.6 * GRID[[0, 1, 7, 8, 15]], 250)[0], 5),
    "stretched": (blobs(TRIANGLE, 100)[0] @ [[1, 0.5], [0, 0.6]], 3),
    "wide": (blobs(12 * np.eye(5, 300), 60)[0], 5),
    "equal rows": (np.repeat([[0.1, 0.7], [0.3, 0.2], [5.1, 0.9]], 20, axis=0), 3),
    "tiny units far out": (blobs(TRIANGLE, 40)[0] * 1e-80 + 1e-72, 3),
    "rare far group": (blobs([[0, 0], [1000, 0]], [50_000, 5])[0], 2),
    "one row": (np.ones((1, 3)), 1),
    "one distinct row": (np.ones((30, 3)), 1),
}


def chosen(X, weights=None):
    points = Points.unweighted(X) if weights is None else Points(X, weights)
    return choose_k(points, np.random.default_rng(0))


@pytest.mark.parametrize("name", STRUCTURES)
def test_structure_is_found(name):
    X, k = STRUCTURES[name]
    assert chosen(X) == k


@pytest.mark.parametrize("width", [1, 2, 5, 40])
@pytest.mark.parametrize("law", ["normal", "uniform"])
def test_one_cloud_has_no_clusters_however_it_is_stretched(law, width):
    rng = np.random.default_rng(width)
    X = getattr(rng, law)(size=(300, width))
    assert (chosen(X), chosen(X @ rng.lognormal(size=(width, width)))) == (1, 1)


def test_a_grid_of_ratings_is_one_cloud():
    assert chosen(np.random.default_rng(0).integers(1, 6, (600, 2)).astype(float)) == 1


def test_yes_or_no_answers_are_one_cloud_unless_they_go_together():
    rng = np.random.default_rng(0)
    assert chosen(rng.integers(0, 2, (500, 6)).astype(float)) == 1
    kinds = np.kron(np.eye(3), np.ones((100, 8)))
    assert chosen(np.abs(kinds - (rng.random(kinds.shape) < 0.05))) == 3


@pytest.mark.parametrize("width", [6, 40])
def test_endless_fine_structure_does_not_give_endless_clusters(width):
    rng = np.random.default_rng(width)
    X = np.sin(rng.normal(size=(900, 4)) @ rng.normal(size=(4, width))) * rng.lognormal(
        size=(900, 1)
    )
    assert chosen(X) < 20


def test_weights_can_make_clusters_of_even_rows():
    x = np.linspace(0, 20, 400)
    assert chosen(x[:, None], np.exp(-((x - 5) ** 2)) + np.exp(-((x - 15) ** 2))) == 2
