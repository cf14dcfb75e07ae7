"""A number for each distinct value of a column, the same in every block."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...kinds.category import Category
from ...kinds.cells import BLANK_MARKS
from ...runtime.arrays import Indices
from ..arrow_arrays import arrow_strings, as_arrow, viewed
from ..texts import Texts

_MIX = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing
_MASKS = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)  # by bytes kept


class _Index:
    """Numbers fingerprints from 0. Arrow groups the new ones, and a hash table keeps them.

    Arrow's own tables last one call, so they would hash all known keys again for each block.
    """

    def __init__(self) -> None:
        self._count, self._bits = 0, 0
        self._prints = np.zeros(0, np.uint64)  # by number, with room for more
        self._slots = np.zeros(0, np.int32)  # a number or -1, by linear probing
        self._make_room(1)

    def numbers(self, prints: NDArray[np.uint64]) -> tuple[Indices, Indices]:
        """That of each, and where each new one first occurs."""
        slots = self._homes(prints)
        found = self._slots.take(slots)
        rows = np.flatnonzero((self._prints.take(found) != prints) & (found >= 0))
        while len(rows):
            slots[rows] = (slots[rows] + 1) % len(self._slots)
            found[rows] = own = self._slots.take(slots[rows])
            rows = rows[(self._prints.take(own) != prints[rows]) & (own >= 0)]
        if not len(rows := np.flatnonzero(found < 0)):
            return found, rows
        grouped = as_arrow(prints[rows]).dictionary_encode()
        codes, new = viewed(grouped.indices), viewed(grouped.dictionary)
        found[rows] = self._count + codes
        self._make_room(self._count + len(new))
        self._prints[self._count : self._count + len(new)] = new
        self._insert(self._count, self._count + len(new))
        return found, rows[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0]

    def _homes(self, prints: NDArray[np.uint64]) -> Indices:
        return (prints >> np.uint64(64 - self._bits)).view(np.int64)

    def _make_room(self, count: int) -> None:
        if count > len(self._prints):
            self._prints = np.resize(self._prints, 2 ** count.bit_length())
            self._bits = count.bit_length() + 2  # a quarter full at most, so that few probes go on
            self._slots = np.full(2**self._bits, -1, np.int32)
            self._insert(0, self._count)

    def _insert(self, start: int, stop: int) -> None:
        numbers, slots = np.arange(start, stop), self._homes(self._prints[start:stop])
        while len(numbers):
            is_free = self._slots[slots] < 0
            self._slots[slots[is_free]] = numbers[is_free]
            lost = self._slots[slots] != numbers
            numbers, slots = numbers[lost], (slots[lost] + 1) % len(self._slots)
        self._count = stop


class Numbering:
    """Numbers a column's values from 1, whatever their padding. A blank has 0."""

    def __init__(self, kind: Category, na: Collection[str], ignores_case: bool) -> None:
        marks = sorted({*na, *(mark.lower() for mark in BLANK_MARKS)})
        blanks = [m for m, code in zip(marks, kind.parse(marks, na), strict=True) if code != code]
        self._blanks, self._ignores_case = arrow_strings(blanks), ignores_case
        self._written = arrow_strings([""])  # each spelling so far
        self._index = _Index()
        self._index.numbers(fingerprints(self._written))
        self._numbers: Indices = np.zeros(1, np.int32)  # of those
        self._firsts: Indices | None = None  # each number's first spelling, unless all are distinct

    def __len__(self) -> int:
        return len(self._written if self._firsts is None else self._firsts)

    @property
    def spellings(self) -> Any:
        """By number."""
        own = self._written if self._firsts is None else self._written.take(as_arrow(self._firsts))
        return pc.utf8_trim_whitespace(own)

    def __call__(self, blocks: Sequence[Texts]) -> Indices:
        """The number of each row."""
        known, new, numbers = len(self._written), [], []
        for texts in blocks:
            strings = strings_of(texts)
            own, firsts = self._index.numbers(fingerprints(strings))
            new.append(strings.take(as_arrow(firsts)))
            numbers.append(own.take(texts.codes))
        if any(map(len, new)):
            self._written = pa.concat_arrays([self._written, *new])
            self._number(known)
        rows = np.concatenate(numbers)
        return rows if self._firsts is None else self._numbers.take(rows)

    def _number(self, known: int) -> None:
        new = self._written[known:]
        trimmed = pc.utf8_trim_whitespace(new)
        is_clean = trimmed.equals(new) and not self._are_blank(trimmed).any()
        if is_clean and self._firsts is None and not self._ignores_case:
            return
        words = pc.utf8_trim_whitespace(self._written)
        is_filled = ~self._are_blank(words)
        if self._ignores_case:  # as a category does
            words = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(words, "NFKC")), ".")
        codes = viewed(words.dictionary_encode().indices) * is_filled
        _, self._firsts, self._numbers = np.unique(codes, return_index=True, return_inverse=True)

    def _are_blank(self, words: Any) -> NDArray[np.bool_]:
        found: Indices = viewed(pc.is_in(pc.utf8_lower(words), self._blanks).cast(pa.int8()))
        return found > 0


def strings_of(texts: Texts) -> Any:
    """A block's spellings as an Arrow array, without Python's strings where it came as one."""
    array = getattr(texts.spellings, "array", None)
    if array is not None and not pa.types.is_nested(array.type):
        try:
            whole = array.cast(pa.int64()) if pa.types.is_floating(array.type) else array
            strings = whole.cast(pa.string())
            return pc.coalesce(strings, arrow_strings([""])[0]) if strings.null_count else strings
        except pa.ArrowException:  # fractions, or bytes that are no UTF-8
            pass
    return arrow_strings(texts.spellings)


def fingerprints(strings: Any) -> NDArray[np.uint64]:
    """64 bits for each string, which stand for it.

    Among ten million keys, two share them about once in 400,000 logs.
    """
    _, offsets, data = strings.buffers()
    ends = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    padded = np.zeros(ends[-1] + 8, np.uint8)
    padded[:-8] = np.frombuffer(data or b"", np.uint8, ends[-1])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))  # one starts at each byte
    starts, left = ends[:-1], np.diff(ends)
    found, rows = left.astype(np.uint64) * _MIX, np.arange(len(left))
    while len(rows):
        at = slice(None) if len(rows) == len(found) else rows
        mixed = found[at] ^ (words[starts] & _MASKS.take(left, mode="clip"))
        for _ in range(2):
            mixed *= _MIX
            mixed ^= mixed >> np.uint64(32)
        found[at], goes_on = mixed, left > 8
        rows, starts, left = rows[goes_on], starts[goes_on] + 8, left[goes_on] - 8
    return found
