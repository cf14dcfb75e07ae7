"""Each cluster's keywords and examples, from a sample of one column of prose."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...features.text.cleaning import Cleaning
from ...features.text.tokens import words_of
from ...geometry.distances import own_distances
from ...geometry.groups import members, thinned
from ...kmeans.dataset import Sample
from ...runtime.arrays import Indices
from ...tabular.table import Table
from ..fit import Fit
from .keywords import Keywords

_EXAMPLES = 3  # of each cluster; more show its range better, but crowd the report
_FEWEST_EACH = 200  # texts of a small cluster; fewer would give it keywords by chance
_CANDIDATES = 40  # distinct texts that may be examples; farther ones are hardly typical
_ALIKE = 0.6  # of the shorter text's words, above which two examples say the same


class ClusterTexts:
    """About `most` texts of the `shown` points, without their boilerplate."""

    def __init__(self, fit: Fit, shown: tuple[Sample, Indices], column: str, most: int) -> None:
        (sample, labels), options = shown, fit.prepared.options
        counts = np.bincount(labels, minlength=fit.k)
        kept = thinned(labels, np.maximum(counts * most / len(labels), _FEWEST_EACH), counts)
        self._fit, self._column, self._labels = fit, column, labels[kept]
        self._texts = self._cells(fit.prepared.source.take(sample.numbers(kept)))
        self._cleaning = fit.model.space.cleaning if column in fit.columns else None
        if self._cleaning:
            self._texts = self._cleaning.clean(self._texts)
        elif not options.raw:
            self._cleaning, self._texts, _ = Cleaning.fit(self._texts)
        self._keywords = Keywords(self._texts, options.stop_words)
        self._squares = own_distances(sample.points.rows[kept], fit.model.centers, self._labels)

    def keywords(
        self, chosen: Iterable[int], groups: Indices | None = None
    ) -> dict[int, list[str]]:
        """Of the `chosen` clusters, or of those chosen among the clusters' `groups`."""
        if groups is None:
            return self._keywords.of(self._labels, self._fit.sizes, chosen)
        return self._keywords.of(groups[self._labels], np.bincount(groups, self._fit.sizes), chosen)

    def examples(self, typical: Table, clusters: Sequence[int]) -> list[tuple[str, ...]]:
        """Each cluster's `typical` text, then the nearest to its center that say something else."""
        firsts, places = self._cells(typical), members(self._labels, self._fit.k)
        firsts = self._cleaning.clean(firsts) if self._cleaning else firsts
        found = []
        for first, cluster in zip(firsts, clusters, strict=True):
            nearest = places[cluster][np.argsort(self._squares[places[cluster]], kind="stable")]
            others = dict.fromkeys(map(self._texts.__getitem__, nearest.tolist()))
            found.append(_unlike([first, *list(others)[:_CANDIDATES]]))
        return found

    def _cells(self, table: Table) -> list[str]:
        cells = table.side[self._column] if self._column in table.side else table.values[:, 0]
        return list(cells.tolist())


def _unlike(texts: Sequence[str]) -> tuple[str, ...]:
    chosen: dict[str, set[str]] = {}
    for text in texts:
        words = set(words_of(text)) or {text.strip()}
        if all(len(words & own) <= _ALIKE * min(len(words), len(own)) for own in chosen.values()):
            chosen[text.strip()] = words
        if len(chosen) == _EXAMPLES:
            break
    return tuple(chosen)
