"""Label wide rows afresh, with no bounds from earlier steps. Bytes rule out nearly all centers.

With x and c rounded to x" and c", x·c is within |x-x"|·|c"| + |x|·|c-c"| of x"·c".
"""

from typing import Any

import numpy as np

from ....runtime.compiled import simd
from ....runtime.compiled.jit import kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from .bounds import FAR
from .byte_tile import ByteRows, Frame, fill_tile, new_byte_rows, new_scores, score_centers
from .exact import direct_distance, tally
from .tile import CENTERS_AT_ONCE, Array, aligned

_RIVAL_COST = 150  # a direct distance takes as long as this many in bytes


@kernel
def label_afresh(
    rows: Array,
    start: int,
    stop: int,
    frame: Frame,
    table: ByteRows,
    centers: Array,
    labels: Array,
    tied: Array,
) -> None:
    """Label rows `start` to `stop`. One that bytes leave too many rivals gets -1."""
    k, queue, staged = len(centers), np.arange(start, stop), aligned(len(frame.origin))
    tile, scores, every = new_byte_rows(LANES, frame), new_scores(), np.arange(k)
    rivals, lows = np.empty(k + 1, np.int64), np.empty((k + 1) * LANES, np.float32)
    counts, nearest = np.empty(LANES, np.int64), np.empty(LANES)
    sizes = 2.02 * (np.sqrt(table.lengths) + table.errors)
    for first in range(0, len(queue), LANES):
        count = min(LANES, len(queue) - first)
        fill_tile(rows, queue[first:], count, frame, staged, tile)
        found, ceiling = _scan(tile, table, every, sizes, scores, rivals, lows)
        counts[:], nearest[:] = 0, np.inf
        for at in range(found):
            lanes = simd.not_above(simd.load(lows, at * LANES), ceiling) & (1 << count) - 1
            while lanes:
                lane, lanes = simd.lowest_bit(lanes), lanes & (lanes - 1)
                counts[lane] += 1
                labels[queue[first + lane]] = rivals[at]
        settled = 0
        for lane in range(count):
            row, is_many = queue[first + lane], counts[lane] > 4 + k // _RIVAL_COST
            tied[row] = False
            if is_many or not tile.lengths[lane] < FAR:
                labels[row], counts[lane] = -1, 1
            settled |= (counts[lane] == 1) << lane
        for at in range(found):
            lanes = simd.not_above(simd.load(lows, at * LANES), ceiling) & (1 << count) - 1
            lanes &= ~settled
            while lanes:
                lane, lanes = simd.lowest_bit(lanes), lanes & (lanes - 1)
                row = queue[first + lane]
                distance = direct_distance(rows, row, centers, rivals[at])
                tied[row] |= distance == nearest[lane]
                if distance < nearest[lane]:
                    labels[row], nearest[lane] = rivals[at], distance


@subroutine
def _scan(
    tile: ByteRows,
    table: ByteRows,
    every: Array,
    sizes: Array,
    scores: Array,
    rivals: Array,
    lows: Array,
) -> Any:
    """List each center that was within some lane's ceiling when it came, with its lower bounds.

    Returns their number, and the last ceilings: upper bounds on the least squared distances.
    """
    error = (len(tile.words) // LANES * 4 + 8) * 2.0**-22  # of float32, as in `PackedCenters`
    lengths, errors = simd.load(tile.lengths, 0), simd.load(tile.errors, 0)
    reach = simd.multiply(simd.root(lengths), simd.splat(2.02))
    below = simd.multiply_add(lengths, simd.splat(1 - 6 * error), simd.splat(-1e-27))
    above = simd.multiply_add(lengths, simd.splat(1 + 6 * error), simd.splat(1e-27))
    found, ceiling = 0, simd.splat(np.inf)
    for first in range(0, len(every), CENTERS_AT_ONCE):
        score_centers(tile, table, every, first, scores)
        for center in range(first, min(first + CENTERS_AT_ONCE, len(every))):
            score = simd.load(scores, (center - first) * LANES)
            slack = simd.multiply(reach, simd.broadcast(table.errors, center))
            slack = simd.multiply_add(errors, simd.splat(sizes[center]), slack)
            low = simd.multiply_add(simd.subtract(score, slack), simd.splat(1 - 1.5 * error), below)
            high = simd.multiply_add(simd.add(score, slack), simd.splat(1 + 1.5 * error), above)
            ceiling = simd.minimum(high, ceiling)
            simd.store(lows, found * LANES, low)
            rivals[np.uint64(found)] = center
            found += simd.not_above(low, ceiling) != 0
    return found, ceiling


@kernel
def tally_moves(
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    labels: Array,
    formers: Array,
    centers: Array,
    changes: Array,
) -> None:
    for row in range(start, stop):
        label, former = np.int64(labels[row]), np.int64(formers[row])
        if label != former:
            tally(rows, row, weights[row], label, former, centers, changes)
