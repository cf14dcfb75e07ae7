"""The commands on folders and globs, in memory and streamed."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import KSEED, posix, run, save_npy
from sharded import joined, names_in, save_parts, sorted_frame

from kseed.tabular.read import read_table
from kseed.tabular.sources.parts import find_parts, open_input

STREAMED = ("--memory", "1MB")
EITHER_WAY = pytest.mark.parametrize("way", [(), STREAMED], ids=["in memory", "streamed"])
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def test_parts_give_the_bytes_of_their_concatenation():
    frame = sorted_frame(30).assign(
        n=range(30), kind="x"
    )  # no part alone shows that n is a counter
    frame.to_csv("whole.csv", index=False)
    save_parts(frame)
    Path("parts/_SUCCESS").touch()
    Path("parts/notes.md").write_text("About these files")
    expected = run("kmeans", "whole.csv", "-k", 3, "--json").out
    assert run("kmeans", "parts", "-k", 3, "--json").out == expected
    assert run("kmeans", "p*/part?.csv", "-k", 3, "--json").out == expected


def test_parts_of_mixed_types_keep_every_digit():
    Path("parts").mkdir()
    np.save("parts/a.npy", np.float32([[1, 2]]))
    np.save("parts/b.npy", [[0.1, 0.2]])
    with open_input("parts", find_parts("parts")) as source:
        assert read_table(source).values.tolist() == [[1, 2], [0.1, 0.2]]


def test_a_file_named_like_a_glob_is_that_file():
    for name in ("a[1].csv", "a1.csv"):
        Path(name).touch()
    assert find_parts("a[1].csv") == ()
    assert find_parts("a[12].csv") == ("a1.csv",)
    assert "matches no file" in run("kmeans", "b*.csv", "-k", 2, code=1).err


@EITHER_WAY
def test_each_part_gets_its_outputs_and_assign_repeats_them(way):
    frame = sorted_frame().assign(name="x")
    frame.loc[900, "a"] = np.nan
    save_parts(frame)
    Path("parts/part1e.csv").write_text("a,b,c,name\n")
    Path("parts/part3.csv.gz").write_bytes(gzip.compress(Path("parts/part3.csv").read_bytes()))
    Path("parts/part3.csv").unlink()
    fit = run("kmeans", "parts", "-k", 6, *way, "--out", "out", "--model", "m", "--scale", "robust")
    tables = [pd.read_csv(f"out/part{name}") for name in ("0.csv", "1.csv", "2.csv", "3.csv.gz")]
    pd.testing.assert_frame_equal(
        pd.concat(tables, ignore_index=True), frame.assign(cluster=fit.labels)
    )
    assert run("assign", "m", "parts", "--labels", "labels", "--out", "again").out == ""
    assert names_in("labels") == [f"part{n}.txt" for n in (0, 1, "1e", 2, 3)]
    assert joined("labels") == fit.out
    assert Path("again/part2.csv").read_bytes() == Path("out/part2.csv").read_bytes()


def test_a_streamed_report_counts_all_rows():
    frame = sorted_frame(50_000, spread=0.3)
    frame.loc[:9, "a"] = np.nan
    words = ("kmeans", save_parts(frame, kind="npy"), "-k", 6, "--json", "--labels", "labels")
    expected, found = run(*words).report, run(*words, *STREAMED, "--plot", "p.svg").report
    assert found.keys() == expected.keys()
    assert all(found[key] == expected[key] for key in ("rows", "skipped_rows", "sizes"))
    labels = np.array(joined("labels").split(), int)
    for profile in found["profiles"]:
        assert profile["size"] == found["sizes"][profile["cluster"]]
        assert labels[profile["typical_row"]] == profile["cluster"]


@EITHER_WAY
@pytest.mark.parametrize(
    ("text", "message"), [("a,b,d\n1,2,3\n", "lacks 'c'"), ("a,b,c\n1,2,3\n4,inf,6\n", "line 3")]
)
def test_a_bad_part_is_named_and_nothing_is_written(way, text, message):
    save_parts(sorted_frame())
    Path("parts/part2.csv").write_text(text)
    error = run("kmeans", "parts", "-k", 3, *way, "--labels", "l", "--out", "o", code=1).err
    assert str(Path("parts/part2.csv")) in error
    assert message in error
    assert names_in(".") == ["parts"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("kmeans", "--out", "parts"), "overwrite an input"),
        (("kmeans", "--centers", "parts/part0.csv"), "overwrite an input"),
        (("kmeans", "--out", "-"), "must name a folder"),
        (("kmeans", "--memory", "2"), "not a size"),
        (("kmeans", "--workers", 2, "--scheduler", "x"), "does not go with"),
        (("kmeans", *STREAMED, "--truth", "c"), "--truth needs"),
        (("spectral", *STREAMED, "--embedding", "e.npy"), "--embedding needs"),
    ],
)
def test_bad_usage(words, message):
    assert message in run(*words, save_parts(sorted_frame(40)), "-k", 2, code=2).err


@posix
def test_a_full_temporary_disk_is_explained_and_leaves_nothing():
    import resource

    save_parts(sorted_frame(), count=1)
    Path("scratch").mkdir()
    done = subprocess.run(
        [KSEED, "kmeans", "parts", "-k", "3", *STREAMED, "--labels", "labels"],
        capture_output=True,
        text=True,
        env=os.environ | {"TMPDIR": str(Path("scratch").absolute())},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert done.returncode == 1
    assert "temporary cache" in done.stderr
    assert "TMPDIR" in done.stderr
    assert names_in(".") == ["parts", "scratch"]
    assert not names_in("scratch")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak in Linux's unit")
def test_resident_memory_stays_under_a_budget_that_the_file_exceeds():
    X = np.tile(sorted_frame(10_000, spread=0.1).to_numpy(), (450, 4))
    words = [KSEED, "kmeans", save_npy("x.npy", X), "-k", "6", "--memory", "400MB", "-q"]
    peak = subprocess.check_output([sys.executable, "-c", PEAK, *words, "--labels", "labels"])
    Path("x.npy").unlink()
    assert int(peak) * 1024 < 400e6 < X.nbytes
    assert Path("labels").stat().st_size == 2 * len(X)
