"""Fit a `Space` to a table. All that is automatic goes by a sample, wherever the rows are."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import DataError, UsageError
from ..runtime.notes import option
from ..tabular.columns.finder import Finder
from ..tabular.columns.identifiers import find_places
from ..tabular.table import CATEGORY, DATE, Table, is_ordinary
from .encoders.category import Category
from .encoders.encoder import Encoder
from .encoders.numbers import Numbers, untamed
from .encoders.place import EARTH_KM, Place, are_places
from .preparation import Preparation
from .scaling import Source, Values, explicit_numbers, safe_unit
from .shapes import Shape, shapes_of
from .space import METRICS, Space
from .units import families, share_a_unit

_MOST_SKIPPED = 0.1  # of the rows; past this, losing them harms more than filling their blanks


def fit_space(source: Source, draw: Callable[[], Table], how: Preparation) -> Space:
    """`how` is `resolved`. `draw` gives a sample in which every row counts the same."""
    head = source.head
    if head.is_sparse:
        return _sparse_space(head, how)
    words = [c for c, name in enumerate(head.columns) if head.kinds.get(name) == CATEGORY]
    is_automatic = how.is_table or "auto" in (how.scale, how.missing) or how.metric == "haversine"
    sample = draw() if is_automatic or words else head.take(slice(0))
    gains, places = _gains(head, how), _places(sample, how)
    taken = {*words, *(column for pair in places for column in pair)}
    if places and len(head.columns) == 2 and how.metric in (None, "haversine"):
        if how.column_weights:
            raise UsageError(
                f"{option('column_weights')} does not go with places. Add "
                f"{option('metric', 'euclidean')}."
            )
        return Space((Place(np.array(places[0])),), "haversine", 1 / EARTH_KM)

    inputs = np.array([c for c in range(len(head.columns)) if c not in taken], np.intp)
    shapes = shapes_of(sample.values[:, inputs]) if is_automatic else []
    codes = np.array([shape.code * how.is_table for shape in shapes])
    if how.missing == "error" and codes.any():
        raise DataError(
            f"Column {head.columns[inputs[codes.argmin()]]!r} has {codes.min():g}, which seems to "
            f"stand for a blank. Leave out {option('missing', 'error')}, or add "
            f"{option('raw', True)}."
        )
    numbers = Numbers(inputs, code=codes if codes.any() else None)
    fills = how.missing == "mean" or (
        how.missing == "auto" and _costs_many(sample, numbers, places)
    )
    metric, encoders = how.metric or "euclidean", list[Encoder]()
    if len(inputs):
        if how.scale == "auto":
            numbers = _scaled(numbers, shapes, sample, alone=not taken)
        if fills and how.missing == "auto":
            numbers = replace(numbers, fill=_middles(numbers, shapes))
        if how.missing == "mean" or how.scale not in ("auto", "none"):
            own = Values(source, partial(_cleaned, numbers) if taken or codes.any() else np.asarray)
            is_mean, is_spherical = how.missing == "mean", METRICS[metric] is not None
            numbers = explicit_numbers(own, numbers, str(how.scale), is_mean, is_spherical)
        encoders.append(
            replace(numbers, gain=None if (gains[inputs] == 1).all() else gains[inputs])
        )
    encoders += [_scaled_place(sample, pair, gains, fills) for pair in places]
    for column in words:
        if np.isnan(sample.values[:, column]).all():
            raise DataError(
                f"Column {head.columns[column]!r} has no values. Use {option('exclude')}."
            )
        spellings, is_filled = sample.spellings[head.columns[column]], how.missing != "skip"
        own_codes = sample.values[:, column]
        encoders.append(Category.fit(column, own_codes, spellings, is_filled, float(gains[column])))
    is_ordinary_table = source.in_memory and head.ordinary
    is_bounded = (
        is_ordinary_table or numbers.scale is not None or METRICS[metric] or not len(inputs)
    )
    needs_value = (how.is_table or how.missing == "auto") and bool(fills or words)
    strays = tuple(
        (int(column), shape.stray)
        for column, shape in zip(inputs, shapes, strict=False)
        if how.scale == "auto" and shape.stray is not None and not shape.is_skewed
    )
    unit = 1.0 if is_bounded else safe_unit(source.fold)
    return Space(tuple(encoders), metric, unit, needs_value, strays=strays)


def _sparse_space(table: Table, how: Preparation) -> Space:
    from .sparse import sparse_numbers

    metric, gains, cells = (
        how.metric or "euclidean",
        _gains(table, how),
        np.asarray(table.values.data),
    )
    numbers = sparse_numbers(
        table.values, table.masses(), str(how.scale), metric, how.missing == "mean"
    )
    numbers = replace(numbers, gain=gains if how.column_weights else None)
    is_bounded = METRICS[metric] or not len(cells) or is_ordinary(cells[:, None])
    unit = 1.0 if is_bounded else safe_unit(lambda measure, _: measure(cells[:, None], cells))
    return Space((numbers,), metric, unit)


def _gains(head: Table, how: Preparation) -> Floats:
    """The factor on each column's lengths."""
    gains = np.ones(len(head.columns))
    for word, weight in (how.column_weights or {}).items():
        gains[Finder(head.columns).many([word], "column_weights")] = weight**0.5
    return gains


