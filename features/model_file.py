"""A model as a file: a version line, a JSON line, raw arrays and a checksum. Nothing in it runs.

docs/model-format.md specifies it.
"""

import json
import math
import re
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..runtime.errors import DataError
from .model import Model
from .space import METRICS, Space

VERSION = 1
_HEADER_BYTES = 1 << 26
_TYPES = {
    "centers": ("<f8",),
    "fill": ("<f8",),
    "offset": ("<f8",),
    "scale": ("<f8",),
    "anchors": ("<f2", "<f4", "<f8"),
    "anchor_labels": ("<i4",),
}


def write_model(file: BinaryIO, model: Model) -> None:
    """Write `model`. Equal models give equal bytes."""
    fields = vars(model) | vars(model.space)
    arrays = {name: _stored(name, fields[name]) for name in _TYPES if fields[name] is not None}
    header = {
        "columns": model.columns,
        "named": model.named,
        "input_width": model.input_width,
        "metric": model.space.metric,
        "unit": float(model.space.unit),
        "arrays": [{"name": n, "type": a.dtype.str, "shape": a.shape} for n, a in arrays.items()],
    }
    checksum = 0
    start = f"kseed model {VERSION}\n{json.dumps(header)}\n".encode()
    for part in (start, *(array.data.cast("B") for array in arrays.values())):
        file.write(part)
        checksum = zlib.crc32(part, checksum)
    file.write(checksum.to_bytes(4, "little"))


def read_model(path: Path, name: str) -> Model:
    """The model in the file at `path`, which messages call `name`."""
    with path.open("rb") as file:
        first = file.readline(32)
        if not (match := re.fullmatch(rb"kseed model ([1-9][0-9]*)\n", first)):
            raise DataError(f"{name} is not a kseed model. Give a file that --model wrote.")
        if int(match[1]) > VERSION:
            raise DataError(
                f"{name} is a version {int(match[1])} model, and this kseed reads up to version "
                f"{VERSION}. Upgrade kseed."
            )
        try:
            second = file.readline(_HEADER_BYTES)
            header = json.loads(second)
            room = path.stat().st_size - file.tell() - 4
            arrays = _read_arrays(file, header["arrays"], room, zlib.crc32(first + second))
            return _model(header, arrays)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            reason = error if isinstance(error, DataError) else "its header cannot be read"
            raise DataError(f"{name} is damaged: {reason}. Save it again with --model.") from error


def _stored(name: str, array: Any) -> Any:
    little = array.dtype.newbyteorder("<").str
    return np.ascontiguousarray(array, little if little in _TYPES[name] else _TYPES[name][-1])


def _read_arrays(file: BinaryIO, entries: Any, room: int, checksum: int) -> dict[str, Any]:
    """The arrays, none of which is allocated unless the file really holds its bytes."""
    arrays = {}
    for entry in entries:
        name, shape = entry["name"], entry["shape"]
        _check(entry["type"] in _TYPES[name] and name not in arrays, f"{name} has the wrong type")
        _check(len(shape) <= 2 and all(type(n) is int and n > 0 for n in shape), "a shape is wrong")
        room -= math.prod(shape) * np.dtype(entry["type"]).itemsize
        _check(room >= 0, "it is cut short")
        array = np.fromfile(file, entry["type"], math.prod(shape))
        checksum = zlib.crc32(array.data, checksum)
        arrays[name] = array.reshape(shape).astype(array.dtype.newbyteorder("="), copy=False)
    _check(file.read(5) == checksum.to_bytes(4, "little"), "its checksum does not match")
    return arrays


def _model(header: dict[str, Any], arrays: dict[str, Any]) -> Model:
    columns, named, metric, unit = (header[key] for key in ("columns", "named", "metric", "unit"))
    texts = isinstance(columns, list) and all(isinstance(name, str) for name in columns)
    _check(texts and isinstance(named, bool), "its columns are not names")
    input_width = header.get("input_width", 0)
    _check(type(input_width) is int, "its input width is no count")
    _check(metric in METRICS, "its metric is unknown")
    _check(type(unit) in (int, float) and math.frexp(unit)[0] == 0.5, "its unit is no power of 2")

    centers, anchors, labels = arrays["centers"], arrays.get("anchors"), arrays.get("anchor_labels")
    width, count = len(columns), 0 if anchors is None else len(anchors)
    shapes = {
        "centers": (len(centers), width),
        "anchors": (count, width),
        "anchor_labels": (count,),
    }
    for name, array in arrays.items():
        _check(array.shape == shapes.get(name, (width,)), f"{name} has the wrong shape")
        _check(np.isfinite(array).all(), f"{name} holds a number that is not finite")
    _check((anchors is None) == (labels is None), "its anchors lack labels")
    _check(labels is None or 0 <= labels.min() <= labels.max() < len(centers), "a label is wrong")

    fill, offset, scale = map(arrays.get, ("fill", "offset", "scale"))
    _check((offset is None) == (scale is None), "its scaling is incomplete")
    _check(scale is None or scale.min() > 0, "a scale is not positive")
    space = Space(fill, offset, scale, metric, float(unit))
    return Model(tuple(columns), named, space, centers, anchors, labels, input_width)


def _check(holds: Any, fault: str) -> None:
    if not holds:
        raise DataError(fault)
