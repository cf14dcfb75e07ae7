"""`assign`: the fit's labels again, from a file of any length."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs, run, save_csv, save_npy

import kseed

X = blobs(TRIANGLE, 50, spreads=3)[0] * [1000, 1]


@pytest.mark.parametrize(
    "fit",
    [
        ["kmeans", "--scale", "robust", "--missing", "mean"],
        ["seed", "--metric", "cosine"],
        ["spectral", "--scale", "standard"],
    ],
)
def test_labels_repeat_the_fit_with_columns_matched_by_name(fit):
    rows = np.r_[X, [[np.nan, 1]]]
    fitted = run(*fit, save_csv("a.csv", "a,b", rows), "-k", 3, "--model", "m.kseed")
    later = save_csv("b.csv", "B,other,A", np.c_[rows[:, 1], rows[:, 1] * 2, rows[:, 0]])
    assert run("assign", "m.kseed", later).out == fitted.out


def test_many_blocks_add_up_in_every_output():
    fit = kseed.fit_kmeans(X, 3)
    kseed.save_model(fit, "m.kseed")
    data = save_npy("many.npy", many := np.tile(X, (4000, 1)))
    outputs = ["--labels", "labels.txt", "--out", "out.parquet", "--distance", "--json"]
    report = run("assign", "m.kseed", data, *outputs).report
    labels, out = (
        np.array(Path("labels.txt").read_text().split(), int),
        pd.read_parquet("out.parquet"),
    )
    assert np.array_equal(labels, np.tile(fit.labels, 4000))
    assert np.array_equal(out["cluster"], labels)
    np.testing.assert_allclose(out["distance"], np.linalg.norm(many - fit.centers[labels], axis=1))
    assert report["sizes"] == (4000 * fit.sizes).tolist()
    assert report["cost"] == pytest.approx(4000 * fit.cost)


def test_a_missing_column_or_a_wrong_model_is_bad_data():
    run("kmeans", save_csv("a.csv", "a,height", X), "-k", 3, "--model", "m.kseed")
    assert "height" in run("assign", "m.kseed", save_csv("b.csv", "a,z", X), code=1).err
    assert "not a kseed model" in run("assign", "a.csv", "b.csv", code=1).err


def test_the_summary_counts_the_lines_skipped_in_every_block():
    run("kmeans", save_csv("a.csv", "x,y", X), "-k", 3, "--model", "m")
    Path("new.csv").write_text("x,y\n" + ("1.25,2.5\n" * 999 + "# page\n") * 100 + "1,2\n")
    assert "Skipped 100 lines" in run("assign", "m", "new.csv").err
