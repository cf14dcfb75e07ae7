"""Count the words of documents in any script.

Bytes are cut at ASCII spaces and signs, which is quick. Each distinct piece then meets the full
rules: letter case, and other scripts' signs.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...runtime.arrays import Floats
from ...runtime.threads import row_blocks

_END = b"\xff"  # of a document: no UTF-8 holds this byte
_CUT = bytes(
    code if code > 127 or chr(code).isalnum() or code in b"+#" else 32 for code in range(256)
)
_HAN, _HIRAGANA = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af", "\u3041-\u309f"
_KATAKANA, _HANGUL = "\u30a1-\u30ff", "\uac00-\ud7a3"
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar and Khmer
_RUNS = (
    f"(?P<pairs>[{_HAN}]+|[{_HANGUL}]+)|(?P<triples>[{_HIRAGANA}]+|[{_UNSPACED}]+)|[{_KATAKANA}]+"
    f"|[^ +#{_HAN}{_HIRAGANA}{_KATAKANA}{_HANGUL}{_UNSPACED}]+(?:\\+\\+|#(?!\\w))?"
)
# Those of Latin, Greek and Cyrillic letters, and the optional vowels of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_STROKED = str.maketrans("\u00f8\u0142\u0111\u0131", "oldi")  # Unicode does not take these apart
_WORDS = range(2, 41)  # in letters; one names no topic, and more are a key or an address
ANY_LENGTH = range(1, 1 << 32)
_ARROW_BYTES = 500_000  # less is split in about the time that Arrow takes to load
_BLOCK = 20_000  # documents whose pieces are in memory at once


class Counts(NamedTuple):
    """Documents by terms, and for each term its commonest spelling."""

    matrix: Any
    terms: list[str]
    spellings: list[str]


def count_words(documents: Sequence[str], lengths: range = _WORDS) -> Counts:
    """The terms are words of these `lengths`, without their accents."""
    by_piece, pieces = _count_pieces(documents)
    words = [_words(piece, lengths) for piece in pieces]
    uses: defaultdict[str, float] = defaultdict(float)
    for own, used in zip(words, by_piece.sum(axis=0).tolist(), strict=True):
        for word in own:
            uses[word] += used
    spellings: dict[str, str] = {}
    for word in sorted(uses, key=uses.__getitem__, reverse=True):
        spellings.setdefault(folded(word), word)
    places = {term: column for column, term in enumerate(spellings)}
    columns = [[places[folded(word)] for word in own] for own in words]
    return Counts(summed(by_piece, columns, len(places)), list(places), list(spellings.values()))


class KnownColumns(dict[bytes, tuple[int, ...]]):
    """Counts under a fixed vocabulary. It remembers each piece, as most come again and again."""

    _MOST = 1 << 17

    def __init__(self, column_of: Callable[[str], int | None], width: int) -> None:
        self._column_of, self._width = column_of, width

    def __missing__(self, piece: bytes) -> tuple[int, ...]:
        columns = tuple(c for c in map(self._column_of, _words(piece)) if c is not None)
        if len(self) < self._MOST:
            self[piece] = columns
        return columns

    def count(self, documents: Sequence[str]) -> Any:
        by_piece, pieces = _count_pieces(documents)
        return summed(by_piece, list(map(self.__getitem__, pieces)), self._width)


def weighed(counts: Any, weights: Floats) -> Any:
    """Rows of length 1, in which a repeated word counts by its logarithm. Overwrites `counts`."""
    counts.sort_indices()
    values = (1 + np.log(counts.data)) * weights[counts.indices]
    rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
    counts.data[:] = values / np.sqrt(np.bincount(rows, values**2))[rows]
    return counts


def words_of(text: str, lengths: range = _WORDS) -> list[str]:
    """In their order, and in lower case."""
    pieces = text.encode(errors="replace").translate(_CUT).lower().split()
    return [word for piece in pieces for word in _words(piece, lengths)]


def folded(word: str) -> str:
    """Without accents, as many people type it."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def is_fragment(word: str) -> bool:
    """Whether it is a run of one script that has no spaces, and so may be part of a word."""
    if word.isascii():
        return False
    return (run := _runs().fullmatch(word)) is not None and run.lastgroup is not None


def _count_pieces(documents: Sequence[str]) -> tuple[Any, list[bytes]]:
    pieces: defaultdict[bytes, int] = defaultdict(count(1).__next__, {_END: 0})
    found = []
    for at in row_blocks(len(documents), 1, _BLOCK):
        text = b" \xff ".join([cell.encode(errors="replace") for cell in [*documents[at], ""]])
        cut, places = _split(text.translate(_CUT).lower())
        found.append(np.fromiter(map(pieces.__getitem__, cut), np.int32, len(cut))[places])
    numbers = np.concatenate([np.zeros(0, np.int32), *found])
    starts = np.r_[0, np.flatnonzero(numbers == 0) + 1]
    ones = np.ones(len(numbers), np.float32)
    return csr_array((ones, numbers, starts), (len(documents), len(pieces))), list(pieces)


def _split(text: bytes) -> tuple[list[bytes], Any]:
    """Pieces, and the index that takes them in the text's order."""
    if len(text) < _ARROW_BYTES:
        return text.split(), slice(None)
    import pyarrow as pa
    from pyarrow import compute

    from ...tabular.arrow_arrays import viewed

    # Arrow lists each piece once, and lets other threads run meanwhile.
    buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int64)), pa.py_buffer(text)]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
    coded = compute.split_pattern(whole, " ").values.dictionary_encode()
    return coded.dictionary.to_pylist(), viewed(coded.indices)


def summed(by_piece: Any, columns: Sequence[Sequence[int]], width: int) -> Any:
    """The counts by column, where each piece adds to its own `columns`."""
    starts = np.r_[0, np.fromiter(map(len, columns), np.intp, len(columns)).cumsum()]
    indices = np.fromiter(chain.from_iterable(columns), np.int32, starts[-1])
    ones = np.ones(len(indices), np.float32)
    matrix = by_piece @ csr_array((ones, indices, starts), (len(columns), width))
    matrix.sort_indices()
    return matrix


def _words(piece: bytes, lengths: range = _WORDS) -> list[str]:
    """In scripts without spaces, overlapping runs of two or three characters stand for words."""
    text = piece.decode(errors="ignore")
    if piece.isalnum() or not text:
        return [text] * (len(text) in lengths)
    plain, words = "".join(map(_letter, unicodedata.normalize("NFKC", text).lower())), []
    for run in _runs().finditer(plain):
        word, size = run[0], {"pairs": 2, "triples": 3, None: 0}[run.lastgroup]
        if size:
            starts = range(max(len(word) - size + 1, size == 2 or 1 in lengths))
            words += [word[at : at + size] for at in starts]
        elif len(word) in lengths:
            words.append(word)
    return words


@cache
def _runs() -> re.Pattern[str]:
    return re.compile(_RUNS)  # which takes milliseconds


@cache
def _letter(char: str) -> str:
    """Marks count, as the vowels of Indian scripts are such. Anything else is a space."""
    return char if unicodedata.category(char)[0] in "LMN" or char in "+#" else " "
