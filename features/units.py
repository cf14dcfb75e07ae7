"""Which numeric columns evidently share a unit, and so must keep their relative sizes."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..kinds.names import words_of
from ..runtime.arrays import Floats
from .shapes import Shape

# Columns of one unit rarely differ more in spread. Looser limits leave mixed units unscaled.
_OVER_MEDIAN, _OVER_NARROW = 4, 8
_NARROW = 0.1  # this share of the columns may be narrower still, as the edges of images are
_THINNEST_SHAPE = 30  # of x, y and z: a plot that is this much wider than high has two units
_NUMBERED = re.compile(r"(.*?)[\W_]*\d+(?:[\W_]\d+)*")
_ONE_UNIT = re.compile(r"(?:.*[\W_])?(pca?|dim|comp|component|umap|t?sne|svd|lsa|emb\w*|pixel|px)")
# Words that give a column's unit away. The words of one entry may well share theirs.
_UNITS = (
    "mm cm km ft kg lb|lbs mg ml kcal kwh mph kmh bpm mmhg usd eur gbp ms age|years|yrs hours|hrs "
    "minutes|mins seconds|secs days months pct|percent income|salary|price|cost|revenue|spend|sales"
)
_UNIT_OF = {word: at for at, own in enumerate(_UNITS.split()) for word in own.split("|")}
_AXES = {"x": "", "y": "", "z": "", "easting": "m", "northing": "m"}


def share_a_unit(names: Sequence[str], shapes: Sequence[Shape]) -> bool:
    """Whether all of these columns do, and can be left as they are."""
    varied = [shape for shape in shapes if shape.deviation]
    if len(varied) < 2:
        return not any(shape.is_skewed for shape in varied)
    if any(len(family) >= len(varied) for family in families(names, shapes)):
        return True
    if len(set(map(_named_unit, names))) > 1:
        return False
    deviations = np.sort([shape.deviation for shape in varied])
    narrow = deviations[int(_NARROW * len(varied))]
    is_even = _is_even(deviations) and deviations[-1] <= _OVER_NARROW * narrow
    return is_even and 2 * sum(shape.is_skewed for shape in varied) <= len(varied)


def families(names: Sequence[str], shapes: Sequence[Shape]) -> list[list[int]]:
    """Groups such as PC1, PC2, ..., years or x, y, z, where the values bear the names out."""
    by_stem: defaultdict[tuple[bool, str], list[int]] = defaultdict(list)
    for column, name in enumerate(map(str.lower, names)):
        if shapes[column].deviation and name in _AXES:
            by_stem[True, _AXES[name]].append(column)
        elif shapes[column].deviation and (numbered := _NUMBERED.fullmatch(name)):
            by_stem[False, numbered[1]].append(column)
    return [
        columns
        for (are_axes, stem), columns in by_stem.items()
        if len(columns) > 1 and _is_family(stem, are_axes, [shapes[c] for c in columns])
    ]


def _is_family(stem: str, are_axes: bool, shapes: Sequence[Shape]) -> bool:
    deviations = np.array([shape.deviation for shape in shapes])
    if are_axes:
        return bool(deviations.max() <= _THINNEST_SHAPE * deviations.min())
    if _ONE_UNIT.fullmatch(stem):
        return True
    # A stem such as V or feature says nothing. Pixels fill one range.
    spans = np.sort([shape.span for shape in shapes])
    is_bounded = len(shapes) >= 16 and spans[-1] <= 1.1 * np.median(spans)
    is_plain = 2 * sum(shape.is_skewed for shape in shapes) <= len(shapes)
    ordered = np.sort(deviations)
    narrow = ordered[int(_NARROW * len(shapes))]
    is_even = _is_even(ordered) and ordered[-1] <= 2 * _OVER_NARROW * narrow
    return bool(is_bounded or (is_plain and is_even))


def _named_unit(name: str) -> int:
    """A unit such as usd outranks a quantity such as price."""
    return min((_UNIT_OF[word] for word in words_of(name) if word in _UNIT_OF), default=-1)


def _is_even(ascending: Floats) -> bool:
    return bool(ascending[-1] <= _OVER_MEDIAN * ascending[(len(ascending) - 1) // 2])
