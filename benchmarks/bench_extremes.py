"""Default fits at the ends of the range: small arrays, few wide rows, many centers, sparse rows,
and the first run on an empty kernel cache."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

import faiss
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfTransformer
from timing import KSEED, best_time, print_table, process_cost
from workloads import SKLEARN_SCRIPT, cost_of, documents, mixture, public_set

import kseed

STATES = range(5)
SMALL = {
    "iris": (3, 5, 10),
    "wine": (3,),
    "sonar": (2, 10),
    "r15": (15,),
    "u1060": (10, 100),
    "dim032": (16,),
    "fashion2k": (10,),
    "segment": (7,),
    "a1": (20,),
    "pcb3038": (3, 25),
}


def over_states(cost_for):
    """The median time and the mean of `cost_for(random_state)`."""
    runs = [best_time(lambda s=state: cost_for(s), repeats=2, patience=0.2) for state in STATES]
    return np.median([run[0] for run in runs]), np.mean([run[1] for run in runs])


def against_restarts(X, k):
    ours = over_states(lambda state: kseed.fit_kmeans(X, k, random_state=state).cost)
    peer = over_states(lambda state: KMeans(k, n_init=10, random_state=state).fit(X).inertia_)
    return ours[0], peer[0] / ours[0], ours[1] / peer[1]


def small_fits(data):
    jobs = [(f"`{name}`", public_set(data, name)[0], k) for name in SMALL for k in SMALL[name]]
    for rows, columns, k in ((300, 6, 4), (800, 30, 8), (2000, 10, 12), (3000, 4, 40)):
        jobs.append((f"{rows:,} x {columns} mixture", mixture(rows, columns, k, seed=7)[0], k))
    runs = [against_restarts(X, k) for _, X, k in jobs]
    for (name, _, k), (time, speedup, cost) in zip(jobs, runs, strict=True):
        yield name, k, 1000 * time, speedup, f"{cost:.4f}"
    _, speedup, cost = map(geometric_mean, zip(*runs, strict=True))
    yield "**Geometric mean**", "", "", speedup, f"{cost:.4f}"


def many_centers(data, k=4096):
    X = np.vstack([np.load(path)["X"] for path in sorted(data.glob("embeddings/*.npz"))])
    X = (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32)
    peer = faiss.Kmeans(X.shape[1], k, niter=10, min_points_per_centroid=1)
    peer_time = best_time(lambda: peer.train(X), repeats=1)[0]
    time, ours = best_time(lambda: kseed.fit_kmeans(X, k), patience=20)
    cost = cost_of(X, ours.centers) / cost_of(X, peer.centroids)
    return f"{len(X):,} x {X.shape[1]}", time, peer_time, peer_time / time, f"{cost:.4f}"


def sparse_rows():
    X = csr_array(TfidfTransformer().fit_transform(documents(50_000, 25, words=20_000, seed=7)))
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    for k, restarts in ((20, 10), (200, 1)):
        time, ours = best_time(lambda k=k: kseed.fit_kmeans(X, k), repeats=2)
        model = KMeans(k, n_init=restarts, random_state=0)
        peer_time = best_time(lambda model=model: model.fit(X), repeats=1)[0] * 10 / restarts
        yield k, restarts, time, peer_time / time, f"{ours.cost / model.inertia_:.5f}"


def first_runs():
    for rows, columns, k in ((30_000, 10, 12), (100_000, 2, 100), (200_000, 16, 50)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            table = pd.DataFrame(mixture(rows, columns, k)[0].round(5)).add_prefix("x")
            table.to_csv(path, index=False)
            with patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path(folder, "cache"))):
                ours = process_cost([KSEED, "kmeans", path, "-k", str(k)], repeats=1)[0]
            peer = process_cost([sys.executable, "-c", SKLEARN_SCRIPT, path, str(k)], 2)[0]
        yield f"{rows:,} x {columns}, k={k}", ours, peer, peer / ours


def first_territories():
    stops = Path(__file__).parent.parent / "sample_data" / "stops.csv"
    command = [KSEED, "kmeans", stops, "--weights", "parcels", "-k", "6", "--balance", "2%"]
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        yield [process_cost(command, repeats=1)[0] for _ in range(2)]


REPEATED_FITS = """
import time, kseed
from sklearn.datasets import load_sample_image
X = load_sample_image("china.jpg").reshape(-1, 3) / 255
for _ in range(4):
    start = time.perf_counter()
    kseed.fit_kmeans(X, 64, refine="kmeans2", max_iter=60)
    print(time.perf_counter() - start)
"""


def repeated_fits():
    """The first two processes fill the kernel cache."""
    for _ in range(3):
        printed = subprocess.check_output([sys.executable, "-c", REPEATED_FITS])
    yield list(map(float, printed.split()))


def run(data: Path) -> None:
    print_table(
        "Small arrays against `KMeans(n_init=10)`",
        ["Set", "k", "kseed ms", "Speed-up", "Cost ratio"],
        small_fits(data),
    )
    print_table(
        "k=4,096 on sentence embeddings against ten faiss steps",
        ["Rows", "kseed s", "faiss s", "Speed-up", "Cost ratio"],
        [many_centers(data)],
    )
    print_table(
        "50,000 generated TF-IDF rows against `KMeans`, its time scaled to ten restarts",
        ["k", "Restarts run", "kseed s", "Speed-up", "Cost ratio"],
        sparse_rows(),
    )
    print_table(
        "The first run on an empty kernel cache, CSV to labels",
        ["Job", "kseed s", "pandas + scikit-learn s", "Speed-up"],
        first_runs(),
    )
    print_table(
        "600 stops in six even territories, from an empty kernel cache, whole process",
        ["First run s", "Second run s"],
        first_territories(),
    )
    print_table(
        "Four fits of 273k pixels in one process, k=64, 60 Lloyd steps, kernels cached",
        ["First s", "Second s", "Third s", "Fourth s"],
        repeated_fits(),
    )
