"""The entry point: run one command, and turn whatever stops it into a message and an exit code."""

import sys
from contextlib import suppress

from . import process


def main() -> None:
    process.start()
    code = _run()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):  # the outputs were flushed and checked when they were written
            stream.flush()
    process.leave(code)


def _run() -> int:
    from ..runtime.errors import KseedError, UsageError
    from .commands import kseed

    try:
        kseed.main(prog_name="kseed")
    except SystemExit as stop:  # click's own ends: success, help and bad usage
        return int(stop.code or 0)
    except KseedError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        return _fail("There is not enough memory. Try fewer --columns or rows, or a lower -k.")
    except OSError as error:
        return _fail(": ".join(map(str, filter(None, (error.filename, error.strerror or error)))))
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


def _fail(message: str, code: int = 1) -> int:
    from ..report.text import printable

    with suppress(OSError):
        sys.stderr.write("Error: " + "\n".join(map(printable, message.split("\n"))) + "\n")
    return code
