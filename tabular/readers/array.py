"""Arrays in memory and NPY files."""

import math
import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...runtime.errors import DataError, NoRowsError
from ...runtime.threads import row_blocks
from ..sources.source import Source, is_scratch, is_system_fault
from ..texts import Texts
from .reader import Heading, LazyRows, ParsedRows, float_type

_BLOCK_CELLS = 1 << 20  # 8 MB of floats, a small part of a thread's memory budget
_HEADER_BYTES = 1 << 20  # some 50,000 named fields; NumPy's own limit allows about 400
_EXACT_IN_FLOAT32 = 1 << 24  # its significand has 24 bits


@dataclass(frozen=True)
class ArrayReader:
    """A two-dimensional numeric array, which may lie in a mapped file."""

    array: NDArray[Any]
    source: Source | None = None
    mapping: mmap.mmap | None = None

    @cached_property
    def heading(self) -> Heading:
        return Heading.of(None, self.array.shape[1], plain=True)

    @property
    def expected_rows(self) -> int:
        return len(self.array)

    def is_ready(self, numeric: Sequence[int]) -> bool:
        """Whether the array, as it stands, is the values of these columns."""
        dtype, flags = self.array.dtype, self.array.flags
        laid_out = dtype == float_type(dtype) and flags.c_contiguous and flags.aligned
        return laid_out and self._is_every_column(numeric)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[ParsedRows]:
        dtype, copy = self._float_type(), None if self.mapping else True  # a map is read-only
        for rows in self._slices():
            values = np.array(self._columns(rows, numeric), dtype, order="C", copy=copy)
            yield ParsedRows(values, self._texts(rows, text))

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        array, dtype, texts = self.array, self._float_type(), self._texts(slice(None), text)
        if self.is_ready(numeric):
            if self.source:  # copy-on-write: the file never changes
                return ParsedRows(map_npy(self.source, "c")[0].reshape(array.shape), texts)
            borrowed = array.view()
            borrowed.flags.writeable = False
            return ParsedRows(borrowed, texts)
        values = np.empty((len(array), len(numeric)), dtype)
        for rows in self._slices():
            values[rows] = self._columns(rows, numeric)
        return ParsedRows(values, texts)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        above = self.source.span.start if self.source and self.source.span else 0
        return f"row {above + row + 1}", str(self.array[row, column])

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        def cells(block: NDArray[Any]) -> Any:
            # Through text, a float32 0.1 stays 0.1 and not 0.1000000015.
            is_narrow = block.dtype.kind == "f" and block.itemsize != 8
            return (block.astype(str).astype(float) if is_narrow else block).tolist()

        return (LazyRows(self.array[rows], cells) for rows in self._slices())

    def _is_every_column(self, numeric: Sequence[int]) -> bool:
        return list(numeric) == list(range(self.array.shape[1]))

    def _columns(self, rows: slice, numeric: Sequence[int]) -> NDArray[Any]:
        return (
            self.array[rows] if self._is_every_column(numeric) else self.array[rows, list(numeric)]
        )

    def _texts(self, rows: slice, text: Sequence[int]) -> list[Texts]:
        return [
            Texts.of("" if math.isnan(cell) else str(cell).removesuffix(".0") for cell in cells)
            for cells in self.array[rows, list(text)].T.tolist()
        ]

    def _slices(self) -> Iterator[slice]:
        """Blocks of rows. Mapped pages are given back after each, so memory stays flat."""
        for rows in row_blocks(len(self.array), self.array.shape[1], _BLOCK_CELLS):
            yield rows
            release(self.mapping)

    def _float_type(self) -> np.dtype[Any]:
        dtype = float_type(self.array.dtype)
        if self.array.dtype.kind == "f" or dtype == np.float32:
            return dtype
        parts = (self.array[rows] for rows in self._slices())
        small = all(max(-int(part.min()), int(part.max())) <= _EXACT_IN_FLOAT32 for part in parts)
        return np.dtype(np.float32) if small else dtype


def release(mapping: mmap.mmap | None) -> None:
    """Take a file's mapped pages out of resident memory. They return when they are read."""
    if mapping:
        with suppress(AttributeError):  # Windows has no such call
            mapping.madvise(mmap.MADV_DONTNEED)


def as_rows(array: NDArray[Any], name: str) -> NDArray[Any]:
    """`array` with two dimensions; one dimension is a column."""
    if array.ndim not in (1, 2):
        raise DataError(
            f"The shape of {name} is {array.shape}, but clustering needs rows and columns. "
            "Reshape it to one row per item."
        )
    if not array.size:
        raise NoRowsError(f"There is no data in {name}: its shape is {array.shape}.")
    if array.dtype.kind in "cmM":
        raise DataError(f"The values of {name} are {array.dtype}. Convert them to real numbers.")
    return array.reshape(len(array), -1)


def map_npy(source: Source, mode: Literal["r", "c"] = "r") -> tuple[NDArray[Any], mmap.mmap]:
    """The file's array, not yet in memory, and the mapping under it. Mode c copies on write."""
    try:
        array = np.load(source.path, mode, allow_pickle=False, max_header_size=_HEADER_BYTES)
    except Exception as error:  # a damaged header raises what Python's own parser does
        # Windows reports a mapping that is longer than its file as a lack of memory.
        if is_system_fault(error) and getattr(error, "winerror", None) != 8:
            raise
        cause = "it is cut short or damaged"
        if "Python objects" in str(error):
            cause = "it holds pickled objects, which could run code"
        raise DataError(
            f"Cannot read {source.name}: {cause}. Save a numeric array again with numpy.save."
        ) from error
    if os.name == "nt" and is_scratch(source.path) and array.size:
        array = _in_nameless_file(array, mode)
    rows = array[source.span.start : source.span.stop] if source.span else array
    return rows.view(np.ndarray), array.base


def _in_nameless_file(array: NDArray[Any], mode: Literal["r", "c"]) -> Any:
    """Windows removes no file that is mapped, except one that is made to go with its last use."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        flat = np.atleast_1d(array)
        for rows in row_blocks(len(flat), flat[0].size):
            file.write(flat[rows].tobytes())
        file.flush()
        return np.memmap(file, array.dtype, mode, shape=array.shape)
