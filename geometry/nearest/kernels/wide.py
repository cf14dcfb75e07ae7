"""Relabel wide rows after the centers have moved. Each stage leaves a row fewer candidate centers:
bounds from earlier steps; if many remain, rounded distances to all; float32; and for ties, float64.
"""

import numpy as np

from ....runtime.compiled.jit import kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from ....runtime.compiled.simd_words import PER_WORD
from .bounds import Bounds, Motion, prune_by_rows
from .candidates import count_candidates, decide
from .exact import tally
from .groups import knows_groups, prune_by_groups, store_groups
from .rounded import ByteTable, bound_by_bytes, byte_ceiling, new_byte_table
from .row_batch import SLOTS, RowBatch, new_batch, stage_row
from .tile import Array, PackedCenters, aligned

_QUEUE = 128  # so few that their groups' bounds stay in cache
# A candidate costs as much as this many rounded distances, which also renew their bounds.
_CANDIDATE_COST = 64 if PER_WORD > 1 else 8


@kernel
def relabel_wide(
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    packed: PackedCenters,
    motion: Motion,
    bounds: Bounds,
    changes: Array,
) -> None:
    """Update the labels and bounds of rows `start` to `stop`, and any `changes` (see `tally`)."""
    queue, batch, table = np.empty(_QUEUE, np.int64), new_batch(packed), new_byte_table(packed)
    candidates, scores = np.empty(len(packed.table) + 1, np.int64), aligned(len(packed.table))
    for first in range(start, stop, _QUEUE):
        count = prune_by_rows(first, min(first + _QUEUE, stop), motion, bounds, queue)
        if knows_groups(bounds, motion):
            count = prune_by_groups(queue[:count], motion, bounds)
        taken = 0
        while taken < count:
            slots, taken = _fill(rows, queue[:count], taken, packed, motion, bounds, batch, table)
            for slot in range(slots):
                row = batch.rows[slot]
                former = np.int64(bounds.labels[row])
                decide(rows, batch, slot, packed, bounds, candidates, scores)
                store_groups(bounds, motion, row, batch.lows[slot])
                label = np.int64(bounds.labels[row])
                if label != former and len(changes):
                    tally(rows, row, weights[row], label, former, packed.centers, changes)


@subroutine
def _fill(
    rows: Array,
    queue: Array,
    taken: int,
    packed: PackedCenters,
    motion: Motion,
    bounds: Bounds,
    batch: RowBatch,
    table: ByteTable,
) -> tuple[int, int]:
    """Stage the next rows, with few candidates. Returns the slots used and the rows taken."""
    slots = 0
    while taken < len(queue) and slots < SLOTS:
        slots += stage_row(rows, queue[taken:], packed, motion, bounds, batch, slots)
        taken += 1
    first_step = len(motion.since) == 1  # its lower bounds serve as margins
    if first_step or count_candidates(batch, slots) * _CANDIDATE_COST > SLOTS * (
        len(packed.table) + LANES
    ):
        bound_by_bytes(batch, table, packed, rows, queue[min(taken + 2, len(queue) - 1) :])
        for slot in range(slots):
            batch.ceilings[slot] = byte_ceiling(batch, table, slot, packed, first_step)
    return slots, taken
