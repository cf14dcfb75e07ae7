"""Documents by their words: TF-IDF, projected on the directions of the topics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ...geometry.directions import unit_rows
from ...geometry.distances import squared_lengths
from ...runtime.arrays import Floats, Mask, Matrix
from ...runtime.errors import DataError
from ...runtime.notes import option
from ...runtime.stored import require, require_shape
from .smoothing import check_map, smoothed, smoothing_map
from .terms import count_terms, stem
from .tokens import KnownColumns, folded, weighed
from .topics import axes_for, topic_axes

_MOST_TERMS = 50_000  # the commonest; each is a row of the model's axes
_MOST_UNSHARED = 0.2  # of the documents; if more share no word with another, lone words count too


@dataclass(frozen=True)
class Words:
    """The vocabulary: each term, the word that shows it, its weight, and its row of `axes`.

    A word's term is its stem in the first of the `languages`, unless it is among the `exceptions`.
    A model of format 2 has no languages.
    """

    terms: Sequence[str]
    names: Sequence[str]
    weights: Floats
    axes: Matrix
    smoothing: Matrix
    languages: Sequence[str] = ()
    exceptions: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def fit(
        cls, documents: Sequence[str], masses: Floats, k: int | None, ignored: Sequence[str] = ()
    ) -> tuple["Words", Matrix, Mask]:
        """With what `vectors` gives for these documents. One of weight 0 is not fitted."""
        (counts, languages, by_word), counted = count_terms(documents, ignored), masses > 0
        matrix = counts.matrix if counted.all() else counts.matrix[counted]
        holders = np.bincount(matrix.indices, minlength=len(counts.terms))
        if not holders.any():
            raise DataError(
                "The texts have no usable word: only blanks, signs or stop words. "
                f"Name a column of text with {option('text')}."
            )
        has_words = np.diff(matrix.indptr) > 0
        unshared = (matrix @ (holders > 1).astype(np.float32) == 0)[has_words].mean()
        is_heavy = masses[counted] >= 2 * np.median(masses[counted])  # and so as good as two
        is_shared = holders + matrix.T @ is_heavy.astype(np.float32) > 1
        kept = np.flatnonzero(is_shared if unshared <= _MOST_UNSHARED else holders)
        kept = kept[np.argsort(-holders[kept], kind="stable")[:_MOST_TERMS]]
        weights = 1 + np.log((1 + has_words.sum()) / (1 + holders[kept]))
        terms, names = ([own[term] for term in kept.tolist()] for own in counts[1:])
        rows = weighed(counts.matrix[:, kept], weights)
        axes = topic_axes(rows, masses, axes_for(k, len(has_words)))
        vectors = rows @ axes
        usable = vectors.any(axis=1)
        counted &= usable
        smoothing = smoothing_map(unit_rows(vectors[counted]), k, masses[counted])
        exceptions = _exceptions(by_word, set(terms), languages[0])
        return cls(terms, names, weights, axes, smoothing, languages, exceptions), vectors, usable

    @property
    def width(self) -> int:
        return int(self.axes.shape[1])

    def vectors(self, documents: Sequence[str]) -> tuple[Matrix, Mask]:
        vectors = weighed(self._columns.count(documents), self.weights) @ self.axes
        return vectors, vectors.any(axis=1)

    def points(self, vectors: Matrix) -> Matrix:
        return smoothed(unit_rows(vectors), self.smoothing)

    def refitter(self, documents: Sequence[str], k: int) -> Callable[[Floats], Matrix]:
        counts = weighed(self._columns.count(documents), self.weights)

        def refit(masses: Floats) -> Matrix:
            points = unit_rows(counts @ topic_axes(counts, masses, self.width))
            return smoothed(points, smoothing_map(points[masses > 0], k))

        return refit

    def decode(self, centers: Floats) -> Floats:
        """The TF-IDF rows of length 1 that come nearest to giving these points."""
        axes = self.axes.astype(np.float64)
        return unit_rows((centers / squared_lengths(axes.T)) @ axes.T)

    def describe(self) -> list[str]:
        languages = ", ".join(map(str.title, self.languages))
        return [f"their words ({languages}; {len(self.terms):,} in the vocabulary)"]

    def check(self) -> None:
        require_shape(self.weights, (len(self.terms),), "the vocabulary")
        require_shape(self.axes, (len(self.terms), self.axes.shape[-1]), "the vocabulary")
        check_map(self.smoothing, self.width)
        words = *self.terms, *self.names, *self.languages, *self.exceptions.values()
        is_text = all(isinstance(word, str) for word in words)
        is_whole = len(self.names) == len(set(self.terms)) == len(self.terms)
        is_sound = self.weights.min() > 0 and self.axes.dtype == np.float32
        require(is_text and is_whole and is_sound, "its vocabulary is wrong")

    @cached_property
    def _columns(self) -> KnownColumns:
        columns = {term: column for column, term in enumerate(self.terms)}
        if not self.languages:
            return KnownColumns(partial(_format2_column, columns), len(columns))
        return KnownColumns(
            partial(_column, columns, self.exceptions, self.languages[0]), len(columns)
        )


def _exceptions(by_word: Mapping[str, str], terms: set[str], language: str) -> dict[str, str]:
    """The words whose stems in this language would not give their places in the vocabulary."""
    return {
        word: term if term in terms else ""
        for word, term in by_word.items()
        if (usual := stem(word, language)) != term and (term in terms or usual in terms)
    }


def _column(
    columns: Mapping[str, int], exceptions: Mapping[str, str], language: str, word: str
) -> int | None:
    word = folded(word)
    return columns.get(exceptions[word] if word in exceptions else stem(word, language))


def _format2_column(columns: Mapping[str, int], word: str) -> int | None:
    from .format2 import format2_term

    return columns.get(format2_term(word))
