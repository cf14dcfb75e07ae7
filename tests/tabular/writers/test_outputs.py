"""Outputs hand the table back, and lose nothing."""

import datetime
import errno
import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from tables import hand_back, npy_bytes, read, source_of

from kseed.runtime.errors import DataError, UsageError
from kseed.tabular.options import ReadOptions
from kseed.tabular.text import file as text_file
from kseed.tabular.writers.arrays import check_array_output, write_labels, write_matrix
from kseed.tabular.writers.destination import Outputs
from kseed.tabular.writers.table import check_table_output, write_table

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, signals and resource limits")
PEOPLE = (
    "zip,long,land,a\n00501,12345678901234567890,NA,1.50\n10001,2,=1+1,NA\n00002,3,<r>x</r>,2\n"
)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('n,a\r\n"w,\r\nw",01.50\r\nNA,2', 'n,a,cluster\r\n"w,\r\nw",01.50,0\r\nNA,2,1'),
        ("T\n\nn;a\nw;1,5\n\nx;2\nTotal;3,5\n", "T\n\nn;a;cluster\nw;1,5;0\n\nx;2;1\nTotal;3,5\n"),
        (" 1  2\n 3  4\n", " 1  2 0\n 3  4 1\n"),
        ("a,b\n1,2,\n3,4,\n", "a,b,cluster\n1,2,0\n3,4,1\n"),
        ("a,note\n1\n2,w\n", "a,note,cluster\n1,,0\n2,w,1\n"),
        ("a,Cluster\n1,7\n", "a,Cluster,cluster_2\n1,7,0\n"),
        ("a\n1\n\n2\n", "a,cluster\n1,0\n,1\n2,2\n"),
        ("a\n1,5\n2\n", "a;cluster\n1,5;0\n2;1\n"),
        ('a\tb\n"w"\t1\t2\n', 'a\tb\tcluster\n"w"\t1\t2\t0\n'),
        ("a,b\r\n1,2\r\n3,4\r\n", "a,b,cluster\r\n1,2,0\r\n3,4,1\r\n"),
        ("a,b\n1,2\na,b\n,\n3,4\n", "a,b,cluster\n1,2,0\na,b\n,\n3,4,1\n"),
        ("# a b\n1 2\n", "# a b cluster\n1 2 0\n"),
        ("|a|b|\n|---|---|\n|1|2|\n", "|a|b|cluster\n|---|---|---\n|1|2|0\n"),
    ],
)
def test_text_keeps_its_layout(content, expected):
    assert hand_back(content).decode() == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_keeps_its_encoding(encoding):
    back = hand_back("größe,b\n1,2\n".encode(encoding))
    assert back == "größe,b,cluster\n1,2,0\n".encode(encoding)


def test_the_extension_names_the_format():
    assert hand_back('n,a\n"w,x",1\n', "out.tsv") == b"n\ta\tcluster\nw,x\t1\t0\n"
    assert gzip.decompress(hand_back("a,b\n1,2\n", "out.csv.gz")) == b"a,b,cluster\n1,2,0\n"
    assert hand_back(npy_bytes([[1.5, 2]])) == b"x1,x2,cluster\n1.5,2.0,0\n"
    assert hand_back(npy_bytes(np.float32([[0.1]]))) == b"x1,cluster\n0.1,0\n"
    assert hand_back(pd.DataFrame({"a": np.float32([0.1])}).to_parquet()) == b"a,cluster\n0.1,0\n"
    with pytest.raises(UsageError, match="cannot write"):
        check_table_output("out.xls")


def test_no_output_has_an_extension_that_lies():
    for flag, path in [("--labels", "l.npy"), ("--labels", "l.csv.gz"), ("--centers", "c.XLSX")]:
        with pytest.raises(UsageError, match=f"{flag} cannot write"):
            check_array_output(flag, path)
    for flag, path in [("--labels", "l.out"), ("--centers", "c.npy"), ("--out", "o.xlsx")]:
        check_array_output(flag, path)


def test_late_text_in_another_encoding_is_never_garbled(monkeypatch):
    monkeypatch.setattr(text_file, "_ENCODING_SAMPLE", 64)
    content = ("n,a\n" + "Bonn,1\n" * 20 + "Köln,2\n").encode("cp1252")
    assert hand_back(content).endswith(b"K\xf6ln,2,20\n")
    with pytest.raises(DataError, match=r"line 22: .*--encoding"):
        hand_back(content, "out.tsv")
    assert "Köln" in hand_back(content, "out.tsv", encoding="cp1252").decode()


