"""Move whole microclusters between clusters, in search of a lower and more even cut."""

import numpy as np
from scipy.special import entr

from ...runtime.arrays import Indices
from ..graph.weighted import Graph

EVENNESS_POWER = 5  # steep, since cutting off a few rows is cheap and useless
_RESTING_SHARE = 4  # one that moved rests for 1/4 of the steps; shorter rests risk cycles


def badness(clusters: Graph) -> float:
    """The share of all edge weight that is cut, and steeply more for uneven clusters."""
    return clusters.cut_share / clusters.evenness**EVENNESS_POWER


def regrouped(microclusters: Graph, start: Indices) -> Indices:
    """The labels of least `badness` that a tabu search (Glover 1986) meets. No cluster is emptied.

    Each step makes the best move even if it is uphill, which lets two clusters trade halves.
    """
    labels, k, everyone = start.copy(), int(start.max()) + 1, np.arange(len(microclusters))
    links, shares = (
        microclusters.edges.toarray().astype(np.float64),
        microclusters.sizes / microclusters.sizes.sum(),
    )
    ties, sizes = links @ np.eye(k)[labels], np.bincount(labels, shares)
    rested, tiny = np.zeros(len(microclusters)), np.finfo(float).tiny
    cut = links.sum() - ties[everyone, labels].sum()
    best, lowest = start, np.log(max(cut, tiny)) - EVENNESS_POWER * entr(sizes).sum()
    for step in range(len(microclusters)):
        cuts = cut + 2 * (ties[everyone, labels, None] - ties)
        terms = entr(sizes)
        left = terms.sum() + entr(np.abs(sizes[labels] - shares)) - terms[labels]
        entropies = left[:, None] + entr(sizes + shares[:, None]) - terms
        scores = np.log(np.maximum(cuts, tiny)) - EVENNESS_POWER * entropies
        scores[everyone, labels] = np.inf
        scores[(rested > step) | (np.bincount(labels)[labels] == 1)] = np.inf
        microcluster, target = divmod(int(scores.argmin()), k)
        if scores[microcluster, target] == np.inf:
            break
        for cluster, sign in ((labels[microcluster], -1), (target, 1)):
            ties[:, cluster] += sign * links[microcluster]
            sizes[cluster] = abs(
                sizes[cluster] + sign * shares[microcluster]
            )  # rounding may pass 0
        labels[microcluster], cut = target, cuts[microcluster, target]
        rested[microcluster] = step + len(microclusters) // _RESTING_SHARE
        if scores[microcluster, target] < lowest:
            best, lowest = labels.copy(), scores[microcluster, target]
    return best
