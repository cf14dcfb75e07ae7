"""How the process starts and ends: quickly, and at once on Ctrl-C."""

import atexit
import gc
import os
import signal
import sys
import threading
from pathlib import Path
from typing import NoReturn

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_leaving = threading.Lock()


def start() -> None:
    """Set the process up. Call this before any numeric library loads."""
    # Imports make many objects and no garbage, so the collector would only slow them.
    gc.set_threshold(200_000)
    # kseed runs threads of its own over a serial BLAS, whose pool is slow to start.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if sys.stderr is None:  # closed by the caller
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    _watch_signals()


def leave(code: int) -> NoReturn:
    """Run the exit hooks, which remove temporary files, and skip Python's slow teardown."""
    with _leaving:
        atexit._run_exitfuncs()
        os._exit(code)


def _watch_signals() -> None:
    """Leave from a second thread, since Python handlers wait for a long native call to return."""
    alarm, trigger = os.pipe()
    os.set_blocking(trigger, False)
    signal.set_wakeup_fd(trigger)
    known = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    stops = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]  # as nohup
    for number in stops:
        signal.signal(number, lambda *_: None)

    def watch() -> None:
        while (number := os.read(alarm, 1)[0]) not in stops:
            pass
        leave(128 + number)

    threading.Thread(target=watch, daemon=True).start()
