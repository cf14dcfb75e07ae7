"""The scoreboard's suites. Each yields named cases, and a case is a call that gives its figures."""

import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from mixtures import noisy_shapes, random_mixture
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import normalize
from timing import KSEED, best_time, process_cost
from workloads import customers, documents, embeddings, messages, mixture, places, public_set

import kseed

Suite = Callable[[Path | None], Iterable[tuple[str, Callable[[], dict[str, float]]]]]

STATES = range(3)  # one random state would make a lucky optimum look like a gain
PLANTED = ["a1", "a3", "birch1", "d31", "dim032", "hepta", "r15", "s1", "s3", "tetra", "unbalance"]
LARGE = ["d15112", "letter", "pendigits", "pla85900", "skin", "usps"]
SMALL = ["glass", "ionosphere", "iris", "pcb3038", "segment", "sonar", "u1060", "wine", "fashion2k"]


def ari(truth, labels) -> float:
    """Rows that the publishers call noise are left out."""
    truth = np.asarray(truth)
    known = truth >= 0 if truth.dtype.kind == "i" else slice(None)
    return adjusted_rand_score(truth[known], labels[known])


def count_of(truth) -> int:
    return len(set(truth) - {-1})


def with_and_without_k(fit, X, truth, states=(0,), **options) -> dict[str, float]:
    def mean_ari(k, states) -> float:
        return fmean(ari(truth, fit(X, k, random_state=s, **options).labels) for s in states)

    automatic = "auto" if fit is kseed.fit_kmeans else None
    return {"ARI": mean_ari(count_of(truth), states), "ARI without k": mean_ari(automatic, (0,))}


def cost(X, k, states=STATES, **options) -> dict[str, float]:
    return {"cost": fmean(kseed.fit_kmeans(X, k, random_state=s, **options).cost for s in states)}


def sets(data: Path, suite: str, fit):
    sources = pd.read_csv(data / "SOURCES.tsv", sep="\t")
    for name in PLANTED if suite == "planted" else sources.name[sources.suite == suite]:
        yield name, lambda name=name: with_and_without_k(fit, *public_set(data, name))


def tables_in(folder: Path, measure):
    for path in folder.glob("*.csv.gz"):
        name = path.name.removesuffix(".csv.gz")
        yield name, lambda path=path: measure(pd.read_csv(path, low_memory=False))


def costs(data: Path, names: list[str], ks: tuple[int, ...]):
    def measure(name: str) -> dict[str, float]:
        X = public_set(data, name)[0]
        return {"cost": float(np.exp(fmean(np.log(cost(X, k)["cost"]) for k in ks)))}

    return ((name, partial(measure, name)) for name in names)


def special_costs(data: Path):
    """The jobs that have a search or a Lloyd step of their own."""
    for name in ("agnews", "banking", "stackoverflow", "tweets"):
        rows = partial(embedded, data, name)
        yield f"many centers, {name}", lambda rows=rows: cost(rows()[0], 500, (0,))
    for seed in range(2):
        rows = partial(documents, 20_000, 30, seed=seed)
        yield f"sparse, {seed}", lambda rows=rows: cost(rows(), 40, (0,), metric="cosine")
    for name, k in (("d15112", 20), ("pendigits", 10)):
        X = public_set(data, name)[0]
        yield f"equal sizes, {name}", partial(cost, X, k, (0,), balance="0%")
        yield f"trimmed, {name}", partial(cost, X, k, outliers="2%")


def mixtures(draws: int):
    def measure(seed: int, gaussian: bool) -> dict[str, float]:
        X, truth, k = random_mixture(seed, gaussian)
        fits = {
            "ARI, spectral": kseed.fit_spectral(X, k),
            "ARI without k, spectral": kseed.fit_spectral(X),
            "ARI, kmeans": kseed.fit_kmeans(X, k),
        }
        return {name: ari(truth, fit.labels) for name, fit in fits.items()}

    for seed in range(10_000, 10_000 + draws):
        yield f"Gaussian {seed}", partial(measure, seed, True)
        yield f"misshapen {seed}", partial(measure, seed, False)


def among_noise(X, truth, **options) -> dict[str, float]:
    """With no option, and with noise scored as a class."""
    return {"ARI": adjusted_rand_score(truth, kseed.fit_density(X, **options).labels)}


def dense_shapes(data: Path):
    for name, _ in sets(data, "shapes", None):
        yield name, lambda name=name: among_noise(*public_set(data, name))


