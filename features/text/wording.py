"""Documents by their exact wording, for a distance that the user gives: TF-IDF of all words.

Topics would make different texts seem the same. Each word instead gets random signs from its hash,
which keeps any 1 - similarity to about 6% of itself (Achlioptas 2003), and serves new words too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import shake_128

import numpy as np

from ...geometry.directions import unit_rows
from ...runtime.arrays import Floats, Mask, Matrix
from ...runtime.stored import require
from ...runtime.threads import parallel_map, row_blocks
from .tokens import ANY_LENGTH, count_words, folded, weighed, words_of

_WIDTH = 512  # the error falls as the root of this
_BLOCK = 4000  # documents, whose words' signs are in memory at once


@dataclass(frozen=True)
class Wording:
    """`holders` counts the fitted `documents` that have a word, where that is more than one."""

    documents: int
    holders: Mapping[str, int]
    ignored: Sequence[str] = ()

    width = _WIDTH

    @classmethod
    def fit(
        cls, documents: Sequence[str], masses: Floats, ignored: Sequence[str] = ()
    ) -> tuple["Wording", Matrix, Mask]:
        """With what `vectors` gives for these documents. One of weight 0 is not fitted."""
        counts = count_words(documents, ANY_LENGTH)
        holders = np.bincount(counts.matrix[masses > 0].indices, minlength=len(counts.terms))
        shared = {t: n for t, n in zip(counts.terms, holders.tolist(), strict=True) if n > 1}
        unwanted = sorted(set(map(folded, words_of(" ".join(ignored), ANY_LENGTH))))
        wording = cls(int(np.count_nonzero(masses)), shared, unwanted)
        return wording, *wording.vectors(documents)

    @property
    def names(self) -> list[str]:
        return [f"w_{column + 1}" for column in range(self.width)]

    def vectors(self, documents: Sequence[str]) -> tuple[Matrix, Mask]:
        vectors, ignored = np.zeros((len(documents), self.width), np.float32), set(self.ignored)

        def encode(at: slice) -> None:
            counts, terms, _ = count_words(documents[at], ANY_LENGTH)
            kept = [column for column, term in enumerate(terms) if term not in ignored]
            holders = np.array([self.holders.get(terms[column], 1) for column in kept])
            rows = counts[:, kept].astype(np.float64)  # so that the words' order rounds nothing
            rows = weighed(rows, 1 + np.log((1 + self.documents) / (1 + holders)))
            hashes = b"".join(shake_128(terms[c].encode()).digest(self.width // 8) for c in kept)
            bits = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(-1, self.width)
            vectors[at] = unit_rows(rows @ (bits - 0.5))

        parallel_map(encode, row_blocks(len(documents), 1, _BLOCK))
        return vectors, np.asarray(vectors.any(axis=1))

    def points(self, vectors: Matrix) -> Matrix:
        return vectors

    def refitter(self, documents: Sequence[str], k: int) -> Callable[[Floats], Matrix]:
        return lambda _: self.vectors(documents)[0]

    def decode(self, centers: Floats) -> Floats:
        return centers

    def describe(self) -> list[str]:
        return ["the words that they share"]

    def check(self) -> None:
        counts = [self.documents, *self.holders.values()]
        are_counts = all(type(count) is int and 0 < count <= self.documents for count in counts)
        require(are_counts and all(type(w) is str for w in self.ignored), "its vocabulary is wrong")
