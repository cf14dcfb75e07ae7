"""`spectral` on sentence embeddings and digits, beside UMAP with k-means, and EVoC."""

from functools import partial
from pathlib import Path

import numpy as np
from evoc import EVoC
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from timing import best_time, print_table
from umap import UMAP
from workloads import public_set

import kseed


def umap_kmeans(X, k, metric):
    """With BERTopic's settings. A random state would hold UMAP to one thread."""
    layout = UMAP(n_components=5, min_dist=0, metric=metric).fit_transform(X)
    return KMeans(k, random_state=0).fit_predict(layout)


def completed(X, labels):
    """Noise rows take the label of their nearest labelled row."""
    if (noise := labels < 0).any():
        nearest = KNeighborsClassifier(1).fit(X[~noise], labels[~noise])
        labels[noise] = nearest.predict(X[noise])
    return labels


def measure(X, truth, metric):
    """Each method's ARI, and then each one's seconds."""
    k = len(np.unique(truth))
    jobs = [
        lambda: kseed.fit_spectral(X, k, metric=metric).labels,
        partial(umap_kmeans, X, k, metric),
        lambda: kseed.fit_spectral(X, metric=metric).labels,
        lambda: EVoC().fit_predict(X),
    ]
    times, fits = zip(*(best_time(job, patience=2) for job in jobs), strict=True)
    return [adjusted_rand_score(truth, completed(X, labels)) for labels in fits] + list(times)


def sets(data):
    loaded = {path.stem: np.load(path) for path in sorted((data / "embeddings").glob("*.npz"))}
    rows = {name: normalize(stored["X"].astype("f4")) for name, stored in loaded.items()}
    # UMAP compiles its approximate search only for over 4,096 rows.
    warm_up = max(rows.values(), key=len)[:4200]
    umap_kmeans(warm_up, 2, "cosine")
    EVoC().fit_predict(warm_up)
    table = []
    for name, X in rows.items():
        table.append(measure(X, loaded[name]["y"], "cosine"))
        yield name, *table[-1]
    yield "mean", *np.mean(table, axis=0)
    yield "mnist20k", *measure(*public_set(data, "mnist20k", "f4"), "euclidean")


def run(data: Path) -> None:
    methods = ["kseed, true k", "UMAP + k-means", "kseed, no k", "EVoC"]
    header = ["set", *methods, *(f"{method} (s)" for method in methods)]
    print_table("Spectral: ARI and warm time on embeddings", header, sets(data))
