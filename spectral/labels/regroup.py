"""Move whole pieces between clusters, in search of a lower and more even cut."""

import numpy as np
from scipy.special import entr

from ...runtime.arrays import Indices
from ..graph.weighted import Graph

EVENNESS_POWER = 5  # steep, since cutting off a few rows is cheap and useless
_RESTING_SHARE = 4  # a piece that moved rests while this fraction of all pieces move


def badness(clusters: Graph) -> float:
    """The share of all edge weight that is cut, and steeply more for uneven clusters."""
    return clusters.cut_share / clusters.evenness**EVENNESS_POWER


def regrouped(pieces: Graph, start: Indices) -> Indices:
    """The labels of least `badness` that a tabu search meets. No cluster is emptied.

    Each step makes the best move even if it is uphill, which lets two clusters trade halves.
    """
    labels, k, everyone = start.copy(), int(start.max()) + 1, np.arange(len(pieces))
    links, shares = pieces.edges.toarray().astype(np.float64), pieces.sizes / pieces.sizes.sum()
    ties, sizes = links @ np.eye(k)[labels], np.bincount(labels, shares)
    rested, tiny = np.zeros(len(pieces)), np.finfo(float).tiny
    cut = links.sum() - ties[everyone, labels].sum()
    best, lowest = start, np.log(max(cut, tiny)) - EVENNESS_POWER * entr(sizes).sum()
    for step in range(len(pieces)):
        cuts = cut + 2 * (ties[everyone, labels, None] - ties)
        terms = entr(sizes)
        left = terms.sum() + entr(np.abs(sizes[labels] - shares)) - terms[labels]
        entropies = left[:, None] + entr(sizes + shares[:, None]) - terms
        scores = np.log(np.maximum(cuts, tiny)) - EVENNESS_POWER * entropies
        scores[everyone, labels] = np.inf
        scores[(rested > step) | (np.bincount(labels)[labels] == 1)] = np.inf
        piece, target = divmod(int(scores.argmin()), k)
        if scores[piece, target] == np.inf:
            break
        for cluster, sign in ((labels[piece], -1), (target, 1)):
            ties[:, cluster] += sign * links[piece]
            sizes[cluster] = abs(sizes[cluster] + sign * shares[piece])  # rounding may pass 0
        labels[piece], cut = target, cuts[piece, target]
        rested[piece] = step + len(pieces) // _RESTING_SHARE
        if scores[piece, target] < lowest:
            best, lowest = labels.copy(), scores[piece, target]
    return best
