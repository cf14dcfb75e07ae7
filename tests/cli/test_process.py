"""Start-up, signals, closed pipes and failures of the system."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import BLOBS, KSEED, posix, run, run_on_terminal, save_npy

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def imported(*words):
    err = run(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    return set(re.findall(r"^import time:.*\| +(\w+)", err, re.MULTILINE))


def with_fit_replaced(body, *words):
    """Start `kseed kmeans` with `body` in place of the fit."""
    script = (
        f"import kseed.api.kmeans, kseed.cli.main\ndef fit(*args, **options): {body}\n"
        "import signal\nsignal.signal(signal.SIGINT, signal.SIG_DFL)\n"
        "kseed.api.kmeans.fit_kmeans = fit\nkseed.cli.main.main()"
    )
    Path("spool").mkdir()
    with BLOBS.open() as data:
        return subprocess.Popen(
            [sys.executable, "-c", script, "kmeans", "-k", "3", *words],
            stdin=data,
            env=os.environ | {"TMPDIR": "spool"},
            **PIPES,
        )


def test_help_and_small_jobs_load_no_heavy_library():
    assert not imported("kmeans", "--help") & {"numpy", "rich"}
    loaded = imported("kmeans", BLOBS, "-k", 3)
    assert "numpy" in loaded
    assert not loaded & {"pandas", "pyarrow", "scipy", "numba", "matplotlib", "sklearn"}


@posix
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_native_call_and_leaves_nothing_behind(number, code):
    Path("labels.txt").write_text("earlier")
    endless = (
        "import hashlib, os; os.write(1, b'!'); hashlib.pbkdf2_hmac('sha512', b'', b'', 10**9)"
    )
    with with_fit_replaced(endless, "--labels", "labels.txt", "--model", "m") as process:
        try:
            assert process.stdout.read(1) == b"!"
            process.send_signal(number)
            assert (process.wait(30), process.stderr.read()) == (code, b"")
        finally:
            process.kill()
    assert sorted(path.name for path in Path().rglob("*")) == ["labels.txt", "spool"]
    assert Path("labels.txt").read_text() == "earlier"


@posix
@pytest.mark.parametrize("then", ["1 / 0", "os.mkdir('late')"])
def test_a_stopped_job_does_nothing_more_while_the_exit_hooks_run(then):
    job = (
        "import atexit, os, threading, time; woken = threading.Event(); "
        "atexit.register(lambda: (woken.set(), time.sleep(0.3), 1 / 0)); "
        f"os.write(1, b'!'); woken.wait(); {then}"
    )
    with with_fit_replaced(job) as process:
        assert process.stdout.read(1) == b"!"
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")
    assert [path.name for path in Path().rglob("*")] == ["spool"]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        ("MemoryError", b"--memory"),
        ("OSError(24, 'Damaged')", b"ulimit -n"),
        ("OSError(5, 'Lost')", b"Lost"),
        ("KeyError", b"fault"),
    ],
)
def test_no_failure_shows_a_traceback(error, words):
    process = with_fit_replaced(f"raise {error}")
    err = process.communicate()[1]
    assert (process.returncode, words in err, b"Traceback" in err) == (1, True, False)


def test_a_closed_pipe_is_quiet_and_the_files_are_still_written():
    data = save_npy("x.npy", np.random.default_rng(0).random((100_000, 2)))
    for words in (
        ["seed", data, "-k", "2", "--model", "m"],
        ["assign", "m", data, "--out", "o.csv"],
    ):
        with subprocess.Popen([KSEED, *words, "-q"], **PIPES) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert np.loadtxt("o.csv", delimiter=",", skiprows=1)[-1, 0] == np.load(data)[-1, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
def test_a_full_disk_is_an_error_that_writes_no_other_output():
    outcome = run("seed", BLOBS, "-k", 2, "--labels", "/dev/full", "--centers", "c.csv", code=1)
    assert "space" in outcome.err
    assert not Path("c.csv").exists()


@posix
def test_long_work_shows_progress_on_a_terminal_and_clears_it():
    os.mkfifo("slow.csv")
    with subprocess.Popen(["sh", "-c", 'exec > slow.csv; sleep 1.5; cat "$0"', BLOBS]):
        shown = run_on_terminal("kmeans", "slow.csv", "-k", "3")
    assert "Reading" in shown
    assert re.search(r"\r +\rRead 150 rows", shown)


def run_after_fit(step, *words):
    """Run `kseed kmeans`, and `step` once the clusters are found."""
    script = (
        "import functools, os, numpy, kseed.api.kmeans as api, kseed.cli.main\n"
        "real = api.fit_kmeans\n@functools.wraps(real)\n"
        f"def fit(X, **options):\n found = real(X, **options)\n {step}\n return found\n"
        "api.fit_kmeans = fit\nkseed.cli.main.main()"
    )
    command = [sys.executable, "-c", script, "kmeans", "-k", "2", *words]
    return subprocess.run(command, stdin=subprocess.DEVNULL, text=True, **PIPES)


@pytest.mark.parametrize(
    ("words", "code"), [(["--out", "o.csv"], 1), (["--out", "-"], 1), (["--json"], 0)]
)
def test_an_input_saved_again_gets_no_old_labels(words, code):
    Path("x.csv").write_text("a\n1\n2\n9\n")
    done = run_after_fit(r"open('x.csv', 'w').write('a\n9\n1\n2.0\n')", "x.csv", *words)
    assert (done.returncode, "x.csv changed" in done.stderr) == (code, True)
    assert (bool(done.stdout), Path("o.csv").exists()) == (not code, False)


@posix
def test_a_mapped_file_that_is_cut_short_is_explained():
    save_npy("x.npy", np.random.default_rng(0).random((5000, 2)))
    step = "rows = numpy.load('x.npy', 'r'); os.truncate('x.npy', 0); rows.tobytes()"
    done = run_after_fit(step, "x.npy", "--labels", "l.txt")
    assert (done.returncode, "x.npy was cut short" in done.stderr) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["x.npy"]


def test_piped_input_is_told_from_none():
    assert len(run("spectral", "-k", 3, stdin=BLOBS.read_bytes()).labels) == 150
    assert "no input" in run("kmeans", "-k", 3, code=2).err


def test_a_quoted_glob_names_parts():
    for name in "ab":
        Path(f"{name}.csv").write_bytes(BLOBS.read_bytes())
    assert len(run("kmeans", "*.csv", "-k", 3).labels) == 300


@pytest.mark.parametrize("flag", ["--centers", "--out"])
def test_a_terminal_gets_no_control_codes_from_the_table(flag):
    Path("x.csv").write_text("a\x1b]0;title\x07,b\n1,2\n3,5\n")
    shown = run_on_terminal("kmeans", "x.csv", "-k", "2", flag, "-", "-q")
    assert (r"a\x1b]0;title\x07,b" in shown, "\x1b]" in shown) == (True, False)


def test_the_labels_of_parts_may_go_to_one_file():
    Path("parts").mkdir()
    for name in "ab":
        Path(f"parts/{name}.csv").write_bytes(BLOBS.read_bytes())
    run("kmeans", "parts", "-k", 3, "--labels", "labels.txt")
    assert len(np.loadtxt("labels.txt")) == 300
