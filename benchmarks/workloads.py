"""Generated and public data for the benchmarks."""

from pathlib import Path

import numpy as np
from scipy.sparse import coo_array

SKLEARN_SCRIPT = """
import sys, pandas, sklearn.cluster
model = sklearn.cluster.KMeans(int(sys.argv[2]), random_state=0).fit(pandas.read_csv(sys.argv[1]))
pandas.Series(model.labels_).to_csv(sys.stdout, index=False, header=False)
"""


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


def embeddings(rows: int, columns: int, topics: int = 2000, seed: int = 0) -> np.ndarray:
    """Float32 rows of length 1, like text embeddings: unequal topics that explain half of the
    variance, which falls off as 1/rank along rotated axes."""
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    basis = (rotation / np.sqrt(np.arange(1, columns + 1))[:, None]).astype(np.float32)
    means = rng.standard_normal((topics, columns), dtype=np.float32)
    shares = rng.dirichlet(np.ones(topics))
    X = np.empty((rows, columns), np.float32)
    for block in np.array_split(X, -(-rows // 50_000)):
        noise = rng.standard_normal(block.shape, dtype=np.float32)
        block[:] = (means[rng.choice(topics, len(block), p=shares)] + noise) @ basis
        block /= np.linalg.norm(block, axis=1, keepdims=True)
    return X


def public_set(data: Path, name: str, dtype: str = "f8"):
    """Rows and published labels (None where there are none) of `data/sets/NAME.npz`."""
    with np.load(data / "sets" / f"{name}.npz") as stored:
        return stored["X"].astype(dtype), stored.get("y")


def four_workloads(data: Path):
    """Name, rows and k of the standard k-means workloads."""
    yield "1M x 3, k=100", mixture(1_000_000, 3, 100)[0], 100
    yield "300k x 32, k=64", mixture(300_000, 32, 64)[0], 64
    yield "100k x 384 float32, k=256", mixture(100_000, 384, 256, "f4")[0], 256
    yield "mnist20k float32, k=100", public_set(data, "mnist20k", "f4")[0], 100


def cost_of(X: np.ndarray, centers: np.ndarray) -> float:
    """The k-means cost in float64, by plain NumPy, so that every tool is judged alike."""
    mean = X.mean(axis=0, dtype=np.float64)
    centers, total = centers - mean, 0.0
    for start in range(0, len(X), 4096):
        block = X[start : start + 4096] - mean
        scores = (centers**2).sum(axis=1) - 2 * block @ centers.T
        total += scores.min(axis=1).sum() + (block**2).sum()
    return total


def documents(rows: int, length: int, topics: int = 60, words: int = 60_000, seed: int = 0):
    """Sparse word counts: each row draws about `length` words from the language at large, its
    topic and a second topic. Each ranks the words by Zipf's law, in an order of its own."""
    rng = np.random.default_rng(seed)
    owner = np.arange(rows).repeat(1 + rng.poisson(length * rng.lognormal(-0.1, 0.45, rows)))
    themes = rng.choice(topics, (rows, 2), p=rng.dirichlet(np.ones(topics)))
    source = rng.choice(3, len(owner), p=[0.35, 0.1, 0.55])
    topic = np.where(source < 2, themes[owner, source % 2], topics)
    chances = 1 / (np.arange(words) + 5.0) ** 1.15
    ranks = rng.choice(words, len(owner), p=chances / chances.sum())
    keys = np.log(np.arange(words) + 50.0) + rng.normal(0, 1.5, (topics, words))
    orders = np.vstack([keys.argsort(axis=1), np.arange(words)])
    return coo_array((np.ones(len(owner)), (owner, orders[topic, ranks]))).tocsr()


def customers(rows: int, numbers: int = 10, categories: int = 5, segments: int = 8, seed: int = 0):
    """A DataFrame and its segments. The numbers have mixed units, and a third are skewed amounts.
    Each category has 3 to 12 values, and a segment takes its own value 60% of the time."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    X, truth = mixture(rows, numbers, segments, seed=seed)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    X[:, ::3] = np.exp(X[:, ::3])
    frame = pd.DataFrame((X * 10.0 ** rng.uniform(0, 4, numbers)).round(2))
    frame.columns = [f"amount_{chr(97 + column)}" for column in frame]
    for column, count in enumerate(rng.integers(3, 13, categories)):
        own = rng.integers(count, size=segments)[truth]
        codes = np.where(rng.random(rows) < 0.6, own, rng.integers(count, size=rows))
        frame[f"kind_{chr(97 + column)}"] = np.array([f"type {c}" for c in "ABCDEFGHIJKL"])[codes]
    return frame, truth


def messages(rows: int, length: int = 12, topics: int = 20, seed: int = 0) -> list[str]:
    """`documents` as text, with made-up words of three syllables."""
    counts = documents(rows, length, topics, seed=seed)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    words = np.array([a + b + c for a in syllables for b in syllables for c in syllables], object)
    words = np.random.default_rng(seed).permutation(words)[counts.indices]
    return [" ".join(own) for own in np.split(words, counts.indptr[1:-1])]


def network(nodes: int, edges: int, seed: int = 0):
    """(edges, 2) ends and the nodes' communities. Sizes are unequal, degrees have a heavy tail, and
    three edges in ten lead anywhere. A few are loops or repeats."""
    rng, count = np.random.default_rng(seed), int(nodes**0.5 / 3)
    truth = np.sort(rng.choice(count, nodes, p=rng.dirichlet(np.full(count, 2.0))))
    reach = np.r_[0, np.minimum(1 + rng.pareto(1.8, nodes), nodes**0.5).cumsum()]
    starts = reach.searchsorted(rng.uniform(0, reach[-1], edges)) - 1
    low, high = (reach[truth.searchsorted(truth[starts], side)] for side in ("left", "right"))
    anywhere = rng.random(edges) < 0.3
    low[anywhere], high[anywhere] = 0, reach[-1]
    names = rng.permutation(nodes)
    stops = reach.searchsorted(rng.uniform(low, high)) - 1
    return names[np.c_[starts, stops]], truth[names.argsort()]


def adjacency(edges: np.ndarray, nodes: int):
    """The symmetric sparse matrix of 0 and 1, without loops."""
    edges = edges[edges[:, 0] != edges[:, 1]].astype(np.int32)
    links = coo_array((np.ones(len(edges)), tuple(edges.T)), (nodes, nodes)).tocsr()
    return (links + links.T).sign()


def blends(data: Path, rows: int, seed: int = 0) -> np.ndarray:
    """Sums of three real embeddings with weights 1, 0.5 and 0.3, in float32 and at length 1."""
    real = np.vstack([np.load(path)["X"] for path in sorted(data.glob("embeddings/*.npz"))])
    real, rng = real.astype(np.float32), np.random.default_rng(seed)
    real /= np.linalg.norm(real, axis=1, keepdims=True)
    X = np.zeros((rows, real.shape[1]), np.float32)
    for block in np.array_split(X, -(-rows // 50_000)):
        for weight in (1, 0.5, 0.3):
            block += weight * real[rng.integers(len(real), size=len(block))]
        block /= np.linalg.norm(block, axis=1, keepdims=True)
    return X


def places(rows: int, spots: int = 300, background: float = 0.4, seed: int = 0):
    """Latitudes and longitudes in a city 40 km wide, and each one's hot spot or -1.

    The spots differ in size, and in spread from 30 to 300 m. The `background` share is even.
    """
    rng = np.random.default_rng(seed)
    truth = rng.choice(spots, rows, p=rng.dirichlet(np.full(spots, 2.0)))
    centers, spreads = rng.uniform(-20, 20, (spots, 2)), 0.03 * 10 ** rng.random(spots)
    km = centers[truth] + spreads[truth, None] * rng.normal(size=(rows, 2))
    truth[rng.random(rows) < background] = -1
    km[truth < 0] = rng.uniform(-20, 20, (np.count_nonzero(truth < 0), 2))
    return ([40.7, -74] + km / [111.2, 84.3]).round(6), truth
