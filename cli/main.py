"""The entry point: run one command, and turn whatever stops it into a message and an exit code."""

import errno
import sys
from contextlib import suppress

from . import process

_NO_MEMORY = (
    "There is not enough memory. Give --memory a size that is free, such as 2GB, to stream the "
    "rows; or try fewer --columns or a lower -k."
)
_TOO_MANY_FILES = "Too many files are open. Raise the limit (ulimit -n), or join the parts."
_ADVICE = {errno.ENOMEM: _NO_MEMORY, errno.EMFILE: _TOO_MANY_FILES, errno.ENFILE: _TOO_MANY_FILES}


def main() -> None:
    process.start()
    code = _run()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):  # the outputs were flushed and checked when they were written
            stream.flush()
    process.leave(code)


def _run() -> int:
    from ..runtime.compiled import readiness
    from ..runtime.errors import KseedError, UsageError
    from .commands import kseed

    readiness.like_jobs = 1
    try:
        kseed.main(prog_name="kseed", windows_expand_args=False)  # a glob names parts
    except SystemExit as stop:  # click's own ends: success, help and bad usage
        return int(stop.code or 0)
    except KseedError as error:
        return _fail(error.note.for_command(), 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        return _fail(_NO_MEMORY)
    except OSError as error:
        return _fail(_system_fault(error))
    except ImportError as error:
        return _fail(
            f"Cannot load a library: {error}\nCheck the installation and any memory limit."
        )
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        return _fail(
            f"{type(error).__name__}: {error}\n"
            "This is a fault in kseed. Run again with PYTHONDEVMODE=1 for details, and report it."
        )


def _system_fault(error: OSError) -> str:
    told = ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
    return _ADVICE.get(error.errno or 0, told)


def _fail(message: str, code: int = 1) -> int:
    from ..report.text import printable

    with suppress(OSError):
        sys.stderr.write("Error: " + "\n".join(map(printable, message.split("\n"))) + "\n")
    return code
