"""Arrow arrays to and from NumPy and Python. Arrow's own conversions would load pandas."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa


def viewed(array: Any) -> Any:
    """Integers or floats, with NaN for nulls."""
    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    valid, data = array.buffers()
    span = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, f"{kind}{array.type.bit_width // 8}", span.stop)[span]
    if not array.null_count:
        return values
    present = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[span]
    return np.where(present, values, np.nan)


def as_arrow(values: Any) -> Any:
    """Integers or floats, with nulls for NaN."""
    is_filled = values == values
    valid = None if is_filled.all() else pa.py_buffer(np.packbits(is_filled, bitorder="little"))
    buffers = [valid, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def arrow_strings(cells: Sequence[str]) -> Any:
    encoded = [cell.encode(errors="replace") for cell in cells]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


class Spellings(Sequence[str]):
    """An Arrow `array` that becomes Python's strings, by `spell`, only if those are asked for."""

    def __init__(self, array: Any, spell: Callable[[Any], list[str]]) -> None:
        self.array, self._spell = array, spell

    @cached_property
    def _cells(self) -> list[str]:
        return self._spell(self.array)

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __getitem__(self, at: Any) -> Any:
        return self._cells[at]

    def take(self, places: Any) -> list[str]:
        return self._spell(self.array.take(as_arrow(places)))
