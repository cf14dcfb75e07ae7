"""Input as a plain file that can be read again: pipes are spooled and archives unpacked."""

import errno
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ...runtime.errors import DataError, NoRowsError
from .. import limits

# The content names the format, since a pipe has no extension and extensions lie.
_SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "parquet": rb"PAR1\x15",
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY&SY",
    "lzma": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
}
_COPY_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class Source:
    """A regular, uncompressed file, or many `parts`. It is valid until its block ends."""

    name: str
    path: Path
    format: str  # text, npy, npz, parquet, xlsx, xls or parts
    cleanup: ExitStack
    parts: tuple[str, ...] = ()
    span: range | None = None  # of an NPY file, the only rows to read
    readers: dict[Any, Any] = field(default_factory=dict)  # by options, so that each is found once

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(path.stat().st_size for path in map(Path, self.parts or [self.path]))


@contextmanager
def open_source(name: str | None) -> Iterator[Source]:
    """The file `name`, or standard input for None or `-`."""
    given = None if name is None or name == "-" else Path(name)
    shown = "standard input" if given is None else str(name)
    with ExitStack() as cleanup:
        try:
            path = _regular_file(given, cleanup)
            if not path.stat().st_size:
                raise NoRowsError(f"There is no data in {shown}: it is empty.")
            path, kind = _unpacked(path, shown, cleanup)
        except OSError as error:
            fix = " Set TMPDIR to a folder with room." if error.errno == errno.ENOSPC else ""
            raise DataError(f"Cannot read {shown}: {error.strerror}.{fix}") from error
        yield Source(shown, path, kind, cleanup)


def scratch_file(cleanup: ExitStack) -> Path:
    """A path in a private temporary folder that `cleanup` removes."""
    import tempfile

    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kseed-")), "data")


def _regular_file(given: Path | None, cleanup: ExitStack) -> Path:
    if given and given.is_file():
        return given
    stream = cleanup.enter_context(given.open("rb")) if given else sys.stdin.buffer
    return _spool(stream, cleanup)


def _spool(stream: IO[bytes], cleanup: ExitStack, limit: float = float("inf")) -> Path:
    path = scratch_file(cleanup)
    with path.open("wb") as copy:
        while piece := stream.read(_COPY_BYTES):
            copy.write(piece)
            _check_growth(copy.tell(), limit)
    return path


def _check_growth(size: int, limit: float) -> None:
    if size > limit:
        raise ValueError(f"it grows past the limit of {limit / 2**30:.3g} GiB; unpack it yourself")


def _format(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(16)
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start)), "text")


def _unpacked(path: Path, shown: str, cleanup: ExitStack) -> tuple[Path, str]:
    kind = _format(path)
    if kind in ("text", "npy", "parquet", "xls"):
        return path, kind
    limit = limits.unpacked_limit(path.stat().st_size)
    try:
        if kind == "zip":
            return _unzipped(path, limit, cleanup)
        with _decompressor(kind, path) as stream:
            plain = _spool(stream, cleanup, limit)
    except Exception as error:  # each codec has error types of its own
        raise DataError(f"Cannot unpack {shown}: {error}.") from error
    return plain, _format(plain)


def _decompressor(kind: str, path: Path) -> Any:
    if kind == "zstd":
        return import_module("pyarrow").input_stream(str(path), compression="zstd")
    return import_module(kind).open(path)


def _unzipped(path: Path, limit: int, cleanup: ExitStack) -> tuple[Path, str]:
    """Workbooks and sparse matrices are zip files too, and stay as they are."""
    import zipfile

    with zipfile.ZipFile(path) as archive:
        _check_growth(sum(member.file_size for member in archive.infolist()), limit)
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            return path, "xlsx"
        if "format.npy" in names:
            return path, "npz"
        files = [n for n in names if not (n.endswith("/") or PurePosixPath(n).name.startswith("."))]
        if len(files) != 1:
            raise ValueError(f"it holds {len(files)} files; unpack the one that you mean")
        with archive.open(files[0]) as stream:
            plain = _spool(stream, cleanup, limit)
    return plain, _format(plain)
