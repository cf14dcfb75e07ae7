"""The float64 part of a search: distances by direct subtraction, and the clusters' sums."""

from typing import Any

import numpy as np

from ....runtime.compiled import simd_rows
from ....runtime.compiled.jit import subroutine
from .bounds import DOWN, FAR, UP
from .tile import Array, PackedCenters


@subroutine
def direct_distance(rows: Array, row: int, centers: Array, center: int) -> float:
    """Squared."""
    width, distance = rows.shape[1], 0.0
    for column in range(width):
        offset = simd_rows.value(rows, row * width + column) - centers[center, column]
        distance += offset * offset
    return distance


@subroutine
def upper_bound(distance: float, packed: PackedCenters) -> Any:
    """A direct distance as a zoomed length in float32, rounded up."""
    return np.float32(np.sqrt(distance) * packed.zoom + 1e-30) * UP


@subroutine
def lower_bound(distance: float, packed: PackedCenters) -> Any:
    return np.float32(min(np.sqrt(distance) * packed.zoom - 1e-30, FAR)) * DOWN


@subroutine
def tally(
    rows: Array, row: int, weight: float, label: Any, former: Any, centers: Array, changes: Array
) -> None:
    """Add w·(x-c), w and w·|x-c|² to the sums of a row's cluster, and take them from any former."""
    width = rows.shape[1]
    for _ in range(1 + (former >= 0)):
        own, distance = np.uint64(label), 0.0
        for column in range(width):
            offset = simd_rows.value(rows, row * width + column) - centers[own, column]
            changes[own, column] += weight * offset
            distance += offset * offset
        changes[own, width] += weight
        changes[own, width + 1] += weight * distance
        label, weight = former, -weight
