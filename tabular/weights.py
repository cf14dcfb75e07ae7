"""Rows' weights: from a file of their own, or from Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.errors import DataError
from ..runtime.notes import option
from .table import Table


class WeightFile:
    """Hands out a file's weights in the amounts that the table's blocks ask for."""

    def __init__(self, path: str, tables: Iterator[Table]) -> None:
        self._path, self._taken, self._spare = path, 0, np.empty(0)
        self._blocks = self._checked(tables)

    def take(self, count: int) -> Floats:
        pieces, found = [self._spare], len(self._spare)
        while found < count:
            if (piece := next(self._blocks, None)) is None:
                raise self._mismatch(found, count)
            pieces.append(piece)
            found += len(piece)
        weights, self._spare = np.split(np.concatenate(pieces), [count])
        self._taken += count
        return weights

    def finish(self) -> None:
        if spare := len(self._spare) + sum(map(len, self._blocks)):
            raise self._mismatch(spare, 0)

    def _mismatch(self, weights: int, rows: int) -> DataError:
        return DataError(
            f"{option('weights')} {self._path} has {self._taken + weights:,} weights for "
            f"{self._taken + rows:,} rows. Give one per row."
        )

    def _checked(self, tables: Iterator[Table]) -> Iterator[Floats]:
        rows = 0
        for table in tables:
            if (width := len(table.columns)) != 1:
                raise DataError(
                    f"{option('weights')} {self._path} has {width} numeric columns. Give one."
                )
            weights = table.values[:, 0].astype(np.float64)
            if len(wrong := np.flatnonzero(weights < 0)):
                raise DataError(
                    f"{option('weights')} {self._path}, row {rows + wrong[0] + 1}: "
                    f"{weights[wrong[0]]:g} is negative. Weights are 0 or more."
                )
            rows += len(weights)
            yield weights


def as_weights(given: Any, rows: int, where: str = "") -> Floats:
    """Numbers from Python, one for each row, with NaN for a blank or masked one."""
    try:
        is_masked = type(given).__name__ == "MaskedArray"
        weights = np.array(given.astype(float).filled(np.nan) if is_masked else given, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{option('weights')} must be numbers: {error}.") from error
    if weights.shape not in ((rows,), (rows, 1)):
        raise DataError(
            f"{option('weights')} needs one number for each of {rows} rows, not shape "
            f"{weights.shape}."
        )
    weights = weights.ravel()
    if (wrong := (weights < 0) | np.isinf(weights)).any():
        raise DataError(
            f"Row {wrong.argmax() + 1}{where} has weight {weights[wrong][0]:g}. "
            f"{option('weights')} must be finite and not negative."
        )
    return weights


def check_heaviest(weight: float) -> None:
    if not weight:
        raise DataError(
            f"All weights are zero. {option('weights')} needs at least one positive number."
        )
    if not 1e-100 < weight < 1e100:
        raise DataError(
            f"The largest weight is {weight:.3g}: rescale {option('weights')} nearer to 1."
        )
