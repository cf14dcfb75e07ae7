"""`kseed density` beside scikit-learn, dbscan, fast_hdbscan and faiss."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scoreboard import HALVES
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.metrics import adjusted_rand_score as ari
from suites import among_noise, sets
from timing import best_time, print_table
from workloads import blends, embeddings, places, public_set

import kseed

EARTH_KM, WITHIN = 6371.0088, 0.05
# The quickest of faiss's indexes that were tried, and its usual one, with the lists to probe.
INDEXES = {"PCA32,IVF1024,PQ16x4fs": 5, "PCA32,IVF1024,PQ32x4fs": 3, "IVF2048,Flat": 2}


def in_km(degrees: np.ndarray) -> np.ndarray:
    """On a flat map, which the peers take several times sooner than the haversine."""
    return np.radians(degrees - degrees.mean(axis=0)) * EARTH_KM * [1, np.cos(np.radians(40.7))]


def on_sphere(degrees: np.ndarray) -> np.ndarray:
    latitude, longitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return EARTH_KM * np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]


def hot_spots(rows: int):
    import dbscan

    degrees = places(rows)[0]
    flat = in_km(degrees)
    for km, least in ((0.02, 5), (0.05, 20), (0.15, 100)):
        fit = partial(kseed.fit_density, degrees, km, min_size=least, metric="haversine")
        ours, labels = best_time(lambda fit=fit: fit().labels, 7, 20)
        peer = DBSCAN(km, min_samples=least, n_jobs=-1)
        theirs = best_time(partial(peer.fit, flat), 2)[0]
        grid = best_time(partial(dbscan.DBSCAN, flat, km, least))[0]
        core = peer.fit(on_sphere(degrees)).core_sample_indices_
        agrees = ari(labels[core], peer.labels_[core]) == 1
        agrees &= np.array_equal(labels < 0, peer.labels_ < 0)
        yield f"{km} km, {least}", ours, theirs, theirs / ours, grid, grid / ours, agrees


def no_option(rows: int):
    import fast_hdbscan

    degrees, truth = places(rows)
    fit = partial(kseed.fit_density, degrees, metric="haversine")
    ours, found = best_time(fit, 3, 30)
    fast_hdbscan.HDBSCAN().fit(in_km(degrees[:5000]))  # which compiles it
    yield "kseed", ours, 1.0, ari(truth, found.labels)
    for least, samples in ((5, None), (int(found.min_size), 5), (int(found.min_size), 20)):
        peer = fast_hdbscan.HDBSCAN(min_cluster_size=least, min_samples=samples)
        seconds, labels = best_time(partial(peer.fit_predict, in_km(degrees)), 2, 5)
        yield f"fast_hdbscan, {least}, {samples}", seconds, seconds / ours, ari(truth, labels)


def with_near_duplicates(data: Path, rows: int) -> np.ndarray:
    """A tenth of the rows copy another, moved towards a third until 1 - similarity is 0 to 0.06."""
    X, rng = blends(data, rows), np.random.default_rng(0)
    copies = rng.permutation(rows)[: rows // 10]
    originals, ways = X[rng.integers(rows, size=(2, len(copies)))]
    ways -= np.sum(ways * originals, axis=1, keepdims=True) * originals
    ways /= np.linalg.norm(ways, axis=1, keepdims=True).clip(1e-6)
    cosines = 1 - rng.uniform(0, 0.06, (len(copies), 1))
    X[copies] = cosines * originals + np.sqrt(1 - cosines**2) * ways
    return X


def some_true_pairs(X: np.ndarray, rows: int = 10_000) -> np.ndarray:
    """(2, pairs): all that the first rows are in."""
    found = []
    for start in range(0, len(X), 4000):
        close = np.flatnonzero(X[start : start + 4000] @ X[:rows].T >= 1 - WITHIN + 1e-6)
        found.append(np.array([start + close // rows, close % rows]))
    pairs = np.hstack(found)
    return pairs[:, pairs[0] != pairs[1]]


def by_faiss(X: np.ndarray, factory: str, probes: int) -> np.ndarray:
    """Each row's few nearest by the index, measured again, and then linked."""
    import faiss

    index = faiss.index_factory(X.shape[1], factory)
    index.train(X[:40_000])
    index.add(X)
    faiss.extract_index_ivf(index).nprobe = probes
    squares, others = index.search(X, 3)
    rows, columns = np.nonzero((others != np.arange(len(X))[:, None]) & (squares <= 2 * WITHIN))
    others, similarities = others[rows, columns], np.empty(len(rows), np.float32)
    for start in range(0, len(rows), 2000):
        at = slice(start, start + 2000)
        similarities[at] = np.einsum("ij,ij->i", X[rows[at]], X[others[at]])
    close = similarities >= 1 - WITHIN
    links = coo_array((close[close], (rows[close], others[close])), (len(X), len(X)))
    return connected_components(links)[1]


