"""One SELECT that labels a table's rows as `Model.assign` does."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..features.model import Model
from ..features.space import Space
from ..kinds.category import Category
from ..kinds.sql import Lookup, figure, minus, times
from ..kinds.vector import Vector
from ..labelling.centers import Priced, Rule, WithinRadius
from ..runtime.arrays import Floats
from ..runtime.errors import DataError
from ..tabular.readers.reader import claim_name
from .layouts import Lines, labelled, result
from .rollup import ROLLED_UP, rolled_up
from .writer import Writer, chained, listed, too_large

Point = Sequence[str | Lookup]

_MOST_TERMS = 20_000  # clusters times coordinates: about 2 MB, and seconds to plan
_TIE = 1 + 1e-12  # equal sums differ by less, in whatever order they are added
_ON_THE_RADIUS = 1 + 1e-5  # the radius is a fitted row's distance, which may be a float32's
_ROUNDING = 1e-13  # of a squared length: how far a row can seem from a center that equals it


def query_of(model: Model, table: str, dialect: str) -> str:
    """Raises DataError if SQL cannot express the model."""
    sql = Writer(dialect, model.na, partial(_may_be_flag, model), model.headers)
    source, names = sql.table(table), list(model.columns)
    _check(model)
    before: dict[str, Lines] = {}
    if model.rollup:
        before, names = rolled_up(sql, model.rollup, source)
        sql, source = Writer(dialect, model.na, set(model.rollup.words).__contains__), ROLLED_UP

    sql.begin("cells")
    cells = [sql.define(name, model.kind(name).sql(sql, name)) for name in model.columns]
    sql.begin("point")
    encoded = [own.sql(sql, [cells[at] for at in own.inputs]) for own in model.space.encoders]
    point = _in_metric(sql, model.space, [name for own in encoded for name in own.coordinates])
    blanks = [condition for own in encoded for condition in own.blanks]
    cluster = _cluster(sql, model, point, blanks if model.space.needs_value else [])

    taken = Counter({name.casefold(): 1 for name in names})
    added = _added(sql, model, result(sql, cluster)).items()
    columns = {sql.identifier(claim_name(name, taken)): lines for name, lines in added}
    return "\n".join([*_comments(model), *labelled(sql, before, source, columns)])


def _check(model: Model) -> None:
    def refuse(cause: str) -> DataError:
        return DataError(f"SQL cannot express this model: {cause}. Label the rows with assign.")

    if model.space.text:
        raise refuse(f"it clusters the text of {model.columns[0]!r}")
    if type(model.rule) not in (Rule, Priced, WithinRadius):
        raise refuse("it labels a row by the nearest fitted row, not by the nearest center")
    for encoder in model.space.encoders:
        if isinstance(encoder, Vector) and not model.rollup:  # where it is a category's shares
            raise refuse(f"{model.columns[encoder.inputs[0]]!r} is part of a vector in one cell")
    for encoder in model.space.categories:
        name = model.columns[encoder.inputs[0]]
        if (Category(declared=True).parse(encoder.names, ()) != encoder.codes).any():
            raise refuse(f"it lacks the spelling of a value of {name!r}")
    if model.centers.size > _MOST_TERMS:
        k, width = model.centers.shape
        raise too_large(f"{k * width:,} terms, for {k:,} clusters and {width:,} coordinates")


def _may_be_flag(model: Model, name: str) -> bool:
    """Whether a column of numbers may hold booleans, for all that the fitted range tells."""
    base = model.baseline
    for own in (f"{name}_mean", name) if model.rollup else (name,):
        if base and base.low is not None and base.high is not None and own in model.columns:
            at = model.columns.index(own)
            return bool(base.low[at] >= 0 and base.high[at] <= 1)
    return True


def _in_metric(sql: Writer, space: Space, given: Point) -> Point:
    """Coordinates between which the Euclidean distance is the space's metric."""
    if space.metric == "haversine":  # a place is on the unit sphere already
        return given
    sql.begin("metric")
    if space.metric == "euclidean":
        return [
            Lookup(own.number, own.rows * space.unit)
            if isinstance(own, Lookup)
            else sql.define(f"{own}_unit", times(own, space.unit))
            for own in given
        ]
    point = [name for own in given for name in _one_by_one(sql, own)]
    if space.metric == "correlation":  # less the first, a constant row is exactly 0
        shifted = [f"({name} - {point[0]})" for name in point]
        mean = sql.define("mean", f"({chained(shifted, ' + '.join)}) / {len(point)}")
        pairs = zip(point, shifted, strict=True)
        point = [sql.define(f"{name}_centered", f"{own} - {mean}") for name, own in pairs]
    squares = chained([f"{name} * {name}" for name in point], " + ".join)
    length = sql.define("length", f"NULLIF(SQRT({squares}), 0)")
    return [sql.define(f"{name}_direction", f"{name} / {length}") for name in point]


