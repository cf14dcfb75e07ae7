"""Start-up, choosing k, `compare` and `assign`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from timing import KSEED, best_time, print_table, process_cost
from workloads import mixture, public_set

import kseed

BLOBS = Path(__file__).parent.parent / "sample_data" / "blobs.csv"
KNOWN_K = ["s1", "s3", "a1", "a3", "unbalance", "d31", "r15", "dim032", "hepta", "tetra"]

FIT_SCRIPT = """
import sys, pandas
from sklearn.cluster import KMeans
labels = KMeans(3, random_state=0).fit_predict(pandas.read_csv(sys.argv[1]))
print("\\n".join(map(str, labels.tolist())))
"""
COMPARE_SCRIPT = """
import sys, numpy
from sklearn import cluster, metrics
X = numpy.load(sys.argv[1])
for k in range(2, 21):
    fit = cluster.KMeans(k, random_state=0).fit(X)
    print(k, fit.inertia_, metrics.silhouette_score(X, fit.labels_, sample_size=int(sys.argv[2])),
          metrics.calinski_harabasz_score(X, fit.labels_), metrics.davies_bouldin_score(X, fit.labels_))
"""  # noqa: E501
PREDICT_SCRIPT = """
import pickle, sys, pandas
labels = pickle.load(open(sys.argv[1], "rb")).predict(pandas.read_csv(sys.argv[2]).to_numpy())
print("\\n".join(map(str, labels.tolist())))
"""


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start_up()
        automatic_k(data)
        single_clouds()
        compare(Path(scratch))
        assign(Path(scratch))


def start_up() -> None:
    ours, _ = process_cost([KSEED, "kmeans", BLOBS, "-k", "3"], repeats=5)
    peer, _ = process_cost([sys.executable, "-c", FIT_SCRIPT, BLOBS])
    help_time, _ = process_cost([KSEED, "--help"], repeats=5)
    print_table(
        "Start-up, whole process",
        ["job", "kseed s", "pandas + scikit-learn s", "ratio"],
        [["150-row CSV, with its summary", ours, peer, peer / ours], ["--help", help_time, "", ""]],
    )


def automatic_k(data: Path) -> None:
    def row(name: str) -> list:
        X, truth = public_set(data, name)
        seconds, fit = best_time(lambda: kseed.fit_kmeans(X, "auto"), repeats=1)
        return [name, truth.max() + 1, fit.k, seconds]

    print_table("-k auto", ["set", "true k", "chosen k", "s"], map(row, KNOWN_K))


def single_clouds(draws: int = 100) -> None:
    rng = np.random.default_rng(0)

    def row(name: str, draw, mixed: bool) -> list:
        nulls = 0
        for _ in range(draws):
            rows, columns = int(np.exp(rng.uniform(np.log(50), np.log(1000)))), rng.integers(1, 11)
            mixing = rng.normal(size=(columns, columns)) if mixed else np.eye(columns)
            X = draw(size=(rows, columns)) @ mixing
            nulls += kseed.compare(X, range(2, 11), runs=1).recommended_k is None
        return [name + ", correlated" * mixed, f"{nulls} of {draws}"]

    clouds = {"Gaussian": rng.normal, "uniform": rng.uniform}
    print_table(
        "One cloud of 50 to 1,000 rows and 1 to 10 columns, compare -k 2..10",
        ["cloud", "no recommendation"],
        (row(name, draw, mixed) for name, draw in clouds.items() for mixed in (False, True)),
    )


def compare(scratch: Path) -> None:
    np.save(data := scratch / "compare.npy", mixture(100_000, 16, 10)[0])
    ours, _ = process_cost([KSEED, "compare", data, "-k", "2..20"])

    def row(sample: int) -> list:
        peer, _ = process_cost([sys.executable, "-c", COMPARE_SCRIPT, data, str(sample)], repeats=1)
        return [f"{sample:,}", ours, peer, peer / ours]

    print_table(
        "compare -k 2..20 on 100k x 16, whole process (kseed's silhouettes use 2,000 rows)",
        ["the loop's silhouette rows", "kseed s", "scikit-learn loop s", "ratio"],
        map(row, [2000, 10_000]),
    )


def assign(scratch: Path) -> None:
    import pickle

    from sklearn.cluster import KMeans

    X = mixture(1_000_000, 16, 20)[0].round(6)
    kseed.save_model(kseed.fit_kmeans(X[:20_000], 20), model := scratch / "model.kseed")
    (pickled := scratch / "model.pickle").write_bytes(pickle.dumps(KMeans(20).fit(X[:20_000])))
    table = pa.table({f"c{j}": column for j, column in enumerate(X.T)})

    def row(copies: int) -> list:
        pyarrow.csv.write_csv(pa.concat_tables([table] * copies), data := scratch / "assign.csv")
        repeats = 3 if copies == 1 else 1
        ours = process_cost([KSEED, "assign", model, data], repeats)
        peer = process_cost([sys.executable, "-c", PREDICT_SCRIPT, pickled, data], repeats)
        return [
            f"{copies}M x 16",
            ours[0],
            peer[0],
            peer[0] / ours[0],
            round(ours[1]),
            round(peer[1]),
        ]

    print_table(
        "assign on a CSV, k = 20, whole process",
        ["rows", "kseed s", "pandas + predict s", "ratio", "kseed MB", "pandas MB"],
        map(row, [1, 10]),
    )
