"""Tables of numbers, categories and blanks, with no option but k."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler
from timing import KSEED, best_time, print_table, process_cost
from workloads import customers, public_set

import kseed

OTHER_SETS = "glass ionosphere iris letter pendigits satimage segment shuttle skin sonar usps"

SCRIPT = """
import sys, pandas
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer, make_column_selector as select
from sklearn.preprocessing import OneHotEncoder, StandardScaler
rows = ColumnTransformer([
    ("numbers", StandardScaler(), select(dtype_include="number")),
    ("categories", OneHotEncoder(), select(dtype_exclude="number")),
], sparse_threshold=0).fit_transform(pandas.read_csv(sys.argv[1]))
print("\\n".join(map(str, KMeans(8, random_state=0).fit_predict(rows).tolist())))
"""

LOG_SCRIPT = """
import sys, numpy, pandas
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
path = sys.argv[1]
log = pandas.read_csv(path, parse_dates=["date"]) if ".csv" in path else pandas.read_parquet(path)
table = log.groupby("customer", sort=False).agg(
    count=("amount", "size"), last=("date", "max"), total=("amount", "sum"), mean=("amount", "mean")
)
table["last"] = (log.date.max() - table["last"]).dt.days
rows = numpy.log1p(table)
if "channel" in log:
    counts = log.groupby(["customer", "channel"], sort=False).size().unstack(fill_value=0)
    rows = rows.join(counts.div(table["count"], axis=0))
labels = KMeans(4, random_state=0).fit_predict(StandardScaler().fit_transform(rows))
print("\\n".join(map(str, labels.tolist())))
"""


def run(data: Path) -> None:
    quality("Tables", published(data))
    quality("Other tables", others(data))
    with tempfile.TemporaryDirectory() as scratch:
        large(Path(scratch))
        logs(Path(scratch))
    prototypes()


def published(data: Path):
    for path in sorted((data / "tables").glob("*.csv.gz")):
        frame = pd.read_csv(path)
        yield path.name.split(".")[0], frame.drop(columns="truth"), frame["truth"].astype(str)


def others(data: Path):
    """Their columns get names that say nothing."""
    for name in OTHER_SETS.split():
        X, truth = public_set(data, name)
        yield name, pd.DataFrame(X).add_prefix("V"), truth
    yield "breast_cancer", *datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    for seed, shape in enumerate([(300, 4, 2, 3), (2000, 3, 6, 5), (20_000, 12, 3, 8)], 1):
        yield "generated, {:,} x ({} + {})".format(*shape), *customers(*shape, seed=seed)


def encoded(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The standardised numbers, and the one-hot categories."""
    numbers, words = frame.select_dtypes("number"), frame.select_dtypes(exclude="number")
    if numbers.shape[1]:
        numbers = StandardScaler().fit_transform(SimpleImputer().fit_transform(numbers))
    if words.shape[1]:
        words = pd.get_dummies(words.fillna(words.mode().iloc[0]).astype(str))
    return np.asarray(numbers, float), np.asarray(words, float)


def quality(title: str, tables) -> None:
    def row(name: str, frame: pd.DataFrame, truth) -> list:
        k, (numbers, flags) = len(set(truth)), encoded(frame)
        peers = np.c_[numbers, flags], np.c_[numbers, flags / np.sqrt(flags.mean(axis=0))]
        found = [KMeans(k, n_init=10, random_state=0).fit_predict(rows) for rows in peers]
        labels = kseed.fit_kmeans(frame, k).labels, *found
        return [name, *(round(adjusted_rand_score(truth, own), 2) for own in labels)]

    rows = [row(*table) for table in tables]
    print_table(
        f"{title}: ARI with the true k",
        ["table", "kseed", "scikit-learn recipe", "FAMD weights"],
        [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()]],
    )


def large(scratch: Path) -> None:
    def row(rows: int) -> list:
        customers(rows)[0].to_csv(data := scratch / "table.csv", index=False)
        ours, memory = process_cost([KSEED, "kmeans", data, "-k", "8"])
        peer, peer_memory = process_cost([sys.executable, "-c", SCRIPT, data], repeats=2)
        return [f"{rows:,}", ours, peer, peer / ours, round(memory), round(peer_memory)]

    print_table(
        "10 numbers and 5 categories, k = 8, CSV to labels, whole process",
        ["rows", "kseed s", "script s", "ratio", "kseed MB", "script MB"],
        map(row, [1000, 100_000, 1_000_000]),
    )


def save_log(path: Path, rows: int, has_channel: bool) -> None:
    """A year of purchases by date. Four kinds of customer have 20 each on average."""
    rng = np.random.default_rng(0)
    kinds = rng.integers(0, 4, rows // 20)
    rates = np.array([1, 8, 2, 3])[kinds]
    who = rng.choice(len(kinds), rows, p=rates / rates.sum())
    days = rng.integers(0, np.array([365, 365, 120, 365])[kinds[who]])
    order = np.argsort(days, kind="stable")
    who, dates = who[order], np.datetime64("2025-01-01") + days[order]
    channels = np.where(rng.random(rows) < 0.6, kinds[who], rng.integers(0, 4, rows))
    log = pa.table(
        {
            "customer": pa.array([f"C{n:07}" for n in range(len(kinds))]).take(who),
            "date": dates if path.suffix == ".csv" else dates.astype("datetime64[us]"),
            "amount": (np.array([300, 12, 50, 80])[kinds[who]] * rng.lognormal(0, 0.4, rows)).round(
                2
            ),
            "channel": pa.array(["web", "shop", "app", "phone"]).take(channels),
        }
    ).select(range(3 + has_channel))
    if path.suffix == ".csv":
        csv.write_csv(log, path, csv.WriteOptions(quoting_style="none"))
    else:
        parquet.write_table(log, path)


LOGS = [
    (10_000, "csv", True),
    (1_000_000, "csv", True),
    (10_000_000, "csv", True),
    (10_000_000, "csv", False),
    (10_000_000, "parquet", True),
]


def logs(scratch: Path, jobs=LOGS) -> None:
    def row(rows: int, form: str, has_channel: bool) -> list:
        save_log(data := scratch / f"log.{form}", rows, has_channel)
        ours, memory = process_cost([KSEED, "kmeans", data, "--per", "customer", "-k", "4"])
        peer, peer_memory = process_cost([sys.executable, "-c", LOG_SCRIPT, data], repeats=2)
        name = f"{rows:,} rows of {form}{', with a category' * has_channel}"
        return [name, ours, peer, peer / ours, round(memory), round(peer_memory)]

    print_table(
        "A log to segments, k = 4, whole process",
        ["log", "kseed s", "script s", "ratio", "kseed MB", "script MB"],
        (row(*job) for job in jobs),
    )


def prototypes() -> None:
    from kmodes.kprototypes import KPrototypes

    frame, truth = customers(20_000)
    rows = np.c_[encoded(frame)[0].astype(object), frame.iloc[:, 10:]]
    model = KPrototypes(8, n_init=1, random_state=0)
    ours, fit = best_time(lambda: kseed.fit_kmeans(frame, 8))
    peer, labels = best_time(lambda: model.fit_predict(rows, categorical=[*range(10, 15)]), 1)
    scores = (adjusted_rand_score(truth, own) for own in (fit.labels, labels))
    print_table(
        "20,000 such rows in Python, against one run of KPrototypes",
        ["kseed s", "KPrototypes s", "ratio", "kseed ARI", "KPrototypes ARI"],
        [[ours, peer, peer / ours, *scores]],
    )
