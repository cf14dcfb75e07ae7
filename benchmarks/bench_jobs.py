"""Ordinary jobs of many shapes beside the obvious scikit-learn code, and at ten times the rows."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler, normalize
from timing import KSEED, best_time, print_table, process_cost
from workloads import embeddings, mixture

import kseed


def blobs(rows, columns=10, clusters=12):
    return mixture(rows, columns, clusters, seed=1)[0]


def by_first_column(X):
    return X[X[:, 0].argsort()]


# Name: rows, a maker of that many rows, k, and our options.
JOBS = {
    "small, 10 columns": (2_000, blobs, 12, {}),
    "tall, 2 columns": (500_000, lambda n: blobs(n, 2), 12, {}),
    "wide, 5,000 columns": (1_000, lambda n: blobs(n, 5_000), 12, {}),
    "no clusters": (100_000, lambda n: np.random.default_rng(0).random((n, 10)), 12, {}),
    "duplicate-heavy": (200_000, lambda n: blobs(n, 3).round(), 12, {}),
    "sorted": (200_000, lambda n: by_first_column(blobs(n)), 12, {}),
    "weighted": (200_000, blobs, 12, {"weights": True}),
    "scaled": (200_000, blobs, 12, {"scale": "standard"}),
    "cosine, 128 columns": (30_000, lambda n: embeddings(n, 128), 50, {"metric": "cosine"}),
    "k=2": (200_000, blobs, 2, {}),
    "k=5,000": (20_000, lambda n: blobs(n, 8), 5_000, {}),
}
READERS = {
    "csv": "pd.read_csv",
    "parquet": "pd.read_parquet",
    "xlsx": "pd.read_excel",
    "npy": "np.load",
}
SCRIPT = """
import sys, numpy as np, pandas as pd
from sklearn.cluster import KMeans
table = pd.DataFrame({reader}({source}))
table["cluster"] = KMeans(12, random_state=0).fit_predict(table)
{write}
"""
LABELS = "table.cluster.to_csv(sys.stdout, index=False, header=False)"
PLOT = """import matplotlib.pyplot as plt
plt.scatter(table.iloc[:, 0], table.iloc[:, 1], c=table.cluster, s=1); plt.savefig({path!r})"""
# Input format, whether it is piped, and the output's name.
COMMANDS = [
    ("csv", False, None),
    ("csv", True, None),
    ("csv.gz", False, None),
    ("npy", False, None),
    ("parquet", False, None),
    ("xlsx", False, None),
    ("csv", False, "out.csv"),
    ("parquet", False, "out.parquet"),
    ("xlsx", False, "out.xlsx"),
    ("csv", False, "out.png"),
]


def fits(X, k, options):
    """Our job and scikit-learn's, each returning its cost."""
    weights = np.random.default_rng(0).lognormal(size=len(X)) if "weights" in options else None

    def peer():
        rows = StandardScaler().fit_transform(X) if "scale" in options else X
        rows = normalize(rows) if "metric" in options else rows
        model = KMeans(k, random_state=0).fit(rows, sample_weight=weights)
        if "metric" in options:  # judged, as we are, by centers of length 1
            return (2 - 2 * (rows @ normalize(model.cluster_centers_).T).max(axis=1)).sum()
        return model.inertia_

    return lambda: kseed.fit_kmeans(X, k, **options | {"weights": weights}).cost, peer


def in_python(names=tuple(JOBS)):
    for name in names:
        rows, make, k, options = JOBS[name]
        ours, peer = fits(make(rows), k, options)
        (time, cost), (peer_time, peer_cost) = best_time(ours, patience=10), best_time(peer, 2)
        tenfold = best_time(fits(make(10 * rows), k, options)[0], repeats=2)[0]
        yield name, f"{rows:,}", time, peer_time / time, f"{cost / peer_cost:.3f}", tenfold / time


def estimator():
    X = blobs(200_000)
    ours, peer = (
        best_time(lambda m=m: m(12, random_state=0).fit(X).predict(X))[0]
        for m in (kseed.KMeans, KMeans)
    )
    return "estimator, fit and predict", f"{len(X):,}", ours, peer / ours, "", ""


def save(X, path):
    table = pd.DataFrame(X.round(5)).add_prefix("x")
    writers = {".parquet": table.to_parquet, ".xlsx": table.to_excel}
    if path.suffix == ".npy":
        np.save(path, X)
    else:
        writers.get(path.suffix, table.to_csv)(path, index=False)


def speed_up(folder, rows, kind, piped, output):
    source, target = folder / f"{rows}.{kind}", str(folder / str(output))
    if not source.exists():
        save(blobs(rows), source)
    ours, write = [KSEED, "kmeans", "-k", "12"], LABELS
    if output == "out.png":
        ours, write = [*ours, "--plot", target], PLOT.format(path=target)
    elif output:
        writer = kind.replace("xlsx", "excel")
        ours, write = [*ours, "--out", target], f"table.to_{writer}({target!r}, index=False)"
    argument = "sys.stdin" if piped else "sys.argv[1]"
    script = SCRIPT.format(reader=READERS[kind.split(".")[0]], source=argument, write=write)
    commands = ours, [sys.executable, "-c", script]
    pipe = ["sh", "-c", 'cat "$0" | "$@"', source]
    times = [process_cost([*pipe, *c] if piped else [*c, source], repeats=2)[0] for c in commands]
    return times[1] / times[0]


def whole_processes(commands=COMMANDS):
    with tempfile.TemporaryDirectory() as folder:
        for kind, piped, output in commands:
            sizes = (300, 3_000, 30_000) if kind == "xlsx" else (3_000, 30_000, 300_000)
            name = kind + " from a pipe" * piped + (f" to {output}" if output else "")
            ratios = [speed_up(Path(folder), rows, kind, piped, output) for rows in sizes]
            yield name, f"{sizes[0]:,}", *ratios


def run(data: Path) -> None:
    print_table(
        "In Python, against one default scikit-learn run",
        ["Job", "Rows", "kseed s", "Speed-up", "Cost ratio", "Time at 10x the rows"],
        [*in_python(), estimator()],
    )
    print_table(
        "Whole processes, 10 columns, k=12, against a pandas + scikit-learn script",
        ["Input and output", "Rows", "Speed-up", "At 10x the rows", "At 100x"],
        whole_processes(),
    )
