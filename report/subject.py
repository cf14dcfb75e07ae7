"""What a table is about, where that calls for a picture and words of its own."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry.groups import any_rows
from ..kinds.category import Category
from ..kinds.date import Date
from ..kinds.kind import NUMBER
from ..runtime.arrays import Matrix
from .fit import Fit

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_CALENDAR = re.compile(
    r"(?<![a-z])(january|february|march|april|june|july|august|september|october|november|december"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(rs?)?|fri|sat|sun|sept"
    rf"|{_MONTHS.replace(' ', '|')})(?![a-z])"
)
_STEP = re.compile(r"\d+(?:[-/:. _t]\d+)*")
_TIME = re.compile(r"@|(?<![a-z])(hours?|hr|h|days?|weeks?|wk|months?|years?|time|t|min)[\W_]*#")
_MOMENT = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|\d:\d\d")
_EMBEDDING = re.compile(r"(?<![a-z])(emb\w*|vec|vector|dim|latent)[\W_]*#")
_FEWEST_STEPS = 6  # fewer make no curve, and fit a table
_WIDE = 50  # columns; embeddings have about that many or more, and few measurements do
_SMOOTH = 0.5  # a survey's blocks of like questions come to about 0.6, and curves to under 0.3
_ROWS = 200  # that judge the columns


class Subject(NamedTuple):
    """The columns of a `series` in their order, and the `coordinates` of embeddings."""

    series: tuple[int, ...] = ()
    coordinates: frozenset[int] = frozenset()
    is_places: bool = False


def subject_of(fit: Fit) -> Subject:
    """Columns whose names differ only in a number or a date may be either."""
    head = fit.head
    if head.is_text or head.is_sparse or fit.model.space.metric == "haversine":
        return Subject(is_places=fit.model.space.metric == "haversine")
    families = defaultdict[str, list[int]](list)
    cells = (
        set()
        if head.rolled_up
        else {n for own in head.vectors for n in own if head.kind(n) == NUMBER}
    )
    for column, name in enumerate(head.columns):
        if not isinstance(head.kind(name), Category | Date):
            families[_STEP.sub("#", _CALENDAR.sub("@", name.lower()))].append(column)
    series, coordinates = [], {c for c, name in enumerate(head.columns) if name in cells}
    for pattern, columns in families.items():
        if len(columns) < _FEWEST_STEPS:
            continue
        if _EMBEDDING.search(pattern):
            coordinates.update(columns)
            continue
        names = [head.columns[column] for column in columns]
        values = fit.prepared.source.take(any_rows(fit.prepared.source.rows, _ROWS)).values
        values = fit.model.space.cleaned(values)[:, columns]
        is_dated = _TIME.search(pattern) or all(map(_MOMENT.search, names))
        if is_dated or _is_smooth(values):
            series.append(_in_order(columns, names, pattern))
        elif len(columns) >= _WIDE and _is_signed(values):
            coordinates.update(columns)
    longest = max(series, key=len, default=[])
    is_main = 2 * len(longest) > len(head.columns)
    return Subject(tuple(longest) if is_main else (), frozenset(coordinates))


def _in_order(columns: list[int], names: list[str], pattern: str) -> list[int]:
    """The file's order, unless it is that of the alphabet, as after a pivot: 1, 10, 11, 2."""
    if any(before > after for before, after in pairwise(names)):
        return columns
    steps = f"{_MONTHS} mon tue wed thu fri sat sun".split()

    def place(name: str) -> list[int]:
        words = [steps.index(found[0][:3]) for found in _CALENDAR.finditer(name.lower())]
        return [*map(int, re.findall(r"\d+", name)), *words]

    is_plain = "@" in pattern or all(len(place(name)) == 1 for name in names)
    return (
        [c for _, c in sorted(zip(map(place, names), columns, strict=True))]
        if is_plain
        else columns
    )


@np.errstate(all="ignore")
def _is_smooth(values: Matrix) -> bool:
    """Whether a row's neighbouring values are much more alike than any two of its values."""
    rows = values[np.isfinite(values).all(axis=1)].astype(np.float64)
    if len(rows) < 2:
        return False
    rows -= rows.mean(axis=0)
    return bool(np.mean(np.diff(rows) ** 2) < _SMOOTH * 2 * rows.var(axis=1).mean())


def _is_signed(values: Matrix) -> bool:
    """Pixels, counts and most measurements are never negative."""
    return bool(np.mean((values < 0).any(axis=0) & (values > 0).any(axis=0)) > 0.5)
