"""How well clusters hold when the rows are drawn again (Hennig 2007)."""

from collections.abc import Sequence

import numpy as np

from ..runtime.arrays import Floats, Indices
from .wording import listing

HOLDS, DISSOLVES = 0.75, 0.6  # Hennig's limits for a valid cluster and for a mere pattern


def overlaps(labels: Indices, again: Indices, weights: Floats, k: int) -> Floats:
    """Each cluster's Jaccard overlap with the most similar of `again`; NaN if it has no rows."""
    others = int(again.max()) + 2  # -1 is a group too, but no match
    shared = np.bincount(labels * others + again + 1, weights, k * others).reshape(k, others)
    own = shared.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        jaccard = np.nan_to_num(shared / (own + shared.sum(axis=0) - shared))
    return np.where(own[:, 0] > 0, jaccard[:, 1:].max(axis=1), np.nan)


def verdict(stability: float) -> str:
    return (
        "holds" if stability >= HOLDS else "is doubtful" if stability >= DISSOLVES else "dissolves"
    )


def stability_note(stabilities: Sequence[float]) -> str:
    groups = {
        own: [str(cluster) for cluster, value in enumerate(stabilities) if verdict(value) == own]
        for own in ("holds", "is doubtful", "dissolves")
    }
    if len(groups["holds"]) == len(stabilities):
        return "Every cluster holds when the rows are resampled."
    plurals = {"holds": "hold", "is doubtful": "are doubtful", "dissolves": "dissolve"}
    parts = [
        f"clusters {listing(own, 12)} {plurals[verb]}" if own[1:] else f"cluster {own[0]} {verb}"
        for verb, own in groups.items()
        if own
    ]
    return f"When the rows are resampled, {'; '.join(parts)}. Rely only on those that hold."
