"""How often `spectral` falls behind k-means or scikit-learn on random mixtures."""

from pathlib import Path

import numpy as np
from mixtures import random_mixture
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score
from timing import print_table

import kseed

FIRST_SEED = 10_000  # constants were tuned on seeds below 1,000
MARGIN = 0.1


def scores(seed, gaussian):
    X, truth, k = random_mixture(seed, gaussian)
    peer = SpectralClustering(k, affinity="nearest_neighbors", random_state=0)
    fits = kseed.fit_spectral(X, k).labels, kseed.fit_kmeans(X, k).labels, peer.fit_predict(X)
    return [adjusted_rand_score(truth, labels) for labels in fits]


def floor():
    for name, gaussian, draws in (("Gaussian", True, 200), ("misshapen", False, 100)):
        table = np.array([scores(FIRST_SEED + draw, gaussian) for draw in range(draws)])
        behind = table[:, 1:].max(axis=1) - table[:, 0]
        yield name, draws, int((behind <= MARGIN).sum()), behind.max(), *table.mean(axis=0)


def run(data: Path) -> None:
    header = ["clusters", "draws", f"within {MARGIN} of the better peer", "worst shortfall"]
    header += ["mean ARI", "kseed kmeans", "scikit-learn"]
    print_table("Spectral: the floor on random mixtures", header, floor())