def _one_by_one(sql: Writer, own: str | Lookup) -> list[str]:
    if isinstance(own, str):
        return [own]
    return [
        sql.define(f"{own.number}_{at}", sql.piece(sql.looked_up(own.number, values)))
        for at, values in enumerate(own.rows.T, 1)
    ]


def _cluster(sql: Writer, model: Model, point: Point, blanks: Sequence[str]) -> str:
    """A NULL among the coordinates makes every distance NULL, and the cluster -1."""
    rule, k = model.rule, len(model.centers)
    prices = rule.prices - rule.prices.min() if isinstance(rule, Priced) else np.zeros(k)
    sql.begin("distances")
    squares = _squared_distances(sql, point, model.centers, prices)
    sql.begin("nearest")
    least = chained(
        squares, lambda own: f"{sql.dialect.least}({', '.join(own)})" if own[1:] else own[0]
    )
    least = sql.define_lines("least", [times(least, _TIE)])
    cases = [(chained(blanks, " AND ".join), -1)] if blanks else []
    if sql.dialect.has_lists and (names := [own for own in point if isinstance(own, str)]):
        cases.append((f"{chained(names, ' + '.join)} IS NULL", -1))  # LIST_DISTANCE takes no NULL
    if isinstance(rule, WithinRadius):
        rounding = _ROUNDING * float(np.square(model.centers).sum(axis=1).max())
        cases.append((f"{least} > {figure(max(rule.radius * _ON_THE_RADIUS, rounding))}", -1))
    numbers = model.map.cluster_of(np.arange(k)).tolist()
    cases += [(f"{own} <= {least}", n) for own, n in zip(squares, numbers, strict=True)]
    sql.begin("label")
    branches = " ".join(f"WHEN {condition} THEN {number}" for condition, number in cases)
    return sql.define("cluster", f"CASE {branches} ELSE -1 END")


def _squared_distances(sql: Writer, point: Point, centers: Floats, prices: Floats) -> list[str]:
    """To each center, with its price. A category's part is computed here, and only looked up."""
    widths = [own.rows.shape[1] if isinstance(own, Lookup) else 1 for own in point]
    names, squares = [own for own in point if isinstance(own, str)], []
    for number, (center, price) in enumerate(zip(centers, prices, strict=True)):
        values, terms = [], []
        for own, part in zip(point, np.split(center, np.cumsum(widths)[:-1]), strict=True):
            if isinstance(own, Lookup):
                terms.append(sql.looked_up(own.number, ((own.rows - part) ** 2).sum(axis=1)))
            else:
                values.append(part[0])
        terms = [*_squared_gaps(sql, names, values, number), *terms, *[figure(price)] * bool(price)]
        total = chained(terms, "\n  + ".join)
        squares.append(sql.define_lines(f"to_{number}", total.split("\n"), total))
    return squares


def _squared_gaps(sql: Writer, names: list[str], center: list[float], number: int) -> list[str]:
    """Products are ten times quicker than POWER, but DuckDB takes minutes to plan thousands."""
    if not (names and sql.dialect.has_lists):
        return [f"{gap} * {gap}" for gap in map(minus, names, center)]
    items = sql.piece(f"[{', '.join(f'COALESCE({name}, 0)' for name in names)}]")
    point = sql.define("coordinates", items)
    gap = sql.define_lines(f"gap_{number}", [f"LIST_DISTANCE({point}, {listed(center)})"], point)
    return [f"{gap} * {gap}"]


def _added(sql: Writer, model: Model, cluster: str) -> dict[str, Lines]:
    """The columns of `--out`. A missing name is NULL."""
    numbers, added = model.map.clusters(len(model.centers)), {"cluster": [cluster]}
    for name, values in model.map.columns(numbers).items():
        if name != "cluster":
            is_text = values.dtype == object
            branches = " ".join(
                f"WHEN {cluster} = {number} THEN {sql.quoted(value) if is_text else value}"
                for number, value in zip(numbers, values, strict=True)
                if value != ""
            )
            added[name] = sql.lines(f"CASE {branches} {'' if is_text else 'ELSE -1'} END")
    return added


def _comments(model: Model) -> Lines:
    """They hold none of the user's words, which a template engine or a client might act on."""
    count = len(model.map.clusters(len(model.centers)))
    lines = [f"Written by kseed: each row joins the nearest of {count} clusters, or gets -1."]
    if model.rollup:
        lines.append("The log is first rolled up to one row for each key.")
    if not model.named:
        lines.append("The fitted table had no header, so its columns are x1, x2 and so on.")
    return [f"-- {line}" for line in lines]
