import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kseed
from kseed.runtime import blas, threads
from kseed.runtime.threads import parallel_map, row_blocks, thread_count, thread_limit

X = np.random.default_rng(0).normal(size=(30_000, 6))


def cost(count):
    return kseed.fit_kmeans(X, 12, threads=count).cost


def test_results_keep_their_order_and_maps_may_nest():
    with thread_limit(3):
        sums = parallel_map(lambda n: sum(parallel_map(abs, range(n))), range(40))
    assert sums == [n * (n - 1) // 2 for n in range(40)]


def test_an_error_in_any_thread_reaches_the_caller():
    with thread_limit(3), pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / (n - 17), range(40))


@pytest.mark.parametrize(
    ("share", "quota", "expected"),
    [("", None, 16), ("", 3, 3), ("2", 3, 2), ("4,2", None, 4), ("99", None, 16), ("0", 5, 5)],
)
def test_the_default_respects_a_quota_and_a_workers_share(share, quota, expected, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(threads, "_quota", lambda: quota)
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert thread_count() == expected
    with thread_limit(7):
        assert thread_count() == 7


def test_blocks_cover_each_row_once():
    rows = np.arange(1001)
    assert (np.concatenate([rows[at] for at in row_blocks(1001, 7, 100)]) == rows).all()


def test_calls_from_threads_agree_and_leave_blas_as_it_was():
    expected, before = cost(1), threadpool_info()
    with ThreadPoolExecutor(3) as callers:
        assert set(callers.map(cost, [2, 3, 2])) == {expected}
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit():
    expected = cost(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(cost, [2]).get(timeout=60) == expected


def blas_threads():
    return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}


def test_blas_stays_serial_until_the_last_of_overlapping_calls_ends():
    entered, left = threading.Event(), threading.Event()

    def later_call():
        with thread_limit(2):
            entered.set()
            left.wait()
            return blas_threads()

    with threadpool_limits(2), ThreadPoolExecutor(1) as callers:
        with thread_limit(2):
            seen = callers.submit(later_call)
            entered.wait()
        left.set()
        assert (seen.result(), blas_threads()) == ({1}, {2})


def test_a_limit_per_thread_is_set_in_every_thread(monkeypatch):
    limits, meeting = {}, threading.Barrier(3)
    library = SimpleNamespace(
        num_threads=8, set_num_threads=lambda n: limits.update({threading.get_ident(): n})
    )
    monkeypatch.setattr(blas, "_libraries", lambda _: ([library], []))
    with thread_limit(3):
        seen = parallel_map(lambda _: (meeting.wait(), limits[threading.get_ident()])[1], range(3))
    assert (seen, limits[threading.get_ident()]) == ([1, 1, 1], 8)
