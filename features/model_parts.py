"""A model as plain values and named arrays, and back, with every check that it fits together."""

import math
from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np

from ..labelling.anchors import NearestAnchor
from ..labelling.centers import Priced, Rule, WithinRadius
from ..runtime.stored import require, require_shape
from .baseline import Baseline
from .encoders.place import EARTH_KM, Place
from .model import Model
from .space import METRICS, Space

Header = dict[str, Any]
Arrays = dict[str, Any]

# By kind: the module and the class. Those for text load libraries that others do not need.
_ENCODERS = {
    "numbers": ("encoders.numbers", "Numbers"),
    "category": ("encoders.category", "Category"),
    "place": ("encoders.place", "Place"),
}
_TEXT_ENCODERS = {"words": ("text.words", "Words"), "meaning": ("text.meaning", "Meaning")}
_PLAIN = ("columns", "named", "input_width", "dates", "na", "first_index")


def parts_of(model: Model) -> tuple[Header, Arrays]:
    space, rule = model.space, model.rule
    arrays = {"centers": model.centers, "prices": vars(rule).get("prices")}
    if isinstance(rule, NearestAnchor):
        arrays["anchor_labels"] = rule.labels
        if hasattr(anchors := rule.anchors, "matrix"):
            sparse = {n: getattr(anchors.matrix, n) for n in ("data", "indices", "indptr")}
            arrays |= {f"anchors.{n}": a for n, a in (sparse | {"shifts": anchors.shifts}).items()}
        else:
            arrays["anchors"] = anchors

    def stored(part: Any, name: str) -> Header:
        own = {field.name: getattr(part, field.name) for field in fields(part)}
        arrays.update({f"{name}.{key}": v for key, v in own.items() if isinstance(v, np.ndarray)})
        return {key: v for key, v in own.items() if not isinstance(v, np.ndarray | None)}

    encoders = [space.text] if space.text else space.encoders
    header = {name: getattr(model, name) for name in _PLAIN} | {
        "radius": vars(rule).get("radius"),
        "metric": space.metric,
        "unit": float(space.unit),
        "needs_value": space.needs_value,
        "encoders": [
            {"kind": type(encoder).__name__.lower(), **stored(encoder, str(number))}
            for number, encoder in enumerate(encoders)
        ],
        "baseline": model.baseline and stored(model.baseline, "baseline"),
    }
    return header, {name: array for name, array in arrays.items() if array is not None}


def upgraded(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Format 1 as format 2: all its columns are numbers."""
    steps = ("fill", "offset", "scale")
    renamed = {f"0.{name}" if name in steps else name: array for name, array in arrays.items()}
    renamed["0.inputs"] = np.arange(len(header["columns"]))
    absent: Header = {"input_width": 0, "dates": [], "na": [], "first_index": None, "radius": None}
    added = {"needs_value": False, "encoders": [{"kind": "numbers"}], "baseline": None}
    return absent | header | added, renamed


def model_from(header: Header, arrays: Arrays) -> Model:
    columns, dates, na = (_names(header[key]) for key in ("columns", "dates", "na"))
    require(isinstance(header["named"], bool) and set(dates) <= set(columns), "a name is wrong")
    require(type(header["input_width"]) is int, "its input width is no count")
    require(header["first_index"] in (None, 0, 1), "its first index is wrong")
    radius, space = header["radius"], _space(header, arrays, len(columns))
    centers, labels, prices = arrays["centers"], arrays.get("anchor_labels"), arrays.get("prices")
    require_shape(centers, (len(centers), space.width), "centers")
    require(centers.dtype == np.float64, "centers has the wrong type")
    anchors = _anchors(arrays, space.width)
    require((anchors is None) == (labels is None), "its anchors lack labels")
    rule = Rule() if radius is None else WithinRadius(radius)
    rule = rule if prices is None else Priced(prices)
    rule = rule if labels is None else NearestAnchor(anchors, labels)
    rule.check(centers)
    baseline = header["baseline"] and Baseline(**header["baseline"], **_under("baseline", arrays))
    if baseline:
        baseline.check(len(columns))
    plain: Header = {name: header[name] for name in _PLAIN} | {
        "columns": columns,
        "dates": dates,
        "na": na,
    }
    return Model(
        space=space,
        centers=centers,
        rule=rule,
        baseline=baseline or None,
        **plain,
    )


def _space(header: Header, arrays: Arrays, columns: int) -> Space:
    metric, unit, encoders = header["metric"], header["unit"], []
    require(metric in METRICS, "its metric is unknown")
    for number, entry in enumerate(header["encoders"]):
        own = dict(entry)
        module, name = (_ENCODERS | _TEXT_ENCODERS)[own.pop("kind")]
        kind = getattr(import_module(f".{module}", __package__), name)
        encoders.append(kind(**own, **_under(str(number), arrays)))
        encoders[-1].check()
    if header["encoders"][0]["kind"] in _TEXT_ENCODERS:
        require(
            (columns, len(encoders), metric) == (1, 1, "cosine"), "its text does not stand alone"
        )
        return Space(metric=metric, text=encoders[0])
    inputs = np.concatenate([encoder.inputs for encoder in encoders])
    is_whole = inputs.dtype.kind == "i" and np.array_equal(np.sort(inputs), np.arange(columns))
    require(
        is_whole and (np.diff(encoders[0].inputs) > 0).all() | isinstance(encoders[0], Place),
        "its columns have the wrong shape",
    )
    if metric == "haversine":
        require(unit == 1 / EARTH_KM and isinstance(encoders[0], Place), "its unit is not 1 km")
    else:
        require(
            type(unit) in (int, float) and math.frexp(unit)[0] == 0.5, "its unit is no power of 2"
        )
    return Space(tuple(encoders), metric, float(unit), bool(header["needs_value"]))


def _anchors(arrays: Arrays, width: int) -> Any:
    if not (own := _under("anchors", arrays)):
        if (anchors := arrays.get("anchors")) is not None:
            require_shape(anchors, (len(anchors), width), "anchors")
        return anchors
    from scipy.sparse import csr_array

    from ..geometry.sparse.rows import SparseRows

    count = len(own["indptr"]) - 1
    matrix = csr_array(
        (own["data"].astype(np.float64), own["indices"], own["indptr"]), (count, width)
    )
    matrix.check_format()
    if "shifts" in own:
        require_shape(own["shifts"], (count,), "anchors")
    return SparseRows(matrix, own.get("shifts"))


def _under(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def _names(value: Any) -> tuple[str, ...]:
    require(isinstance(value, list) and all(type(name) is str for name in value), "a name is wrong")
    return tuple(value)
