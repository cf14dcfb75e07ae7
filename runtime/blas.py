"""Hold BLAS to one thread. Its limit is global, or per thread in MKL and OpenMP builds."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_callers: list[int] = []  # the threads that are inside `serial_blas`, once for each entry
_before: dict[str, tuple[Any, int]] = {}  # by file: a library with a global limit, and that limit


@contextmanager
def serial_blas() -> Iterator[None]:
    """The first of concurrent callers sets the global limits, and the last restores them."""
    own, shared = _libraries("scipy.linalg" in sys.modules)
    earlier = [(library, library.num_threads) for library in own]
    with _lock:
        _callers.append(threading.get_ident())
        for library in shared:
            if library.filepath not in _before:
                _before[library.filepath] = library, library.num_threads
                _set(library, 1)
    try:
        limit_this_thread()
        yield
    finally:
        for library, threads in earlier:
            library.set_num_threads(threads)
        with _lock:
            _callers.remove(threading.get_ident())
            while _before and not _callers:
                _set(*_before.popitem()[1])


def limit_this_thread() -> None:
    for library in _libraries("scipy.linalg" in sys.modules)[0]:
        library.set_num_threads(1)


def _set(library: Any, threads: int) -> None:
    """threadpoolctl obeys only the thread that last set OpenBLAS's limit, until that lets go."""
    let_go = getattr(library, "clear_controlling_thread", lambda force: None)
    let_go(force=True)
    library.set_num_threads(threads)
    let_go(force=True)


@cache
def _libraries(with_scipy: bool) -> tuple[list[Any], list[Any]]:
    """Those with a limit per thread, and the others. SciPy brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController().select(user_api="blas").lib_controllers
    own = [
        library
        for library in found
        if library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"
    ]
    return own, [library for library in found if library not in own]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
