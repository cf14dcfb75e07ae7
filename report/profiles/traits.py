"""What sets a cluster apart from all rows."""

import math
from dataclasses import dataclass

import numpy as np

from .columns import OTHER, ColumnSummaries, Summary

_MOST_TRAITS = 3
_LEAST_STANDING = 0.25  # deviations from the overall mean; less would list chance differences


@dataclass(frozen=True)
class Trait:
    """A column in the user's units. `standing` is in deviations from the mean of all rows.

    For a category, the means are the shares of its `value`.
    """

    column: str
    mean: float
    deviation: float
    overall_mean: float
    standing: float
    value: str | None = None


@np.errstate(all="ignore")
def traits_of(columns: ColumnSummaries, own: Summary) -> tuple[Trait, ...]:
    overall, used = columns.overall, slice(columns.used)
    z_scores = columns.differences(own) / np.maximum(own.deviations, overall.deviations)
    z_scores = np.nan_to_num(z_scores[used], posinf=0, neginf=0)
    if columns.fit.head.is_sparse:  # a word's presence is a trait, its absence is none
        z_scores = np.maximum(z_scores, 0)
    found = [
        Trait(columns.names[j], own.means[j], own.deviations[j], overall.means[j], z_scores[j])
        for j in np.argsort(-np.abs(z_scores), kind="stable")[:_MOST_TRAITS]
    ]
    for column, shares in own.shares.items():
        usual = overall.shares[column]
        if column < columns.used and (named := shares.keys() - {OTHER}):
            value = max(sorted(named), key=lambda value: shares[value] - usual[value])
            share, deviation = shares[value], math.sqrt(max(0, shares[value] * (1 - shares[value])))
            scale = max(deviation, math.sqrt(max(0, usual[value] * (1 - usual[value]))), 1e-9)
            standing = (share - usual[value]) / scale
            found.append(
                Trait(columns.names[column], share, deviation, usual[value], standing, value)
            )
    found.sort(key=lambda trait: -abs(trait.standing))
    return tuple(trait for trait in found[:_MOST_TRAITS] if abs(trait.standing) >= _LEAST_STANDING)
