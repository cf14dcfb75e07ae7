"""Relabel wide rows after the centers have moved. Each stage leaves a row fewer rival centers:
bounds from earlier steps; if many remain, rough distances to all; float32; and for ties, float64.
"""

import numpy as np

from ....runtime.compiled.jit import kernel, subroutine
from ....runtime.compiled.simd_ir import LANES
from ....runtime.compiled.simd_words import PER_WORD
from .bounds import Bounds, Motion, sieve_by_rows
from .candidates import count_rivals, decide
from .exact import tally
from .groups import knows_groups, sieve_by_groups, store_groups
from .rounded import Rough, bound_roughly, new_rough, rough_ceiling
from .row_batch import SLOTS, Desk, new_desk, take_up
from .tile import Array, Screen, aligned

_QUEUE = 128  # so few that their groups' bounds stay in cache
# A rival costs as much as this many rough distances, given that those also renew their bounds.
_RIVAL_COST = 64 if PER_WORD > 1 else 8


@kernel
def relabel_wide(
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    screen: Screen,
    motion: Motion,
    bounds: Bounds,
    changes: Array,
) -> None:
    """Update the labels and bounds of rows `start` to `stop`, and any `changes` (see `tally`)."""
    queue, desk, rough = np.empty(_QUEUE, np.int64), new_desk(screen), new_rough(screen)
    rivals, scores = np.empty(len(screen.table) + 1, np.int64), aligned(len(screen.table))
    for first in range(start, stop, _QUEUE):
        count = sieve_by_rows(first, min(first + _QUEUE, stop), motion, bounds, queue)
        if knows_groups(bounds, motion):
            count = sieve_by_groups(queue[:count], motion, bounds)
        taken = 0
        while taken < count:
            slots, taken = _fill(rows, queue[:count], taken, screen, motion, bounds, desk, rough)
            for slot in range(slots):
                row = desk.rows[slot]
                former = np.int64(bounds.labels[row])
                decide(rows, desk, slot, screen, bounds, rivals, scores)
                store_groups(bounds, motion, row, desk.lows[slot])
                label = np.int64(bounds.labels[row])
                if label != former and len(changes):
                    tally(rows, row, weights[row], label, former, screen.centers, changes)


@subroutine
def _fill(
    rows: Array,
    queue: Array,
    taken: int,
    screen: Screen,
    motion: Motion,
    bounds: Bounds,
    desk: Desk,
    rough: Rough,
) -> tuple[int, int]:
    """Put the next rows on the desk, with few rivals. Returns the slots used and the rows taken."""
    slots = 0
    while taken < len(queue) and slots < SLOTS:
        slots += take_up(rows, queue[taken:], screen, motion, bounds, desk, slots)
        taken += 1
    first_step = len(motion.since) == 1  # its lower bounds serve as margins
    if first_step or count_rivals(desk, slots) * _RIVAL_COST > SLOTS * (len(screen.table) + LANES):
        bound_roughly(desk, rough, screen, rows, queue[min(taken + 2, len(queue) - 1) :])
        for slot in range(slots):
            desk.ceilings[slot] = rough_ceiling(desk, rough, slot, screen, first_step)
    return slots, taken
