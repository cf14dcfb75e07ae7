"""What sets a cluster apart, and a short name made of that."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..text import printable
from .columns import OTHER, ColumnSummaries, Summary

_MOST_TRAITS = 3  # more would tell clusters apart better, in names too long to read
_LEAST_STANDING = 0.25  # deviations from the overall mean; less would name chance differences
_STRONG = 1.25  # deviations, for "very": about the outer tenth on each side of a Gaussian
_NAME_LENGTH = 28  # characters; two such traits about fill a line of 80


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
def traits_of(columns: ColumnSummaries, cluster: int, own: Summary) -> tuple[Trait, ...]:
    overall, used = columns.overall, slice(columns.used)
    z_scores = np.nan_to_num(columns.z_scores(cluster, own)[used], posinf=0, neginf=0)
    if (
        columns.fit.prepared.source.head.is_sparse
    ):  # a word's presence is a trait, its absence is none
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


def names_of(columns: ColumnSummaries, traits: Sequence[Sequence[Trait]]) -> list[str]:
    """Two traits each, and more or finer ones where clusters would share a name."""
    places = {name: column for column, name in enumerate(columns.names)}
    compass = {}
    if len(columns.places) == 1:  # of several places, "north" could mean any
        latitude, longitude = columns.places[0].inputs
        compass = {latitude: ("south", "north"), longitude: ("west", "east")}

    def words(trait: Trait, finely: bool) -> str:
        column, name = places[trait.column], printable(trait.column, _NAME_LENGTH)
        is_high = bool(trait.standing > 0)
        is_strong = finely and bool(abs(trait.standing) >= _STRONG)
        if trait.value is not None:
            value = f"{name} {printable(trait.value, _NAME_LENGTH)}"
            return f"often {value}" if trait.mean <= 0.5 else value
        if column in compass:
            return f"far {compass[column][is_high]}" if is_strong else compass[column][is_high]
        if columns.is_flag(column):
            return f"{_frequency(trait.mean, is_high)} {name}"
        extreme = columns.kind(column).extremes[is_high]
        return f"very {extreme} {name}" if is_strong else f"{extreme} {name}"

    def name(own: Sequence[Trait], most: int, finely: bool) -> str:
        return ", ".join(words(trait, finely) for trait in own[:most]) or "near the average"

    names = [name(own, 2, False) for own in traits]
    for most, finely in ((3, False), (3, True)):
        uses = Counter(names)
        names = [
            name(own, most, finely) if uses[n] > 1 else n
            for n, own in zip(names, traits, strict=True)
        ]
    return names


def _frequency(share: float, is_high: bool) -> str:
    """How often a flag is set in a cluster, in words."""
    if is_high:
        return "mostly" if share > 0.5 else "often"
    if share >= 0.2:
        return "less often"
    return "rarely" if share else "no"
