"""The languages of some texts, told by their stop words.

Two published collections of stop lists are used. Alone, the short lists lack common words, and the
long ones hold words that are often a topic, such as "order" and "bill".
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import stop_words
import stopwords
from scipy.sparse import csr_array

from ...geometry.groups import any_rows
from ...runtime.arrays import Indices
from .tokens import Counts, count_words, folded

ENGLISH = "english"
SURE = 2  # a word that both collections list, or the only one that has its language
_SHORT = 3  # letters; a listed word of so few is an article, a pronoun or the like
_LEAD = 3  # in a text's listed words, over other languages; less comes from names and chance
_LEAST_SHARE, _FEWEST = 0.02, 2  # of the texts, for a language to count
_OTHER_NAMES = {"brazilian": "portuguese", "ukranian": "ukrainian"}
_JUDGED = 3000  # texts; a share of them is good to 0.01
_JUDGED_LENGTH = 500  # characters of each, which tell its language
_LAST_LATIN = "\u024f"


class Languages(NamedTuple):
    """Their `names`, the commonest first, and each text's place among them: -1 if it shows none."""

    names: list[str]
    of_texts: Indices


def find_languages(counts: Counts) -> Languages:
    """Each is taken for the texts that it explains much better than those before it do."""
    names, present = list(stop_lists()), counts.matrix.sign()
    listed = _listed(counts.terms)
    votes = (present[any_rows(present.shape[0], _JUDGED)] @ listed).toarray()
    chosen: list[int] = []
    while True:
        leads = votes - votes[:, chosen].max(axis=1, initial=0, keepdims=True)
        leads[leads < _LEAD] = 0
        best = int(leads.sum(axis=0).argmax())
        if np.count_nonzero(leads[:, best]) < max(_FEWEST, _LEAST_SHARE * len(votes)):
            break
        chosen.append(best)
    chosen = chosen or [names.index(ENGLISH)]
    votes = (present @ listed[:, chosen]).toarray()
    of_texts = np.where(votes.max(axis=1) >= SURE, votes.argmax(axis=1), -1)
    return Languages([names[language] for language in chosen], of_texts)


def foreign_share(documents: Sequence[str]) -> float:
    """Of the texts that show a language or a script, the share that is not English."""
    sample = [documents[at][:_JUDGED_LENGTH] for at in any_rows(len(documents), _JUDGED)]
    names, of_texts = find_languages(count_words(sample))
    is_foreign = np.array([*(name != ENGLISH for name in names), False])[of_texts]
    is_foreign |= np.array(list(map(_has_other_script, sample)), bool)
    return float(is_foreign.sum() / max(1, np.count_nonzero(is_foreign | (of_texts >= 0))))


def _has_other_script(text: str) -> bool:
    letters = [] if text.isascii() else list(filter(str.isalpha, text))
    return 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters)


@cache
def stop_lists() -> dict[str, Mapping[str, int]]:
    """By language, each word without its accents, and 1 or `SURE`. English comes first."""
    lists: dict[str, list[set[str]]] = {ENGLISH: []}
    collections = (
        (stopwords.languages(), stopwords.get_stopwords),
        (stop_words.AVAILABLE_LANGUAGES, stop_words.get_stop_words),
    )
    for languages, read in collections:
        found: dict[str, set[str]] = {}
        for language in languages:
            entries = folded("\n".join(read(language)).lower()).replace("'", "\n")
            found.setdefault(_OTHER_NAMES.get(language, language), set()).update(
                entries.split("\n")
            )
        for language, words in found.items():
            lists.setdefault(language, []).append(words)
    return {language: _votes(own, language) for language, own in lists.items()}


def _votes(lists: list[set[str]], language: str) -> dict[str, int]:
    sure = set.intersection(*lists)
    short = 0 if language == ENGLISH else _SHORT  # whose long list has "tv", "ai" and "buy"
    return {word: SURE if word in sure or len(word) <= short else 1 for word in set.union(*lists)}


def _listed(words: list[str]) -> Any:
    """Words by languages."""
    rows = {word: row for row, word in enumerate(words)}
    cells = [
        (votes, rows[word], column)
        for column, listed in enumerate(stop_lists().values())
        for word, votes in listed.items()
        if word in rows
    ]
    votes, *places = np.array(cells, np.int32).reshape(-1, 3).T
    return csr_array((votes, places), (len(words), len(stop_lists())), np.float32)
