"""Generated and public data for the benchmarks."""

from pathlib import Path

import numpy as np


def mixture(rows: int, columns: int, clusters: int, dtype: str = "f8", seed: int = 0):
    """Rows and true labels of Gaussian clusters with unequal sizes and spreads that overlap."""
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(clusters, columns))
    gaps = [np.partition(np.linalg.norm(means - mean, axis=1), 1)[1] for mean in means]
    # Neighbouring means are about four standard deviations apart along the line between them.
    spreads = np.median(gaps) / 4 * rng.uniform(0.6, 1.4, clusters)
    truth = rng.choice(clusters, rows, p=rng.dirichlet(np.full(clusters, 2.0)))
    X = rng.standard_normal((rows, columns), dtype=dtype)
    X *= spreads.astype(dtype)[truth, None]
    X += means.astype(dtype)[truth]
    return X, truth


def public_set(data: Path, name: str, dtype: str = "f8"):
    """Rows and published labels (None where there are none) of `data/sets/NAME.npz`."""
    with np.load(data / "sets" / f"{name}.npz") as stored:
        return stored["X"].astype(dtype), stored.get("y")
