"""Rows that differ in direction only."""

from typing import Any, TypeVar, cast

import numpy as np

from ..runtime.arrays import Matrix
from .distances import distances_to, squared_lengths
from .groups import any_rows
from .points import Points
from .rows import Rows
from .totals import weighted_mean

Array = TypeVar("Array", bound=Matrix)

_SAMPLE_ROWS = 200  # any row of another length among them shows it
_SAME_LENGTH = 1.1  # of squares; embeddings that were rounded to bytes vary by half of this


def unit_rows(rows: Array) -> Array:
    """A copy with each row at length 1. A row of zeros stays."""
    squares, limits = squared_lengths(rows), np.finfo(rows.dtype)
    extreme = (squares < limits.tiny / limits.eps) | (squares > limits.max)
    if extreme.any():  # their squares have lost digits
        peaks = np.abs(rows[extreme]).max(axis=1, keepdims=True)
        rows = rows.copy()
        rows[extreme] /= np.where(peaks > 0, peaks, 1)
        squares = np.where(extreme, squared_lengths(rows).clip(min=1), squares)
    directions: Any = rows / np.sqrt(squares)[:, None]
    return cast(Array, directions)


def have_one_length(rows: Rows) -> bool:
    """Whether the rows are about equally long, as embeddings are whatever the metric."""
    sample = Points.unweighted(rows[any_rows(len(rows), _SAMPLE_ROWS)])
    lengths = distances_to(sample.rows, np.zeros(sample.width))
    spread = distances_to(sample.rows, weighted_mean(sample)).mean()  # an offset evens lengths too
    return bool(lengths.max() < min(_SAME_LENGTH * lengths.min(), 100 * spread))
