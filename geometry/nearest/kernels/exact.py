"""The float64 part of a search: distances by direct subtraction, and the clusters' sums."""

from typing import Any

import numpy as np

from ....runtime.compiled import simd_rows
from ....runtime.compiled.jit import strict_subroutine, subroutine
from ....runtime.compiled.simd_rows import SQUARE
from .bounds import DOWN, FAR, UP
from .tile import Array, PackedCenters


@strict_subroutine
def direct_distance(rows: Array, row: int, centers: Array, center: int) -> float:
    """Squared, and summed in the order of `distances.ordered_squares`."""
    width = rows.shape[1]
    start, facing, whole = row * width, center * width, width // SQUARE * SQUARE
    distance: float = simd_rows.ordered_squares(rows, start, centers, facing, whole)
    for column in range(whole, width):
        offset = simd_rows.value(rows, start + column) - centers[center, column]
        distance += offset * offset
    return distance


@subroutine
def upper_bound(distance: float, packed: PackedCenters) -> Any:
    """A direct distance as a zoomed length in float32, rounded up."""
    return np.float32(np.sqrt(distance) * packed.zoom + 1e-30) * UP


@subroutine
def lower_bound(distance: float, packed: PackedCenters) -> Any:
    return np.float32(min(np.sqrt(distance) * packed.zoom - 1e-30, FAR)) * DOWN


@strict_subroutine
def tally(
    rows: Array, row: int, weight: float, label: Any, former: Any, centers: Array, changes: Array
) -> None:
    """Add w·(x-c), w and w·|x-c|² to the sums of a row's cluster, and take them from any former."""
    width = rows.shape[1]
    for _ in range(1 + (former >= 0)):
        own = np.uint64(label)
        for column in range(width):
            offset = simd_rows.value(rows, row * width + column) - centers[own, column]
            changes[own, column] += weight * offset
        changes[own, width] += weight
        changes[own, width + 1] += weight * direct_distance(rows, row, centers, label)
        label, weight = former, -weight
