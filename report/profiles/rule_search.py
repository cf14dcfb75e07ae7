"""The conditions that best pick out each cluster's rows, found for many clusters at once.

A rule grows by FOIL's information gain (Quinlan 1990). Each of its conditions is then chosen again
beside the others, or dropped, for the best F1: the harmonic mean of precision and recall.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Indices, Mask
from ...runtime.threads import row_blocks
from .bins import Bins

_CONDITIONS = 3
_CONDITION_COST = 0.02  # of the score; a condition that adds less mostly fits chance


class Examples(NamedTuple):
    """A sample's `labels`, and its `background`: rows drawn evenly from all `rows` of the table."""

    labels: Indices
    background: Indices
    rows: int


def best_conditions(
    columns: Sequence[Bins], examples: Examples, clusters: Indices, sizes: Indices, rounds: int
) -> Iterator[list[tuple[int, Mask]]]:
    """For each of the ascending `clusters`, each condition's column and the bins that it allows.

    `sizes` are those clusters' rows in the whole table. Each condition is chosen `rounds` times.
    """
    cells = len(columns) * (len(examples.background) + 4 * len(columns[0].costs))
    for at in row_blocks(len(clusters), cells, 1 << 18):
        search = _Search(columns, examples, clusters[at], sizes[at])
        for turn in range(rounds * _CONDITIONS):
            search.choose(turn % _CONDITIONS, grows=turn < _CONDITIONS - 1)
        for chosen, allowed in zip(
            search.chosen.T.tolist(), search.allowed.swapaxes(0, 1), strict=True
        ):
            yield [
                (column, bins) for column, bins in zip(chosen, allowed, strict=True) if not bins[-1]
            ]


class _Search:
    """It works on pairs of a cluster and a row: its own rows, and the others of the background."""

    def __init__(
        self, columns: Sequence[Bins], examples: Examples, clusters: Indices, sizes: Indices
    ) -> None:
        k, (labels, background, rows) = len(clusters), examples
        self.worth = 1 - np.array([column.costs for column in columns])  # (width, bins)
        width, count = self.worth.shape
        self.categories = np.flatnonzero([column.is_category for column in columns])
        self.values = np.array([len(column.marks) for column in columns])[self.categories, None]
        self.codes = np.column_stack([column.codes for column in columns])
        self.cells = self.codes + np.arange(width) * count

        own = np.flatnonzero(np.isin(labels, clusters))
        owners = clusters.searchsorted(labels[own])
        rivals, others = np.nonzero(labels[background] != clusters[:, None])
        self.rows, self.clusters = np.r_[own, background[others]], np.r_[owners, rivals]
        self.starts = np.r_[owners, rivals + k] * self.worth.size

        # What each sampled row stands for. Where the background is only a sample, half a row more
        # lies everywhere, so that a rule with no false hit still gains from being tight.
        self.sizes, self.other_weight = sizes[:, None, None], rows / len(background)
        self.own_weight = self.sizes / np.bincount(owners, minlength=k).clip(1)[:, None, None]
        spread = np.bincount(self.cells[background].ravel(), minlength=self.worth.size)
        self.unseen = spread.reshape(width, count) / len(background) * (self.other_weight - 1) / 2

        self.chosen = np.zeros((_CONDITIONS, k), np.intp)
        self.allowed = np.ones((_CONDITIONS, k, count), bool)  # with blanks, there is no condition
        self.meets = np.ones((_CONDITIONS, len(self.rows)), bool)

    @np.errstate(all="ignore")
    def choose(self, slot: int, grows: bool) -> None:
        """The best condition, or none, beside those in the other slots."""
        hits, misses = self._counts(self.meets[slot - 1] & self.meets[slot - 2])
        (k, width, count), each = hits.shape, np.arange(len(hits))
        order = np.broadcast_to(np.arange(count), hits.shape).copy()
        if len(self.categories):  # the best set of values is a run in order of precision
            own = slice(None), self.categories
            precisions = hits[own] / (hits[own] + misses[own] + 1e-9)
            precisions[:, np.arange(count) >= self.values] = -1
            order[own] = np.argsort(-precisions, axis=2, kind="stable")
            hits[own], misses[own] = (
                np.take_along_axis(c[own], order[own], 2) for c in (hits, misses)
            )
        hits, selected = hits.cumsum(axis=2), (hits + misses).cumsum(axis=2)
        all_hits, all_selected = hits[:, :1, -1:], selected[:, :1, -1:]

        def score(hits: Floats, selected: Floats) -> Any:
            if grows:
                return hits * np.log((hits + 1e-9) / (selected + 1e-9) * (all_selected / all_hits))
            return hits / (selected + self.sizes)

        below = hits[..., :-1], selected[..., :-1]
        above = hits[..., -2:-1] - below[0], selected[..., -2:-1] - below[1]
        scores = np.stack([score(*below), score(*above)], axis=1) * self.worth[:, :-1]
        scores[:, 1, self.categories] = 0
        best = scores.reshape(k, -1).argmax(axis=1)
        is_above, column, last = np.unravel_index(best, (2, width, count - 1))
        allowed = (order[each, column].argsort(axis=1) <= last[:, None]) ^ (is_above[:, None] == 1)
        allowed[:, -1] = False
        gains = scores.reshape(k, -1)[each, best] * (1 - _CONDITION_COST)
        allowed[~(gains > score(all_hits, all_selected).ravel() + 1e-9)] = True
        self.chosen[slot], self.allowed[slot] = column, allowed
        self.meets[slot] = allowed[self.clusters, self.codes[self.rows, column[self.clusters]]]

    def _counts(self, pairs: Mask) -> tuple[Floats, Floats]:
        """The cluster's rows and the other rows in each bin, as (clusters, width, bins)."""
        cells = self.cells[self.rows[pairs]]
        cells += self.starts[pairs, None]
        counts = np.bincount(cells.ravel(), minlength=2 * len(self.sizes) * self.worth.size)
        own, others = counts.reshape(2, -1, *self.worth.shape)
        return own * self.own_weight, others * self.other_weight + self.unseen
