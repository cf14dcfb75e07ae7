"""Two bounds per row (Hamerly 2010), and the state that all pruning shares."""

from typing import NamedTuple

import numpy as np

from ....runtime.compiled.jit import subroutine
from .tile import Array

UP, DOWN = np.float32(1 + 2.0**-22), np.float32(1 - 2.0**-22)  # outweigh float32's rounding
FAR = np.float32(1e37)


class Bounds(NamedTuple):
    """Per row, in zoomed lengths. A label of -1 means none yet."""

    labels: Array
    upper: Array  # on the distance to its own center
    lower: Array  # on the distance to any other
    groups: Array  # [row, group]: on the distance to any other in the group; no columns if unused
    stamps: Array  # the step at which `groups` were stored


class Motion(NamedTuple):
    """How far the centers have moved, in zoomed lengths."""

    own: Array  # each center, in this step
    others: Array  # for each center, the most of all others
    since: Array  # [step, group]: the group's farthest, from that step to this


@subroutine
def prune_by_rows(start: int, stop: int, motion: Motion, bounds: Bounds, queue: Array) -> int:
    """Loosen each row's bounds by the motion, and queue the rows whose bounds then overlap."""
    labels, upper, lower = bounds.labels[start:stop], bounds.upper[start:], bounds.lower[start:]
    count = 0
    for i in range(len(labels)):
        own = np.uint32(max(labels[i], 0))
        high, low = (upper[i] + motion.own[own]) * UP, (lower[i] - motion.others[own]) * DOWN
        upper[i], lower[i] = high, low
        queue[np.uint64(count)] = start + i
        count += not high < low
    return count
