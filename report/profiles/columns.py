"""What a group of rows holds in each column: means, and the shares of categories."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from ...features.shapes import Shape
from ...geometry.groups import any_rows
from ...kinds.category import Category, OneHot
from ...kinds.kind import TEXT, Kind
from ...kinds.place import Place
from ...runtime.arrays import Floats, Indices
from ...tabular.per.plan import SPEND
from ...tabular.table import Table, sample_size
from ..fit import Fit
from ..wording import spelled
from .rule_counts import RuleCounter
from .rules import Conditions
from .sums import Measured, Summer, Sums, cells_of

OTHER = "(other)"


class Summary(NamedTuple):
    """Of one group. A category's column has no mean, but `shares` of its filled cells."""

    means: Floats  # (columns,)
    deviations: Floats  # (columns,)
    shares: dict[int, dict[str, float]]


@dataclass(frozen=True)
class ColumnSummaries:
    """The fit's columns, then the described ones, summed up for the `chosen` clusters.

    The same pass over the rows counts what the `rules` select.
    """

    fit: Fit
    chosen: Indices
    rules: Conditions

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.fit.columns[: self.used], *self._described)

    @property
    def used(self) -> int:
        """How many of the columns were clustered."""
        return 0 if self._head.is_text else len(self.fit.columns)

    @cached_property
    def overall(self) -> Summary:
        summary, fit = self._summary(reduce(add, self.measured.sums.values())), self.fit
        for place in self.places:
            middle = fit.model.space.restore(fit.sizes[None] @ fit.model.centers / fit.sizes.sum())
            summary.means[place.inputs] = middle[0, place.inputs]
        return summary

    def sums(self, cluster: int) -> Sums | None:
        return self.measured.sums.get(int(self._summer.groups[cluster]))

    def of(self, cluster: int) -> Summary:
        sums = self.sums(cluster)
        if sums is None:
            blank = np.full(len(self.names), np.nan)
            return Summary(blank, blank, {column: {} for column in self.overall.shares})
        summary = self._summary(sums)
        for place in self.places:  # a mean of longitudes is no place
            summary.means[place.inputs] = self._centers[cluster, place.inputs]
        return summary

    def differences(self, own: Summary) -> Floats:
        """From the overall means, and the short way round the Earth."""
        gaps, turns = own.means - self.overall.means, self._summer.longitudes
        gaps[turns] = (gaps[turns] + 180) % 360 - 180
        return gaps

    @cached_property
    def totalled(self) -> list[int]:
        """The described amounts, and those that were summed from a log."""
        log = self._head.rolled_up
        summed = {f"{name}_total" for name in (*log.plan.amounts, SPEND)} if log else set()
        return [
            column
            for column, name in enumerate(self.names)
            if (column >= self.used or name in summed) and self.kind(column).is_amount
        ]

    def spelled(self, column: int, means: Sequence[float]) -> list[str]:
        return spelled(self.kind(column), means, float(self.overall.deviations[column]))

    def kind(self, column: int) -> Kind:
        return self._head.kind(self.names[column])

    def is_flag(self, column: int) -> bool:
        """Whether it holds just 0 and 1, which are their own squares."""
        mean, deviation = self.overall.means[column], self.overall.deviations[column]
        return bool(0 < mean < 1 and abs(deviation**2 - mean * (1 - mean)) < 1e-9)

    @property
    def places(self) -> list[Place]:
        return [encoder for encoder in self.fit.model.space.encoders if isinstance(encoder, Place)]

    @property
    def categories(self) -> Sequence[OneHot]:
        return self._summer.categories

    def cells(self, table: Table) -> Floats:
        cells: Floats = cells_of(table, self.fit.model.space, self._described)
        return cells

    @property
    def _head(self) -> Table:
        return self.fit.prepared.source.head

    @cached_property
    def _described(self) -> dict[str, float]:
        """Those that are no prose, each with its code for a blank."""
        source, kinds = self.fit.prepared.source, self._head.kinds
        codes = {name: 0.0 for name in self._head.described if kinds.get(name) != TEXT}
        if self.fit.prepared.options.raw or not (numeric := codes.keys() - kinds.keys()):
            return codes
        sample = source.take(any_rows(source.rows, sample_size(len(self._head.columns))))
        return codes | {name: Shape.of(sample.side[name].astype(float)).code for name in numeric}

    @cached_property
    def _centers(self) -> Floats:
        return self.fit.model.space.restore(self.fit.model.centers)

    @cached_property
    def measured(self) -> Measured:
        return self.fit.labelling.fold(self._summer, Measured.merged)

    def added(self, extras: Collection[str]) -> Iterator[dict[str, Any]]:
        """`Fit.added`. Whoever takes all its blocks spares `measured` a pass over the rows."""
        if "measured" in vars(self):
            yield from self.fit.added(extras)
            return
        total = None
        for added, own in self.fit.labelling.measured_blocks(extras, self._summer):
            total = total.merged(own) if total else own
            yield added
        vars(self)["measured"] = total

    @cached_property
    def _summer(self) -> Summer:
        source, space, width = self.fit.prepared.source, self.fit.model.space, len(self.names)
        groups = np.full(self.fit.k, len(self.chosen))
        groups[self.chosen] = np.arange(len(self.chosen))
        rules = RuleCounter(self.rules, self.fit.k)
        if self._head.is_sparse:
            return Summer(space, groups, {}, (), np.zeros(width), np.ones(width), [], [], rules)
        words = [c for c in range(self.used, width) if isinstance(self.kind(c), Category)]
        sample = source.take(any_rows(source.rows, sample_size(width) if words else 31))
        cells = self.cells(sample).astype(np.float64)
        described = (
            OneHot.fit(np.array([c]), cells[:, c], True, 1, sample.spellings[self.names[c]])
            for c in words
        )
        categories = [*space.categories, *filter(None, described)]
        ordered = np.sort(cells, axis=0)
        middles = np.count_nonzero(~np.isnan(cells), axis=0) // 2
        origin = np.nan_to_num(ordered[middles.clip(max=len(cells) - 1), np.arange(width)])
        exponents = np.frexp(np.nan_to_num(np.fmax.reduce(np.abs(cells), axis=0)))[1]
        unit = np.where(np.abs(exponents) > 400, np.ldexp(0.5, exponents), 1.0)
        longitudes = [int(place.inputs[1]) for place in self.places]
        return Summer(
            space,
            groups,
            self._described,
            categories,
            origin,
            unit,
            longitudes,
            self.totalled,
            rules,
        )

    @np.errstate(all="ignore")
    def _summary(self, sums: Sums) -> Summary:
        summer, moments = self._summer, sums.moments
        counts, totals, squares = (
            (sums.weight, *moments.toarray()) if self._head.is_sparse else moments
        )
        offsets = totals / counts
        deviations = np.sqrt(np.maximum(squares / counts - offsets**2, 0)) * summer.unit
        means, shares = summer.origin + offsets * summer.unit, {}
        means[summer.longitudes] = (means[summer.longitudes] + 180) % 360 - 180
        for category, weights in zip(summer.categories, sums.counts, strict=True):
            column, names = int(category.inputs[0]), [*category.names, OTHER]
            order = np.argsort(-weights[:-1], kind="stable")[: np.count_nonzero(weights[:-1])]
            shares[column] = {names[i]: float(weights[i] / weights[:-1].sum()) for i in order}
            means[column] = deviations[column] = np.nan
        return Summary(means, deviations, shares)
