"""Fit a `Space` to a table. All that is automatic goes by a sample, wherever the rows are."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..geometry.rounding import rounded_columns, rounding_noise
from ..geometry.rows import is_sparse
from ..kinds.category import Category, OneHot
from ..kinds.encoder import Encoder
from ..kinds.kind import NUMBER
from ..kinds.numbers import Numbers, are_codes, spelled_codes
from ..kinds.ordered import Ordered
from ..kinds.place import EARTH_KM, Place, are_places, find_places
from ..kinds.vector import Vector
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import DataError, UsageError
from ..runtime.notes import option
from ..tabular.columns.finder import Finder
from ..tabular.table import Table, is_ordinary
from .model import Model
from .preparation import Preparation
from .relevance import by_column_blocks, evidence_rows, have_own_groups, relevance
from .scaling import Source, Values, explicit_numbers, safe_unit
from .shapes import Shape, shapes_of, shared_log_offset
from .space import METRICS, Space
from .units import families

_MOST_SKIPPED = 0.1  # of the rows; past this, losing them harms more than filling their blanks


def fit_space(source: Source, draw: Callable[[], Table], options: Preparation) -> Space:
    """`options` are resolved. `draw` gives a sample in which every row counts the same."""
    head, metric = source.head, options.metric or "euclidean"
    if head.is_sparse:
        return _sparse_space(head, options)
    words = [c for c, name in enumerate(head.columns) if isinstance(head.kind(name), Category)]
    is_automatic = options.is_table or "auto" in (options.scale, options.missing)
    sample = draw() if is_automatic or words or metric == "haversine" else head.take(slice(0))
    places = _places(sample, options)
    if places and len(head.columns) == 2 and options.metric in (None, "haversine"):
        if options.column_weights:
            raise UsageError(
                f"{option('column_weights')} does not go with places. Add "
                f"{option('metric', 'euclidean')}."
            )
        return Space((Place(places[0]),), "haversine", 1 / EARTH_KM)
    if places and options.prefers_place:
        raise UsageError(
            f"{option('within')} is in km for a place, which no other column shares. Name one "
            f"place in {option('columns')}, or add {option('metric', 'euclidean')}."
        )
    vectors = _vectors(head) if options.scale == "auto" else []
    if vectors and len(vectors[0]) == len(head.columns):  # alone, it is taken as a matrix is
        options, vectors = replace(options, scale="none", is_table=False), []
    grouped = {*words, *(column for own in places + vectors for column in own.tolist())}
    inputs = np.array([c for c in range(len(head.columns)) if c not in grouped], np.intp)
    shapes = shapes_of(sample.values[:, inputs]) if is_automatic else []
    codes = np.array([shape.code for shape in shapes])
    numbers = Numbers(inputs, code=_blank_codes(codes, inputs, head, options))
    fills = options.missing == "mean" or (
        options.missing == "auto" and _skipping_costs_many(sample, numbers, places, words)
    )
    weights = np.ones(len(head.columns))
    if options.scale == "auto":
        related = families([head.columns[column] for column in inputs], shapes)
        numbers = _scaled(numbers, shapes, head, related) if len(inputs) else numbers
        if numbers.scale is not None or words:
            weights = _relevance(sample, numbers, related, words, options)
    gains, encoders = _gains(head, options, weights), list[Encoder]()
    if len(inputs):
        numbers = _fit_numbers(numbers, shapes, source, options, fills)
        encoders.append(
            replace(numbers, gain=None if (gains[inputs] == 1).all() else gains[inputs])
        )
    encoders += [_fit_group(Place.fit, own, sample, fills, gains) for own in places]
    encoders += [_fit_group(Vector.fit, own, sample, fills, gains) for own in vectors]
    for column in words:
        fit = partial(OneHot.fit, spellings=sample.spellings[head.columns[column]])
        encoders.append(
            _fit_group(fit, np.array([column]), sample, options.missing != "skip", gains)
        )
    is_scaled = numbers.scale is not None or METRICS[metric] or not len(inputs)
    unit = 1.0 if is_scaled or (source.in_memory and head.ordinary) else safe_unit(source.fold)
    needs_value = (options.is_table or options.missing == "auto") and bool(fills or words)
    outlier_cells = tuple(
        (int(column), shape.outlier)
        for column, shape in zip(inputs, shapes, strict=False)
        if options.scale == "auto" and shape.outlier is not None and not shape.log_offset
    )
    return Space(tuple(encoders), metric, unit, needs_value, outlier_cells=outlier_cells)


def refit_space(model: Model, draw: Callable[[], Table], options: Preparation) -> Space:
    """With new categories and codes for a blank, and no old outliers. Numbers keep their scales."""

    def refitted(encoder: Encoder) -> Encoder:
        if isinstance(encoder, Numbers) and options.is_table:
            new = new_blank_codes(model, draw().values)
            if _blank_codes(new, encoder.inputs, draw(), options) is None:
                return encoder
            old = 0 if encoder.code is None else encoder.code  # a column has codes on one side only
            return replace(encoder, code=np.where((new == 0) | (new * old < 0), old, new))
        if not isinstance(encoder, OneHot):
            return encoder
        sample, inputs = draw(), encoder.inputs
        spellings = sample.spellings[sample.columns[inputs[0]]]
        found = OneHot.fit(inputs, sample.values[:, inputs], encoder.fills, encoder.gain, spellings)
        return replace(found, height=encoder.height) if found else encoder

    encoders = tuple(map(refitted, model.space.encoders))
    return replace(model.space, encoders=encoders, outliers=None, outlier_cells=())


def new_blank_codes(model: Model, sample: Matrix) -> Floats:
    """For each of the model's numbers, one that a fit would find in these rows, or else 0.

    A value within the fitted range was an amount then, and stays one.
    """
    if not (numbers := model.space.numbers):
        return np.zeros(0)
    if not model.named or (model.options or {}).get("raw") or is_sparse(sample):
        return np.zeros(numbers.width)
    values = model.space.cleaned(sample)[:, numbers.inputs]
    codes = np.array([shape.code for shape in shapes_of(values)])
    if (base := model.baseline) and base.low is not None and base.high is not None:
        codes[are_codes(np.array([base.low, base.high])[:, numbers.inputs], codes).any(axis=0)] = 0
    return codes


def _sparse_space(table: Table, options: Preparation) -> Space:
    from .sparse import sparse_numbers

    metric, fills = options.metric or "euclidean", options.missing == "mean"
    numbers = sparse_numbers(table.values, table.masses(), str(options.scale), metric, fills)
    numbers = replace(numbers, gain=_gains(table, options) if options.column_weights else None)
    cells = np.asarray(table.values.data)[:, None]
    is_bounded = METRICS[metric] or not len(cells) or is_ordinary(cells)
    unit = 1.0 if is_bounded else safe_unit(lambda measure, _: measure(cells, np.ones(len(cells))))
    return Space((numbers,), metric, unit)


def _gains(head: Table, options: Preparation, weights: Floats | float = 1) -> Floats:
    """The factor on each column's lengths. The user's weights overrule ours."""
    gains = np.sqrt(weights) * np.ones(len(head.columns))
    for word, weight in (options.column_weights or {}).items():
        gains[Finder.of(head).many([word], "column_weights")] = weight**0.5
    return gains


def _places(sample: Table, options: Preparation) -> list[Indices]:
    """The latitude's and the longitude's column of each."""
    kinds = map(sample.kind, sample.columns)
    is_number = np.array([kind.is_amount and not kind.is_answer for kind in kinds])
    found = find_places(sample.columns, lambda column: sample.values[:, column])
    pairs = [pair for pair in map(np.array, found) if is_number[pair].all()]
    if options.metric == "haversine":
        if is_number.tolist() != [True, True]:
            raise UsageError(
                f"{option('metric', 'haversine')} needs two numeric columns. Name the latitude and "
                f"the longitude in {option('columns')}."
            )
        pair = pairs[0] if pairs else np.arange(2)
        degrees = sample.values[:, pair]
        if (wrong := ~are_places(degrees)).mean() > _MOST_SKIPPED:
            latitude, longitude = degrees[wrong.argmax()]
            raise DataError(
                f"Latitude {latitude:g} and longitude {longitude:g} are no place on Earth. Check "
                "that they are in degrees, and not swapped."
            )
        return [pair]
    if not options.is_table or options.metric is not None:
        return []
    if options.scale != "auto" and not options.prefers_place:
        return []
    return [own for own in pairs if are_places(sample.values[:, own]).mean() >= 1 - _MOST_SKIPPED]


def _vectors(head: Table) -> list[Indices]:
    """The columns of each that are used as numbers."""
    numbers = {name: c for c, name in enumerate(head.columns) if head.kind(name) == NUMBER}
    found = ([numbers[name] for name in names if name in numbers] for names in head.vectors)
    return [np.array(sorted(columns)) for columns in found if len(columns) > 1]


def _fit_group(
    fit: Callable[[Indices, Floats, bool, float], Encoder | None],
    inputs: Indices,
    sample: Table,
    fills: bool,
    gains: Floats,
) -> Encoder:
    """The encoder of columns that make one thing together."""
    values = sample.values[:, inputs].astype(np.float64)
    if encoder := fit(inputs, values, fills, float(gains[inputs].mean())):
        return encoder
    raise DataError(f"Column {sample.columns[inputs[0]]!r} has no values. Use {option('exclude')}.")


def _blank_codes(
    codes: Floats, inputs: Indices, head: Table, options: Preparation
) -> Floats | None:
    if not (options.is_table and codes.any()):
        return None
    if options.missing == "error":
        at = int(np.abs(codes).argmax())
        code = spelled_codes(codes[at])
        raise DataError(
            f"Column {head.columns[inputs[at]]!r} has {code}, which seems to stand for a blank. "
            f"Leave out {option('missing', 'error')}, or add {option('raw', True)}."
        )
    return codes


def _skipping_costs_many(
    sample: Table, numbers: Numbers, places: list[Indices], words: list[int]
) -> bool:
    """Whether too many rows have a blank among their numbers, and anything else to go by.

    A respondent may pass over a question, as any row may lack a category.
    """
    if len(sample.columns) > 1 and any(isinstance(sample.kind(n), Ordered) for n in sample.columns):
        return True
    values = Space((numbers, *map(Place, places))).cleaned(sample.values)
    has_blank = np.isnan(np.delete(values, words, axis=1)).any(axis=1)
    return bool(has_blank.mean() > _MOST_SKIPPED and len(sample.columns) > 1)


def _fit_numbers(
    numbers: Numbers, shapes: list[Shape], source: Source, options: Preparation, fills: bool
) -> Numbers:
    if fills and options.missing == "auto":
        numbers = replace(numbers, fill=_middles(numbers, shapes))
    if options.missing != "mean" and options.scale in ("auto", "none"):
        return numbers
    is_all = numbers.width == len(source.head.columns) and numbers.code is None
    values = Values(source) if is_all else Values(source, partial(_cleaned, numbers))
    is_spherical = METRICS[options.metric or "euclidean"] is not None
    return explicit_numbers(
        values, numbers, str(options.scale), options.missing == "mean", is_spherical
    )


def _cleaned(numbers: Numbers, block: Matrix) -> Matrix:
    return Numbers(numbers.inputs, numbers.code).encode(block[:, numbers.inputs].astype(np.float64))


def _scaled(
    numbers: Numbers, shapes: list[Shape], head: Table, related: list[list[int]]
) -> Numbers:
    """Each column with the same weight. Those that are `related` share a scale and a logarithm."""
    is_amount = [head.kind(head.columns[column]).is_amount for column in numbers.inputs]
    log_offsets = np.array(
        [s.log_offset if own else 0.0 for s, own in zip(shapes, is_amount, strict=True)]
    )
    for family in related:
        log_offsets[family] = shared_log_offset([shapes[column] for column in family])
    varied = sum(shape.deviation > 0 for shape in shapes)
    is_one_unit = varied < 2 or any(len(family) == varied for family in related)
    if is_one_unit and numbers.width == len(head.columns) and not log_offsets.any():
        return numbers
    offset, scale = np.transpose(list(map(Shape.standard, shapes, log_offsets)))
    for family in related:
        widest = scale[family].max()  # taken out, so that no square overflows
        scale[family] = widest * np.sqrt(np.mean((scale[family] / widest) ** 2))
    numbers = replace(numbers, offset=offset, scale=scale, soft_clips=True)
    if not log_offsets.any():
        return numbers
    origins = np.array([shape.lowest for shape in shapes])
    return replace(numbers, log_origin=origins, log_offset=log_offsets)


def _middles(numbers: Numbers, shapes: list[Shape]) -> Floats:
    """The value of each column that lies at the mean of the points."""
    means = np.array([shape.values.mean() * shape.size for shape in shapes])
    if numbers.log_offset is None or numbers.offset is None:
        return means
    return numbers.without_logarithms(np.where(numbers.log_offset, numbers.offset, means))


def _relevance(
    sample: Table,
    numbers: Numbers,
    related: list[list[int]],
    words: list[int],
    options: Preparation,
) -> Floats:
    """Each column's weight. A family has that of its best, and a category that was named has 1."""
    values = sample.values[evidence_rows(sample.values)]
    values = Space((numbers,)).cleaned(values).astype(np.float64)
    has_groups, weights = np.zeros(len(sample.columns), bool), np.ones(len(sample.columns))
    scaled = replace(numbers, fill=None).encode(values[:, numbers.inputs])
    if numbers.log_offset is not None:  # which opens valleys between the lowest counts
        logged = np.flatnonzero(numbers.log_offset)
        for column in logged[rounded_columns(values[:, numbers.inputs[logged]])]:
            ascending = np.sort(scaled[:, column])  # so that no order matters
            scaled[:, column] = ascending + rounding_noise(ascending, np.random.default_rng(0))
    has_groups[numbers.inputs] = by_column_blocks(have_own_groups, scaled)
    order = np.argsort(sample.columns)  # so that the file's order does not choose the partners
    kinds = np.isin(order, numbers.inputs), np.isin(order, words)
    asked = options.reading.categories
    weights[order] = relevance(values[:, order], *kinds, has_groups[order], asked == "auto")
    if not isinstance(asked, str):
        weights[words] = 1
    for family in related:
        weights[numbers.inputs[family]] = weights[numbers.inputs[family]].max()
    return weights
