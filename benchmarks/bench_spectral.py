"""The quality of `spectral` with its defaults, beside scikit-learn's neighbour graph and Genie."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from genieclust import Genie
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from timing import print_table
from workloads import public_set

import kseed

STATES = range(4)


def ours(X, k, **options):
    return kseed.fit_spectral(X, k, **options).labels


def scikit_learn(X, k, solver="arpack"):
    model = SpectralClustering(
        k, affinity="nearest_neighbors", eigen_solver=solver, n_jobs=-1, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit_predict(X)


def ari(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def halves(data, suite):
    """A suite's sets by name, dealt in turn to two halves, and then all of them."""
    sources = pd.read_csv(data / "SOURCES.tsv", sep="\t")
    names = sorted(sources.name[sources.suite == suite])
    return {"odd": names[::2], "even": names[1::2], "all": names}


def quality(data):
    fitters = [partial(ours, random_state=state) for state in STATES]
    fitters += [scikit_learn, lambda X, k: Genie(k).fit_predict(X)]
    for suite in ("shapes", "real"):
        scores = {}
        for name in halves(data, suite)["all"]:
            X, truth = public_set(data, name)
            scores[name] = [ari(truth, fit(X, int(truth.max()) + 1)) for fit in fitters]
        for half, names in halves(data, suite).items():
            *own, peer, genie = np.mean([scores[name] for name in names], axis=0)
            yield f"{suite}, {half}", len(names), own[0], np.mean(own), min(own), peer, genie


def mutual_information(data):
    for name, published in (("pendigits", 0.853), ("letter", 0.459)):
        X, truth = public_set(data, name)
        fits = [ours(X, int(truth.max()) + 1, random_state=state) for state in STATES]
        scores = [normalized_mutual_info_score(truth, labels) for labels in fits]
        yield name, scores[0], np.mean(scores), published


def estimates(data):
    ranks = {}
    for name in halves(data, "shapes")["all"]:
        X, truth = public_set(data, name)
        ranks[name] = [k == truth.max() + 1 for k in kseed.fit_spectral(X).k_candidates]
    for half, names in halves(data, "shapes").items():
        yield half, len(names), sum(ranks[n][0] for n in names), sum(any(ranks[n]) for n in names)


def three_lines():
    truth = np.repeat([0, 1, 2], 40)
    draws = [np.c_[xs, truth + 1] for xs in np.random.default_rng(1).uniform(0, 3, (1000, 120))]
    jobs = {
        "recovered by `-k 3 --knn 10 --sigma 2`": lambda X: ari(truth, ours(X, 3, sigma=2)) == 1,
        "recovered by `-k 3`": lambda X: ari(truth, ours(X, 3)) == 1,
        "recovered by scikit-learn": lambda X: ari(truth, scikit_learn(X, 3)) == 1,
        "k estimated as 3": lambda X: kseed.fit_spectral(X).k == 3,
    }
    for name, succeeds in jobs.items():
        yield name, f"{np.mean([succeeds(X) for X in draws]):.1%}"


def run(data: Path) -> None:
    own = ["kseed", f"mean of {len(STATES)} seeds"]
    header = ["suite", "sets", *own, "worst seed", "scikit-learn", "Genie"]
    print_table("Spectral: mean ARI, true k given", header, quality(data))
    print_table("Spectral: NMI", ["set", *own, "U-SENC, published"], mutual_information(data))
    header = ["shapes", "sets", "true k first", "true k among three"]
    print_table("Spectral: estimating k", header, estimates(data))
    print_table("Spectral: 1,000 draws of the three lines", ["outcome", "draws"], three_lines())
