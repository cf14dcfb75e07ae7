"""Random mixtures of the kind that k-means handles well, for the floor under `spectral`."""

import numpy as np
from scipy.spatial import KDTree


def random_mixture(seed: int, gaussian: bool = True):
    """Rows, true labels and k.

    There are 2 to 8 clusters in 2 to 150 columns, with 500 to 4,000 rows. Sizes differ by up to
    100:1 and spreads by up to 3:1. Each cluster lies near an earlier one (4 to 7 deviations) or far
    from it (10 to 40). A quarter of the draws get an irrelevant column of 2 to 5 whole numbers.
    Unless `gaussian`, the clusters are also stretched, and heavy-tailed, skewed or box-shaped.
    """
    rng = np.random.default_rng([seed, gaussian])
    k, width = int(rng.integers(2, 9)), int(rng.choice([2, 3, 5, 10, 20, 50, 150]))
    shares = float(rng.choice([1, 3, 10, 100])) ** rng.permutation(np.r_[0, 1, rng.random(k - 2)])
    sizes = np.maximum(15, rng.integers(500, 4001) * shares / shares.sum()).astype(int)
    spreads = rng.choice([1, 2, 3]) ** rng.uniform(-0.5, 0.5, k)
    centers, far_share = np.zeros((k, width)), rng.choice([0, 0.3, 0.7])
    for new in range(1, k):
        deviations = (spreads[:new] + spreads[new]) / 2
        while (np.linalg.norm(centers[:new] - centers[new], axis=1) < 4 * deviations).any():
            old, way = rng.integers(new), rng.normal(size=width)
            gap = rng.uniform(10, 40) if rng.random() < far_share else rng.uniform(4, 7)
            centers[new] = centers[old] + gap * deviations[old] * way / np.linalg.norm(way)
    clusters = [
        rng.normal(size=(size, width)) if gaussian else _misshapen(size, width, rng)
        for size in sizes
    ]
    truth = np.repeat(np.arange(k), sizes)
    X = centers[truth] + spreads[truth, None] * np.vstack(clusters)
    if rng.random() < 0.25:
        X = np.column_stack([X, rng.integers(rng.integers(2, 6), size=len(X))])
    order = rng.permutation(len(X))
    return X[order], truth[order], k


def _misshapen(size: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Rows about 0 with a mean variance of 1."""
    shape = size, width
    rows = [
        rng.normal(size=shape) / np.sqrt(rng.chisquare(5, (size, 1)) / 3),
        (rng.gamma(3, size=shape) - 3) / np.sqrt(3),
        rng.uniform(-1, 1, shape) * np.sqrt(3),
    ][rng.integers(3)]
    stretch = 3 ** rng.random(width)
    turn = np.linalg.qr(rng.normal(size=(width, width)))[0]
    return rows * stretch / np.sqrt(np.mean(stretch**2)) @ turn


def noisy_shapes(seed: int, rows: int | None = None):
    """Rows in 2 or 3 columns, and true labels with -1 for noise.

    There are 2 to 12 blobs, boxes, rings and arcs, whose sizes differ by up to 10:1, a quarter to
    a whole of their size apart. Two draws in three add 5% to 30% of uniform noise around them.
    """
    rng = np.random.default_rng([seed, 2])
    k, width, rows = int(rng.integers(2, 13)), rng.choice([2, 2, 3]), rows or 500 << seed % 5
    shares = float(rng.choice([1, 3, 10])) ** rng.random(k)
    clusters: list[np.ndarray] = []
    for size in np.maximum(30, rows * shares / shares.sum()).astype(int):
        angles = rng.uniform(0, np.pi * rng.choice([1, 2]), size)
        arc = np.c_[np.cos(angles), np.sin(angles), np.zeros(size)][:, :width]
        shape = [
            rng.normal(0, 0.35, (size, width)),
            rng.uniform(-1, 1, (size, width)) * rng.uniform(0.3, 1, width),
            arc + rng.normal(0, 0.07, (size, width)),
        ][rng.integers(3)]
        shape = rng.uniform(0.7, 1.4) * shape @ np.linalg.qr(rng.normal(size=(width, width)))[0]
        way, gap = rng.normal(size=width), rng.uniform(0.25, 1)
        others = KDTree(np.vstack([own[:200] for own in clusters])) if clusters else None
        while others and np.quantile(others.query(shape[:200])[0], 0.02) < gap:
            shape += 0.2 * way / np.linalg.norm(way)
        clusters.append(shape)
    X, truth = np.vstack(clusters), np.arange(k).repeat(list(map(len, clusters)))
    count = int(len(X) * rng.uniform(0.05, 0.3)) * (seed % 3 > 0)
    noise = rng.uniform(X.min(axis=0) - 0.5, X.max(axis=0) + 0.5, (count, width))
    return np.vstack([X, noise]), np.r_[truth, np.full(count, -1)]
