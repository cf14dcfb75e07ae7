"""Outputs hand the table back, and lose nothing."""

import csv
import datetime
import errno
import gzip
import io
import json
import os
import subprocess
import sys
from contextlib import nullcontext
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command import no_wine, posix, run
from tables import cells, hand_back, npy_bytes, read, source_of, workbook_bytes

from kseed.runtime.errors import DataError, UsageError
from kseed.tabular.options import ReadOptions
from kseed.tabular.text import file as text_file
from kseed.tabular.writers.arrays import check_array_output, write_labels, write_matrix
from kseed.tabular.writers.destination import Outputs
from kseed.tabular.writers.table import check_table_fits, check_table_output, write_table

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
        ('n,a\n"9\\" pan",1\n', 'n,a,cluster\n"9\\" pan",1,0\n'),
        ('n,e\nw,"[1, 2]"\nx,[3 4]\n', 'n,e,cluster\nw,"[1, 2]",0\nx,[3 4],1\n'),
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


def test_bytes_that_windows_1252_lacks():
    content = b"n\x81,a\nK\xf6ln \x93x\x9d,1\n\x8d\x8f\x90,2\n"
    assert cells(content)[::2] == (["n\ufffd", "a"], [["Köln “x\ufffd", "1"], ["\ufffd" * 3, "2"]])
    assert hand_back(content) == b"n\x81,a,cluster\nK\xf6ln \x93x\x9d,1,0\n\x8d\x8f\x90,2,1\n"
    assert hand_back(content, "out.tsv").decode().startswith("n\ufffd\ta\tcluster\nKöln “x\ufffd")


def test_the_extension_names_the_format():
    assert hand_back('n,a\n"w,x",1\n', "out.tsv") == b"n\ta\tcluster\nw,x\t1\t0\n"
    assert gzip.decompress(hand_back("a,b\n1,2\n", "out.csv.gz")) == b"a,b,cluster\n1,2,0\n"
    assert hand_back(npy_bytes([[1.5, 2]])) == b"x1,x2,cluster\n1.5,2.0,0\n"
    assert hand_back(npy_bytes(np.float32([[0.1]]))) == b"x1,cluster\n0.1,0\n"
    assert hand_back(pd.DataFrame({"a": np.float32([0.1])}).to_parquet()) == b"a,cluster\n0.1,0\n"


@pytest.mark.parametrize("path", ["o.kml", "o.SHP", "o.sas7bdat", "o.xls", "o.dta.gz", "o.csv.zip"])
def test_out_refuses_the_name_of_another_format(path):
    Path("in.csv").write_text("a,b\n1,2\n3,5\n")
    assert "cannot write" in run("kmeans", "in.csv", "-k", 2, "--out", path, code=2).err
    assert not Path(path).exists()


@pytest.mark.parametrize(
    "path", ["-", "o", "o.txt", "o.dat.gz", "o.2026", "tmp.Ab3dE9xYz1", "o.xyz"]
)
def test_out_takes_plain_text_and_the_inputs_own_extension(path):
    with source_of(gzip.compress(b"a,b\n1,2\n"), "in.xyz.gz") as source:
        check_table_output(path, source, ReadOptions())


def test_the_inputs_extension_serves_only_for_delimited_text():
    with (
        source_of('[{"a": 1}]', "in.json") as source,
        pytest.raises(UsageError, match="cannot write"),
    ):
        check_table_output("out.json", source, ReadOptions())


def test_each_part_gets_a_name_that_fits_its_content():
    frame = pd.DataFrame({"a": [1.5, 2.5], "b": [4.5, 9.5]})
    Path("in").mkdir()
    frame.to_parquet("in/000000_0")
    frame.to_feather("in/f.feather")
    for name in "t.xyz", "z.csv.zip", "g.tsv.gz":
        frame.to_csv(f"in/{name}", index=False)
    run("kmeans", "in/*", "-k", 2, "--out", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "000000_0.parquet",
        "f.csv",
        "g.tsv.gz",
        "t.xyz",
        "z.csv",
    ]


def written_back(content, path="out.csv"):
    text = io.StringIO(hand_back(content, path).decode(), newline="")
    return list(csv.reader(text, delimiter="\t" if path.endswith("tsv") else ","))


@pytest.mark.parametrize("path", ["out.csv", "out.tsv"])
def test_line_ends_stay_in_their_cell(path):
    notes = ["one\rtwo", "one\ntwo", "one\r\n", "\r"]
    back = written_back(pd.DataFrame({"no\rte": notes, "a": [1.5, 2, 3, 5]}).to_parquet(), path)
    assert [row[0] for row in back[1:]] == notes


def test_typed_text_is_no_formula_in_csv():
    formulas = ["=1+1", " =A1", "@SUM(A1)", '+HYPERLINK("x")', "-2+3", "-cmd|' /C calc'!A0"]
    others = ["@ann", "-", "=", "-5", "-1e-05", "+31 (0)20 555", "- too late (again)", "a=b"]
    frame = pd.DataFrame({"=note": formulas + others, "a": np.arange(14) - 7.5})
    expected = [f"'{cell}" for cell in ["=note", *formulas]] + others
    for content in frame.to_parquet(), frame.to_json(orient="records"):
        back = written_back(content)
        assert ([row[0] for row in back], back[1][1]) == (expected, "-7.5")
    workbook = hand_back(frame.to_parquet(), "out.xlsx")
    assert [row[0] for row in written_back(workbook)] == expected
    assert written_back(frame.to_csv(index=False), "out.tsv")[1][0] == "=1+1"


def test_no_output_has_an_extension_that_lies():
    for flag, path in [("--labels", "l.npy"), ("--labels", "l.csv.gz"), ("--centers", "c.KML")]:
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
    with pytest.raises(DataError, match=r"workbook in .*No space.*TMPDIR"):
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


