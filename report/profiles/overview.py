"""The summary table: each cluster and all rows, in the columns that matter most."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...kinds.names import words_of
from ...runtime.arrays import Floats
from ..notes import NAME_LENGTH
from ..subject import Subject
from ..text import printable
from ..wording import percent
from .columns import ColumnSummaries, Summary

# Sums of these mean nothing.
_LEVELS = {"age", "year", "month", "rating", "score", "rate", "ratio", "percent", "pct", "share"}
_LEVELS |= {"mean", "avg", "average", "median", "per", "index", "rank", "level", "lat", "latitude"}
_LEVELS |= {"lon", "lng", "longitude", "temp", "temperature", "height", "length", "depth", "since"}


class Column(NamedTuple):
    """The clusters' `cells`, then that of all rows. Only the clusters have `z_scores`."""

    position: int
    name: str
    cells: list[str]
    z_scores: list[float]
    is_clustered: bool


@dataclass(frozen=True)
class Overview:
    """`cited` are the columns in these clusters' names and rules."""

    columns: ColumnSummaries
    clusters: list[int]
    subject: Subject
    cited: Collection[int]

    def shown(self, most: int | None) -> list[int]:
        """The cited and described columns, and up to `most` in all of those that differ most."""
        if self.subject.is_places:
            return self.described
        others = [column for column in self.ranked if column not in self.cited]
        room = None if most is None else max(0, most - len(self.cited))
        kept = {*self.cited, *others[:room]}
        order = dict.fromkeys([*self.subject.series, *self.ranked])
        return [column for column in order if column in kept] + self.described

    @cached_property
    def total_shares(self) -> dict[str, Floats]:
        """Each cluster's share of the totals that add up to a whole, as (k,)."""
        totals = self.columns.measured.totals.T
        names = (self.columns.names[column] for column in self.columns.totalled)
        return {
            name: own / own.sum()
            for name, own in zip(names, totals, strict=True)
            if own.min() >= 0 and 0 < own.sum() < np.inf and not _LEVELS & {*words_of(name)}
        }

    def share_words(self, cluster: int) -> str:
        """Such as "21% of rows, 58% of revenue", or nothing if there are no totals."""
        sizes = self.columns.fit.sizes
        shares = [
            f"{percent(own[cluster])} of {printable(name, NAME_LENGTH)}"
            for name, own in self.total_shares.items()
        ]
        return (
            ", ".join([f"{percent(sizes[cluster] / sizes.sum())} of rows", *shares])
            if shares
            else ""
        )

    def center_words(self, cluster: int) -> str:
        """A territory's latitude and longitude, to about 100 m."""
        place = self.columns.of(cluster).means[self.columns.places[0].inputs]
        return ", ".join(f"{degrees:z.3f}" for degrees in place)

    @cached_property
    def ranked(self) -> list[int]:
        """The clustered columns, by the share of their variance that lies between clusters.

        An embedding's coordinates tell a reader nothing, and are left out.
        """
        overall, sizes = self.columns.overall, self.columns.fit.sizes[self.clusters]
        between = np.zeros(len(overall.means))
        for size, own in zip(sizes, self._summaries(), strict=True):
            between += size * self._z_scores(own) ** 2
            for column, shares in own.shares.items():
                usual = overall.shares[column]
                gap = sum((shares.get(value, 0) - share) ** 2 for value, share in usual.items())
                between[column] += size * gap / max(1e-9, 1 - sum(s * s for s in usual.values()))
        ranked = np.argsort(-between[: self.columns.used], kind="stable").tolist()
        return [column for column in ranked if column not in self.subject.coordinates]

    @property
    def described(self) -> list[int]:
        return list(range(self.columns.used, len(self.columns.names)))

    def table(self, positions: list[int]) -> list[Column]:
        overall, means, z_scores, shares = self.columns.overall, [], [], []
        for own in self._summaries():  # one at a time, as each may be very wide
            means.append(own.means[positions])
            z_scores.append(self._z_scores(own)[positions])
            shares.append(own.shares)
        found = []
        for at, column in enumerate(positions):
            figures = [*(float(own[at]) for own in means), float(overall.means[column])]
            sides = [float(own[at]) for own in z_scores]
            if column in overall.shares:
                usual = overall.shares[column]
                tops = [next(iter(own[column].items()), None) for own in (*shares, overall.shares)]
                cells = [f"{top[0]} {percent(top[1])}" if top else "-" for top in tops]
                sides = [2 * (top[1] - usual[top[0]]) if top else 0.0 for top in tops[:-1]]
            elif self.columns.is_flag(column):
                cells = list(map(percent, np.round(figures, 12).tolist()))
            else:
                cells = self.columns.spelled(column, _shortened(figures))
            name = self.columns.names[column]
            found.append(Column(column, name, cells, sides, column < self.columns.used))
        return found

    def _summaries(self) -> Iterator[Summary]:
        return map(self.columns.of, self.clusters)

    @np.errstate(all="ignore")
    def _z_scores(self, own: Summary) -> Floats:
        z_scores = self.columns.differences(own) / self.columns.overall.deviations
        return np.nan_to_num(z_scores, posinf=0, neginf=0)


def _shortened(means: list[float]) -> list[float]:
    """Small ones keep no more decimals than it takes to tell the largest from the smallest."""
    finite = list(filter(math.isfinite, means)) or [0]
    if not 0 < (span := max(finite) - min(finite)) < math.inf:
        return means
    decimals = max(2, 2 - math.floor(math.log10(span)))
    return [round(mean, decimals) if abs(mean) < 1 else mean for mean in means]