def near_duplicates(X: np.ndarray, pairs: np.ndarray, indexes: dict[str, int] = INDEXES):
    def recall(labels: np.ndarray) -> str:
        return f"{np.mean((labels[pairs[0]] == labels[pairs[1]]) & (labels[pairs[0]] >= 0)):.3f}"

    ours, labels = best_time(lambda: kseed.fit_density(X, WITHIN, metric="cosine").labels, 3, 40)
    yield "kseed", ours, 1.0, recall(labels)
    for factory, probes in indexes.items():
        seconds, labels = best_time(partial(by_faiss, X, factory, probes), 3, 30)
        yield f"{factory}, {probes} probes", seconds, seconds / ours, recall(labels)


def shapes(data: Path):
    found = []
    for name in sorted(name for name, _ in sets(data, "shapes", None)):
        X, truth = public_set(data, name)
        peer = HDBSCAN(max(5, len(X) // 100), copy=True).fit_predict(X)
        found.append((name, (truth < 0).any(), among_noise(X, truth)["ARI"], ari(truth, peer)))
    parts = {half: found[at] for half, at in HALVES.items()} | {"all": found}
    parts["noisy"] = [case for case in found if case[1]]
    parts["noisy, held-out"] = [case for case in parts["held-out"] if case[1]]
    for part, cases in parts.items():
        worst = sorted(cases, key=lambda case: case[2] - case[3])[:3]
        losses = ", ".join(f"{name} {a:.2f} / {b:.2f}" for name, _, a, b in worst if a < b)
        yield part, len(cases), *np.mean([case[2:] for case in cases], axis=0), losses


def hard_cases(rows: int):
    """Jobs with very many pairs within the distance, beside one with few."""
    for width, count in ((2, rows), (384, rows // 3)):
        X = embeddings(count, width) if width > 2 else in_km(places(count)[0])
        jobs = (X, WITHIN), (X, 1000), (X[[0]].repeat(count, axis=0), WITHIN)
        fits = (partial(kseed.fit_density, *job, min_size=5) for job in jobs)
        yield f"{count:,} x {width}", *(best_time(fit, 3, 20)[0] for fit in fits)


def run(data: Path) -> None:
    header = "Within, least", "kseed", "scikit-learn", "Ratio", "dbscan", "Ratio", "Same"
    print_table("500,000 places with --within, seconds", header, hot_spots(500_000))
    header = "Method", "Seconds", "Ratio"
    print_table("The same without it", (*header, "ARI"), no_option(500_000))
    X = with_near_duplicates(data, 1_000_000)
    found = near_duplicates(X, some_true_pairs(X))
    print_table("Near-duplicates in 1M x 384", (*header, "Recall"), found)
    header = "Sets", "Cases", "kseed", "HDBSCAN", "Worst losses"
    print_table("ARI on shapes, with no option and noise as a class", header, shapes(data))
    header = "Rows", "Few pairs", "All pairs", "Equal rows"
    print_table("Seconds by the pairs within the distance", header, hard_cases(300_000))
