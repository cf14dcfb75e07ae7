"""Names, mergers, refits and picks, through the command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs, no_wine, run, run_on_terminal

import kseed
from kseed.tabular.options import AUTOMATIC
from kseed.tabular.sources.source import open_source
from kseed.tabular.writers.table import write_table

NAMES = {0: 'Young, "thrifty"; 1.5', 1: "=SUM(A1)"}
READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "xlsx": pd.read_excel,
    "parquet": pd.read_parquet,
    "jsonl": lambda path: pd.read_json(path, lines=True),
}


@pytest.fixture
def table():
    X, _ = blobs(TRIANGLE, [30, 20, 10])
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "note": [f"r, {n}" for n in range(60)]})
    table.round(3).to_csv("data.csv", index=False)
    kseed.save_model(kseed.fit_kmeans(table, 3), "m.kseed")
    return table.round(3)


def written(source, path, added, chosen=None):
    with open_source(source) as opened, Path(path).open("wb") as file:
        write_table(file, path, opened, AUTOMATIC, [added], chosen)


def test_an_edit_reaches_the_list_the_labels_and_a_refit(table):
    run("edit", "m.kseed", "--merge", "1,2", "--name", "1=Rest", "--model", "new.kseed")
    assert kseed.load_model("m.kseed").names == {}
    assert "Rest" in (listed := run("edit", "new.kseed").out)
    assert "merges 1, 2" in listed
    assert "Rest" in (found := run("assign", "new.kseed", "data.csv")).err
    assert found.labels.tolist() == [0] * 30 + [1] * 30
    refit = run("kmeans", "data.csv", "--init", "new.kseed", "--json", "--report", "page.html")
    assert refit.report["moves"] == np.diag([30, 30, 0]).tolist()
    assert "2 clusters" in refit.err
    assert "Rest" in refit.err
    assert "Rest" in Path("page.html").read_text(encoding="utf-8")


def test_a_bad_edit_leaves_the_file_alone(table):
    before = Path("m.kseed").read_bytes()
    assert "no cluster 9" in run("edit", "m.kseed", "--name", "0=A", "--merge", "1,9", code=2).err
    assert Path("m.kseed").read_bytes() == before


def test_a_streamed_refit_equals_that_in_memory(table):
    words = "kmeans", "data.csv", "--init", "m.kseed", "--json"
    streamed = run(*words, "--memory", "1kB")
    assert "Streamed" in streamed.err
    assert streamed.report["moves"] == run(*words).report["moves"]


@pytest.mark.parametrize("suffix", READERS)
def test_names_stay_text_in_every_format(table, suffix):
    labels = np.arange(60) % 4 - 1
    added = kseed.load_model("m.kseed").edit(NAMES).model.map.columns(labels)
    written("data.csv", f"out.{suffix}", added)
    guard = "'" * (suffix in ("csv", "tsv"))
    found = READERS[suffix](f"out.{suffix}").cluster_name.fillna("").tolist()
    assert found[:4] == ["", NAMES[0], guard + NAMES[1], ""]


def test_a_name_that_the_encoding_lacks_is_an_error():
    Path("data.csv").write_bytes("größe,b\n1,2\n3,4\n".encode("cp1252"))
    with pytest.raises(kseed.DataError, match="UTF-8"):
        written("data.csv", "out.csv", {"cluster_name": np.array(["東", "x"], object)})


@pytest.mark.parametrize(
    "source", ["data.csv", "data.parquet", pytest.param("data.xlsx", marks=no_wine)]
)
@pytest.mark.parametrize("suffix", READERS)
def test_picks_are_whole_rows_in_their_order(table, source, suffix):
    table.to_parquet("data.parquet")
    written("data.csv", "data.xlsx", {"n": np.arange(60)})
    chosen = np.array([41, 3, 59, 0])
    written(source, f"picks.{suffix}", {"cluster": np.arange(4)}, chosen)
    found = READERS[suffix](f"picks.{suffix}")
    pd.testing.assert_frame_equal(found[table.columns], table.iloc[chosen].reset_index(drop=True))


def test_picks_are_the_seeds_or_the_typical_rows(table):
    X = table[["a", "b"]].to_numpy()
    np.save("data.npy", X)
    seeds = run("seed", "data.npy", "-k", 7, "--picks", "picks.npy", "--json").report["seed_rows"]
    assert np.array_equal(np.load("picks.npy"), X[seeds])
    report = run("kmeans", "data.csv", "-k", 3, "--picks", "picks.csv", "--json").report
    typical = [profile["typical_row"] for profile in report["profiles"]]
    assert pd.read_csv("picks.csv").note.tolist() == table.note[typical].tolist()
    assert "cannot write .npy" in run("seed", "data.csv", "-k", 2, "--picks", "p.npy", code=2).err


def test_a_terminal_gets_no_labels_beside_out(table):
    assert run_on_terminal("assign", "m.kseed", "data.csv", "--out", "out.csv", "-q") == ""


@pytest.mark.parametrize("placing", [(), ("--memory", "1kB")])
def test_a_refit_names_typical_rows_by_a_numeric_identifier(table, placing):
    table.assign(visits=table.index % 7, customer_id=1000 + table.index).to_csv("ids.csv")
    report = run("kmeans", "ids.csv", "--init", "m.kseed", "--json", *placing).report
    for profile in report["profiles"]:
        assert profile["typical_id"] == str(1000 + profile["typical_row"])


def test_a_refit_takes_the_stand_ins_that_it_asks_for(table):
    table.rename(columns={"b": "B (EUR)"}).to_csv("new.csv", index=False)
    words = "kmeans", "new.csv", "--init", "m.kseed"
    assert run(*words, code=1).err.endswith("stand-ins in order with --columns.\n")
    labels = run(*words, "--columns", "a,B (EUR)", "--model", "new.kseed").out
    assert labels == run("assign", "m.kseed", "data.csv").out
    assert labels == run("assign", "new.kseed", "new.csv").out
    assert "'a', 'b', in that order" in run(*words, "--columns", "B (EUR),a", code=2).err


@pytest.mark.parametrize(
    ("cell", "step", "code", "flags"),
    [("", 1, 1, "--exclude or --missing"), ("", 3, 0, "--missing"), ("tbd", 59, 1, "--exclude")],
)
def test_advice_that_a_refit_would_refuse_says_so(table, cell, step, code, flags):
    table.assign(b=table.b.astype(str).mask(table.index % step == 0, cell)).to_csv("new.csv")
    told = run("kmeans", "new.csv", "--init", "m.kseed", code=code).err
    assert told.count(f"To change {flags}, fit without --init.") == 1


@pytest.mark.parametrize("limit", [("--max-size", 5), ("--min-size", 50)])
def test_advice_to_change_k_in_a_refit_says_how(table, limit):
    told = run("kmeans", "data.csv", "--init", "m.kseed", *limit, code=1).err
    assert told.endswith("To change -k, fit without --init.\n")


def test_a_refit_goes_back_from_stand_ins_to_the_first_columns(table):
    table.assign(c=table.b + 1).to_csv("new.csv", index=False)
    start = "-k", 3
    for step, columns in enumerate(["a,b", "a,c", "a,c", "a,b"]):
        run("kmeans", "new.csv", *start, "--columns", columns, "--model", path := f"{step}.kseed")
        assert kseed.load_model(path).model.columns == tuple(columns.split(","))
        start = "--init", path


@pytest.mark.parametrize("words", [("kmeans", "--init", "m.kseed"), ("assign", "m.kseed")])
def test_warnings_name_the_stand_in(table, words):
    table.assign(c=table.b * 100).to_csv("new.csv", index=False)
    assert "c has moved" in run(*words, "new.csv", "--columns", "a,c").err