def test_parquet_changes_no_value():
    def back(content, **options):
        return pq.read_table(io.BytesIO(hand_back(content, "out.parquet", **options))).to_pydict()

    assert back(npy_bytes(np.array([[2**60 + 1]], ">i8")))["x1"] == [2**60 + 1]
    assert back("a,b\n62.8 p,True\n1,\n2,false\n") == {
        "a": ["62.8 p", "1", "2"],
        "b": [True, None, False],
        "cluster": [0, 1, 2],
    }
    noon, night = datetime.datetime(2026, 1, 2, 12), datetime.datetime(2026, 1, 3)
    rows = [["a", "day", "at", "ok"], [1.5, night, noon, True], [2, None, night, False]]
    table = back(workbook_bytes(Data=rows))
    assert (table["day"], table["at"]) == ([night.date(), None], [noon, night])
    assert list(map(repr, table["ok"])) == ["True", "False"]


def test_a_workbook_changes_no_value():
    row = {
        "a": Decimal("1.25"),
        "long": Decimal("1234567890.1234567"),
        "day": datetime.date(1850, 1, 2),
    }
    back = openpyxl.load_workbook(io.BytesIO(hand_back(pd.DataFrame([row]).to_parquet(), "o.xlsx")))
    assert list(back.active.values)[1] == (1.25, "1234567890.1234567", "1850-01-02", 0)


@no_wine
def test_polars_categories_go_to_parquet():
    word = pl.col("n").cast(pl.Categorical)
    frame = pl.DataFrame({"a": [1.5, 2.5], "n": ["w", None]}).with_columns(
        kind=word,
        level=pl.col("n").cast(pl.Enum(["w", "x"])),
        tags=pl.concat_list(word),
        pair=pl.concat_arr(word, word),
        record=pl.struct(word),
    )
    back = hand_back(frame.write_ipc(None).getvalue(), "out.parquet")
    assert pl.read_parquet(back).drop("cluster").to_dicts() == frame.to_dicts()


LAST_DAY = pa.array([2**31 - 1, 0], pa.date32())
FAR_TIMES = {
    "date": (LAST_DAY, "5881580-07-11"),
    "list": (pa.ListArray.from_arrays([0, 1, 2], LAST_DAY), "5881580-07-11"),
    "record": (pa.StructArray.from_arrays([LAST_DAY], ["until"]), "5881580-07-11"),
    "category": (LAST_DAY.dictionary_encode(), "5881580-07-11"),
    "timestamp": (pa.array([2**63 - 1, 0], pa.timestamp("us", "UTC")), "294247-01-10T04:00"),
    "duration": (pa.array([2**63 - 1, 0], pa.duration("s")), "9223372036854775807 s"),
    "unknown zone": (pa.array([1, 0], pa.timestamp("s", "Mars/Base")), "1970-01-01T00:00:01Z"),
}


@pytest.mark.parametrize("path", ["out.csv", "out.jsonl", "out.xlsx"])
@pytest.mark.parametrize("kind", FAR_TIMES)
def test_a_time_that_python_cannot_hold_is_written_as_text(kind, path):
    times, expected = FAR_TIMES[kind]
    table, file = pa.table({"a": [1.5, 2.5], "until": times}), io.BytesIO()
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)
    back = hand_back(file.getvalue(), path)
    if path.endswith("xlsx"):
        assert expected in openpyxl.load_workbook(io.BytesIO(back)).active["B2"].value
    else:
        assert expected in back.decode()


def test_a_sheet_past_the_limit_of_plain_zip(monkeypatch):
    monkeypatch.setattr("zipfile.ZIP64_LIMIT", 1000)
    sheet = openpyxl.load_workbook(io.BytesIO(hand_back(PEOPLE, "out.xlsx"))).active
    assert sheet.max_row == 4


def test_json_lines_keep_their_records():
    records = [{"u": {"age": 3.5}, "e": [0.5, 2.0], "at": "2026-01-02T03:04:05"}] * 2
    back = hand_back("".join(f"{json.dumps(record)}\n" for record in records), "out.jsonl")
    assert list(map(json.loads, back.splitlines())) == [
        r | {"cluster": n} for n, r in enumerate(records)
    ]
    assert hand_back(npy_bytes([[1, np.nan], [2, 3]]), "o.jsonl").startswith(
        b'{"x1": 1.0, "x2": null,'
    )


def test_a_wide_table_is_one_row_group():
    back = hand_back(npy_bytes(np.ones((200, 6000), "f4")), "out.parquet")
    assert pq.read_metadata(io.BytesIO(back)).num_row_groups == 1


@pytest.mark.parametrize(("rows", "fits"), [(1_048_575, True), (1_048_576, False)])
def test_what_a_workbook_cannot_hold_is_known_before_the_work(rows, fits):
    refusal = nullcontext() if fits else pytest.raises(DataError, match="at most")
    with source_of("a,b\n" + "1,2\n" * rows) as source, refusal:
        check_table_fits("out.xlsx", source, ReadOptions())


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
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)); file.flush()", "write --b b:"),
    ],
)
def test_a_kill_or_a_full_disk_leaves_every_earlier_file(fault, message):
    script = f"""
import os, resource
from kseed.tabular.writers.destination import Outputs
with Outputs({{"--a": "a", "--b": "b"}}) as outputs:
    outputs["--a"].write(b"new")
    with outputs.writing("--b") as file:
        file.write(b"new" * 100)
        {fault}
"""
    for name in "ab":
        Path(name).write_text("old")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode
    assert message in done.stderr
    assert Path("a").read_text() == Path("b").read_text() == "old"
