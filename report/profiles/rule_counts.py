"""Count what many rules select in a block of rows, with one bit for each row and condition."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...geometry.rows import is_sparse
from ...runtime.arrays import Indices, Matrix
from ...runtime.threads import row_blocks
from .conditions import Condition

_BLOCK_CELLS, _FEWEST_CELLS = 1 << 18, 16  # so that a block's columns and bits stay in the cache


class RuleCounter:
    """`rules` are by cluster, of which there are `k`."""

    def __init__(self, rules: Mapping[int, Sequence[Condition]], k: int) -> None:
        self._conditions = list(dict.fromkeys(own for rule in rules.values() for own in rule))
        self._columns = sorted({condition.column for condition in self._conditions})
        numbers = {condition: at for at, condition in enumerate(self._conditions)}
        parts = {c: [numbers[own] for own in 3 * [*rule]][:3] for c, rule in rules.items() if rule}
        self._parts = np.array([*parts.values(), 3 * [len(numbers)]]).T  # the last selects no row
        self._places = np.full(k + 1, len(parts))  # of each label's rule, also for -1
        self._places[list(parts)] = np.arange(len(parts))

    def __call__(self, values: Any, labels: Indices) -> Indices:
        """By cluster, the rows that its rule selects and those of them that it has, as (2, k)."""
        counts = np.zeros((2, self._parts.shape[1]), np.int64)
        cells_each = max(_FEWEST_CELLS, counts.shape[1] // 32)
        for at in row_blocks(len(labels), cells_each, _BLOCK_CELLS) if self._conditions else ():
            first, second, third = self._bits(values[at])[self._parts]
            met, places = first & second & third, self._places.take(labels[at])
            counts[0] += np.bitwise_count(met.view(np.uint64)).sum(axis=1, dtype=np.int64)
            rows = np.arange(len(places))
            is_met = met.take(places * met.shape[1] + (rows >> 3)) >> rows.astype(np.uint8) % 8 & 1
            counts[1] += np.bincount(places[is_met.view(bool)], minlength=len(met))
        return counts[:, self._places[:-1]]

    def _bits(self, values: Any) -> Any:
        """For each condition, and a last one that no row meets, in whole words of 64 rows."""
        columns = dict(zip(self._columns, columns_of(values, self._columns), strict=True))
        bits = np.zeros((len(self._conditions) + 1, -(-values.shape[0] // 64) * 8), np.uint8)
        for own, condition in zip(bits, self._conditions, strict=False):
            packed = np.packbits(condition.met_by(columns[condition.column]), bitorder="little")
            own[: len(packed)] = packed
        return bits


def columns_of(values: Any, columns: Sequence[int]) -> Matrix:
    """Of dense or sparse rows, as (columns, rows)."""
    own = values[:, columns].T.toarray() if is_sparse(values) else values.T[list(columns)]
    return np.ascontiguousarray(own, np.promote_types(own.dtype, np.float32))
