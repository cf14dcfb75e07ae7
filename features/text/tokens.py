"""Count the words of documents in any script.

Bytes are cut at ASCII spaces and signs, which is quick. Each distinct piece then meets the full
rules: letter case, other scripts' signs, filler and endings.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...runtime.threads import row_blocks
from .filler import FILLER

_END = b"\xff"  # of a document: no UTF-8 holds this byte
_CUT = bytes(
    code if code > 127 or chr(code).isalnum() or code in b"+#" else 32 for code in range(256)
)
_HAN, _HIRAGANA = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af", "\u3041-\u309f"
_KATAKANA, _HANGUL = "\u30a1-\u30ff", "\uac00-\ud7a3"
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar and Khmer
_RUNS = re.compile(
    f"(?P<pairs>[{_HAN}]+|[{_HANGUL}]+)|(?P<triples>[{_HIRAGANA}]+|[{_UNSPACED}]+)|[{_KATAKANA}]+"
    f"|[^ +#{_HAN}{_HIRAGANA}{_KATAKANA}{_HANGUL}{_UNSPACED}]+(?:\\+\\+|#(?!\\w))?"
)
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|y|ings?|(?<!e)ed|es|e|(?<![siu])s)$")
_LONGEST = 40  # a longer run is a key or an address, not a word
_BLOCK = 20_000  # documents whose pieces are in memory at once


class Counts(NamedTuple):
    """Documents by terms, and for each term the commonest word that has it."""

    matrix: Any
    terms: list[str]
    spellings: list[str]


def count_words(documents: Sequence[str], known: Mapping[str, int] | None = None) -> Counts:
    """With `known` terms and their columns, just those count, and no term is returned."""
    pieces: defaultdict[bytes, int] = defaultdict(count(1).__next__, {_END: 0})
    found = []
    for at in row_blocks(len(documents), 1, _BLOCK):
        text = b" \xff ".join([cell.encode(errors="replace") for cell in [*documents[at], ""]])
        cut = text.translate(_CUT).lower().split()
        found.append(np.fromiter(map(pieces.__getitem__, cut), np.int32, len(cut)))
    numbers = np.concatenate([np.zeros(0, np.int32), *found])
    starts = np.r_[0, np.flatnonzero(numbers == 0) + 1]
    by_piece = csr_array(
        (np.ones(len(numbers), np.float32), numbers, starts), (len(documents), len(pieces))
    )

    found_terms = list(map(_terms, pieces))
    rows = np.arange(len(pieces)).repeat(list(map(len, found_terms)))
    pairs = list(chain.from_iterable(found_terms))
    terms = known or {}
    best: dict[str, tuple[int, str]] = {}
    if known is None:
        uses = np.bincount(numbers, minlength=len(pieces))[rows].tolist()
        for (term, word), used in zip(pairs, uses, strict=True):
            best[term] = max(best.get(term, (0, "")), (used, word))
        terms = {term: column for column, term in enumerate(best)}
    columns = np.array([terms.get(term, -1) for term, _ in pairs], np.intp)
    rows, columns, shape = rows[columns >= 0], columns[columns >= 0], (len(pieces), len(terms))
    matrix = by_piece @ csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
    matrix.sort_indices()
    return Counts(matrix, list(best), [word for _, word in best.values()])


def is_fragment(word: str) -> bool:
    """Whether it is a run of one script that has no spaces, and so may be part of a word."""
    return (run := _RUNS.fullmatch(word)) is not None and run.lastgroup is not None


@lru_cache(1 << 17)  # each block of a long input meets mostly the same pieces
def _terms(piece: bytes) -> tuple[tuple[str, str], ...]:
    """Each with the word that it came from."""
    return tuple((_stem(word), word) for word in _words(piece.decode(errors="ignore")))


def _words(piece: str) -> Iterator[str]:
    """In scripts without spaces, overlapping runs of two or three characters stand for words."""
    if piece.isascii() and piece.isalnum():
        if 1 < len(piece) <= _LONGEST and piece not in FILLER:
            yield piece
        return
    plain = "".join(map(_letter, unicodedata.normalize("NFKC", piece).lower()))
    for run in _RUNS.finditer(plain):
        word, size = run[0], {"pairs": 2, "triples": 3, None: 0}[run.lastgroup]
        if size:
            parts = [word[at : at + size] for at in range(max(len(word) - size + 1, size == 2))]
        else:
            parts = [word] * (1 < len(word) <= _LONGEST)
        yield from (part for part in parts if part not in FILLER)


@cache
def _letter(char: str) -> str:
    """Marks count, as the vowels of Indian scripts are such. Anything else is a space."""
    return char if unicodedata.category(char)[0] in "LMN" or char in "+#" else " "


def _stem(word: str) -> str:
    """Without the commonest English endings, so that charge, charges and charged are one term."""
    stem = _ENDING.sub("", word)
    is_doubled = len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] in "bglmnprt"
    return stem[:-1] if is_doubled else stem
