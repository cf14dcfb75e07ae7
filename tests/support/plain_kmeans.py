"""Slow, plain references for the fast paths, and data that has tripped such paths."""

import numpy as np
from hypothesis import strategies as st

from kseed.geometry.points import Points


def squares(rows, centers):
    offsets = np.asarray(rows, float)[:, None] - np.asarray(centers, float)
    return (offsets**2).sum(axis=2)


def lloyd(rows, weights, centers, steps):
    for _ in range(steps):
        labels = squares(rows, centers).argmin(axis=1)
        members = [labels == j for j in range(len(centers))]
        centers = np.array([np.average(rows[m], axis=0, weights=weights[m]) for m in members])
    return centers


def blobs(centers, sizes, spread=1.0, seed=0):
    truth = np.repeat(np.arange(len(centers)), sizes)
    rows = np.asarray(centers, float)[truth]
    return rows + np.random.default_rng(seed).normal(0, spread, rows.shape), truth


def same_groups(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def with_outlier(rows):
    rows[0] *= 1e30
    return rows


HARDSHIPS = [
    lambda rows: rows,
    lambda rows: np.round(rows),  # ties and equal rows
    lambda rows: rows + 1.7e9,
    lambda rows: rows * 1e-60,
    lambda rows: rows + 1e7 * (np.arange(len(rows)) % 2)[:, None],
    with_outlier,
    lambda rows: (rows * 1e20).astype("f4"),
    lambda rows: (rows + 1e4).astype("f4"),
    lambda rows: (rows * 1e-40).astype("f4"),  # subnormal
    lambda rows: (np.tanh(rows) * 3e38).astype("f4"),  # differences overflow
    lambda rows: rows * np.logspace(0, 5, rows.shape[1]),
    lambda rows: (rows * 1e-5).astype("f2"),  # subnormal
    lambda rows: (rows * 100).astype("f2"),
]


@st.composite
def hard_points(draw, most_rows=300):
    """Weighted points and a generator for further choices."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    shape = draw(st.integers(1, most_rows)), draw(st.sampled_from([1, 2, 3, 8, 13, 33, 50, 70]))
    rows = draw(st.sampled_from(HARDSHIPS))(rng.normal(size=shape))
    weights = rng.lognormal(size=len(rows)) if draw(st.booleans()) else np.ones(len(rows))
    return Points(rows, weights), rng
