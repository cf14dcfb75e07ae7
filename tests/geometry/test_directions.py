"""Unit lengths and leading directions against NumPy."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from kseed.geometry.directions import unit_rows
from kseed.geometry.points import Points
from kseed.geometry.projection import principal_components
from kseed.geometry.sparse.rows import SparseRows


@pytest.mark.parametrize(
    ("size", "dtype"), [(1e-300, "f8"), (1e300, "f8"), (1e30, "f4"), (1e-30, "f4")]
)
def test_unit_rows_of_any_size(size, dtype):
    rows = np.array([[3 * size, -4 * size], [0, 0], [0, 2]], dtype)
    np.testing.assert_allclose(unit_rows(rows), [[0.6, -0.8], [0, 0], [0, 1]], rtol=1e-6)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("shape", [(200, 20), (200, 600), (4, 600)])
def test_components_are_those_of_the_exact_svd(shape, sparse):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * 0.6 ** np.arange(shape[1]) * np.r_[1e3, np.ones(shape[1] - 1)]
    rows = SparseRows.of(csr_array(X))[0] if sparse else X
    found = principal_components(Points.unweighted(rows), 3)
    _, values, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(found.shares, values[:3] ** 2 / (values**2).sum(), rtol=1e-4)
    np.testing.assert_allclose(np.abs(axes[:3] @ found.axes), np.eye(3), atol=1e-3)
