"""What is kept for each key while a log goes by."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kinds.category import Category
from ...runtime.arrays import Floats, Indices
from ..texts import Texts
from .numbering import Numbering

_MOST_SHARES, _LEAST_SHARE = 12, 0.01  # rarer values tell few keys apart, and each is a column
_TRACKED = 20  # the first rows' commonest values, which nearly always include the whole log's
_MOST_VALUES = 100_000  # of a category; a column with more holds keys or prose
_MOVERS = 0.1  # of the keys: a country that changes for a few customers is still theirs
_FEWEST_CHANGES = 5  # fewer may be corrections


def grown(array: NDArray[Any], length: int, fill: float = 0) -> NDArray[Any]:
    if len(array) == length:
        return array
    more = np.full((length - len(array), *array.shape[1:]), fill, array.dtype)
    return np.concatenate([array, more])


def is_steady(changed: int, several: int) -> bool:
    """Whether a column is constant, if it has `changed` for so many keys with `several` rows."""
    return bool(changed <= _MOVERS * several)


def surely_varies(changed: int, several: int) -> bool:
    """The same from only a part of the log."""
    return bool(changed >= _FEWEST_CHANGES and 2 * changed > several)


class Amounts:
    """Each key's total, and its extremes if the column `may_be_constant`."""

    def __init__(self, may_be_constant: bool) -> None:
        self.totals, self.blanks = np.zeros(0), np.zeros(0, np.int64)
        self.low, self.high, self._has_extremes = np.zeros(0), np.zeros(0), may_be_constant

    def add(self, keys: Indices, count: int, values: Floats) -> None:
        self.totals, self.blanks = grown(self.totals, count), grown(self.blanks, count)
        if (is_blank := np.isnan(values)).any():
            np.add.at(self.blanks, keys[is_blank], 1)
            keys, values = keys[~is_blank], values[~is_blank]
        np.add.at(self.totals, keys, values)
        if self._has_extremes:
            self.low, self.high = grown(self.low, count, np.inf), grown(self.high, count, -np.inf)
            np.minimum.at(self.low, keys, values)
            np.maximum.at(self.high, keys, values)

    def is_constant(self, keys: Indices, counts: Indices) -> bool:
        """Among these keys, with so many rows each."""
        if not self._has_extremes:
            return False
        several = keys[counts - self.blanks[keys] > 1]
        return is_steady(int((self.low[several] < self.high[several]).sum()), len(several))

    @np.errstate(invalid="ignore")
    def means(self, keys: Indices, counts: Indices) -> Floats:
        means: Floats = self.totals[keys] / (counts - self.blanks[keys])
        if not self._has_extremes:
            return means
        return np.where(self.low[keys] == self.high[keys], self.low[keys], means)


class Words:
    """Each key's last value if that is to be `kept`, and its count of each of the `tracked` ones.

    With no `tracked` values, they are the commonest of the first rows. With None, there are none.
    """

    def __init__(
        self, kind: Category, na: Collection[str], kept: bool, tracked: Sequence[str] | None
    ) -> None:
        self.values, self.kept = Numbering(kind, na, ignores_case=True), kept
        self._changed = np.zeros(0, bool)
        self.last, self.totals = np.zeros(0, np.int32), np.zeros(0, np.int64)
        self.has_shares = tracked is not None
        self.tracked = self.values([Texts.of(tracked)]) if tracked else None  # by their numbers
        self.counts: NDArray[np.int32] | None = None  # (keys, tracked + 1): the last is for others

    def add(self, keys: Indices, count: int, blocks: Sequence[Texts]) -> None:
        values = self.values(blocks)
        if self.kept:
            self._keep(keys, count, values)
        self.has_shares &= len(self.values) <= _MOST_VALUES or self.counts is not None
        if not self.has_shares:
            return
        self.totals = grown(self.totals, len(self.values))
        self.totals += np.bincount(values[keys > 0], minlength=len(self.values))
        if self.tracked is None:
            self.tracked = self._commonest(_TRACKED, _LEAST_SHARE / 2)
        width = len(self.tracked) + 1
        self.counts = grown(
            np.zeros((0, width), np.int32) if self.counts is None else self.counts, count
        )
        places = np.full(len(self.values), width - 1)
        places[self.tracked] = np.arange(width - 1)
        np.add.at(self.counts.reshape(-1), keys * width + places.take(values), np.int32(1))

    def _keep(self, keys: Indices, count: int, values: Indices) -> None:
        is_filled = (values > 0) & (keys > 0)
        keys, values, self.last = keys[is_filled], values[is_filled], grown(self.last, count)
        before = self.last[keys]
        self.last[keys] = values
        after = self.last[keys]
        self._changed = grown(self._changed, count)
        self._changed[keys[(after != values) | ((before > 0) & (before != after))]] = True

    def changes(self, counts: Indices) -> tuple[int, int]:
        """How many keys have had several values, and how many have had several rows."""
        return int(self._changed.sum()), int(((counts > 1) & (self.last > 0)).sum())

    def commonest(self) -> Indices:
        """The numbers of the values that get a share, if there are two or more."""
        found = self._commonest(_MOST_SHARES, _LEAST_SHARE) if self.has_shares else np.arange(0)
        return found if len(found) > 1 else found[:0]

    def _commonest(self, most: int, least: float) -> Indices:
        order = 1 + np.argsort(-self.totals[1:], kind="stable")[:most]
        found: Indices = order[self.totals[order] >= max(2, least * self.totals.sum())]
        return found

    def counts_of(self, values: Indices, keys: Indices) -> Indices:
        """(keys, values), of values that were tracked."""
        assert self.tracked is not None and self.counts is not None
        places = [self.tracked.tolist().index(value) for value in values.tolist()]
        return self.counts.take(places, axis=1).take(keys, axis=0)
