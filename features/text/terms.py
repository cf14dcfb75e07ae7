"""From words to terms: Snowball's stem in the word's language, or nothing for a stop word."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import Stemmer
from scipy.sparse import csr_array

from ...geometry.groups import any_rows
from ...runtime.arrays import Indices, Mask
from .association import CHANCE, association
from .languages import SURE, find_languages, stop_lists
from .tokens import Counts, count_words, folded, summed, words_of

_JUDGED = 10_000  # texts that tell which listed words are a topic
_TELLING = 0.005  # of association; from 0 to 0.02 scores alike, and more loses short texts


class Terms(NamedTuple):
    """`by_word` has the term of each word without its accents, which is empty for a stop word."""

    counts: Counts
    languages: list[str]
    by_word: dict[str, str]


def count_terms(documents: Sequence[str], ignored: Sequence[str] = ()) -> Terms:
    """A word is of the language of most texts that hold it. `ignored` words go in all forms."""
    words = count_words(documents)
    languages, of_texts = find_languages(words)
    holders = words.matrix.sign().T @ (of_texts[:, None] == np.arange(len(languages)))
    own = [languages[at] for at in holders.argmax(axis=1).tolist()]
    terms = list(map(stem, words.spellings, own))
    lists = stop_lists()
    votes = np.array(
        [lists[name].get(word, 0) for word, name in zip(words.terms, own, strict=True)], np.intp
    )
    unwanted = {folded(word) for word in words_of(" ".join(ignored))}
    stems = {stem(word, language) for word in unwanted for language in languages}
    stems |= {term for word, term in zip(words.terms, terms, strict=True) if word in unwanted}
    is_stop = _are_stop_words(words, terms, votes).tolist()
    terms = [
        "" if stop or term in stems else term for term, stop in zip(terms, is_stop, strict=True)
    ]
    return Terms(_merged(words, terms), languages, dict(zip(words.terms, terms, strict=True)))


def stem(word: str, language: str) -> str:
    return folded(_stemmer(language)(word))


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    if language not in Stemmer.algorithms():
        return str
    stem_word: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    return stem_word


def _are_stop_words(words: Counts, terms: list[str], votes: Indices) -> Mask:
    """The words that only one list has are kept if their term tells about the rest of its texts."""
    is_stop = votes > 0
    if len(doubtful := np.flatnonzero(is_stop & (votes < SURE))):
        sample = words.matrix[any_rows(words.matrix.shape[0], _JUDGED)]
        kinds = np.unique([terms[word] for word in doubtful], return_inverse=True)[1]
        forms = csr_array((np.ones(len(kinds)), (np.arange(len(kinds)), kinds)))
        found, errors = association((sample[:, doubtful] @ forms).sign(), sample[:, ~is_stop])
        is_stop[doubtful] = (found - CHANCE * errors)[kinds] < _TELLING
    return is_stop


def _merged(words: Counts, terms: list[str]) -> Counts:
    """`words` come by falling use, so a term's first one spells it."""
    spellings: dict[str, str] = {}
    for term, spelling in zip(terms, words.spellings, strict=True):
        spellings.setdefault(term, spelling)
    spellings.pop("", None)
    places = {term: column for column, term in enumerate(spellings)}
    matrix = summed(words.matrix, [[places[term]] if term else [] for term in terms], len(places))
    return Counts(matrix, list(places), list(spellings.values()))
