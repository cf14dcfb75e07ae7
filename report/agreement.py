"""How well clusters match known classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Indices
from ..runtime.errors import DataError


@dataclass(frozen=True)
class Agreement:
    """Adjusted Rand index, normalised mutual information, and each cluster's rows by class."""

    ari: float
    nmi: float
    cross_table: list[dict[str, int]]


def agreement(labels: Indices, truth: NDArray[np.str_], k: int) -> Agreement:
    """The agreement over the rows that have both a label and a class."""
    known = (labels >= 0) & (truth != "")
    if not known.any():
        raise DataError("The --truth column is blank in every clustered row. Name another.")
    labels, (names, classes) = labels[known], np.unique(truth[known], return_inverse=True)
    cells, counts = np.unique(labels.astype(np.int64) * len(names) + classes, return_counts=True)
    table: list[dict[str, int]] = [{} for _ in range(k)]
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        table[cell // len(names)][str(names[cell % len(names)])] = count
    margins = np.bincount(labels), np.bincount(classes)
    return Agreement(_adjusted_rand(counts, *margins), _normalised_mutual(counts, *margins), table)


def _adjusted_rand(cells: Indices, sizes: Indices, classes: Indices) -> float:
    both, a, b, every = (int(np.sum(n * (n - 1))) for n in (cells, sizes, classes, sizes.sum()))
    room = (a + b) * every - 2 * a * b
    return 2 * (both * every - a * b) / room if room else 1.0


def _normalised_mutual(cells: Indices, sizes: Indices, classes: Indices) -> float:
    joint, a, b = map(_entropy, (cells, sizes, classes))
    return max(0.0, 2 * (a + b - joint) / (a + b)) if a + b else 1.0


def _entropy(counts: Indices) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))
