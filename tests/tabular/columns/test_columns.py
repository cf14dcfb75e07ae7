"""Which columns are clustered."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from tables import read

from kseed.runtime.errors import DataError, UsageError
from kseed.tabular.options import ReadOptions
from kseed.tabular.read import as_table

ROWS = np.arange(40)
SCATTERED = ROWS * 7919 % 1009
MEASURED = np.sin(ROWS).round(3)


def from_file(frame, **options):
    return read(frame.to_csv(index=False), **options)


def from_frame(frame, **options):
    return as_table(frame, ReadOptions(**options))


@pytest.mark.parametrize("load", [from_file, from_frame])
@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("CustomerID", SCATTERED, "identifier"),
        ("order no", SCATTERED, "identifier"),
        ("Unnamed: 0", SCATTERED, "row index"),
        ("case", ROWS + 1, "running number"),
        ("index", ROWS * 3, "running number"),
        ("town", ["Bonn", "Köln"] * 20, "text"),
        ("day", pd.date_range("2026-01-01", periods=40), "dates"),
        ("order date", SCATTERED + 45_000, "dates"),
        ("ticket", [f"PC {n}" if n % 3 == 0 else str(n) for n in ROWS], "codes"),
        ("extra", np.where(ROWS < 10, MEASURED, np.nan), "mostly empty"),
        ("extra", np.full(40, np.nan), "empty"),
        ("movieid", SCATTERED, "identifier"),
        ("Customer #", SCATTERED, "identifier"),
        ("CustomerID", SCATTERED % 5, "identifier"),
        ("zip", [f"{n % 5:05d}" for n in SCATTERED], "identifier"),
        ("phone", [f"+1555000{n:04d}" for n in SCATTERED], "identifier"),
        ("Unnamed: 0.1", SCATTERED, "row index"),
        ("cluster_2", SCATTERED % 3 - 1, "earlier labels"),
        ("stock", [f"{n + 50_000}{'' if n % 4 else 'A'}" for n in SCATTERED], "codes"),
        ("month", [f"{n % 12 + 1:02d}.2020" for n in ROWS], "dates"),
        ("phone", SCATTERED, None),
        ("campaign_id", SCATTERED % 5, "identifier"),
        ("patient number", SCATTERED % 5, None),
        ("lipid", SCATTERED, None),
        ("bearing", [f"{n % 360:03d}" for n in SCATTERED], None),
        ("acid", SCATTERED, None),
        ("NO", SCATTERED, None),
        ("refractive index", MEASURED, None),
        ("days since created", SCATTERED, None),
        ("age", np.sort(SCATTERED), None),
        ("gaps", np.where(ROWS < 30, MEASURED, np.nan), None),
    ],
)
def test_columns_are_left_out_with_a_reason(load, name, cells, reason):
    table = load(pd.DataFrame({name: cells, "size": MEASURED}))
    assert table.ignored == ({name: reason} if reason else {})
    np.testing.assert_array_equal(table.values[:, -1], MEASURED)
    assert table.values.flags.c_contiguous


def test_measurements_that_only_look_like_counters_stay():
    assert read("x,y\n1,5\n2,3\n3,9\n4,1\n").columns == ("x", "y")
    assert from_file(pd.DataFrame({"id": ROWS, "town": "Bonn"})).columns == ("id",)
    assert as_table(np.c_[ROWS, MEASURED]).columns == ("x1", "x2")
    assert as_table(pd.DataFrame(np.c_[ROWS, MEASURED])).columns == ("x1", "x2")


TABLE = "ID,Size,size,Mass,kind\n1,2,3,4,NA\n5,6,7,0,b\n"


def test_choosing_by_name_in_any_case_or_by_position():
    assert read(TABLE, columns=("mass", "1", "size")).values.tolist() == [[4, 1, 3], [0, 5, 7]]
    assert read(TABLE, exclude=("2", "MASS")).columns == ("size",)
    assert read("a,a,\n1,2,3\n").columns == ("a", "a_2", "x3")
    assert read('"Mass, kg",b\n1,2\n', columns=("Mass", " kg")).columns == ("Mass, kg",)


@pytest.mark.parametrize(
    ("content", "word", "message"),
    [(TABLE, "nope", "'Mass'"), (TABLE, "SIZE", "letter case"), (TABLE, "9", "no column")],
)
def test_a_wrong_choice_is_a_usage_error(content, word, message):
    with pytest.raises(UsageError, match=message):
        read(content, columns=(word,))


def test_a_number_that_is_also_a_name():
    with pytest.raises(UsageError, match="both"):
        read("0,1\n.5,2\n.7,3\n", columns=("1",))


def test_an_integer_is_a_label_and_never_a_position():
    frame = pd.DataFrame([[1.5, 2.5, 3.5]])
    assert from_frame(frame, exclude=(2,)).values.tolist() == [[1.5, 2.5]]
    assert from_frame(frame.set_axis([2, 1, "c"], axis=1), columns=(1, "c")).columns == ("1", "c")
    with pytest.raises(UsageError, match="no column has the label 2"):
        as_table(frame.to_numpy(), ReadOptions(exclude=(2,)))


@pytest.mark.filterwarnings("error")
def test_extreme_values_are_no_run():
    assert read("a,b\n" + "1e308,1e17\n-1e308,1e17\n" * 6).columns == ("a", "b")


def test_weights_and_truth_are_not_features():
    table = read(TABLE, weights="mass", truth="kind")
    assert table.columns == ("Size", "size")
    assert (table.weights.tolist(), table.truth.tolist()) == ([4, 0], ["NA", "b"])


def test_weights_from_a_file(tmp_path):
    path = tmp_path / "weights.txt"
    path.write_text("2\n0.5\n")
    assert read(TABLE, weights=str(path)).weights.tolist() == [2, 0.5]
    for content, message in [("1\n", "1 weights"), ("1\n5\n2\n", "3 weights"), ("1\n-2", "row 2")]:
        path.write_text(content)
        with pytest.raises(DataError, match=message):
            read(TABLE, weights=str(path))


@pytest.mark.parametrize(("cell", "message"), [("-1", "line 3"), ("", "line 3"), ("0", "Every")])
def test_bad_weights(cell, message):
    with pytest.raises(DataError, match=message):
        read(f"a,w\n1,0\n2,{cell}\n", weights="w")


def test_missing_error_names_the_first_blank():
    with pytest.raises(DataError, match="line 4, column 'b' is blank"):
        read("a,b\n1,2\n\n3,?\n5,6\n", missing="error")


def test_the_columns_of_another_table():
    named, unnamed = read("a,b\n1,2\n"), read("1,2\n")
    assert read("B,extra,a\n1,2,3\n", like=named).values.tolist() == [[3, 1]]
    assert read("7,8,w\n", like=named).values.tolist() == [[7, 8]]
    assert read("id,p,q\n1,7,8\n", like=unnamed).values.tolist() == [[7, 8]]
    model = SimpleNamespace(columns=("x3", "x1"), named=False, input_width=3, kinds={}, na=())
    assert read("7,5,9\n", like=model).values.tolist() == [[9, 7]]
    assert read("7,8\n", like=model).values.tolist() == [[7, 8]]
    assert read("7,8\n", like=read("1,5\n", columns=("2", "1"))).values.tolist() == [[7, 8]]
    with pytest.raises(DataError, match="No column is named 'b'"):
        read("a,z\n1,2\n", like=named)
    with pytest.raises(DataError, match="Expected 2 numeric columns"):
        read("7,5,9\n", like=unnamed)
