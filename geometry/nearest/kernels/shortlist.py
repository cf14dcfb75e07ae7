"""A few near centers for each wide row, from rounded distances, and transfers among just those."""

from typing import Any

import numpy as np

from ....runtime.compiled import simd, simd_rows
from ....runtime.compiled.jit import kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from .rounded import bound_by_bytes, new_byte_table
from .row_batch import SLOTS, new_batch
from .tile import Array, PackedCenters, aligned


@kernel
def list_near(
    rows: Array, start: int, stop: int, packed: PackedCenters, factors: Array, lists: Array
) -> None:
    """Fill each row's list, best first, by its rough distances times the centers' `factors`.

    Only the best center of each lane competes, which loses few of the nearest.
    """
    batch, table, ranking = new_batch(packed), new_byte_table(packed), aligned(2 * LANES)
    upcoming = np.empty(SLOTS, np.int64)
    for first in range(start, stop, SLOTS):
        for slot in range(SLOTS):
            upcoming[slot] = min(first + SLOTS + slot, stop - 1)
            batch.lengths[slot] = _stage(
                rows, min(first + slot, stop - 1), packed, batch.staged[slot]
            )
            for center in range(0, len(factors), LANES):
                simd.store(batch.lows[slot], center, simd.splat(0.0))
        bound_by_bytes(batch, table, packed, rows, upcoming)
        for slot in range(min(SLOTS, stop - first)):
            _rank(batch.lows[slot], factors, len(packed.centers), ranking, lists[first + slot])


@kernel
def transfer_rows(
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    packed: PackedCenters,
    lists: Array,
    labels: Array,
    masses: Array,
) -> float:
    """Move each row where the cost falls most once both means follow (Hartigan). Returns the fall.

    `packed.table` holds -2 times the clusters' means, and is kept so.
    """
    staged, gain = aligned(packed.table.shape[1]), 0.0
    for row in range(start, stop):
        own, weight = labels[row], weights[row]
        if masses[own] < 1.0001 * weight:  # a cluster keeps its last row
            continue
        _stage(rows, row, packed, staged)
        saved = _distance(staged, packed.table[own]) * masses[own] / (masses[own] - weight)
        best, added = own, 0.99999 * saved
        for other in lists[row]:
            rise = _distance(staged, packed.table[other]) * masses[other] / (masses[other] + weight)
            if rise < added and other != own:
                best, added = other, rise
        if best != own:
            labels[row], gain = best, gain + weight * (saved - added)
            masses[own] -= weight
            masses[best] += weight
            _pull(packed.table[own], staged, -weight / masses[own])
            _pull(packed.table[best], staged, weight / masses[best])
    return gain


@subroutine
def _stage(rows: Array, row: int, packed: PackedCenters, staged: Array) -> Any:
    """Copy a row into the centers' frame. Returns its squared length."""
    width, lengths = rows.shape[1], simd.splat(0.0)
    for column in range(0, width, LANES):
        x = simd_rows.load_shifted(rows, row * width, width, column, packed.origin, packed.zoom)
        simd.store(staged, column, x)
        lengths = simd.multiply_add(x, x, lengths)
    return simd.total(lengths)


@subroutine
def _rank(distances: Array, factors: Array, k: int, ranking: Array, chosen: Array) -> None:
    best, winner = simd.splat(np.inf), simd.splat(0.0)
    for first in range(0, len(factors), LANES):
        score = simd.multiply(simd.load(distances, first), simd.load(factors, first))
        winner = simd.where_less(score, best, simd.splat(np.float64(first)), winner)
        best = simd.minimum(score, best)
    simd.store(ranking, 0, best)
    simd.store(ranking, LANES, winner)
    for lane in range(LANES):
        score = simd.broadcast(ranking, lane)
        lower = ~simd.not_above(score, best) & (1 << LANES) - 1
        place = simd.count_bits(lower | simd.not_above(best, score) & (1 << lane) - 1)
        if place < len(chosen):
            chosen[place] = min(int(ranking[LANES + lane]) + lane, k - 1)


@subroutine
def _distance(staged: Array, center: Array) -> Any:
    squares, half = simd.splat(0.0), simd.splat(0.5)
    for column in range(0, len(staged), LANES):
        offset = simd.multiply_add(simd.load(center, column), half, simd.load(staged, column))
        squares = simd.multiply_add(offset, offset, squares)
    return simd.total(squares)


@subroutine
def _pull(center: Array, staged: Array, share: float) -> None:
    """Move a mean by this share of the way to the row."""
    for column in range(0, len(staged), LANES):
        kept = simd.multiply(simd.load(center, column), simd.splat(1 - share))
        row = simd.load(staged, column)
        simd.store(center, column, simd.multiply_add(row, simd.splat(-2 * share), kept))
