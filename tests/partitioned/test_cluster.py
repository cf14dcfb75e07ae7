"""Real schedulers and worker processes, all started here on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dask.array
import dask.dataframe
import numpy as np
import psutil
import pytest
from command import KSEED, posix, run, save_npy
from distributed import Client
from sharded import assert_same_fit, fit_streamed, joined, names_in, save_parts, sorted_frame

import kseed
from kseed.partitioned.backends import cluster
from kseed.runtime.progress import listening

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


@contextmanager
def started(folder, *words):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen([DASK, *words, *LOOPBACK], cwd=folder, env=environment, **quiet) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def running_cluster(folder, count):
    """The address of `dask scheduler`, and the processes of its `dask worker`s."""
    with ExitStack() as cleanup:
        card = ("--scheduler-file", str(folder / "scheduler.json"))
        cleanup.enter_context(started(folder, "scheduler", "--port", "0", *card))
        words = ("worker", *card, "--no-nanny", "--nthreads", "1")
        workers = [cleanup.enter_context(started(folder, *words)) for _ in range(count)]
        with Client(scheduler_file=card[1], timeout=60) as client:
            client.wait_for_workers(count, timeout=60)
        yield json.loads(Path(card[1]).read_text())["address"], workers


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), 2) as (address, _):
        yield address


def at_step(number, mishap):
    """A listener that lets `mishap` happen just before a Lloyd step on all rows."""
    return listening(lambda stage, *_: stage == f"Lloyd step {number}" and mishap())


def test_workers_write_their_own_parts(address):
    frame = sorted_frame()
    frame.iloc[:6].to_csv("init.csv", index=False)
    words = ("kmeans", save_parts(frame), "--init", "init.csv", "--scale", "standard")
    expected = run(*words, "--out", "here")
    found = run(*words, "--out", "there", "--scheduler", address)
    assert found.out == expected.out
    assert "workers: 2" in found.err
    for path in Path("here").iterdir():
        assert Path("there", path.name).read_bytes() == path.read_bytes()


def test_workers_share_one_npy_file_and_number_its_rows(address):
    X = np.ascontiguousarray(sorted_frame())
    found = fit_streamed(save_npy("x.npy", X), 6, init=X[:6], scheduler=address)
    assert_same_fit(*found, kseed.fit_kmeans(X, 6, init=X[:6]))
    X[2500, 1] = np.inf
    with pytest.raises(kseed.DataError, match=r"y\.npy, row 2501"):
        fit_streamed(save_npy("y.npy", X), 6, scheduler=address)


def test_a_part_that_vanishes_midway_is_named(address):
    frame = sorted_frame()
    with (
        at_step(2, lambda: Path("parts/part1.npy").unlink(missing_ok=True)),
        pytest.raises(kseed.DataError, match=r"Cannot read parts/part1\.npy"),
    ):
        options = {"init": frame.to_numpy()[:6], "refine": "kmeans2", "scheduler": address}
        fit_streamed(save_parts(frame, kind="npy"), 6, **options)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_dask_arrays_and_dataframes(address, on_cluster):
    frame = sorted_frame().set_axis([*"xyz"], axis=1).assign(name="x", w=np.arange(3000) % 3)
    frame.loc[10, "x"] = np.nan
    X, weights = frame[["x", "y", "z"]].to_numpy(), frame["w"].to_numpy()
    expected = kseed.fit_kmeans(X, 6, weights=weights)
    parted = dask.dataframe.from_pandas(frame, chunksize=700)
    with Client(address) if on_cluster else ExitStack():
        for found in (
            kseed.fit_kmeans(dask.array.from_array(X, ((900, 0, 2100), 2)), 6, weights=weights),
            kseed.fit_kmeans(parted, 6, weights="w"),
            kseed.fit_kmeans(parted, 6, weights=parted["w"], exclude=["w"]),
        ):
            assert_same_fit(found, found.labels.compute(), expected)
        for new in (parted, dask.array.from_array(X, ((900, 0, 2100), 2))):
            np.testing.assert_array_equal(found.assign(new).compute(), expected.labels)


def test_assign_settles_the_columns_of_dask_input_at_the_call():
    frame = sorted_frame()
    fit = kseed.fit_kmeans(frame.to_numpy(), 6)
    numbered = frame.assign(n=np.arange(3000))  # the last partition is too short to show that
    parted = dask.dataframe.from_pandas(numbered, chunksize=2998)
    np.testing.assert_array_equal(fit.assign(parted).compute(), fit.labels)
    for shape, words in (((9, 2), "Expected 3"), ((9, 3, 2), "3 dimensions")):
        with pytest.raises(kseed.DataError, match=words):
            fit.assign(dask.array.ones(shape))


def test_losing_a_worker_changes_nothing_and_losing_all_is_an_error(tmp_path, monkeypatch):
    frame = sorted_frame(200_000, 12)  # enough rows for the steps that carry their totals over
    folder = save_parts(frame, kind="npy")
    with running_cluster(tmp_path, 2) as (address, workers):
        options = {"init": frame.to_numpy()[:12], "refine": "kmeans2", "max_iter": 8}
        options["scheduler"] = address
        expected, expected_labels = fit_streamed(folder, 12, **options)
        with at_step(5, workers[0].kill):
            found, labels = fit_streamed(folder, 12, **options)
        assert workers[0].poll() is not None
        assert found.centers.tobytes() == expected.centers.tobytes()
        np.testing.assert_array_equal(labels, expected_labels)

        monkeypatch.setattr(cluster, "_WORKERLESS_SECONDS", 0.2)
        with at_step(2, workers[1].kill), pytest.raises(kseed.DataError, match="no workers"):
            fit_streamed(folder, 12, **options)


def test_an_unreachable_scheduler_is_explained_and_nothing_is_written():
    with socket.socket() as closed:  # bound, so that nothing else can listen there
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        words = ("kmeans", save_parts(sorted_frame(40)), "-k", 2, "--labels", "labels")
        error = run(*words, "--scheduler", address, code=1).err
    assert f"Cannot reach a Dask scheduler at {address}" in error
    assert names_in(".") == ["parts"]


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_signal_stops_a_local_cluster_quietly(name):
    stop = signal.Signals[name]
    Path("scratch").mkdir()
    words = ["kmeans", save_parts(sorted_frame()), "-k", "6", "--restarts", "100000", "--out", "o"]
    with psutil.Popen(
        [KSEED, *words, "--workers", "2"],
        env=os.environ | {"TMPDIR": str(Path("scratch").absolute())},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as driver:
        while not any(child.num_threads() > 2 for child in driver.children()):
            assert driver.poll() is None
            time.sleep(0.02)
        os.killpg(driver.pid, stop)
        assert (driver.communicate()[1], driver.returncode) == (b"", 128 + stop)
    assert (names_in("."), names_in("scratch")) == (["parts", "scratch"], [])


def test_a_local_cluster_listens_on_loopback_only_and_leaves_nothing(tmp_path):
    words = ["kmeans", save_parts(sorted_frame()), "-k", "6"]
    (scratch := tmp_path / "scratch").mkdir()
    hosts, family = set(), set()
    with psutil.Popen(
        [KSEED, *words, "--workers", "2", "--labels", "labels", "-q"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
    ) as driver:
        while driver.poll() is None:
            with suppress(psutil.Error):
                family |= {driver, *driver.children(recursive=True)}
                sockets = [found for member in family for found in member.net_connections()]
                hosts |= {found.laddr.ip for found in sockets if found.status == "LISTEN"}
            time.sleep(0.1)
        assert (driver.returncode, driver.stderr.read()) == (0, b"")
    assert hosts == {"127.0.0.1"}
    assert not list(scratch.iterdir())
    labels = joined("labels")
    assert labels == run(*words).out
