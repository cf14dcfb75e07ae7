"""How the process starts and ends: quickly, and at once on Ctrl-C."""

import atexit
import gc
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_CLEANUP_SECONDS = 5  # for exit hooks; longer lets slow ones end, but keeps the user waiting
_ending = threading.Lock()  # taken for good by whichever comes first: the job's end or a signal
_job_done = threading.Event()
_handlers: list[object] = []  # C holds no reference to a callback


def start() -> None:
    """Set the process up. Call this before any numeric library loads."""
    # Imports make many objects and no garbage, so the collector would only slow them.
    gc.set_threshold(200_000)
    # kseed runs threads of its own over a serial BLAS, whose pool is slow to start.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if sys.stderr is None:  # closed by the caller
        _mute_stderr()
    _watch_signals()


def leave(code: int) -> NoReturn:
    """Run the exit hooks, which remove temporary files, and skip Python's slow teardown."""
    _job_done.set()
    with _ending:
        atexit._run_exitfuncs()
        os._exit(code)


def has_piped_input() -> bool:
    """A terminal and the null device are character devices; pipes and files are not."""
    return sys.stdin is not None and not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)


def explain_bus_errors(message: str) -> None:
    """Reading a mapped file past its new end would kill the process without a word.

    A Python handler would run only after the faulty read, which never ends. A C callback runs in
    its place, and safely, since the fault lies in reading data and not within the interpreter.
    """
    if not hasattr(signal, "SIGBUS"):  # Windows lets nobody shorten a mapped file
        return
    import ctypes

    handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(lambda _: _stop(1, f"\nError: {message}\n"))
    _handlers.append(handler)
    ctypes.CDLL(None).signal(signal.SIGBUS, handler)


def _alarm_line() -> tuple[Callable[[], bytes], int]:
    """A call that waits for a byte, and the descriptor that sends one without blocking."""
    if os.name == "nt":  # its pipes always block before Python 3.12
        import socket

        receiver, sender = socket.socketpair()
        sender.setblocking(False)
        return partial(receiver.recv, 1), sender.detach()
    alarm, trigger = os.pipe()
    os.set_blocking(trigger, False)
    return partial(os.read, alarm, 1), trigger


def _watch_signals() -> None:
    """Stop from a second thread, since Python handlers wait for a long native call to return."""
    wait, trigger = _alarm_line()
    signal.set_wakeup_fd(trigger)
    known = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    stops = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]  # as nohup

    def watch() -> None:
        while (number := wait()[0]) not in stops:
            pass
        _stop(128 + number)

    threading.Thread(target=watch, daemon=True).start()
    for number in stops:  # only now, as a halted job could not start the watcher
        signal.signal(number, _halt_job)


def _halt_job(*_: object) -> None:
    """Left running, the job would race the exit hooks: fail aloud, or write its outputs."""
    while not _job_done.is_set():
        time.sleep(_CLEANUP_SECONDS)


def _stop(code: int, message: str = "") -> NoReturn:
    with _ending:
        # The halted job may hold a lock that some hook waits for.
        threading.Timer(_CLEANUP_SECONDS, os._exit, [code]).start()
        with suppress(OSError):
            os.write(2, message.encode(errors="replace"))
        _mute_stderr()  # a library that is cut off midway may complain
        if multiprocessing := sys.modules.get("multiprocessing"):
            for worker in multiprocessing.active_children():  # Dask would wait for them to start
                worker.kill()
        atexit._run_exitfuncs()
        os._exit(code)


def _mute_stderr() -> None:
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
