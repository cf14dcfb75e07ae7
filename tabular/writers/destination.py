"""Output files: checked before the work, and put in place only when all of them are whole."""

import errno
import os
import re
import stat
import sys
import weakref
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from ...runtime.errors import DataError, UsageError
from ..sources.source import NO_ROOM

_STDIN, _STDOUT, _STDERR = 0, 1, 2  # POSIX's file descriptors
_DESCRIPTOR = re.compile(r"/dev/stderr|/(?:dev|proc/self)/fd/(\d{1,9})")
_BINARY = getattr(os, "O_BINARY", 0)


class Outputs:
    """Binary files by flag, such as `{"--labels": "labels.txt"}`. `-` is standard output."""

    def __init__(self, paths: Mapping[str, str | None], inputs: Iterable[str | None] = ()) -> None:
        self._paths = {flag: path for flag, path in paths.items() if path is not None}
        self._inputs = [name for name in inputs if name is not None]
        self._files: dict[str, BinaryIO] = {}
        self._drafts: dict[str, _Draft] = {}
        self._cleanup = ExitStack()

    def __contains__(self, flag: str) -> bool:
        return flag in self._paths

    def __getitem__(self, flag: str) -> BinaryIO:
        return self._files[flag]

    @property
    def uses_stdout(self) -> bool:
        return any(map(_is_stdout, self._paths.values()))

    def __enter__(self) -> Self:
        self._refuse_clashes()
        with ExitStack() as cleanup:
            for flag, path in self._paths.items():
                with explained(f"{flag} {path}"):
                    self._files[flag] = self._open(flag, path, cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._cleanup:
            if error is None:
                self._commit()

    @contextmanager
    def writing(self, flag: str) -> Iterator[BinaryIO]:
        """The file of `flag`. A full disk within the block is put down to it."""
        try:
            yield self._files[flag]
        except OSError as error:
            if os.name == "nt" and error.errno == errno.EINVAL and flag not in self._drafts:
                raise BrokenPipeError from error  # which Windows calls an invalid argument
            if error.errno not in NO_ROOM:
                raise
            with explained(f"{flag} {self._paths[flag]}"):
                raise

    def _refuse_clashes(self) -> None:
        inputs = {_identity(name, _STDIN) for name in self._inputs if _is_file(name)}
        taken: dict[Hashable, str] = {}
        for flag, path in self._paths.items():
            identity = "-" if _is_stdout(path) else _identity(path, _STDOUT)
            if _identity(path, _STDOUT) in inputs:
                raise UsageError(f"{flag} {path} would overwrite an input. Give another path.")
            if taken.setdefault(identity, flag) != flag and path != os.devnull:
                raise UsageError(f"{taken[identity]} and {flag} both write to {path}. Move one.")

    def _open(self, flag: str, path: str, cleanup: ExitStack) -> BinaryIO:
        if _is_stdout(path):
            return sys.stdout.buffer
        file: BinaryIO
        if not path or path.endswith((os.sep, "/")):
            raise IsADirectoryError(errno.EISDIR, "That names a folder, not a file")
        if opened := _DESCRIPTOR.fullmatch(path):  # the shell may have opened it for appending
            file = os.fdopen(os.dup(int(opened[1] or _STDERR)), "wb")
        elif Path(path).exists() and not Path(path).is_file():  # a device or a pipe has no past
            file = Path(path).open("wb")  # noqa: SIM115
        else:
            draft = self._drafts[flag] = _Draft(Path(os.path.realpath(path)))
            cleanup.callback(weakref.finalize(draft, draft.path.unlink, True))  # or else at exit
            file = draft.file
        cleanup.callback(_close_quietly, file)
        return file

    def _commit(self) -> None:
        # A full disk may show only now, so nothing is replaced until every file is on it.
        for flag, file in self._files.items():
            with explained(f"{flag} {self._paths[flag]}"), suppress(BrokenPipeError):
                file.flush()
                if flag in self._drafts:
                    self._drafts[flag].finish()
        for flag, draft in self._drafts.items():
            with explained(f"{flag} {self._paths[flag]}"):
                draft.path.replace(draft.target)


class _Draft:
    """A file beside its target. On Linux it is nameless until whole, so a kill leaves no litter."""

    def __init__(self, target: Path) -> None:
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "The file is read-only")
        self.target = target
        self.path = target.with_name(f".kseed-{os.urandom(6).hex()}.tmp")
        self._earlier = target.stat() if target.exists() else None
        mode = 0o600 if self._earlier else 0o666
        try:
            descriptor = os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, mode)
            self._nameless = True
        except (AttributeError, OSError):
            descriptor = os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY | _BINARY, mode)
            self._nameless = False
        self.file: BinaryIO = os.fdopen(descriptor, "wb")

    def finish(self) -> None:
        descriptor = self.file.fileno()
        os.fsync(descriptor)
        if self._nameless:  # giving a descriptor makes Python call linkat, which follows the link
            os.link(f"/proc/self/fd/{descriptor}", self.path, src_dir_fd=descriptor)
        self.file.close()
        if self._earlier:
            with suppress(AttributeError, OSError):  # only some users may give a file away
                os.chown(self.path, self._earlier.st_uid, self._earlier.st_gid)
            self.path.chmod(stat.S_IMODE(self._earlier.st_mode))


@contextmanager
def explained(destination: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(
            f"Cannot write {destination}: {error.strerror}. Earlier files are as they were; "
            "fix that or give another path."
        ) from error


def _close_quietly(file: BinaryIO) -> None:
    with suppress(OSError):  # the failure that matters is already on its way
        file.close()


def _status(name: str, standard: int) -> os.stat_result | None:
    try:
        return os.fstat(standard) if name == "-" else Path(name).stat()
    except OSError:
        return None


def _identity(name: str, standard: int) -> Hashable:
    """Equal for any two paths or links to one file, whether or not it exists yet."""
    status = _status(name, standard)
    if status and status.st_ino:  # Windows gives all pipes and devices the number 0
        return status.st_dev, status.st_ino
    return name if name == "-" else os.path.normcase(os.path.realpath(name))


def _is_file(name: str) -> bool:
    status = _status(name, _STDIN)
    return status is not None and stat.S_ISREG(status.st_mode)


def _is_stdout(path: str) -> bool:
    return path != os.devnull and _identity(path, _STDOUT) == _identity("-", _STDOUT)
