"""One line on the terminal that tells how long work is going, redrawn by a thread of its own."""

import atexit
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..runtime.progress import listening
from .terminal import console

_DELAY, _PERIOD = 0.6, 0.15  # seconds: a quick job shows nothing, and a slow one looks alive


class _StatusLine(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._stage = "Reading"
        self._ended = threading.Event()
        self._terminal = sys.stderr  # Ctrl-C mutes sys.stderr, yet the line must be cleared

    def update(self, stage: str, done: int, total: int | None) -> None:
        of_total = f" of {total:,}" if total else ""
        self._stage = f"{stage}: {done:,}{of_total}" if done else stage

    def end(self) -> None:
        self._ended.set()
        if self.is_alive():
            self.join(_PERIOD)

    def run(self) -> None:
        started = time.monotonic()
        if self._ended.wait(_DELAY):
            return
        with suppress(OSError):
            while not self._ended.is_set():
                self._draw(f"{time.monotonic() - started:.0f} s  {self._stage}")
                self._ended.wait(_PERIOD)
            self._draw("")

    def _draw(self, text: str) -> None:
        width = console().width - 1
        self._terminal.write(f"\r{text[:width]:{width}}\r")
        self._terminal.flush()


_status = _StatusLine()
end_progress = _status.end


@contextmanager
def progress(quiet: bool) -> Iterator[None]:
    """Show the stage of the work in the block, once that has gone on for a moment."""
    if not quiet and sys.stderr.isatty() and not console().is_dumb_terminal:
        atexit.register(end_progress)
        _status.start()
    try:
        with listening(_status.update):
            yield
    finally:
        end_progress()
