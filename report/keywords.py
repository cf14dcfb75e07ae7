"""The words that set each cluster's documents apart from the others."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..features.text.tokens import count_words
from ..runtime.arrays import Indices

_MOST = 10
_LEAST_RATIO = 2  # a word that is less than this much commoner in a cluster does not tell it apart


def keywords_of(documents: Sequence[str], labels: Indices, sizes: Indices) -> list[list[str]]:
    """For each cluster, best first. The documents are a sample of clusters of these `sizes`."""
    counts = count_words(documents)
    present, k = counts.matrix.sign(), len(sizes)
    held = np.bincount(labels, minlength=k)
    clusters = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), (k, len(labels)))
    found = (clusters @ present).tocsr()
    rows_each = sizes / np.maximum(held, 1)
    totals, keywords = found.T @ rows_each, []
    for cluster in range(k):
        at = slice(*found.indptr[cluster : cluster + 2])
        words, own = found.indices[at], found.data[at]
        others = max(1, sizes.sum() - sizes[cluster])
        inside = own / held[cluster]
        outside = np.maximum(totals[words] - own * rows_each[cluster], 0) / others
        # The prior keeps a word of a few documents from outranking one of many.
        ratios = (inside + 0.01) / (outside + 0.01)
        scores = inside * np.log(ratios) if k > 1 else inside
        is_telling = (inside >= _LEAST_RATIO * outside) & (own >= min(2, held[cluster]))
        best = np.flatnonzero(is_telling)[np.argsort(-scores[is_telling], kind="stable")[:_MOST]]
        keywords.append([counts.spellings[word] for word in words[best].tolist()])
    return keywords
