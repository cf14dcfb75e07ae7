"""How much a word or a passage tells about the rest of the texts that hold it."""

from typing import Any

import numpy as np

from ...geometry.groups import any_rows
from ...runtime.arrays import Floats
from .tokens import weighed

CHANCE = 5  # standard errors; the estimate has a long upper tail
_PAIRED = 150  # texts, whose cosines tell how far those vary


def association(holders: Any, counts: Any) -> tuple[Floats, Floats]:
    """The squared distance between the mean TF-IDF rows of the texts with an item and without it.

    It is about 0 for a greeting or a signature. The standard errors of that case come second.

    Args:
        holders: (texts, items), sparse, with 1 where a text holds an item.
        counts: (texts, words), sparse, of the other words.
    """
    holding = np.bincount(counts.indices, minlength=counts.shape[1])
    rows = weighed(counts.astype(np.float64), 1 + np.log((1 + counts.shape[0]) / (1 + holding)))
    filled = (np.diff(rows.indptr) > 0).astype(np.float64)
    total, sums = rows.sum(axis=0), holders.T @ rows
    own, squares, shared = holders.T @ filled, sums.power(2).sum(axis=1), sums @ total
    others = filled.sum() - own
    # Mean cosines between two different texts: both with the item, both without, and one of each.
    within = (squares - own) / np.maximum(own * (own - 1), 1)
    without = (total @ total - 2 * shared + squares - others) / np.maximum(others * (others - 1), 1)
    between = (shared - squares) / np.maximum(own * others, 1)
    fewer = np.minimum(own, others)
    some = rows[any_rows(rows.shape[0], _PAIRED)]
    cosines = (some @ some.T).toarray()[np.triu_indices(some.shape[0], 1)]
    errors = np.sqrt(2 * cosines.var() if len(cosines) else 0) / np.maximum(fewer - 1, 1)
    return np.where(fewer > 1, within + without - 2 * between, 0), errors
