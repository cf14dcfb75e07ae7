"""A folder or a glob of files, which count as one table."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...runtime.errors import DataError
from .source import Source, open_source

TABLE_ENDING = re.compile(r"(?i)\.(csv|tsv|npy|parquet|pq)(\.(gz|bz2|xz|zst|zip))?$")


def find_parts(name: str | None) -> tuple[str, ...]:
    """The files of a folder or a glob in sorted order, and none where `name` is one input."""
    if name is None or name == "-":
        return ()
    if Path(name).is_dir():
        found, lack = list(_tables_under(name)), "holds no CSV, NPY or Parquet file"
    elif not os.path.lexists(name) and glob.escape(name) != name:
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute path)
        found, lack = [match for match in matches if not Path(match).is_dir()], "matches no file"
    else:
        return ()
    if not found:
        raise DataError(f"Cannot read {name}: it {lack}.")
    return tuple(sorted(found))


def _tables_under(folder: str) -> Iterator[str]:
    """Names that start with . or _ are what writers leave beside their data, such as _SUCCESS."""
    for entry in Path(folder).iterdir():
        if entry.name.startswith((".", "_")):
            continue
        if entry.is_dir():
            yield from _tables_under(str(entry))
        elif TABLE_ENDING.search(entry.name):
            yield str(entry)


@contextmanager
def open_input(name: str | None, parts: tuple[str, ...]) -> Iterator[Source]:
    """The input `name`, of which `find_parts` found these parts."""
    with ExitStack() as cleanup:
        if parts:
            yield Source(str(name), Path(parts[0]), "parts", cleanup, parts)
        else:
            yield cleanup.enter_context(open_source(name))