def _places(sample: Table, how: Preparation) -> list[tuple[int, int]]:
    pairs = [
        p
        for p in find_places(sample.columns)
        if not {sample.columns[c] for c in p} & set(sample.kinds)
    ]
    if how.metric == "haversine":
        if len(sample.columns) != 2 or set(sample.columns) & set(sample.kinds):
            raise UsageError(
                f"{option('metric', 'haversine')} needs two numeric columns. Name the latitude and "
                f"the longitude in {option('columns')}."
            )
        pair = pairs[0] if pairs else (0, 1)
        if (wrong := ~are_places(degrees := sample.values[:, pair])).mean() > _MOST_SKIPPED:
            latitude, longitude = degrees[wrong.argmax()]
            raise DataError(
                f"Latitude {latitude:g} and longitude {longitude:g} are no place on Earth. Check "
                "that they are in degrees, and not swapped."
            )
        return [pair]
    if not how.is_table or how.metric is not None or how.scale != "auto":
        return []
    return [
        pair for pair in pairs if are_places(sample.values[:, pair]).mean() >= 1 - _MOST_SKIPPED
    ]


def _costs_many(sample: Table, numbers: Numbers, places: list[tuple[int, int]]) -> bool:
    """Whether too many rows have a blank among their numbers."""
    located = sample.values[:, [column for pair in places for column in pair]]
    blanks = np.isnan(np.hstack([_cleaned(numbers, sample.values), located]))
    return bool(
        blanks.any(axis=1).mean() > _MOST_SKIPPED and blanks.shape[1] + len(sample.kinds) > 1
    )


def _cleaned(numbers: Numbers, block: Matrix) -> Matrix:
    return Numbers(numbers.inputs, numbers.code).encode(block[:, numbers.inputs].astype(np.float64))


def _scaled(numbers: Numbers, shapes: list[Shape], sample: Table, alone: bool) -> Numbers:
    """Each column with an equal say, unless all share a unit and are `alone` in the table."""
    names = [sample.columns[column] for column in numbers.inputs]
    dates = [sample.kinds.get(name) == DATE for name in names]
    if alone and (all(dates) or not any(dates)) and share_a_unit(names, shapes):
        return numbers
    groups = families(names, shapes)
    related = {column for family in groups for column in family}
    knees = [
        shape.knee() if shape.is_skewed and column not in related and not dates[column] else 0.0
        for column, shape in enumerate(shapes)
    ]
    offset, scale = np.transpose([s.standard(knee) for s, knee in zip(shapes, knees, strict=True)])
    for family in groups:
        scale[family] = scale[family].max() * np.sqrt(
            np.mean((scale / scale[family].max())[family] ** 2)
        )
    knee = np.array(knees) if any(knees) else None
    return replace(numbers, knee=knee, offset=offset, scale=scale, softened=True)


def _middles(numbers: Numbers, shapes: list[Shape]) -> Floats:
    """The value of each column that lies at the mean of the points."""
    means = np.array([shape.values.mean() * shape.size for shape in shapes])
    if numbers.knee is None or numbers.offset is None:
        return means
    is_tamed = numbers.knee > 0
    return np.where(is_tamed, untamed(numbers.offset * is_tamed, numbers.knee), means)


def _scaled_place(sample: Table, pair: tuple[int, int], gains: Floats, fills: bool) -> Place:
    """With the say of two columns."""
    inputs: Indices = np.array(pair)
    points = Place(inputs).encode(sample.values[:, inputs].astype(np.float64))
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        raise DataError(
            f"No row has a place in {sample.columns[pair[0]]!r}. Use {option('exclude')}."
        )
    deviation = np.sqrt(points.var(axis=0).sum() / 2) or 1
    return Place(inputs, points.mean(axis=0), float(deviation / gains[inputs].mean()), fills)
