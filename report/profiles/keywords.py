"""The words that set each cluster's documents apart from the others."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ...features.text.filler import FILLER
from ...features.text.tokens import count_words, is_fragment
from ...runtime.arrays import Indices

_MOST = 10  # keywords of a cluster: about a line of text
_SEARCHED, _LONGEST = 200, 20  # texts and characters: bounds on the time to complete a fragment
_NEARLY_ALWAYS = 0.8  # of a fragment's uses; less would join words that only often go together
_PARTICLES = "的了吗呢吧我你"
_NO_KEYWORD = re.compile(r".?|\d+|[\u3041-\u309f]+")  # hiragana alone is mostly grammar
_LEAST_RATIO = 2  # a word that is less than this much commoner in a cluster does not tell it apart


def keywords_of(documents: Sequence[str], labels: Indices, sizes: Indices) -> list[list[str]]:
    """For each cluster, best first. The documents are a sample of clusters of these `sizes`."""
    counts = count_words(documents)
    present, k = counts.matrix.sign(), len(sizes)
    sampled = np.bincount(labels, minlength=k)
    clusters = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), (k, len(labels)))
    found = (clusters @ present).tocsr()
    rows_each = sizes / np.maximum(sampled, 1)
    totals, keywords = found.T @ rows_each, []
    for cluster in range(k):
        at = slice(*found.indptr[cluster : cluster + 2])
        words, own = found.indices[at], found.data[at]
        others = max(1, sizes.sum() - sizes[cluster])
        inside = own / sampled[cluster]
        outside = np.maximum(totals[words] - own * rows_each[cluster], 0) / others
        # The prior keeps a word of a few documents from outranking one of many.
        ratios = (inside + 0.01) / (outside + 0.01)
        scores = inside * np.log(ratios) if k > 1 else inside
        is_telling = (inside >= _LEAST_RATIO * outside) & (own >= min(2, sampled[cluster]))
        best = np.flatnonzero(is_telling)[
            np.argsort(-scores[is_telling], kind="stable")[: 5 * _MOST]
        ]
        found_words = [counts.spellings[word] for word in words[best].tolist()]
        if any(map(is_fragment, found_words)):
            members = np.flatnonzero(labels == cluster)[:_SEARCHED]
            text = unicodedata.normalize("NFKC", "\n".join(documents[at][:1000] for at in members))
            found_words = [
                _whole(word, text) if is_fragment(word) else word for word in found_words
            ]
        keywords.append(_readable(found_words)[:_MOST])
    return keywords


def _whole(fragment: str, text: str) -> str:
    """A run from a script without spaces, with the characters that nearly always go with it."""
    for rightwards in (False, True):
        while len(fragment) < _LONGEST:
            escaped = re.escape(fragment)
            pattern = f"{escaped}(?=(.))" if rightwards else f"(?<=(.)){escaped}"
            beside = Counter(re.findall(pattern, text))
            character, uses = beside.most_common(1)[0] if beside else ("", 0)
            longer = fragment + character if rightwards else character + fragment
            if uses < max(2, _NEARLY_ALWAYS * text.count(fragment)) or not is_fragment(longer):
                break
            fragment = longer
    return fragment.strip(_PARTICLES)


def _readable(words: list[str]) -> list[str]:
    """Without bare numbers, grammar, and parts of the words before them."""
    kept: list[str] = []
    for word in words:
        is_part = is_fragment(word) and any(word in other or other in word for other in kept)
        if not (is_part or _NO_KEYWORD.fullmatch(word) or word in FILLER):
            kept.append(word)
    return kept
