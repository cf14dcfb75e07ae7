"""A shard's rows in binary. Those on disk are mapped, so the page cache holds what fits."""

import mmap
import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...runtime.arrays import Floats, Matrix
from ...runtime.errors import DataError
from ...tabular.table import Table

_IN_RAM = ("tmpfs", "ramfs")
_ON_DISK = "/var/tmp"


@dataclass(frozen=True)
class Stored:
    """`weights` is None where every row has weight 1."""

    values: Matrix
    weights: Floats | None = None
    mappings: tuple[mmap.mmap, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return Stored, (self.values, self.weights)


def store(tables: Iterable[Table], mapped: Stored | None = None) -> Stored:
    """The tables' rows in a temporary cache, less the values if those are `mapped` already.

    The cache has no name, so it goes with the process however that ends.
    """
    with ExitStack() as cleanup:
        values, weights = _Cache(cleanup), _Cache(cleanup)
        for table in tables:
            if not mapped:
                values.append(table.values)
            if table.weights is not None:
                weights.append(table.weights[:, None])
        rows, masses = mapped or values.mapped(), weights.mapped()
    column: Any = masses.values[:, 0] if len(masses.values) else None
    return Stored(rows.values, column, rows.mappings + masses.mappings)


class _Cache:
    """A matrix that grows on disk."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._file: IO[bytes] | None = None
        self._layout: Matrix = np.empty((0, 1))

    def append(self, rows: Matrix) -> None:
        try:
            if not self._file:
                opened = tempfile.TemporaryFile(buffering=0, dir=cache_folder())  # noqa: SIM115
                self._file, self._layout = self._cleanup.enter_context(opened), rows[:0].copy()
            unwritten = rows.data.cast("B")
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise DataError(
                f"Cannot write the temporary cache in {cache_folder()}: {error.strerror}. "
                "Set TMPDIR to a folder with room for 8 bytes per cell."
            ) from error

    def mapped(self) -> Stored:
        if not self._file:
            return Stored(self._layout)
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        values = np.frombuffer(mapping, self._layout.dtype).reshape(-1, self._layout.shape[1])
        return Stored(values, None, (mapping,))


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
