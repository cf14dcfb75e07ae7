"""How well clusters hold when the rows are drawn again (Hennig 2007)."""

import numpy as np

from ..runtime.arrays import Floats, Indices

HOLDS, DISSOLVES = 0.75, 0.6  # Hennig's limits for a valid cluster and for a mere pattern

_MOST_NAMED = 12  # as many clusters as the summary lists


def overlaps(labels: Indices, again: Indices, weights: Floats, k: int) -> Floats:
    """Each cluster's Jaccard overlap with the most similar of `again`; NaN if it has no rows."""
    others = int(again.max()) + 2  # -1 is a group too, but no match
    shared = np.bincount(labels * others + again + 1, weights, k * others).reshape(k, others)
    own = shared.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        jaccard = np.nan_to_num(shared / (own + shared.sum(axis=0) - shared))
    return np.where(own[:, 0] > 0, jaccard[:, 1:].max(axis=1), np.nan)


def verdict(stability: float) -> str:
    shown = round(stability, 2)
    return "holds" if shown >= HOLDS else "is doubtful" if shown >= DISSOLVES else "dissolves"


def stability_note(stabilities: Floats, clusters: Indices) -> str:
    """Of these `clusters`, among which are no numbers that a merger gave up."""
    groups = {
        own: [str(cluster) for cluster in clusters if verdict(float(stabilities[cluster])) == own]
        for own in ("holds", "is doubtful", "dissolves")
    }
    if len(groups["holds"]) == len(clusters):
        return "Every cluster holds when the rows are resampled."
    plurals = {"holds": "hold", "is doubtful": "are doubtful", "dissolves": "dissolve"}

    def clause(verb: str, own: list[str]) -> str:
        if len(own) == 1:
            return f"cluster {own[0]} {verb}"
        which = f"clusters {', '.join(own)}" if len(own) <= _MOST_NAMED else f"{len(own)} clusters"
        return f"{which} {plurals[verb]}"

    parts = [clause(verb, own) for verb, own in groups.items() if own]
    return f"When the rows are resampled, {'; '.join(parts)}. Rely only on those that hold."
