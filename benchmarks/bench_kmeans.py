"""The default `kmeans` beside restarts, breathing k-means, FLS++, faiss and SuperKMeans."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import faiss
import numpy as np
import pandas as pd
from bkmeans import BKMeans
from flspp import FLSpp
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from superkmeans import SuperKMeans
from timing import KSEED, best_time, print_table, process_cost
from workloads import SKLEARN_SCRIPT, blends, cost_of, embeddings, mixture, public_set

import kseed

LABELLED = ["s1", "s3", "a1", "a3", "unbalance", "d31", "dim032", "birch1"]
UNLABELLED = ["u1060", "pcb3038", "d15112", "pla85900", "letter", "skin", "pendigits"]
IRIS_OPTIMA = {3: 78.8514, 5: 46.4462, 10: 25.8341}
STATES = range(20)


def true_means(X, truth):
    return np.array([X[truth == label].mean(axis=0) for label in range(truth.max() + 1)])


def finds_all(centers, means):
    """Whether the centroid index is 0: each true mean claims a center, and each center a mean."""
    distances = cdist(centers, means)
    return all(len(set(distances.argmin(axis))) == len(means) for axis in (0, 1))


def recovery(data):
    for name in LABELLED:
        X, truth = public_set(data, name)
        means = true_means(X, truth)
        ours = [kseed.fit_kmeans(X, len(means), random_state=s).centers for s in STATES]
        peer = [KMeans(len(means), random_state=s).fit(X).cluster_centers_ for s in STATES]
        yield f"`{name}`", *(sum(finds_all(c, means) for c in runs) for runs in (ours, peer))


def iris(data):
    X = public_set(data, "iris")[0]
    for k, optimum in IRIS_OPTIMA.items():
        costs = [kseed.fit_kmeans(X, k, random_state=state).cost for state in STATES]
        yield k, str(optimum), f"{costs[0]:.4f}", sum(cost < optimum + 1e-4 for cost in costs)


def against_peers(X, k):
    """Our cost over the best peer's, and our speed-up over ten restarts and over bkmeans."""
    time, ours = best_time(lambda: kseed.fit_kmeans(X, k), repeats=2, patience=20)
    peers = (
        KMeans(k, n_init=10, random_state=0),
        BKMeans(n_clusters=k, random_state=0),
        FLSpp(k, random_state=0),
    )
    times = [best_time(lambda peer=peer: peer.fit(X), repeats=2, patience=1)[0] for peer in peers]
    best = min(cost_of(X, np.array(peer.cluster_centers_)) for peer in peers)
    return cost_of(X, ours.centers) / best, times[0] / time, times[1] / time


def quality(data):
    everything, large = [], []
    for name in LABELLED + UNLABELLED:
        X, truth = public_set(data, name)
        ks = [int(truth.max()) + 1] if name in LABELLED else [10, 25, 100]
        runs = [against_peers(X, k) for k in ks]
        everything += runs
        large += runs if len(X) >= 10_000 else []
        yield summary(f"`{name}`, k={', '.join(map(str, ks))}", runs)
    yield summary("**All**", everything)
    yield summary("**10,000 rows or more**", large)


def summary(name, runs):
    cost, *speedups = map(geometric_mean, zip(*runs, strict=True))
    return name, f"{cost:.4f}", *speedups


def whole_process():
    for k in (8, 50):
        X = mixture(1_000_000, 16, k)[0].round(6)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            pd.DataFrame(X).add_prefix("x").to_csv(path, index=False)
            ours = process_cost([KSEED, "kmeans", path, "-k", str(k)])[0]
            peer = process_cost([sys.executable, "-c", SKLEARN_SCRIPT, path, str(k)])[0]
        cost = kseed.fit_kmeans(X, k).cost / KMeans(k, random_state=0).fit(X).inertia_
        yield k, ours, peer, peer / ours, f"{cost:.5f}"


def faiss_centers(X, k):
    model = faiss.Kmeans(X.shape[1], k)
    model.train(X)
    return model.centroids


def superkmeans_with_labels(X, k):
    model = SuperKMeans(k, X.shape[1])
    model.assign(X, centers := model.train(X))
    return centers


def many_centers(k=1024):
    X = embeddings(100_000, 384)
    jobs = {
        "faiss": lambda: faiss_centers(X, k),
        "kseed": lambda: kseed.fit_kmeans(X, k).centers,
        "SuperKMeans, centers only": lambda: SuperKMeans(k, X.shape[1]).train(X),
        "SuperKMeans, centers and labels": lambda: superkmeans_with_labels(X, k),
        "kseed `--max-iter 3`": lambda: kseed.fit_kmeans(X, k, max_iter=3).centers,
    }
    runs = {name: best_time(job, repeats=2, patience=10) for name, job in jobs.items()}
    base = cost_of(X, runs["faiss"][1])
    for name, (time, centers) in runs.items():
        yield name, time, f"{cost_of(X, centers) / base:.4f}"


def very_many_centers(data):
    X = blends(data, 400_000)
    kseed.fit_kmeans(X[:20_000], 2048, max_iter=3)  # loads the kernels

    def peer(k):
        model = SuperKMeans(k, X.shape[1])
        return model.assign(X, centers := model.train(X)), centers

    for k in 2048, 16_384:
        peer_time, (labels, centers) = best_time(lambda k=k: peer(k), repeats=2, patience=10)
        base = sum(
            ((X[at] - centers[labels[at]]) ** 2).sum(dtype=float)
            for at in np.array_split(np.arange(len(X)), 20)
        )
        for steps in None, 3:
            job = partial(kseed.fit_kmeans, X, k, max_iter=steps)
            time, fit = best_time(job, repeats=2, patience=10)
            yield k, steps or "default", time, peer_time, peer_time / time, f"{fit.cost / base:.3f}"


def peak_memory():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.npy")
        np.save(path, embeddings(3_906_250, 128))
        for k in (100, 4096):
            time, peak = process_cost([KSEED, "kmeans", path, "-k", str(k)], repeats=1)
            yield k, time, f"{peak:,.0f}", f"{1.3 * path.stat().st_size / 1e6 + 500:,.0f}"


def run(data: Path) -> None:
    print_table(
        f"Runs of {len(STATES)} in which every true cluster gets a center",
        ["Set", "kseed", "scikit-learn's default"],
        recovery(data),
    )
    print_table("Iris", ["k", "Proven optimum", "Default run", "Runs that reach it"], iris(data))
    print_table(
        "Cost and time against the best peers",
        ["Set", "Cost over the best peer's", "Speed-up, `n_init=10`", "Speed-up, bkmeans"],
        quality(data),
    )
    print_table(
        "1M x 16 CSV to labels, whole process",
        ["k", "kseed s", "pandas + scikit-learn s", "Speed-up", "Cost ratio"],
        whole_process(),
    )
    print_table("k=1024 on 100k x 384 embeddings", ["Tool", "s", "Cost ratio"], many_centers())
    print_table(
        "400k x 384 blends of embeddings, with labels",
        ["k", "`--max-iter`", "kseed s", "SuperKMeans s", "Speed-up", "Cost ratio"],
        very_many_centers(data),
    )
    print_table("A 2 GB NPY of 128 columns", ["k", "s", "Peak MB", "Limit MB"], peak_memory())
