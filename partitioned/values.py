"""The statistics that a `Space` is fitted from, gathered over shards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..features.scaling import QUARTILES, HeldValues, Measure, filled
from ..runtime.arrays import Floats, Matrix
from .shard import Shard
from .table import Shards

_STAGE = "Measuring the columns"
_DIGIT_BITS = 8
_SIGN = np.uint64(1 << 63)


@dataclass(frozen=True)
class ShardedValues:
    """`Values` in shards. Each fold is one pass over the rows."""

    shards: Shards
    width: int
    only_complete: bool = False
    change: Callable[[Matrix], Matrix] = np.asarray

    def fold(self, measure: Measure, merge: np.ufunc, whole_blocks: bool = False) -> Floats:
        task = partial(_fold, measure, merge, self.only_complete, self.change, whole_blocks)
        return reduce(merge, (found for part in self.shards.map(_STAGE, task) for found in part))

    def complete(self) -> "ShardedValues":
        return replace(self, only_complete=True)

    def changed(self, change: Callable[[Matrix], Matrix]) -> "ShardedValues":
        return replace(self, change=change, width=change(np.empty((0, self.width))).shape[1])

    def heaviest(self) -> float:
        return float(self.fold(_weight_range, np.fmax)[1])

    def quartiles(self, fill: Floats | None) -> Floats:
        """Exactly those of NumPy: interpolated for equal weights, and a row's value otherwise."""
        count, total = self.fold(_count_and_sum, np.add)
        lightest, heaviest = self.fold(_weight_range, np.fmax) * [-1, 1]
        if not count:
            return np.full((3, self.width), np.nan)
        if lightest < heaviest:
            return self._reaching(total * np.array(QUARTILES), fill, weighted=True)
        below, share = np.divmod((count - 1) * np.array(QUARTILES), 1)
        ranks = np.minimum(np.r_[below + 1, below + 2], count)
        low, high = np.split(self._reaching(ranks, fill, weighted=False), 2)
        between: Floats = low + (high - low) * share[:, None]
        return between

    def _reaching(self, targets: Floats, fill: Floats | None, weighted: bool) -> Floats:
        """For each target and column, the least value with that much weight at or below it.

        Floats are ordered like integers, so each pass settles a few more of the answer's bits.
        """
        keys = np.zeros((self.width, len(targets), 1), np.uint64)
        digits = np.arange(1 << _DIGIT_BITS, dtype=np.uint64)
        for shift in range(64 - _DIGIT_BITS, -1, -_DIGIT_BITS):
            probes = _as_floats(keys | digits << shift | np.uint64((1 << shift) - 1))
            reached = self.fold(partial(_weight_up_to, probes, fill, weighted), np.add, True)
            digit = (reached[..., :-1] < targets[:, None]).sum(axis=2, keepdims=True)
            keys |= digit.astype(np.uint64) << shift
        return _as_floats(keys[..., 0].T)


def _fold(
    measure: Measure,
    merge: np.ufunc,
    only_complete: bool,
    change: Callable[[Matrix], Matrix],
    whole_blocks: bool,
    shard: Shard,
) -> list[Floats]:
    def of_block(at: slice) -> Floats:
        held = HeldValues(change(shard.stored.values[at]), shard.weights(at))
        held = held.complete() if only_complete else held
        return held.measured(measure, slice(None)) if whole_blocks else held.fold(measure, merge)

    return [reduce(merge, shard.sweep(of_block))] if shard.stored.rows else []


def _count_and_sum(_: Matrix, weights: Floats) -> Floats:
    return np.array([len(weights), weights.sum()])


def _weight_range(_: Matrix, weights: Floats) -> Floats:
    return np.array([-weights.min(initial=np.inf), weights.max(initial=0)])


def _weight_up_to(
    probes: Floats, fill: Floats | None, weighted: bool, block: Matrix, weights: Floats
) -> Floats:
    reached = np.empty(probes.shape)
    for index, column in enumerate(filled(block, fill).T):
        reached[index] = ranks = np.sort(column).searchsorted(probes[index], "right")
        if weighted:
            reached[index] = np.r_[0, weights[column.argsort()].cumsum()][ranks]
    return reached


def _as_floats(keys: NDArray[Any]) -> Floats:
    """The floats that stand at these places in the order of all. Past the ends are infinities."""
    floats = np.where(keys & _SIGN, keys ^ _SIGN, ~keys).view(np.float64)
    return np.where(np.isnan(floats), np.copysign(np.inf, floats), floats)