def generated_density(_):
    for seed in range(10_000, 10_009):
        yield f"shapes {seed}", lambda seed=seed: among_noise(*noisy_shapes(seed, 1500))
    for spots, background in ((1, 0.5), (4, 0.8), (20, 0.4)):
        job = places(3000, spots, background, 10_000)
        yield f"{spots} hot spots", partial(among_noise, *job, metric="haversine")


def labelled_table(frame: pd.DataFrame) -> dict[str, float]:
    table, truth = frame.drop(columns="truth"), frame["truth"].astype(str)
    rng, rows, k = np.random.default_rng(0), len(frame), count_of(truth)
    padded = table.assign(
        desk=rng.choice(["north", "south", "east"], rows),
        newsletter=rng.choice(["yes", "no"], rows),
        promo=rng.integers(0, 2, rows),
        lottery=rng.uniform(0, 100, rows).round(2),
    )
    kept = ari(*(kseed.fit_kmeans(own, k).labels + 1 for own in (table, padded)))
    figures = with_and_without_k(kseed.fit_kmeans, table, truth, STATES)
    return figures | {"same with four random columns": float(kept >= 0.9)}


def steadiness(table: pd.DataFrame) -> dict[str, float]:
    """Of `-k auto`, where it finds clusters."""
    try:
        fit = kseed.fit_kmeans(table, "auto")
    except kseed.DataError:  # some tables have nothing to cluster
        return {"has clusters": 0}
    if fit.k == 1:
        return {"has clusters": 0}

    def agreement(rows) -> float:
        try:
            return ari(fit.labels[rows] + 1, kseed.fit_kmeans(table.iloc[rows], "auto").labels)
        except kseed.DataError:
            return 0

    order = np.random.default_rng(0).permutation(len(table))
    return {
        "has clusters": 1,
        "same after a shuffle": float(agreement(order) >= 0.9),
        "same without a tenth": float(agreement(np.sort(order[len(order) // 10 :])) >= 0.8),
    }


def topics(frame: pd.DataFrame) -> dict[str, float]:
    return with_and_without_k(kseed.fit_kmeans, frame, frame["truth"].astype(str), text="text")


def embedded(data: Path, name: str):
    with np.load(data / "embeddings" / f"{name}.npz") as stored:
        return normalize(stored["X"].astype(np.float32)), stored["y"]


def embedding_sets(data: Path):
    def measure(name: str) -> dict[str, float]:
        X, truth = embedded(data, name)
        kmeans = with_and_without_k(kseed.fit_kmeans, X, truth, metric="cosine")
        spectral = with_and_without_k(kseed.fit_spectral, X, truth)
        return kmeans | {f"{name}, spectral": value for name, value in spectral.items()}

    return ((path.stem, partial(measure, path.stem)) for path in data.glob("embeddings/*.npz"))


def communities(edges, truth) -> dict[str, float]:
    links = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), (len(truth),) * 2).tocsr()
    graph, found = links.maximum(links.T), {}
    for name, k in (("AMI", count_of(truth)), ("AMI without k", None)):
        fit = kseed.fit_spectral(graph, k, affinity=True)
        found[name] = adjusted_mutual_info_score(truth, fit.labels)
    return found | {"modularity without k": fit.modularity}


def graphs(data: Path):
    for path in data.glob("graphs/*.npz"):
        with np.load(path) as stored:
            yield path.stem, partial(communities, stored["edges"].astype(int), stored["y"])


def timings(data: Path):
    def in_python(make, fit, k, **options) -> dict[str, float]:
        X = make()
        return {"seconds": best_time(lambda: fit(X, k, **options).labels, 50, 3)[0]}

    def whole_process(make, *options: str) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame(make()).to_csv(path := Path(folder, "data.csv"), index=False)
            return {"seconds": process_cost([KSEED, "kmeans", path, *options])[0]}

    def blobs(*shape):
        return lambda: mixture(*shape)[0]

    def numbers():
        return pd.DataFrame(mixture(1_000_000, 16, 8)[0].round(6)).add_prefix("x")

    kmeans, spectral, wide = kseed.fit_kmeans, kseed.fit_spectral, partial(embeddings, 100_000, 384)
    jobs = {
        "300 x 6, k=4": (blobs(300, 6, 4), kmeans, 4, {}),
        "3,000 x 10, k=12": (blobs(3000, 10, 12), kmeans, 12, {}),
        "20,000 x 16, k=25": (blobs(20_000, 16, 25), kmeans, 25, {}),
        "100k x 128, clear clusters": (
            lambda: make_blobs(100_000, 128, centers=100, random_state=0)[0],
            kmeans,
            100,
            {},
        ),
        "1M x 3, k=100": (blobs(1_000_000, 3, 100), kmeans, 100, {}),
        "300k x 32, k=64": (blobs(300_000, 32, 64), kmeans, 64, {}),
        "100k x 384, k=1024": (wide, kmeans, 1024, {}),
        "100k x 384, k=1024, 3 steps": (wide, kmeans, 1024, {"max_iter": 3}),
        "sparse, k=20": (partial(documents, 50_000, 30), kmeans, 20, {"metric": "cosine"}),
        "equal sizes": (blobs(50_000, 2, 30), kmeans, 30, {"balance": "0%"}),
        "trimmed": (blobs(200_000, 8, 20), kmeans, 20, {"outliers": "2%"}),
        "automatic k": (lambda: customers(20_000)[0], kmeans, "auto", {}),
        "spectral, 100k x 2": (blobs(100_000, 2, 10), spectral, 10, {}),
        "spectral, embeddings": (lambda: embedded(data, "stackoverflow")[0], spectral, None, {}),
    }
    for name, (make, fit, k, options) in jobs.items():
        yield name, partial(in_python, make, fit, k, **options)
    files = {
        "CSV, 1,000 mixed rows": (lambda: customers(1000)[0], "-k", "8"),
        "CSV, 1M mixed rows": (lambda: customers(1_000_000)[0], "-k", "8"),
        "CSV, 1M x 16": (numbers, "-k", "8"),
        "CSV, 200k texts": (lambda: {"text": messages(200_000)}, "-k", "20", "--text", "text"),
    }
    for name, job in files.items():
        yield name, partial(whole_process, *job)


def small_tables(_):
    def measure(seed: int) -> dict[str, float]:
        table, truth = customers(400, 2 + seed % 5, seed % 4, 3 + seed % 3, seed)
        return labelled_table(table.assign(truth=truth))

    return ((f"table {seed:02}", partial(measure, seed)) for seed in range(12))


def small_costs(_):
    for rows, columns, k in ((200, 4, 10), (1000, 2, 40), (600, 50, 8), (9000, 8, 30)):
        X = mixture(rows, columns, k // 2)[0]
        yield f"{rows} x {columns}, k={k}", partial(cost, X, k)
    yield "sparse", partial(cost, documents(1500, 30, 10), 10, metric="cosine")
    yield "equal sizes", partial(cost, mixture(900, 2, 6)[0], 9, balance="0%")
    yield "trimmed", partial(cost, mixture(900, 3, 6)[0], 9, outliers="5%")


def small_topics(_):
    def measure(seed: int) -> dict[str, float]:
        texts = [text for own in range(4) for text in messages(150, 12, 1, 4 * seed + own)]
        return topics(pd.DataFrame({"text": texts, "truth": np.arange(600) // 150}))

    return ((f"texts {seed}", partial(measure, seed)) for seed in range(2))


def small_graphs(_):
    """Planted communities, in which three edges in ten lead anywhere."""
    for k in (2, 5, 9):
        rng, truth = np.random.default_rng(k), np.arange(60 * k) // 60
        starts = np.arange(len(truth)).repeat(5)
        inside = 60 * truth[starts] + rng.integers(60, size=len(starts))
        anywhere = rng.integers(len(truth), size=len(starts))
        edges = np.c_[starts, np.where(rng.random(len(starts)) < 0.3, anywhere, inside)]
        yield f"{k} communities", partial(communities, edges, truth)


SUITES: dict[str, Suite] = {
    "planted": partial(sets, suite="planted", fit=kseed.fit_kmeans),
    "small-arrays": partial(costs, names=SMALL, ks=(3, 10, 25)),
    "large-arrays": partial(costs, names=LARGE, ks=(10, 25, 100)),
    "special-jobs": special_costs,
    "shapes": partial(sets, suite="shapes", fit=kseed.fit_spectral),
    "real": partial(sets, suite="real", fit=kseed.fit_spectral),
    "density": dense_shapes,
    "mixtures": lambda _: mixtures(60),
    "tables": lambda data: tables_in(data / "tables", labelled_table),
    "hidden_class": lambda data: tables_in(data / "hidden_class", labelled_table),
    "published": lambda data: tables_in(data / "published", steadiness),
    "documents": lambda data: tables_in(data / "documents", topics),
    "embeddings": embedding_sets,
    "graphs": graphs,
    "timings": timings,
}
# These need no data, and the tests run them.
SMALL_SUITES: dict[str, Suite] = {
    "generated-tables": small_tables,
    "generated-costs": small_costs,
    "generated-mixtures": lambda _: mixtures(5),
    "generated-topics": small_topics,
    "generated-density": generated_density,
    "generated-graphs": small_graphs,
}
