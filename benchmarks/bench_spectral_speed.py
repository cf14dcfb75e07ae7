"""The time and memory of `spectral`, beside scikit-learn's neighbour graph."""

import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from bench_spectral import ari, ours, scikit_learn
from sklearn.datasets import make_moons
from timing import KSEED, best_time, print_table, process_cost
from workloads import embeddings, mixture, public_set

import kseed

HAS_AMG = find_spec("pyamg") is not None


def million_moons():
    return make_moons(1_000_000, noise=0.09, random_state=0)


def speed(data):
    """Each job's peer is the fastest of the solvers that finish it within a minute."""
    jobs = {
        "mnist20k": (partial(public_set, data, "mnist20k"), "lobpcg"),
        "50k x 32 mixture": (partial(mixture, 50_000, 32, 20), "lobpcg"),
        "1M noisy moons": (million_moons, "amg" if HAS_AMG else "arpack"),
    }
    for name, (load, solver) in jobs.items():
        X, truth = load()
        k = int(truth.max()) + 1
        time, labels = best_time(partial(ours, X, k))
        peer_time, peer_labels = best_time(partial(scikit_learn, X, k, solver))
        scores = ari(truth, labels), ari(truth, peer_labels)
        yield name, time, solver, peer_time, peer_time / time, *scores


def large_jobs():
    jobs = {
        "1M noisy moons": (lambda: million_moons()[0], 2),
        "20k x 8 mixture": (lambda: mixture(20_000, 8, 1000)[0], 1000),
        "50k x 128 embeddings": (partial(embeddings, 50_000, 128, 50), 50),
        "500k x 128 embeddings": (partial(embeddings, 500_000, 128, 50), 50),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (load, k) in jobs.items():
            np.save(path := Path(folder, "rows.npy"), X := load())
            time, memory = process_cost([KSEED, "spectral", path, "-k", str(k)], repeats=1)
            recall = kseed.fit_spectral(X, 1).recall if X.shape[1] > 8 else "exact"
            yield name, k, time, round(memory), round(X.nbytes / 1e6), recall


def run(data: Path) -> None:
    header = ["job", "kseed (s)", "solver", "scikit-learn (s)", "ratio", "ARI", "its ARI"]
    print_table("Spectral: speed", header, speed(data))
    header = ["job", "k", "seconds", "peak MB", "data MB", "recall"]
    print_table("Spectral: large jobs, whole process", header, large_jobs())
