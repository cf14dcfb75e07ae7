"""From a fit to the conditions of each cluster's rule and name, by way of a sample."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.groups import any_rows, thinned
from ...kinds.category import OneHot
from ...kinds.place import Place
from ...kmeans.dataset import Sample
from ...runtime.arrays import Indices, Mask, Matrix
from ...tabular.table import Table
from ..fit import Fit
from .bins import Bins, cut, knot_rows
from .conditions import Condition, has_sql, in_sql, in_words
from .rule_counts import columns_of
from .rule_search import Examples, best_conditions
from .sums import cells_of

Conditions = dict[int, tuple[Condition, ...]]  # by cluster

_PAIRS = 1 << 15  # of a cluster and a row, which take a few milliseconds
_BACKGROUND = (200, 4000)  # rows; more add under 0.01 of F1
_FEWEST_EACH = 30  # rows of a small cluster; fewer would miss its range
_MANY = 50  # clusters; three conditions say little of each of more, so less effort goes into them
_COLUMNS, _ROUNDS = (32, 6), (2, 1)  # for few clusters, and for many
_MOST_RULES = 1000  # for the largest clusters; counting each takes a look at all rows
_MOST_BINS, _BINS_FOR_MANY = 64, 128  # of one column, and of all together


@dataclass(frozen=True)
class RuleFinder:
    """The `meaningless` columns are in no condition. `shown` gives some labelled points."""

    fit: Fit
    shown: Callable[[], tuple[Sample, Indices]]
    meaningless: Collection[int]

    def conditions(self, clusters: Indices, groups: Indices | None = None) -> Conditions:
        """Of the ascending `clusters`, or of groups with those numbers."""
        searched = clusters[self._has_rule[clusters]] if groups is None else clusters
        return dict.fromkeys(clusters.tolist(), ()) | self._search(self._columns, searched, groups)

    def for_sql(self, found: Conditions) -> Conditions:
        """The same, found again without the columns that SQL cannot read where they have any."""
        head = self.fit.head
        columns = [column for column in self._columns if has_sql(head.kind(head.columns[column]))]
        again = [c for c, rule in found.items() if any(own.column not in columns for own in rule)]
        return found | self._search(columns, np.array(again), None)

    def where(self, conditions: tuple[Condition, ...]) -> str:
        return " AND ".join(in_sql(condition, self._sample[0]) for condition in conditions)

    def words(self, conditions: tuple[Condition, ...]) -> str:
        return in_words(conditions, self._sample[0], self._compass) if conditions else ""

    def _search(self, columns: list[int], clusters: Indices, groups: Indices | None) -> Conditions:
        if not (columns and len(clusters)):
            return dict.fromkeys(clusters.tolist(), ())
        examples, sizes = self._sample[1], self.fit.sizes
        if groups is not None:
            examples = examples._replace(labels=np.append(groups, -1)[examples.labels])
            sizes = np.bincount(groups, sizes).astype(np.int64)
        bins = [self._bins[column][0] for column in columns]
        found = best_conditions(
            bins, examples, clusters, sizes[clusters], _ROUNDS[self.fit.k > _MANY]
        )
        return {
            cluster: tuple(self._condition(columns[at], allowed) for at, allowed in own)
            for cluster, own in zip(clusters.tolist(), found, strict=True)
        }

    def _condition(self, column: int, allowed: Mask) -> Condition:
        bins, is_flag = self._bins[column]
        if not bins.is_category:
            is_above = not allowed[0]
            threshold = float(f"{bins.marks[int((allowed == is_above).argmax()) - 1]:.15g}")
            return Condition(column, is_above, threshold, is_flag=is_flag)
        allowed = allowed[: len(bins.marks)]
        is_negated = bool(2 * allowed.sum() > len(allowed))
        return Condition(
            column, is_negated, codes=tuple(bins.marks[allowed != is_negated].tolist())
        )

    @cached_property
    def _has_rule(self) -> Mask:
        return np.argsort(-self.fit.sizes, kind="stable").argsort() < _MOST_RULES

    @cached_property
    def _bins(self) -> dict[int, tuple[Bins, bool]]:
        """By column, with whether it is a flag."""
        (table, examples), count = self._sample, _MOST_BINS
        if self.fit.k > _MANY:
            count = min(count, _BINS_FOR_MANY // len(self._columns))
        clusters = knot_rows(examples.labels, count)

        def binned(column: int, values: Matrix) -> tuple[Bins, bool]:
            is_flag = bool(((values == 0) | (values == 1) | np.isnan(values)).all())
            return cut(values, table.kind(table.columns[column]), clusters, count), is_flag

        values = columns_of(cells_of(table, self.fit.model.space, {}), self._columns)
        return {c: binned(c, own) for c, own in zip(self._columns, values, strict=True)}

    @cached_property
    def _sample(self) -> tuple[Table, Examples]:
        """Rows from all over the table, and further ones of the clusters that have few of those."""
        fit, source = self.fit, self.fit.prepared.source
        pairs = max(_PAIRS, source.rows // 32)
        rows = background = any_rows(source.rows, int(np.clip(pairs // fit.k, *_BACKGROUND)))
        lacking = np.minimum(fit.sizes, _FEWEST_EACH) - fit.sizes * len(rows) / source.rows
        if (is_lacking := (lacking > 0) & self._has_rule).any():
            sample, labels = self.shown()
            quotas = np.where(is_lacking, _FEWEST_EACH, 0.0)
            more = thinned(labels, quotas, np.bincount(labels, minlength=fit.k))
            rows = np.union1d(rows, sample.numbers(more))
        table = source.take(rows)
        labels = (
            fit.labels[rows] if fit.prepared.is_whole else fit.model.assign(table.values).labels
        )
        return table, Examples(labels, rows.searchsorted(background), source.rows)

    @cached_property
    def _columns(self) -> list[int]:
        """Of too many, the clusters take turns to pick the one in which they stand out most."""
        fit, most = self.fit, _COLUMNS[self.fit.k > _MANY]
        if not (fit.k and fit.model.space.encoders) or (fit.graph and fit.graph.network):
            return []
        usable = np.setdiff1d(np.arange(len(fit.columns)), list(self.meaningless))
        if len(usable) <= most:
            return list(usable.tolist())
        largest = np.argsort(-fit.sizes, kind="stable")[:most]
        centers, shares = fit.model.centers, fit.sizes / fit.sizes.sum()
        offsets = np.abs(centers[largest] - shares @ centers)
        gaps, start = np.zeros((len(largest), len(fit.columns))), 0
        for encoder in fit.model.space.encoders:
            own = offsets[:, start : (start := start + encoder.width)]
            is_one = isinstance(encoder, OneHot | Place)
            gaps[:, encoder.inputs] = own.max(axis=1, keepdims=True) if is_one else own
        gaps, chosen = gaps[:, usable], []
        for turn in range(most):
            chosen.append(best := gaps[turn % len(gaps)].argmax())
            gaps[:, best] = -1
        return sorted(usable[chosen].tolist())

    @cached_property
    def _compass(self) -> dict[int, int]:
        """Of several places, "north" could mean any."""
        places = [own for own in self.fit.model.space.encoders if isinstance(own, Place)]
        return {int(c): axis for axis, c in enumerate(places[0].inputs)} if len(places) == 1 else {}
