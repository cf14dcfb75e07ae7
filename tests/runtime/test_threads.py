import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import kseed
from kseed.runtime.threads import parallel_map, row_blocks, thread_limit

X = np.random.default_rng(0).normal(size=(30_000, 6))


def cost(threads):
    return kseed.fit_kmeans(X, 12, threads=threads).cost


def test_results_keep_their_order_and_maps_may_nest():
    with thread_limit(3):
        sums = parallel_map(lambda n: sum(parallel_map(abs, range(n))), range(40))
    assert sums == [n * (n - 1) // 2 for n in range(40)]


def test_an_error_in_any_thread_reaches_the_caller():
    with thread_limit(3), pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / (n - 17), range(40))


def test_blocks_cover_each_row_once():
    rows = np.arange(1001)
    assert (np.concatenate([rows[at] for at in row_blocks(1001, 7, 100)]) == rows).all()


def test_calls_from_threads_agree_and_leave_blas_as_it_was():
    expected, before = cost(1), threadpool_info()
    with ThreadPoolExecutor(3) as callers:
        assert set(callers.map(cost, [2, 3, 2])) == {expected}
    assert threadpool_info() == before


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit():
    expected = cost(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(cost, [2]).get(timeout=60) == expected
