"""A model as a file: a version line, a JSON line, raw arrays and a checksum. Nothing in it runs.

docs/reference/model-format.md specifies it.
"""

import json
import math
import re
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..runtime.errors import DataError
from ..runtime.stored import require
from .model import Model
from .model_parts import model_from, parts_of
from .model_upgrades import upgraded

VERSION = 3
_HEADER_BYTES = 1 << 28  # room for any vocabulary; a longer line is a damaged file
_TYPES = ("<f2", "<f4", "<f8", "<i4", "<i8")


def write_model(file: BinaryIO, model: Model) -> None:
    """Write `model`. Equal models give equal bytes."""
    header, found = parts_of(model)
    arrays = {n: np.ascontiguousarray(a, a.dtype.newbyteorder("<")) for n, a in found.items()}
    header["arrays"] = [
        {"name": n, "type": a.dtype.str, "shape": a.shape} for n, a in arrays.items()
    ]
    checksum = 0
    start = f"kseed model {VERSION}\n{json.dumps(header, allow_nan=False)}\n".encode()
    for part in (memoryview(start), *(array.ravel().data.cast("B") for array in arrays.values())):
        file.write(part)
        checksum = zlib.crc32(part, checksum)
    file.write(checksum.to_bytes(4, "little"))


def is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(32).startswith(b"kseed model ")


def read_model(path: Path, name: str) -> Model:
    """The model in the file at `path`, which messages call `name`."""
    with path.open("rb") as file:
        first = file.readline(32)
        if not (match := re.fullmatch(rb"kseed model ([1-9][0-9]*)\n", first)):
            raise DataError(f"{name} is not a kseed model. Give a model that kseed saved.")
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
            return model_from(*upgraded(int(match[1]), header, arrays))
        except (
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ) as error:
            reason = error if isinstance(error, DataError) else "its header cannot be read"
            raise DataError(f"{name} is damaged: {reason}. Save it again.") from error


def _read_arrays(file: BinaryIO, entries: Any, room: int, checksum: int) -> dict[str, Any]:
    """The arrays, none of which is allocated unless the file really holds its bytes."""
    arrays = {}
    for entry in entries:
        name, shape = entry["name"], entry["shape"]
        require(entry["type"] in _TYPES and name not in arrays, "an array has the wrong type")
        is_shape = len(shape) <= 2 and all(type(n) is int and n >= 0 for n in shape)
        require(is_shape and all(shape[1:]), "a shape is wrong")
        room -= math.prod(shape) * np.dtype(entry["type"]).itemsize
        require(room >= 0, "it is cut short")
        array = np.fromfile(file, entry["type"], math.prod(shape))
        checksum = zlib.crc32(array.data, checksum)
        arrays[name] = array.reshape(shape).astype(array.dtype.newbyteorder("="), copy=False)
    require(file.read(5) == checksum.to_bytes(4, "little"), "its checksum does not match")
    require(all(np.isfinite(a).all() for a in arrays.values()), "a number is not finite")
    return arrays
