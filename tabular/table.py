"""The numbers of a table, with what was left out and assumed on the way."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..geometry.arrays import Floats, Matrix


@dataclass(frozen=True)
class Table:
    """One row per data row: C-ordered native floats, NaN for a blank, never an infinity."""

    values: Matrix
    columns: tuple[str, ...]  # x1, x2, ... where the input has no names
    named: bool
    ignored: dict[str, str] = field(default_factory=dict)  # name: reason
    weights: Floats | None = None
    truth: NDArray[np.str_] | None = None
    notes: tuple[str, ...] = ()
    disposable: bool = False  # whether `values` may be overwritten
    ordinary: bool = False  # known to have no blank, and values of no extreme size
    input_width: int = 0  # counting the columns that were left out