def test_a_full_disk_under_a_workbook_or_a_copy(monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("zipfile.ZipFile.write", no_room)
    with pytest.raises(DataError, match="No space"), Outputs({"--out": "out.xlsx"}):
        hand_back(PEOPLE, "out.xlsx")
    monkeypatch.setattr("shutil.copyfileobj", no_room)
    with pytest.raises(DataError, match="TMPDIR"):
        read(PEOPLE.encode("utf-16"))


@posix
def test_an_open_descriptor_is_written_where_it_stands():
    Path("log").write_text("old\n")
    with Path("log").open("ab") as log, Outputs({"--a": f"/dev/fd/{log.fileno()}"}) as outputs:
        outputs["--a"].write(b"new\n")
    assert Path("log").read_text() == "old\nnew\n"


def test_a_workbook_holds_text_as_text():
    sheet = openpyxl.load_workbook(io.BytesIO(hand_back(PEOPLE, "out.xlsx"))).active
    assert list(sheet.values)[1:] == [
        ("00501", "12345678901234567890", "NA", 1.5, 0),
        (10001, 2, "=1+1", "NA", 1),
        ("00002", 3, "<r>x</r>", 2, 2),
    ]
    assert sheet["C3"].data_type == "s"


def test_a_workbook_keeps_its_types():
    day = datetime.datetime(2026, 1, 2)
    rows = [("Survey", None, None), ("n", "day", "a"), ("007", day, 1.5), ("x\ny", day, 2)]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    back = openpyxl.load_workbook(
        io.BytesIO(hand_back(file.getvalue(), "out.xlsx", columns=("a",)))
    )
    assert list(back.active.values)[-2:] == [(*rows[2], 0), (*rows[3], 1)]


def test_parquet_keeps_codes_and_types():
    frame = pd.read_parquet(io.BytesIO(hand_back(PEOPLE, "out.parquet")))
    assert frame.iloc[0].tolist() == ["00501", "12345678901234567890", "NA", 1.5, 0]
    again = pd.read_parquet(io.BytesIO(hand_back(frame.to_parquet(), "out.parquet")))
    pd.testing.assert_frame_equal(again, frame.assign(cluster_2=frame["cluster"]))


@pytest.mark.parametrize("count", [1, 3])
def test_labels_must_match_the_rows(count):
    with source_of("a\n1\n2\n") as source, pytest.raises(DataError, match="changed"):
        write_table(io.BytesIO(), "-", source, ReadOptions(), [{"cluster": np.arange(count)}])


def test_labels():
    labels, file = np.random.default_rng(0).integers(-1, 1200, 300_000), io.BytesIO()
    write_labels(file, labels)
    assert file.getvalue().decode() == "".join(f"{label}\n" for label in labels.tolist())


@pytest.mark.parametrize("path", ["c.csv", "c.tsv", "c.npy"])
@pytest.mark.parametrize("names", [("a,b", "id"), ("2019", "7"), ("0", "1"), ("#", "a"), ("a b",)])
def test_centers_read_back_exactly(path, names):
    centers, file = np.random.default_rng(0).normal(size=(3, len(names))), io.BytesIO()
    write_matrix(file, path, centers, names)
    np.testing.assert_array_equal(read(file.getvalue()).values, centers)


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_or_another_output_is_refused(link):
    Path("in.csv").write_text("kept")
    link("in.csv", "alias.csv")
    with pytest.raises(UsageError, match="input"), Outputs({"--out": "alias.csv"}, ["in.csv"]):
        pass
    for first, second in [("new", "./new"), ("-", "-"), ("-", "/dev/stdout")]:
        with pytest.raises(UsageError, match="both"), Outputs({"--a": first, "--b": second}):
            pass


@pytest.mark.parametrize("path", ["no/folder/out.txt", ".", "new/", ""])
def test_an_unwritable_output_is_found_on_entry(path):
    with pytest.raises(DataError, match="Cannot write --b"):
        Outputs({"--a": "fine.txt", "--b": path}).__enter__()
    assert not list(Path().iterdir())


@posix
@pytest.mark.parametrize("nameless", [True, False])
def test_replacing_keeps_links_and_permissions(nameless, monkeypatch):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    target = Path("target")
    target.write_text("old")
    target.chmod(0o640)
    Path("link").symlink_to(target)
    with pytest.raises(KeyError), Outputs({"--a": "link"}) as outputs:
        outputs["--a"].write(b"half")
        raise KeyError
    assert target.read_text() == "old"
    with Outputs({"--a": "link", "--b": os.devnull}) as outputs:
        outputs["--a"].write(b"new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)
    assert sorted(map(str, Path().iterdir())) == ["link", "target"]


@posix
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("outputs['--b'].flush(); os.kill(os.getpid(), 9)", ""),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))", "Cannot write --b"),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)); outputs['--b'].flush()", "Cannot"),
    ],
)
def test_a_kill_or_a_full_disk_leaves_every_earlier_file(fault, message):
    script = f"""
import os, resource
from kseed.tabular.writers.destination import Outputs
with Outputs({{"--a": "a", "--b": "b"}}) as outputs:
    outputs["--a"].write(b"new")
    outputs["--b"].write(b"new" * 100)
    {fault}
"""
    for name in "ab":
        Path(name).write_text("old")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode
    assert message in done.stderr
    assert Path("a").read_text() == Path("b").read_text() == "old"
