"""The summary table: a row for each cluster and one for all, in the columns that differ most."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats
from ..wording import percent
from .columns import ColumnSummaries, Summary


class Column(NamedTuple):
    """The clusters' `cells`, then that of all rows. Only the clusters have `z_scores`."""

    position: int
    name: str
    cells: list[str]
    z_scores: list[float]
    is_clustered: bool


@dataclass(frozen=True)
class Overview:
    columns: ColumnSummaries
    clusters: list[int]

    @cached_property
    def ranked(self) -> list[int]:
        """The clustered columns, by the share of their variance that lies between clusters."""
        overall, sizes = self.columns.overall, self.columns.fit.sizes[self.clusters]
        between = np.zeros(len(overall.means))
        for size, own in zip(sizes, self._summaries(), strict=True):
            between += size * self._z_scores(own) ** 2
            for column, shares in own.shares.items():
                usual = overall.shares[column]
                gap = sum((shares.get(value, 0) - share) ** 2 for value, share in usual.items())
                between[column] += size * gap / max(1e-9, 1 - sum(s * s for s in usual.values()))
        ranked: list[int] = np.argsort(-between[: self.columns.used], kind="stable").tolist()
        return ranked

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
                cells = self.columns.spelled(column, figures)
            name = self.columns.names[column]
            found.append(Column(column, name, cells, sides, column < self.columns.used))
        return found

    def _summaries(self) -> Iterator[Summary]:
        return map(self.columns.of, self.clusters)

    @np.errstate(all="ignore")
    def _z_scores(self, own: Summary) -> Floats:
        z_scores = self.columns.differences(own) / self.columns.overall.deviations
        return np.nan_to_num(z_scores, posinf=0, neginf=0)
