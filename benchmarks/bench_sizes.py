"""Size limits, trimming, and `-k auto` on many clusters and on embeddings."""

import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score
from timing import best_time, print_table
from workloads import mixture, public_set

import kseed

EQUAL_SIZES = [("d15112", 25), ("pendigits", 10), ("pendigits", 30), ("letter", 26)]


def run(data: Path) -> None:
    kseed.fit_kmeans(mixture(100_000, 2, 20)[0], 20, balance="0%")  # loads the kernels
    against_peer(data)
    against_no_limits()
    many_clusters()
    embeddings(data)


def against_peer(data: Path) -> None:
    try:
        from k_means_constrained import KMeansConstrained
    except ImportError:
        print("\nk-means-constrained is not installed, so its table is left out.")
        return

    def row(name: str, k: int) -> list:
        X = public_set(data, name)[0]
        ours, fit = best_time(lambda: kseed.fit_kmeans(X, k, balance="0%"))
        sizes = {"size_min": len(X) // k, "size_max": -(-len(X) // k)}
        peer = KMeansConstrained(k, **sizes, n_init=1, random_state=0)
        theirs, _ = best_time(lambda: peer.fit(X), repeats=1)
        cost = ((X - peer.cluster_centers_[peer.labels_]) ** 2).sum()
        return [f"{name}, k = {k}", ours, theirs, theirs / ours, f"{fit.cost / cost - 1:+.2%}"]

    print_table(
        "Equal sizes, against one run of k-means-constrained",
        ["set", "kseed s", "k-means-constrained s", "ratio", "kseed's cost"],
        (row(*job) for job in EQUAL_SIZES),
    )


def against_no_limits() -> None:
    rng = np.random.default_rng(0)
    clouds = {"mixture": mixture(1_000_000, 2, 100)[0], "uniform": rng.random((1_000_000, 2))}
    jobs = {
        "--balance 0%": {"balance": "0%"},
        "--balance 5% with weights": {"balance": "5%", "weights": rng.integers(1, 9, 1_000_000)},
        "--max-size 500000 (slack)": {"max_size": 500_000},
        "--outliers 2%": {"outliers": "2%"},
    }

    def row(cloud: str, job: str) -> list:
        X, options = clouds[cloud], jobs[job]
        plain, _ = best_time(lambda: kseed.fit_kmeans(X, 100, weights=options.get("weights")), 2)
        ours, _ = best_time(lambda: kseed.fit_kmeans(X, 100, **options), 2)
        tracemalloc.start()
        kseed.fit_kmeans(X, 100, **options)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [cloud, job, ours, plain, ours / plain, round(peak / 1e6)]

    print_table(
        "1M x 2, k = 100",
        ["rows", "option", "s", "without it s", "ratio", "peak MB of arrays"],
        (row(cloud, job) for cloud in clouds for job in jobs),
    )


def many_clusters() -> None:
    rng = np.random.default_rng(1)

    def row(columns: int) -> list:
        means = rng.uniform(0, 12 * 100_000 ** (1 / columns), (1000, columns))
        X = means.repeat(20, axis=0) + rng.normal(size=(20_000, columns))
        given, _ = best_time(lambda: kseed.fit_kmeans(X, 1000))
        auto, fit = best_time(lambda: kseed.fit_kmeans(X, "auto"), repeats=1)
        return [columns, fit.k, auto, given, auto / given]

    print_table(
        "-k auto on 1,000 clusters of 20 rows",
        ["columns", "chosen k", "s", "with -k 1000 s", "ratio"],
        map(row, [3, 10, 32]),
    )


def embeddings(data: Path) -> None:
    def row(path: Path) -> list:
        with np.load(path) as stored:
            X, truth = stored["X"].astype("f4"), stored["y"]
        seconds, fit = best_time(lambda: kseed.fit_kmeans(X, "auto", metric="cosine"), repeats=1)
        return [path.stem, len(set(truth)), fit.k, adjusted_rand_score(truth, fit.labels), seconds]

    print_table(
        "-k auto on embeddings, by cosine",
        ["set", "topics", "chosen k", "ARI", "s"],
        map(row, sorted((data / "embeddings").glob("*.npz"))),
    )
