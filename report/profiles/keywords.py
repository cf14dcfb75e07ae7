"""The words and phrases that are common in a cluster's documents, and rare in the others."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from ...features.text.languages import stop_lists
from ...features.text.terms import count_terms
from ...features.text.tokens import folded, is_fragment
from ...geometry.groups import any_rows, members
from ...runtime.arrays import Floats, Indices
from .phrases import Phrases

_MOST = 10  # keywords of a cluster: about a line of text
_SEARCHED, _SEARCHED_LENGTH = 60, 600  # texts and characters: bounds on the time to find a phrase
_LONGEST = 20  # characters of a completed fragment
_NEARLY_ALWAYS = 0.8  # of a fragment's uses; less would join words that only often go together
_PARTICLES = "的了吗呢吧我你"
_NO_KEYWORD = re.compile(r".?|\d+|[\u3041-\u309f]+")  # hiragana alone is mostly grammar
_LEAST_RATIO = (
    1.5  # a word that is less than this much commoner in a cluster does not tell it apart
)
_LISTED_RATIO = 4  # the same for one that is on a stop list, such as "will" or "order"
_COMMON, _RARE = 0.1, 0.05  # of a cluster's texts; a word between these comes last


class Keywords:
    """Of some documents, of which equal ones count once."""

    def __init__(self, documents: Sequence[str], ignored: Sequence[str] = ()) -> None:
        places = {text: place for place, text in enumerate(documents)}
        self._texts, self._places = list(places), np.array(list(places.values()), np.intp)
        self._counts, languages, by_word = count_terms(self._texts, ignored)
        listed = {word for language in languages for word in stop_lists()[language]}
        is_listed = [folded(word) in listed for word in self._counts.spellings]
        self._least_ratios = np.where(is_listed, _LISTED_RATIO, _LEAST_RATIO)
        self._phrases = Phrases(by_word)

    def of(
        self, labels: Indices, sizes: Indices | Floats, chosen: Iterable[int]
    ) -> dict[int, list[str]]:
        """For the `chosen` clusters, best first. The documents sample clusters of these `sizes`."""
        k = len(sizes)
        rows_each, labels = sizes / np.bincount(labels, minlength=k).clip(1), labels[self._places]
        sampled, places = np.bincount(labels, minlength=k), np.arange(len(labels))
        clusters = csr_array((np.ones(len(labels)), (labels, places)), (k, len(labels)))
        found = (clusters @ self._counts.matrix.sign()).tocsr()
        totals, texts, keywords = found.T @ rows_each, sampled * rows_each, {}
        by_cluster = members(labels, k)
        for cluster in chosen:
            own = by_cluster[cluster]
            at = slice(*found.indptr[cluster : cluster + 2])
            terms, holders = found.indices[at], found.data[at]
            others = max(1, texts.sum() - texts[cluster])
            outside = np.maximum(totals[terms] - holders * rows_each[cluster], 0) / others
            best = terms[_ranked(holders, len(own), outside, self._least_ratios[terms])][
                : 3 * _MOST
            ]
            keywords[cluster] = self._spelled(best, own)[:_MOST]
        return keywords

    def _spelled(self, columns: Indices, own: Indices) -> list[str]:
        """These terms as the texts `own` have them: as words, or within a phrase."""
        texts = [self._texts[at][:_SEARCHED_LENGTH] for at in own[any_rows(len(own), _SEARCHED)]]
        spellings = {self._counts.terms[at]: self._counts.spellings[at] for at in columns.tolist()}
        words = self._phrases.completed(spellings, texts)
        if any(map(is_fragment, words)):
            text = unicodedata.normalize("NFKC", "\n".join(texts))
            words = [_whole(word, text) if is_fragment(word) else word for word in words]
        return _readable(words)


def _ranked(holders: Floats, texts: int, outside: Floats, least_ratios: Floats) -> Indices:
    """The telling words, from how many of a cluster's texts and what share of others hold each."""
    inside = holders / max(1, texts)
    # The prior keeps a word of a few documents from outranking one of many.
    scores = inside * np.log((inside + 0.02) / (outside + 0.02))
    is_telling = (inside >= np.maximum(least_ratios * outside, _RARE)) & (holders >= min(2, texts))
    if not (is_telling & (inside >= _COMMON)).any():  # as in a topic of general praise
        is_telling |= (inside >= np.maximum(outside, _COMMON)) & (least_ratios == _LEAST_RATIO)
    order = np.lexsort((-scores, inside < _COMMON))
    return order[is_telling[order]]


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
        if not (is_part or _NO_KEYWORD.fullmatch(word)):
            kept.append(word)
    return kept
