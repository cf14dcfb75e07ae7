"""Exact means and shares of each cluster, in the user's terms, from one pass over all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...features.space import Space
from ...geometry.groups import members
from ...geometry.rows import is_sparse
from ...kinds.category import OneHot
from ...kinds.numbers import are_codes
from ...partitioned.labeller import Labelled
from ...runtime.arrays import Floats, Indices
from ...runtime.threads import row_blocks
from .rule_counts import RuleCounter


@dataclass
class Sums:
    """Of one group's rows. Each column counts only where it is filled."""

    weight: float
    cost: float
    moments: Any  # (3, columns): the weight, and the sums of the offsets and of their squares
    counts: list[Floats]  # by category: the weight of each value, of others, and of blanks
    nearest: tuple[float, int]  # the squared distance and the number of the most typical row
    farthest: float  # a squared distance

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.weight + other.weight,
            self.cost + other.cost,
            self.moments + other.moments,
            [a + b for a, b in zip(self.counts, other.counts, strict=True)],
            min(self.nearest, other.nearest),
            max(self.farthest, other.farthest),
        )


class Measured(NamedTuple):
    """`sums` are by group. The rest counts each row once, whatever its weight, and outliers too."""

    sums: dict[int, Sums]
    totals: Floats  # (k, totalled columns)
    selections: Indices  # (2, k), as a `RuleCounter` gives them

    def merged(self, other: "Measured") -> "Measured":
        sums = self.sums
        for group, own in other.sums.items():
            sums[group] = sums[group] + own if group in sums else own
        return Measured(sums, self.totals + other.totals, self.selections + other.selections)


@dataclass(frozen=True)
class Summer:
    """Measures a block. Its columns are the table's own, then those that are only `described`.

    Numbers are summed as (x - origin) / unit, which keeps their digits and stays in range.
    """

    space: Space
    groups: Indices  # (k,); the last group takes those that are not asked for
    described: Mapping[str, float]  # each with its code for a blank, or 0
    categories: Sequence[OneHot]
    origin: Floats  # (columns,)
    unit: Floats  # (columns,)
    longitudes: list[int]
    totalled: list[int]
    rules: RuleCounter

    @np.errstate(all="ignore")
    def __call__(self, block: Labelled) -> Measured:
        table, (labels, distances, _) = block.table, block.found
        weights = block.weights * block.fitted  # outliers would swamp the means
        count = int(self.groups.max()) + 1
        groups = np.where(weights > 0, np.append(self.groups, count)[labels], count)
        values = cells_of(table, self.space, self.described)
        places = [own.places(values[:, own.inputs[0]]) for own in self.categories]
        found = {}
        for group, rows in enumerate(members(groups, count + 1)[:count]):
            if len(rows):
                own, squares = weights[rows], distances[rows]
                found[group] = Sums(
                    float(own.sum()),
                    float(own @ squares),
                    self._moments(values, rows, own),
                    [
                        np.bincount(at[rows], own, category.width + 2).astype(np.float64)
                        for at, category in zip(places, self.categories, strict=True)
                    ],
                    (float(squares.min()), block.start + int(rows[squares.argmin()])),
                    float(squares.max()),
                )
        totals = np.zeros((len(self.groups) + 1, len(self.totalled)))
        for total, column in zip(totals.T, self.totalled, strict=True):
            total += np.bincount(labels + 1, np.nan_to_num(values[:, column]), len(total))
        return Measured(found, totals[1:], self.rules(table.values, labels))

    def _moments(self, values: Any, rows: Indices, weights: Floats) -> Any:
        if is_sparse(values):
            return _sparse_moments(values[rows], weights)
        moments, is_scaled = np.zeros((3, values.shape[1])), (self.unit != 1).any()
        for at in row_blocks(len(rows), values.shape[1], 1 << 16):
            own, offsets = weights[at], values.take(rows[at], axis=0) - self.origin
            if self.longitudes:
                offsets[:, self.longitudes] = (offsets[:, self.longitudes] + 180) % 360 - 180
            if is_scaled:
                offsets /= self.unit
            sums, counts = own @ offsets, own.sum()
            if np.isnan(sums).any():
                counts = own @ ~(blanks := np.isnan(offsets))
                offsets[blanks] = 0
                sums = own @ offsets
            moments[0] += counts
            moments[1] += sums
            moments[2] += own @ np.square(offsets, out=offsets)
        return moments


def cells_of(table: Any, space: Space, described: Mapping[str, float]) -> Any:
    """The columns that profiles cover, with NaN for every kind of blank."""
    if table.is_sparse:
        return table.values
    own = np.empty((table.rows, 0)) if table.is_text else space.cleaned(table.values)
    beside = [
        np.where(are_codes(table.side[name], code), np.nan, table.side[name])
        for name, code in described.items()
    ]
    return np.column_stack([own, *beside]) if beside else own


def _sparse_moments(rows: Any, weights: Floats) -> Any:
    """Sparse too, and with no counts: every column is filled."""
    from scipy import sparse

    factors = sparse.csr_array(weights[None])
    return sparse.vstack([factors @ rows, factors @ rows.power(2)], "csr")
