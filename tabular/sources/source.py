"""Input as a plain file that can be read again: pipes are spooled and archives unpacked."""

import errno
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ...runtime.errors import DataError, NoRowsError
from .. import limits
from .signatures import PACKED, format_of

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOMEM)
_SCRATCH = "kseed-", "data"  # how the folder's name starts, and the file's name
_COPY_BYTES = 1 << 20  # at a time: few system calls, and little memory
_MOST_LAYERS = 3  # a workbook in an archive has two

Stamp = tuple[int, int, int] | None


@dataclass(frozen=True, eq=False)
class Source:
    """A regular, uncompressed file, or many `parts`. It is valid until its block ends."""

    name: str
    path: Path
    format: str  # as `format_of` names it, or xlsx, npz or parts
    cleanup: ExitStack
    parts: tuple[str, ...] = ()
    span: range | None = None  # of an NPY file, the only rows to read
    stamps: dict[str, Stamp] = field(default_factory=dict)  # of the files that are read in place
    readers: dict[Any, Any] = field(default_factory=dict)  # by options, so that each is found once

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(path.stat().st_size for path in map(Path, self.parts or [self.path]))

    def changed_file(self) -> str | None:
        """A file that was saved again, or removed, since the source was opened."""
        return next((name for name, stamp in self.stamps.items() if stamp_of(name) != stamp), None)

    def check_unchanged(self) -> None:
        if name := self.changed_file():
            raise DataError(
                f"{name} changed while it was in use, so the labels would not match its rows. "
                "No file was written. Try again."
            )


def stamp_of(name: str) -> Stamp:
    try:
        status = Path(name).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def is_system_fault(error: BaseException) -> bool:
    """Whether the machine is at fault, and not the file that was being read."""
    return isinstance(error, MemoryError) or getattr(error, "errno", 0) in (*NO_ROOM, *_EXHAUSTED)


def no_temporary_room(what: str, error: OSError) -> DataError:
    import tempfile

    return DataError(
        f"Cannot write {what} in {tempfile.gettempdir()}: {error.strerror}. "
        "Set TMPDIR to a folder with room."
    )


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
            if error.errno in NO_ROOM:
                raise no_temporary_room(f"a copy of {shown}", error) from error
            if is_system_fault(error):
                raise
            raise DataError(f"Cannot read {shown}: {error.strerror}.") from error
        stamps = {shown: stamp_of(shown)} if path == given else {}
        yield Source(shown, path, kind, cleanup, stamps=stamps)


def scratch_file(cleanup: ExitStack) -> Path:
    """A path in a private temporary folder that `cleanup` removes."""
    import tempfile

    folder = tempfile.TemporaryDirectory(prefix=_SCRATCH[0], ignore_cleanup_errors=True)
    return Path(cleanup.enter_context(folder), _SCRATCH[1])


def is_scratch(path: Path) -> bool:
    return path.parent.name.startswith(_SCRATCH[0]) and path.name == _SCRATCH[1]


def _regular_file(given: Path | None, cleanup: ExitStack) -> Path:
    if given and given.is_file():
        return given
    stream = cleanup.enter_context(given.open("rb")) if given else sys.stdin.buffer
    return _spool(stream, cleanup)


def _spool(stream: IO[bytes], cleanup: ExitStack, limit: float = float("inf")) -> Path:
    path = scratch_file(cleanup)
    with path.open("wb") as copy:
        while chunk := stream.read(_COPY_BYTES):
            copy.write(chunk)
            _check_growth(copy.tell(), limit)
    return path


def _check_growth(size: int, limit: float) -> None:
    if size > limit:
        raise ValueError(f"it grows past the limit of {limit / 2**30:.3g} GiB; unpack it yourself")


def _unpacked(path: Path, shown: str, cleanup: ExitStack) -> tuple[Path, str]:
    """A workbook or an NPZ file is a zip file, so one may lie within another layer."""
    limit = limits.unpacked_limit(path.stat().st_size)
    kind = format_of(path)
    for _ in range(_MOST_LAYERS):
        if kind not in PACKED:
            return path, kind
        try:
            if kind == "zip":
                path, kind = _unzipped(path, limit, cleanup)
            else:
                with _decompressor(kind, path) as stream:
                    path = _spool(stream, cleanup, limit)
                kind = format_of(path)
        except Exception as error:  # each codec has error types of its own
            if is_system_fault(error):
                raise
            raise DataError(f"Cannot unpack {shown}: {error}.") from error
    raise DataError(f"{shown} is packed several times over. Unpack it yourself.")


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
    return plain, format_of(plain)
