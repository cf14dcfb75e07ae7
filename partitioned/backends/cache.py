"""A shard's rows in binary. Those on disk are mapped, so the page cache holds what fits."""

import mmap
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...runtime.arrays import Indices
from ...runtime.errors import DataError
from ...tabular.table import Cells, Table

_VALUES, _WEIGHTS = range(2)  # no column's name
_IN_RAM = ("tmpfs", "ramfs")
_ON_DISK = "/var/tmp"


def store(head: Table, tables: Iterable[Table], mapped: Table | None = None) -> Table:
    """The tables' rows in a temporary cache, less the values if those are `mapped` already.

    The cache has no name, so it goes with the process however that ends.
    """
    with ExitStack() as cleanup:
        caches: defaultdict[object, _Cache] = defaultdict(partial(_Cache, cleanup))
        last, ordinary = None, True
        for last in tables:
            own: dict[Any, Cells | None] = {
                _VALUES: None if mapped else last.values,
                _WEIGHTS: last.weights,
            }
            own |= last.side
            for name, cells in own.items():
                if cells is not None:
                    caches[name].append(cells)
            ordinary &= last.ordinary
        if last is None:
            return head
        mappings = list(mapped.mappings if mapped else ())
        arrays = {name: cache.mapped(mappings) for name, cache in caches.items()}
    values, weights = mapped.values if mapped else arrays.pop(_VALUES), arrays.pop(_WEIGHTS, None)
    side = {str(name): cells for name, cells in arrays.items()}
    return replace(
        last, values=values, weights=weights, side=side, ordinary=ordinary, mappings=(*mappings,)
    )


@dataclass(frozen=True)
class _StoredText:
    """Strings on disk, which are read by index as an array's rows are."""

    data: Cells
    ends: Indices  # with a 0 in front
    row_shape: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.ends) - 1, *self.row_shape

    @property
    def size(self) -> int:
        return self.shape[0]

    def __getitem__(self, chosen: slice | Indices) -> Cells:
        spans = zip(self.ends[:-1][chosen].tolist(), self.ends[1:][chosen].tolist(), strict=True)
        view = self.data.data
        cells = [str(view[start:end], "utf-8", "replace") for start, end in spans]
        return np.array(cells, object).reshape(-1, *self.row_shape)


class _Cache:
    """An array that grows on disk. Strings are kept as their bytes, with a cache of their ends."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._file: IO[bytes] | None = None
        self._layout: Cells = np.empty(0)
        self._ends: _Cache | None = None

    def append(self, rows: Cells) -> None:
        try:
            if not self._file:
                opened = tempfile.TemporaryFile(buffering=0, dir=cache_folder())  # noqa: SIM115
                self._file, self._layout = self._cleanup.enter_context(opened), rows[:0].copy()
            if rows.dtype == object:
                unwritten = memoryview(self._encoded(rows, self._file.tell()))
            else:
                unwritten = np.ascontiguousarray(rows, self._layout.dtype).data.cast("B")
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise DataError(
                f"Cannot write the temporary cache in {cache_folder()}: {error.strerror}. "
                "Set TMPDIR to a folder with room for 8 bytes per cell."
            ) from error

    def _encoded(self, rows: Cells, start: int) -> bytes:
        if not self._ends:
            self._ends = _Cache(self._cleanup)
            self._ends.append(np.zeros(1, np.int64))
        cells = [cell.encode(errors="replace") or b" " for cell in rows.ravel().tolist()]
        self._ends.append(start + np.cumsum(list(map(len, cells))))  # an empty file has no map
        return b"".join(cells)

    def mapped(self, mappings: list[mmap.mmap]) -> Any:
        assert self._file
        mappings.append(mapping := mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        row_shape = self._layout.shape[1:]
        if self._ends:
            return _StoredText(
                np.frombuffer(mapping, np.uint8), self._ends.mapped(mappings), row_shape
            )
        return np.frombuffer(mapping, self._layout.dtype).reshape(-1, *row_shape)


def cache_folder() -> str:
    """The usual temporary folder, unless that lies in memory and the user did not ask for it."""
    usual = tempfile.gettempdir()
    if "TMPDIR" in os.environ or not lies_in_memory(usual):
        return usual
    return _ON_DISK if os.access(_ON_DISK, os.W_OK) else usual


@cache
def lies_in_memory(folder: str) -> bool:
    import psutil

    kinds = {Path(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    place = Path(folder).resolve()
    return next((kinds[at] for at in (place, *place.parents) if at in kinds), "") in _IN_RAM
