"""Seeders and Lloyd steps beside scikit-learn, faiss and apricot."""

from pathlib import Path

import faiss
import numpy as np
from apricot import FacilityLocationSelection
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.datasets import load_sample_image
from timing import best_time, print_table
from workloads import cost_of, embeddings, four_workloads, public_set

import kseed

STATES = 5
STEPS = 25


def over_states(X, centers_for):
    """The median time and the mean cost of `centers_for(random_state)`."""
    runs = [best_time(lambda s=state: centers_for(s), repeats=1) for state in range(STATES)]
    return np.median([run[0] for run in runs]), np.mean([cost_of(X, run[1]) for run in runs])


def seeds(X, k, **options):
    return lambda state: X[kseed.choose_seeds(X, k, random_state=state, **options)]


def default_seeder(name, X, k):
    ours = over_states(X, seeds(X, k))
    peer = over_states(X, lambda state: kmeans_plusplus(X, k, random_state=state)[0])
    return name, ours[0], peer[0], peer[0] / ours[0], f"{ours[1] / peer[1]:.3f}"


def faiss_seeds(X, k, state):
    seeder = faiss.ClusteringInitialization(X.shape[1], k)
    seeder.method, seeder.seed = faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS, state
    centers = np.empty((k, X.shape[1]), np.float32)
    seeder.init_centroids(len(X), faiss.swig_ptr(X), faiss.swig_ptr(centers))
    return centers


def one_trial(name, X, k):
    single = X.astype(np.float32)
    peer = over_states(X, lambda state: faiss_seeds(single, k, state))
    textbook, orss = (over_states(X, seeds(X, k, method=m, trials=1)) for m in ("kmeans++", "orss"))
    ratios = [peer[0] / ours[0] for ours in (textbook, orss)]
    return name, peer[0], *ratios, f"{textbook[1] / peer[1]:.3f}"


def pixels():
    X = load_sample_image("china.jpg").reshape(-1, 3).astype(np.float32) / 255
    return [(f"273k pixels, k={k}", X, k) for k in (16, 64)]


def exact_greedy(data):
    X = public_set(data, "pendigits")[0]
    selection = FacilityLocationSelection(50, metric="euclidean", optimizer="lazy")
    peer_time, peer = best_time(lambda: selection.fit(X).ranking, repeats=2, patience=60)
    time, ours = best_time(lambda: kseed.choose_seeds(X, 50, "greedy"))
    cost = cost_of(X, X[ours]) / cost_of(X, X[peer])
    return "pendigits, k=50", time, peer_time, peer_time / time, f"{cost:.3f}"


def faiss_lloyd(X, start):
    model = faiss.Kmeans(X.shape[1], len(start), niter=STEPS, max_points_per_centroid=len(X))
    model.train(X, init_centroids=start.astype(np.float32))
    return model.centroids


def lloyd(name, X, k):
    start, single = seeds(X, k)(0), X.astype(np.float32)
    time, ours = best_time(
        lambda: kseed.fit_kmeans(X, k, init=start, refine="kmeans2", max_iter=STEPS), patience=20
    )
    plain, elkan = (
        KMeans(k, init=start, max_iter=STEPS, tol=0, algorithm=a) for a in ("lloyd", "elkan")
    )
    sklearn_time = min(best_time(lambda m=model: m.fit(X))[0] for model in (plain, elkan))
    faiss_time = best_time(lambda: faiss_lloyd(single, start))[0]
    cost = ours.cost / cost_of(X, plain.cluster_centers_)
    speedup = min(sklearn_time, faiss_time) / time
    return name, ours.iterations, time, sklearn_time, faiss_time, speedup, f"{cost:.5f}"


def run(data: Path) -> None:
    jobs = list(four_workloads(data))
    print_table(
        "Default k-means++ against scikit-learn's",
        ["Workload", "kseed s", "scikit-learn s", "Speed-up", "Cost ratio"],
        (default_seeder(*job) for job in jobs),
    )
    print_table(
        "One-trial seeders against faiss's k-means++",
        ["Workload", "faiss s", "k-means++ speed-up", "ORSS speed-up", "k-means++ cost ratio"],
        (one_trial(*job) for job in [*jobs, *pixels()]),
    )
    print_table(
        "Exact greedy against apricot's lazy facility location",
        ["Workload", "kseed s", "apricot s", "Speed-up", "Cost ratio"],
        [exact_greedy(data)],
    )
    print_table(
        f"Up to {STEPS} Lloyd steps from the same start",
        ["Workload", "Steps", "kseed s", "scikit-learn s", "faiss s", "Speed-up", "Cost ratio"],
        (
            lloyd(*job)
            for job in [*jobs, ("100k x 384 embeddings, k=256", embeddings(100_000, 384), 256)]
        ),
    )
