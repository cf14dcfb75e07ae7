"""A model as plain values and named arrays, and back, with every check that it fits together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from importlib import import_module
from typing import Any, get_origin

import numpy as np

from ..geometry.rows import is_sparse
from ..kinds.category import Category, OneHot
from ..kinds.kind import TEXT, Kind
from ..kinds.place import EARTH_KM, Place
from ..labelling.cluster_map import ClusterMap
from ..runtime.stored import require, require_shape
from ..tabular.per.plan import Rollup
from .baseline import Baseline
from .model import KEPT_OPTIONS, Model
from .model_upgrades import Arrays, Header
from .space import METRICS, Space, TextEncoder

# Each class by its name in the file. A module loads only if it is needed, as some take long.
_KINDS = {
    "answer": "kinds.answers.Answer",
    "category": "kinds.category.Category",
    "coordinate": "kinds.coordinate.Coordinate",
    "date": "kinds.date.Date",
    "duration": "kinds.duration.Duration",
    "ordered": "kinds.ordered.Ordered",
    "quantity": "kinds.quantity.Quantity",
    "text": "kinds.kind.Text",
    "tick": "kinds.tick.Tick",
}
_TEXT_ENCODERS = {
    "words": "features.text.words.Words",
    "meaning": "features.text.meaning.Meaning",
    "wording": "features.text.wording.Wording",
}
_ENCODERS = _TEXT_ENCODERS | {
    "numbers": "kinds.numbers.Numbers",
    "category": "kinds.category.OneHot",
    "place": "kinds.place.Place",
    "vector": "kinds.vector.Vector",
}
_RULES = {
    "nearest": "labelling.centers.Rule",
    "priced": "labelling.centers.Priced",
    "radius": "labelling.centers.WithinRadius",
    "anchors": "labelling.anchors.NearestAnchor",
    "reach": "labelling.anchors.WithinReach",
}
_PLAIN = ("columns", "named", "input_width", "na", "first_index")
_STORED_AS: dict[Any, Any] = {bool: bool, str: str, Sequence: list | tuple, Mapping: dict}
_LARGEST_CENTER = 1e140  # a fit's unit keeps them far smaller, so that their squares can be summed


def parts_of(model: Model) -> tuple[Header, Arrays]:
    space, arrays = model.space, {"centers": model.centers}

    def stored(part: Any, prefix: str) -> Header:
        plain = {}
        for field in fields(part):
            value = getattr(part, field.name)
            if isinstance(value, np.ndarray):
                arrays[f"{prefix}.{field.name}"] = value
            elif is_sparse(value):
                arrays.update(_sparse_parts(value, f"{prefix}.{field.name}"))
            elif value is not None and field.init:
                plain[field.name] = value
        return plain

    def named(part: Any, classes: dict[str, str], prefix: str) -> Header:
        (name,) = (
            name for name, path in classes.items() if path.endswith(f".{type(part).__name__}")
        )
        return {"kind": name, **stored(part, prefix)}

    encoders = [space.text] if space.text else space.encoders
    header = {name: getattr(model, name) for name in _PLAIN} | {
        "kinds": {column: named(kind, _KINDS, "") for column, kind in model.kinds.items()},
        "metric": space.metric,
        "unit": float(space.unit),
        "needs_value": space.needs_value,
        "encoders": [named(own, _ENCODERS, str(number)) for number, own in enumerate(encoders)],
        "rule": named(model.rule, _RULES, "rule"),
        "baseline": model.baseline and stored(model.baseline, "baseline"),
    }
    if space.cleaning:
        header["cleaning"] = stored(space.cleaning, "")
    if space.off_topic:
        header["off_topic"] = stored(space.off_topic, "off_topic")
    if plain := stored(model.map, "map"):
        header["map"] = plain
    optional = {"headers": model.headers or None, "options": model.options}
    header |= {name: value for name, value in optional.items() if value is not None}
    if plan := model.rollup:
        kinds = {column: named(kind, _KINDS, "") for column, kind in plan.kinds.items()}
        header["per"] = vars(plan) | {"kinds": kinds}
    return header, arrays


def model_from(header: Header, arrays: Arrays) -> Model:
    columns = _names(header["columns"])
    require(isinstance(header["named"], bool), "a name is wrong")
    require(type(header["input_width"]) is int, "its input width is no count")
    require(header["first_index"] in (None, 0, 1), "its first index is wrong")
    space, centers = _space(header, arrays, len(columns)), arrays["centers"]
    require_shape(centers, (len(centers), space.width), "centers")
    require(centers.dtype == np.float64, "centers has the wrong type")
    require(np.abs(centers).max(initial=0) < _LARGEST_CENTER, "a center is too large")
    rule_arrays = _under("rule", arrays)
    if sparse := _under("anchors", rule_arrays):
        rule_arrays = {name: array for name, array in rule_arrays.items() if "." not in name}
        rule_arrays["anchors"] = _sparse_rows(sparse, space.width)
    rule = _built(header["rule"], _RULES, rule_arrays)
    require(len(centers) or header["rule"]["kind"] == "reach", "it has no centers")
    rule.check(centers)
    baseline = header["baseline"] and Baseline(**header["baseline"], **_under("baseline", arrays))
    if baseline:
        baseline.check(len(columns), len(centers))
    cluster_map = ClusterMap(**header.get("map", {}), **_under("map", arrays))
    cluster_map.check(len(centers))
    spaced = header.get("headers", {})
    return Model(
        columns=columns,
        named=header["named"],
        space=space,
        centers=centers,
        rule=rule,
        kinds=_kinds(header["kinds"], columns, space),
        input_width=header["input_width"],
        na=_names(header["na"]),
        first_index=header["first_index"],
        rollup=_rollup(header["per"]) if "per" in header else None,
        baseline=baseline or None,
        map=cluster_map,
        headers=dict(zip(spaced, _names(list(spaced.values())), strict=True)),
        options=_options(header["options"]) if "options" in header else None,
    )


def _built(entry: Header, classes: dict[str, str], arrays: Arrays) -> Any:
    plain = dict(entry)
    module, _, name = classes[plain.pop("kind")].rpartition(".")
    kind = getattr(import_module(f"..{module}", __package__), name)
    for own in fields(kind):
        wanted = _STORED_AS.get(get_origin(own.type) or own.type, object)
        require(
            own.name not in plain or isinstance(plain[own.name], wanted), f"{own.name} is wrong"
        )
    return kind(**plain, **arrays)


def _kinds(entries: Header, columns: tuple[str, ...], space: Space) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {name: _built(entry, _KINDS, {}) for name, entry in entries.items()}
    require(kinds.keys() <= set(columns), "a name is wrong")
    coded = {columns[own.inputs[0]] for own in space.encoders if isinstance(own, OneHot)}
    categories = {name for name, kind in kinds.items() if isinstance(kind, Category)}
    texts = {name for name, kind in kinds.items() if kind == TEXT}
    require(
        coded == categories and texts == set(columns if space.text else ()),
        "a column's kind is wrong",
    )
    for kind in kinds.values():
        kind.check()
    return kinds


def _options(entry: Header) -> Header:
    """Their values are checked like the user's own when a refit takes them."""
    for name, value in entry.items():
        require(isinstance(value, KEPT_OPTIONS[name]), "an option is wrong")
        require(not isinstance(value, list) or _names(value) is not None, "an option is wrong")
    return entry


