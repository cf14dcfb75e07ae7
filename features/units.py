"""Which numeric columns evidently share a unit, and so must keep their proportions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..kinds.names import words_of
from .shapes import Shape

_PANEL_COLUMNS = 20  # fewer columns of mixed units may well have like spreads by chance
_ALIKE, _PANEL_SHARE = 4, 0.8  # in a panel, this share of the spreads is that close to the median
_LIKE_SPREADS = 8  # columns of one unit that differ more would leave the narrow ones no weight
_THINNEST_SHAPE = 30  # of x, y and z: a plot that is this much wider than high has two units
_NUMBERED = re.compile(r"(.*?)[\W_]*\d+(?:[\W_]\d+)*")
_ONE_UNIT = re.compile(r"(?:.*[\W_])?(pca?|dim|comp|component|umap|t?sne|svd|lsa|emb\w*|pixel|px)")
_UNITS = {"mm", "cm", "m", "km", "in", "ft", "mg", "g", "kg", "lb"}
_SIDES = {"length", "width", "height", "depth"}
_AXES = {"x": "axes", "y": "axes", "z": "axes", "easting": "grid", "northing": "grid"}


def families(names: Sequence[str], shapes: Sequence[Shape]) -> list[list[int]]:
    """Groups of columns with one unit: by their names, or as a panel of many like ones."""
    varied = [column for column, shape in enumerate(shapes) if shape.deviation]
    if _name_one_unit([names[c] for c in varied]) and _within(_LIKE_SPREADS, shapes):
        return [varied]
    axes, numbered = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for column in varied:
        name = names[column].lower()
        if name in _AXES:
            axes[_AXES[name]].append(column)
        elif match := _NUMBERED.fullmatch(name):
            numbered[match[1]].append(column)
    found = [own for own in axes.values() if _within(_THINNEST_SHAPE, [shapes[c] for c in own])]
    for stem, own in numbered.items():
        if _ONE_UNIT.fullmatch(stem) or _fill_one_range([shapes[c] for c in own]):
            found.append(own)
    related = {column for own in found for column in own}
    found.append(_panel([column for column in varied if column not in related], shapes))
    return [own for own in found if len(own) > 1]


def _name_one_unit(names: Sequence[str]) -> bool:
    """Whether several names all end in one unit, such as cm, or all in the sides of a thing."""
    endings = {"".join(words_of(name)[-1:]) for name in names}
    return len(names) > 1 and (endings <= _SIDES or (len(endings) == 1 and endings <= _UNITS))


def _within(factor: float, shapes: Sequence[Shape]) -> bool:
    deviations = [shape.deviation for shape in shapes if shape.deviation]
    return max(deviations) <= factor * min(deviations)


def _fill_one_range(shapes: Sequence[Shape]) -> bool:
    """As pixels do, although those at an image's edge hardly vary."""
    widest, spans = max(s.usual_span for s in shapes), [shape.span for shape in shapes]
    return len(shapes) >= _PANEL_COLUMNS and bool(widest <= 1.1 * np.median(spans))


def _panel(columns: list[int], shapes: Sequence[Shape]) -> list[int]:
    """Genes, proteins, hours of the day or a survey's answers. Flags have no unit."""
    columns = [column for column in columns if shapes[column].distinct > 2]
    if len(columns) < _PANEL_COLUMNS:
        return []
    deviations = np.array([shapes[column].deviation for column in columns])
    ratios = deviations / np.median(deviations)
    is_alike = (ratios >= 1 / _ALIKE) & (ratios <= _ALIKE)
    is_panel = is_alike.sum() >= max(_PANEL_COLUMNS, _PANEL_SHARE * len(columns))
    return list(compress(columns, is_alike)) if is_panel else []
