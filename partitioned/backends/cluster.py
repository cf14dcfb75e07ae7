"""Shards on Dask workers. Dask places them, and loads them again when a worker is lost."""

import logging
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from ...runtime.errors import DataError, UsageError
from ...runtime.progress import announce
from ...runtime.threads import thread_count, thread_limit
from ..budget import Budget
from ..shard import Shard
from ..table import Shards

try:
    import dask
    import distributed
except ImportError as error:
    raise UsageError("A cluster needs Dask: pip install 'kseed[dask]'") from error

Result = TypeVar("Result")

_CONNECT_SECONDS = 4  # longer suits a slow network, but delays the error for a wrong address
_WORKERLESS_SECONDS = 10  # time for a worker to restart; longer delays the error if none does
_POLL_SECONDS = 0.5  # shorter notices lost workers sooner, but asks the scheduler more often
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1GB"}
_LOCAL_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def open_cluster(workers: int | None, scheduler: str | None, budget: Budget) -> Iterator["Cluster"]:
    """Join `scheduler`, or start that many `workers` on loopback, each with this budget."""
    with ExitStack() as cleanup:
        cleanup.enter_context(dask.config.set(_SETTINGS))
        logging.disable()  # Dask would print tracebacks of the faults that are explained here
        cleanup.callback(logging.disable, logging.NOTSET)
        announce("Waiting for workers")
        target = _start_workers(workers, budget, cleanup) if workers else scheduler
        try:
            client = distributed.Client(target, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise DataError(
                f"Cannot reach a Dask scheduler at {scheduler}. Give the address that "
                "`dask scheduler` prints, or use --workers N on this machine."
            ) from error
        cleanup.callback(client.close)
        yield Cluster(client, budget)


def _start_workers(count: int, budget: Budget, cleanup: ExitStack) -> Any:
    scratch = cleanup.enter_context(TemporaryDirectory(prefix="kseed-", ignore_cleanup_errors=True))
    cleanup.enter_context(dask.config.set(_LOCAL_SETTINGS | {"temporary-directory": scratch}))
    with _deaf_to_ctrl_c():
        local = distributed.LocalCluster(
            n_workers=count,
            threads_per_worker=min(max(1, thread_count() // count), budget.threads),
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # Dask always opens this port; it serves no page
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,  # shards keep to the budget by themselves
            silence_logs=logging.CRITICAL + 1,
        )
    return cleanup.enter_context(local)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Processes started in here leave Ctrl-C and hang-ups to this one, and so stay quiet."""
    with ExitStack() as cleanup:
        if hasattr(signal, "pthread_sigmask"):
            earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
            cleanup.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
            resource_tracker.ensure_running()  # starting it later would unblock SIGINT
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        yield


class Cluster:
    """A Dask client with at least one worker. `budget` is that of a worker with no limit."""

    def __init__(self, client: Any, budget: Budget) -> None:
        self.client = client
        with _explained():
            self._await_workers()
            found = client.scheduler_info(n_workers=-1)["workers"].values()
        self.workers, self.threads = len(found), sum(worker["nthreads"] for worker in found)
        limits = [worker["memory_limit"] or budget.total for worker in found]
        self.for_bounds = sum(Budget(limit).for_bounds for limit in limits)

    def place(self, shards: Sequence[Shard]) -> Shards:
        """Have the workers load these shards."""
        return self.holding(self.client.map(self._task(_loaded, len(shards)), shards, pure=False))

    def holding(self, futures: Sequence[Any]) -> Shards:
        return _RemoteShards(self, futures)

    def submit(self, task: Callable[..., Any], shards: int, *each: Iterable[Any]) -> list[Any]:
        with _explained():
            return list(self.client.map(self._task(task, shards), *map(list, each), pure=False))

    def results(self, stage: str, futures: Sequence[Any]) -> list[Any]:
        """Dask itself would wait for ever once the last worker has gone."""
        with _explained():
            while True:
                try:
                    distributed.wait(futures, _POLL_SECONDS)
                    break
                except TimeoutError:
                    announce(stage, sum(future.done() for future in futures), len(futures))
                    if failed := [future for future in futures if future.status == "error"]:
                        futures = failed
                        break
                    self._await_workers()
            return list(self.client.gather(futures))

    def _task(self, task: Callable[..., Any], shards: int) -> Callable[..., Any]:
        """Where shards are fewer than the workers' threads, each task may take several."""
        return partial(_on_threads, max(1, self.threads // max(shards, self.workers)), task)

    def _await_workers(self) -> None:
        deadline = time.monotonic() + _WORKERLESS_SECONDS
        while not self.client.nthreads():
            if time.monotonic() > deadline:
                raise DataError("The Dask scheduler has no workers. Start some with `dask worker`.")
            time.sleep(_POLL_SECONDS / 5)


@dataclass(frozen=True)
class _RemoteShards:
    cluster: Cluster
    handles: Sequence[Any]

    def map(self, stage: str, task: Callable[..., Result], *each: Iterable[Any]) -> list[Result]:
        announce(stage)
        futures = self.cluster.submit(task, len(self.handles), self.handles, *each)
        return self.cluster.results(stage, futures)

    def stream(
        self, task: Callable[..., Iterable[Result]], *each: Iterable[Any]
    ) -> Iterator[Result]:
        # Results wait on the workers, which Dask can spill, and come here one shard at a time.
        listed = partial(_listed, task)
        waiting = deque(self.cluster.submit(listed, len(self.handles), self.handles, *each))
        while waiting:
            yield from self.cluster.results("Writing", [waiting.popleft()])[0]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker as error:
        raise DataError(
            "One piece killed several workers in turn. Give the workers more memory."
        ) from error
    except ModuleNotFoundError as error:
        raise DataError(f"A worker lacks {error.name}. Install kseed on all of them.") from error
    except (CancelledError, distributed.comm.CommClosedError) as error:
        raise DataError("The connection to the Dask scheduler was lost. Try again.") from error


def _on_threads(threads: int, task: Callable[..., Result], *arguments: Any) -> Result:
    with thread_limit(threads):
        return task(*arguments)


def _loaded(shard: Shard) -> Shard:
    shard.stored  # noqa: B018
    return shard


def _listed(task: Callable[..., Iterable[Result]], *arguments: Any) -> list[Result]:
    return list(task(*arguments))