def _rollup(entry: Header) -> Rollup:
    kinds = {name: _built(own, _KINDS, {}) for name, own in entry["kinds"].items()}
    plan = replace(Rollup(**entry), kinds=kinds)
    plan.check()
    return plan


def _space(header: Header, arrays: Arrays, columns: int) -> Space:
    metric, unit, encoders = header["metric"], header["unit"], []
    require(metric in METRICS, "its metric is unknown")
    for number, entry in enumerate(header["encoders"]):
        encoders.append(_built(entry, _ENCODERS, _under(str(number), arrays)))
        encoders[-1].check()
    if any(entry["kind"] in _TEXT_ENCODERS for entry in header["encoders"]):
        require((len(encoders), metric) == (1, "cosine"), "its text does not stand alone")
        return _text_space(encoders[0], header, arrays)
    inputs = np.concatenate([encoder.inputs for encoder in encoders])
    require(np.array_equal(np.sort(inputs), np.arange(columns)), "its columns have the wrong shape")
    if metric == "haversine":
        require(unit == 1 / EARTH_KM and isinstance(encoders[0], Place), "its unit is not 1 km")
    else:
        require(
            type(unit) in (int, float) and math.frexp(unit)[0] == 0.5, "its unit is no power of 2"
        )
    return Space(tuple(encoders), metric, float(unit), bool(header["needs_value"]))


def _text_space(text: TextEncoder, header: Header, arrays: Arrays) -> Space:
    cleaning = off_topic = None
    if "cleaning" in header:
        from .text.cleaning import Cleaning

        cleaning = Cleaning(**header["cleaning"])
        cleaning.check()
    if "off_topic" in header:
        from .text.off_topic import OffTopic

        off_topic = OffTopic(**header["off_topic"], **_under("off_topic", arrays))
        off_topic.check(text.width)
    return Space(metric="cosine", text=text, cleaning=cleaning, off_topic=off_topic)


def _sparse_parts(rows: Any, prefix: str) -> Arrays:
    parts = {name: getattr(rows.matrix, name) for name in ("data", "indices", "indptr")}
    if rows.shifts is not None:
        parts["shifts"] = rows.shifts
    return {f"{prefix}.{name}": array for name, array in parts.items()}


def _sparse_rows(parts: Arrays, width: int) -> Any:
    from scipy.sparse import csr_array

    from ..geometry.sparse.rows import SparseRows

    count, data = len(parts["indptr"]) - 1, parts["data"].astype(np.float64)
    matrix = csr_array((data, parts["indices"], parts["indptr"]), (count, width))
    matrix.check_format()
    if "shifts" in parts:
        require_shape(parts["shifts"], (count,), "anchors")
    return SparseRows(matrix, parts.get("shifts"))


def _under(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def _names(value: Any) -> tuple[str, ...]:
    require(isinstance(value, list) and all(type(name) is str for name in value), "a name is wrong")
    return tuple(value)
