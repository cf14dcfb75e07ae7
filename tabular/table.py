"""The numbers of a table, with what was left out and assumed on the way."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Floats, Matrix
from ..runtime.threads import parallel_map, row_blocks

SAFE_EXPONENT = 300  # of two: squares of such values, summed and weighted, fit in float64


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
    part_rows: tuple[int, ...] = ()  # each part's rows, as far as they were read


def is_ordinary(values: Matrix) -> bool:
    """Whether one quick pass can show that there is no blank or infinity, and no need of a unit."""

    @np.errstate(all="ignore")
    def squares(at: slice) -> float:
        flat = values[at].astype(np.promote_types(values.dtype, np.float32), copy=False).ravel()
        return float(np.einsum("i,i", flat, flat))  # BLAS might start threads of its own

    total = sum(parallel_map(squares, row_blocks(*values.shape)))
    return 2.0**-SAFE_EXPONENT < total < 2.0**SAFE_EXPONENT
