"""How clusters get their numbers. Labels are (n,), and a negative one is in no cluster."""

import numpy as np

from ..runtime.arrays import Floats, Indices

NOISE = -2  # a label of -1 that a fit has settled, so that no rule need be asked


def first_rows(labels: Indices, k: int) -> Indices:
    """Where each of k clusters first occurs; n for an empty one."""
    firsts = np.full(k - NOISE, len(labels))
    firsts[labels[::-1]] = np.arange(len(labels))[::-1]  # the last assignment stays
    return firsts[:k]


def by_size(sizes: Indices, firsts: Indices | Floats) -> Indices:
    """The clusters by falling size, and equal ones by their first row."""
    return np.lexsort((firsts, -sizes))


def renumbered(labels: Indices, order: Indices) -> Indices:
    """Label `order[j]` becomes j, and -1 and `NOISE` stay."""
    numbers: Indices = np.r_[np.argsort(order), NOISE, -1].astype(np.int32)[labels]
    return numbers
