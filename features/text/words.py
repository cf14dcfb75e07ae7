"""Documents by their words: TF-IDF, projected on the directions of the topics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...geometry.directions import unit_rows
from ...geometry.distances import squared_lengths
from ...runtime.arrays import Floats, Mask, Matrix
from ...runtime.errors import DataError
from ...runtime.notes import option
from ...runtime.stored import require, require_shape
from .smoothing import check_map, smoothed, smoothing_map
from .tokens import count_words
from .topics import axes_for, topic_axes

_MOST_TERMS = 50_000  # the commonest; each is a row of the model's axes
_MOST_UNSHARED = 0.2  # of the documents; if more share no word with another, lone words count too


@dataclass(frozen=True)
class Words:
    """The vocabulary: each term, the word that shows it, its weight, and its row of `axes`."""

    terms: Sequence[str]
    names: Sequence[str]
    weights: Floats
    axes: Matrix
    smoothing: Matrix

    @classmethod
    def fit(
        cls, documents: Sequence[str], masses: Floats, column: str, k: int | None
    ) -> tuple["Words", Matrix, Mask]:
        """With what `encode` gives for these documents. One of weight 0 is not fitted."""
        counts, counted = count_words(documents), masses > 0
        matrix = counts.matrix if counted.all() else counts.matrix[counted]
        holders = np.bincount(matrix.indices, minlength=len(counts.terms))
        if not holders.any():
            raise DataError(
                f"Column {column!r} has no usable word: only blanks, signs or filler. "
                f"Name a column of text with {option('text')}."
            )
        has_words = np.diff(matrix.indptr) > 0
        unshared = (matrix @ (holders > 1).astype(np.float32) == 0)[has_words].mean()
        kept = np.flatnonzero(holders > (unshared <= _MOST_UNSHARED))
        kept = kept[np.argsort(-holders[kept], kind="stable")[:_MOST_TERMS]]
        weights = 1 + np.log((1 + has_words.sum()) / (1 + holders[kept]))
        terms, names = ([own[term] for term in kept.tolist()] for own in counts[1:])
        rows = _weighed(counts.matrix[:, kept], weights)
        axes = topic_axes(rows, masses, axes_for(k, len(has_words)))
        points, usable = _projected(rows, axes)
        smoothing = smoothing_map(points[usable & counted], k)
        return cls(terms, names, weights, axes, smoothing), smoothed(points, smoothing), usable

    @property
    def width(self) -> int:
        return int(self.axes.shape[1])

    def encode(self, documents: Sequence[str]) -> tuple[Matrix, Mask]:
        rows = _weighed(count_words(documents, self._columns).matrix, self.weights)
        points, usable = _projected(rows, self.axes)
        return smoothed(points, self.smoothing), usable

    def refitter(self, documents: Sequence[str], k: int) -> Callable[[Floats], Matrix]:
        counts = _weighed(count_words(documents, self._columns).matrix, self.weights)

        def refit(masses: Floats) -> Matrix:
            points = _projected(counts, topic_axes(counts, masses, self.width))[0]
            return smoothed(points, smoothing_map(points[masses > 0], k))

        return refit

    def decode(self, centers: Floats) -> Floats:
        """The TF-IDF rows of length 1 that come nearest to giving these points."""
        axes = self.axes.astype(np.float64)
        return unit_rows((centers / squared_lengths(axes.T)) @ axes.T)

    def describe(self) -> list[str]:
        return [f"their words ({len(self.terms):,} in the vocabulary)"]

    def check(self) -> None:
        require_shape(self.weights, (len(self.terms),), "the vocabulary")
        require_shape(self.axes, (len(self.terms), self.axes.shape[-1]), "the vocabulary")
        check_map(self.smoothing, self.width)
        is_text = all(isinstance(word, str) for word in (*self.terms, *self.names))
        is_whole = len(self.names) == len(set(self.terms)) == len(self.terms)
        is_sound = self.weights.min() > 0 and self.axes.dtype == np.float32
        require(is_text and is_whole and is_sound, "its vocabulary is wrong")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}


def _weighed(counts: Any, weights: Floats) -> Any:
    """Rows of length 1, in which a repeated word counts by its logarithm. Overwrites `counts`."""
    counts.sort_indices()
    values = (1 + np.log(counts.data)) * weights[counts.indices]
    rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
    counts.data[:] = values / np.sqrt(np.bincount(rows, values**2))[rows]
    return counts


def _projected(weighed: Any, axes: Matrix) -> tuple[Matrix, Mask]:
    rows = unit_rows(weighed @ axes)
    return rows, np.asarray(rows.any(axis=1))
