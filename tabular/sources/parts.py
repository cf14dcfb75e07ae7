"""A folder or a glob of files, which count as one table."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product, takewhile
from pathlib import Path
from urllib.parse import unquote

from ...runtime.errors import DataError
from .signatures import format_of
from .source import Source, open_source, stamp_of

_PACKED = r"(\.(gz|bz2|xz|zst|zip))?$"
TABLE_ENDING = re.compile(rf"(?i)\.(csv|tsv|npy|parquet|parq|pq){_PACKED}")
_OTHER_ENDING = re.compile(
    rf"(?i)\.(jsonl?|geojson|ndjson|feather|arrow){_PACKED}"
)  # or else metadata
_PROSE = re.compile(r"(?i)\.md$|\breadme(\.txt)?$")
_PARTITION = re.compile(r"([^=]+)=(.*)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Such folders keep deleted and outdated rows in their files. Only their log tells which count.
_LOGGED = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "an Apache Hudi",
    "metadata/*.metadata.json": "an Apache Iceberg",
}


def find_parts(name: str | None) -> tuple[str, ...]:
    """The files of a folder or a glob in sorted order, and none where `name` is one input."""
    if name is None or name == "-":
        return ()
    if Path(name).is_dir():
        files, lack = list(_files_under(Path(name))), "holds no CSV, NPY, Parquet or JSON file"
        found = [file for file in files if TABLE_ENDING.search(file) or is_bare_parquet(file)]
        found = found or list(filter(_OTHER_ENDING.search, files))
    elif not os.path.lexists(name) and glob.escape(name) != name:
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute path)
        found, lack = [match for match in matches if _is_data(Path(match))], "matches no file"
    else:
        return ()
    if not found:
        raise DataError(f"Cannot read {name}: it {lack}.")
    _refuse_logged(found)
    return tuple(sorted(found))


def is_bare_parquet(name: str) -> bool:
    """Whether it is a Parquet file with no extension, as Hive and Athena write them."""
    path = Path(name)
    try:
        return not path.suffix and path.is_file() and format_of(path) == "parquet"
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}.") from error


def passed_over(source: Source) -> list[str]:
    """The files of a folder that are no parts, though they might hold rows."""
    folder = Path(source.name)
    others = set(_files_under(folder)) - set(source.parts) if folder.is_dir() else ()
    return sorted(
        str(Path(other).relative_to(folder)) for other in others if not _PROSE.search(other)
    )


def partition_of(name: str) -> dict[str, str]:
    """The columns that Hive, Spark and pandas move into the names of folders, as in year=2026."""
    folders = takewhile(bool, map(_PARTITION.fullmatch, reversed(Path(name).parts[:-1])))
    pairs = [folder.groups() for folder in folders if folder][::-1]
    return {unquote(key): "" if value == _NO_VALUE else unquote(value) for key, value in pairs}


def _files_under(folder: Path) -> Iterator[str]:
    """Names that start with . or _ are what writers leave beside their data, such as _SUCCESS."""
    for entry in folder.iterdir():
        if not entry.name.startswith((".", "_")):
            yield from _files_under(entry) if entry.is_dir() else [str(entry)]


def _is_data(match: Path) -> bool:
    is_litter = match.name.startswith("_") and not TABLE_ENDING.search(match.name)
    return not (is_litter or match.is_dir())


def _refuse_logged(parts: list[str]) -> None:
    for folder in {Path(part).absolute().parent for part in parts}:
        while _PARTITION.fullmatch(folder.name):
            folder = folder.parent
        for home, (log, kind) in product((folder, folder.parent), _LOGGED.items()):
            if next(home.glob(log), None):
                raise DataError(
                    f"{home} is {kind} table, whose files also hold deleted rows. "
                    "Export its current rows as Parquet or CSV."
                )


@contextmanager
def open_input(name: str | None, parts: tuple[str, ...]) -> Iterator[Source]:
    """The input `name`, of which `find_parts` found these parts."""
    with ExitStack() as cleanup:
        if parts:
            stamps = {part: stamp_of(part) for part in parts}
            yield Source(str(name), Path(parts[0]), "parts", cleanup, parts, stamps=stamps)
        else:
            yield cleanup.enter_context(open_source(name))
