"""One thread pool for all parallel work.

Callers cut work into blocks that depend on the data alone and combine results in block order, and
BLAS stays on one thread, so the thread count never changes a result.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from .blas import limit_this_thread, serial_blas
from .cgroups import processor_quotas
from .errors import whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")

_BLOCK_CELLS = 1 << 18  # temporaries stay in cache, yet the work outweighs passing the GIL
_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """How many threads the current computation may use."""
    if limit := _limit.get():
        return limit
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(filter(None, (cores or 1, _quota(), _share())))


@cache
def _quota() -> int | None:
    return min(map(math.ceil, processor_quotas()), default=None)


def _share() -> int | None:
    """What joblib, Dask and job schedulers allow each of their workers. It may list levels."""
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(outermost) if outermost.isdecimal() else None


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Run the body on `threads` threads (None keeps the current number), with serial BLAS."""
    token = _limit.set(_limit.get() if threads is None else whole_number(threads, "threads"))
    try:
        with serial_blas():
            yield
    finally:
        _limit.reset(token)


def row_blocks(rows: int, cells_per_row: int, cells: int = _BLOCK_CELLS) -> list[slice]:
    """Consecutive slices of about `cells` cells each that cover `rows` rows."""
    size = max(1, cells // max(1, cells_per_row))
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. Keep each call short: Ctrl-C waits for it."""
    queue = list(items)
    helpers = min(thread_count(), len(queue)) - 1
    if helpers < 1:
        return [function(item) for item in queue]
    results: list[Any] = [None] * len(queue)
    pending = list(enumerate(queue))[::-1]

    def drain() -> None:
        token = _limit.set(1)  # a nested map runs inline, as it must not wait on this pool
        try:
            while True:
                try:
                    index, item = pending.pop()
                except IndexError:
                    return
                results[index] = function(item)
        finally:
            pending.clear()  # an error or Ctrl-C stops the other threads too
            _limit.reset(token)

    def help_out() -> None:
        limit_this_thread()
        drain()

    futures = [_pool(thread_count() - 1).submit(help_out) for _ in range(helpers)]
    try:
        drain()
    finally:
        for future in futures:
            if not future.cancel():
                future.result()
    return results


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="kseed")


if hasattr(os, "register_at_fork"):  # a child inherits the pool, but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
