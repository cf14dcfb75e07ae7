"""What `seed`, `kmeans` and `spectral` write, and where."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import BLOBS, TRIANGLE, blobs, run, run_on_terminal, save_csv, save_npy
from segments import mixed

import kseed

X, TRUTH = blobs(TRIANGLE, [30, 20, 10])


def test_labels_keep_their_rows_and_the_report_adds_up():
    rows = [[100 + i, "x", a, b] for i, (a, b) in enumerate(X)]
    rows[0][2] = ""
    data = save_csv("data.csv", "id,name,x,y", np.array(rows, object))
    outcome = run("kmeans", data, "-k", 3)
    assert outcome.labels.tolist() == [-1, *TRUTH[1:]]
    for words in ("Read 60 rows", "id (", "name (", "Skipped 1 row"):
        assert words in outcome.err

    report = run("kmeans", data, "-k", 3, "--json").report
    assert (report["rows"], report["skipped_rows"], report["sizes"]) == (60, 1, [29, 20, 10])
    assert (report["columns"], list(report["ignored_columns"])) == (["x", "y"], ["id", "name"])
    squares = ((X - np.array(report["centers"])[TRUTH]) ** 2).sum(axis=1)
    assert report["cost"] == pytest.approx(squares[1:].sum())
    assert report["profiles"][1]["typical_row"] == 30 + squares[30:50].argmin()


def test_an_output_sent_to_stdout_displaces_the_labels():
    outcome = run("seed", "-k", 3, "--centers", "-", "-q", stdin=BLOBS.read_bytes())
    assert (outcome.out.split()[0], len(outcome.out.split()), outcome.err) == ("x,y", 4, "")


def test_written_centers_restart_the_fit_without_k():
    first = run("kmeans", BLOBS, "-k", 4, "--centers", "c.csv", "--labels", "labels.txt")
    assert not first.out
    assert run("seed", BLOBS, "--init", "c.csv").out == Path("labels.txt").read_text()


def test_out_says_so_where_the_name_cluster_is_taken():
    outcome = run("seed", save_csv("data.csv", "a,cluster", X), "-k", 3, "--out", "-")
    assert outcome.out.startswith("a,cluster,cluster_2\n")
    assert "cluster_2" in outcome.err


def test_a_cost_past_float_range_is_null_in_the_report():
    assert run("kmeans", save_npy("x.npy", X * 1e200), "-k", 3, "--json").report["cost"] is None


def test_truth_is_scored_and_not_clustered():
    data = save_csv("data.csv", "a,b,kind", np.c_[X.astype(object), TRUTH * 1000])
    outcome = run("kmeans", data, "-k", 3, "--truth", "kind", "--json")
    assert (outcome.report["columns"], outcome.report["ari"]) == (["a", "b"], 1)
    assert outcome.report["cross_table"] == [{"0": 30}, {"1000": 20}, {"2000": 10}]
    assert "ARI 1.000" in outcome.err


def test_a_dominant_column_points_to_scale():
    data = save_csv("data.csv", "grams,metres", X * [1000, 1])
    assert "grams dominates" in run("kmeans", data, "-k", 3, "--raw").err
    for fix in (["--raw", "--scale", "standard"], []):
        assert "dominates" not in run("kmeans", data, "-k", 3, *fix).err


def test_names_stay_text_in_an_ascii_terminal():
    data = save_csv("data.csv", "[/bold]größe:smile:,\x1b[31mb", X)
    outcome = run("kmeans", data, "-k", 3, "--plot", "-", env={"PYTHONIOENCODING": "ascii"})
    for shown in outcome:
        assert "\x1b" not in shown
        assert r"[/bold]gr\xf6\xdfe:smile:" in shown
    assert "\x1b" not in run("kmeans", data, "-k", 3, "--columns", "nope\x1b", code=2).err


def test_many_clusters_and_columns_fit_a_narrow_terminal_without_colour():
    data = save_npy("x.npy", np.random.default_rng(0).random((400, 784)))
    shown = run_on_terminal("seed", data, "-k", "200", env={"COLUMNS": "40", "NO_COLOR": "1"})
    lines = [line.rpartition("\r")[2] for line in shown.split("\r\n")]  # less any progress
    assert len(lines) < 120
    assert all(len(line) <= 40 and "\x1b" not in line for line in lines)


def test_verbose_lists_every_cluster_and_column():
    data = save_npy("x.npy", np.random.default_rng(0).random((100, 30)))
    summary = run("seed", data, "-k", 20, "-v").err
    assert (summary.count("typical: row"), " x30" in summary) == (20, True)


def test_a_terminal_gets_the_first_labels_and_how_to_save_the_rest():
    shown = run_on_terminal("kmeans", str(BLOBS), "-k", "3")
    assert "--labels" in shown
    assert shown.count("\n") < 40


def test_spectral_without_input_is_a_demonstration():
    outcome = run("spectral", "--knn", 10, "--sigma", 2)
    assert not outcome.out
    assert "demonstration" in outcome.err
    assert outcome.err.count("    40  ") == 3
    assert "[2]" in outcome.err


def test_spectral_takes_a_graph():
    graph = save_npy("graph.npy", np.equal.outer(TRUTH, TRUTH) + 0.001)
    outcome = run("spectral", graph, "--affinity", "-k", 3, "--embedding", "v.npy")
    assert outcome.labels.tolist() == TRUTH.tolist()
    assert np.load("v.npy").shape == (60, 3)


def test_compare_prints_a_table_or_a_report():
    table = run("compare", BLOBS, "-k", "2..5", "--method", "orss")
    assert [line.split()[0] for line in table.out.splitlines()] == ["k", "2", "*3", "4", "5"]
    assert "Recommended k: 3" in table.err
    report = run("compare", BLOBS, "-k", "1..2", "--json").report
    assert report["candidates"][0]["silhouette"] is None
    assert "Silhouette" in run("compare", BLOBS, "-k", "1..4", "--plot", "-").out


def test_the_first_example_keeps_its_seeds():
    assert run("seed", BLOBS, "-k", 3, "--json").report["seed_rows"] == [95, 3, 57]


def test_the_command_prepares_a_table_as_python_does():
    table = mixed()[0].iloc[:, -4:]
    table.to_csv("table.csv", index=False)
    report = json.loads(run("kmeans", "table.csv", "-k", 3, "--json").out)
    assert report["preparation"] == kseed.fit_kmeans(table, 3).preparation
    assert any(done.startswith("category") for done in report["preparation"].values())


def test_streamed_profiles_take_no_pass_of_their_own(monkeypatch, capfd):
    from kseed.cli.commands import kseed as command
    from kseed.partitioned.labeller import Labeller

    sweeps, sweep, counts = [], Labeller.sweep, []
    monkeypatch.setattr(Labeller, "sweep", lambda *own: sweeps.append(1) or sweep(*own))
    for more in ["--memory", "1kB", "-q"], ["--memory", "1kB"], []:
        words = ["kmeans", str(BLOBS), "-k", "3", "--labels", "labels.txt", *more]
        command.main(words, standalone_mode=False)
        counts.append(len(sweeps))
        sweeps.clear()
    assert counts[0] == counts[1]
    _, streamed, in_memory = capfd.readouterr().err.split("Read ")
    assert streamed.partition("3 clusters")[2] == in_memory.partition("3 clusters")[2] != ""


def test_a_place_beside_other_numbers_points_to_the_place_alone():
    stops = BLOBS.with_name("stops.csv")
    assert "add --metric haversine" in run("kmeans", stops, "-k", 3).err
    alone = run("kmeans", stops, "-k", 3, "--metric", "haversine", "--json")
    assert alone.report["columns"] == ["lat", "lon"]


def test_a_vector_is_listed_by_its_ends():
    done = run("kmeans", BLOBS.with_name("products.csv"), "-k", 3, "--metric", "cosine")
    assert "Used 64 columns: embedding_1 to embedding_64." in done.err


def test_places_that_are_all_noise_raise_no_warning():
    options = "--within", 0.001, "--min-size", 50, "--model", "m.kseed"
    assert "Warning" not in run("density", BLOBS.with_name("calls.csv"), *options).err


def test_the_classes_of_the_noise_are_listed():
    Path("x.csv").write_text("x,kind\n0.5,a\n0.6,a\n9.5,b\n")
    done = run("density", "x.csv", "--within", 1, "--truth", "kind")
    assert "-1  b 1" in done.err


def test_a_bad_number_is_called_that():
    assert "'150m' is not a valid number" in run("density", BLOBS, "--within", "150m", code=2).err


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_consecutive_identifiers_in_a_pandas_index_reach_the_outputs(ending):
    frame = pd.DataFrame(blobs([[0, 0], [9, 9]], 20)[0], columns=["a", "b"])
    frame.set_axis(pd.RangeIndex(1000, 1040, name="id")).to_parquet("in.parquet")
    run("kmeans", "in.parquet", "-k", "2", "--out", f"out.{ending}", "--picks", f"picks.{ending}")
    read = {
        "csv": pd.read_csv,
        "jsonl": lambda path: pd.read_json(path, lines=True),
        "parquet": lambda path: pd.read_parquet(path).reset_index(),
    }[ending]
    assert read(f"out.{ending}").id.tolist() == list(range(1000, 1040))
    picks = read(f"picks.{ending}")
    np.testing.assert_allclose(picks.a, frame.a[picks.id - 1000])
