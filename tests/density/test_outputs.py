"""What a density fit says and writes, with noise, with very many groups, and with none."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import TRIANGLE, blobs, run
from matplotlib.colors import to_rgba
from scipy.sparse import csr_array

import kseed
from kseed.report.drawing.scene import NOISE_COLOUR

TEXTS = [
    "my card was declined at the shop on the corner last night",
    "My card was declined at the shop on the corner last night!!",
    "my card was declined at the shop on the corner last night again",
    "my card was not accepted by the machine",
    "where is parcel 1234",
    "where is parcel 9876",
    "",
]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table():
    """Three clusters, two far rows, and a blank."""
    X = np.r_[blobs(TRIANGLE, [30, 20, 10], 0.3)[0], [[50, 50], [-40, 9], [np.nan, 1]]]
    return pd.DataFrame(X.round(3), columns=["a", "b"])


def test_the_command_tells_noise_from_skipped_rows(table):
    table.assign(kind=np.repeat([*"abcdd"], [30, 20, 10, 2, 1])).to_csv("data.csv", index=False)
    outputs = "--out", "out.csv", "--distance", "--confidence", "--picks", "picks.csv"
    done = run("density", "data.csv", "--within", 2, "--truth", "kind", "--json", *outputs)
    report, out = done.report, pd.read_csv("out.csv")
    assert (report["noise_rows"], report["skipped_rows"], report["outlier_rows"]) == (2, 1, 0)
    assert (report["sizes"], report["ari"]) == ([30, 20, 10], 1)
    assert report["cross_table"][-1] == {"d": 2}
    assert "Noise, in no cluster: 2 rows" in done.err
    assert "Skipped 1 row" in done.err
    assert out[["distance", "confidence"]].isna().sum().tolist() == [3, 3]
    typical = [profile["typical_row"] for profile in report["profiles"]]
    assert pd.read_csv("picks.csv").a.tolist() == table.a[typical].tolist()


@pytest.mark.parametrize("within", [2, None])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_saved_model_calls_far_rows_noise(table, within, is_sparse):
    X = np.r_[table[:60].to_numpy() + 1, table[:60].to_numpy() + 1.1]
    form = csr_array if is_sparse else np.asarray
    kseed.save_model(fit := kseed.fit_density(form(X), within), "m.kseed")
    model = kseed.load_model("m.kseed")
    np.testing.assert_array_equal(model.assign(form(X)), fit.labels)
    assert model.assign(form([[1.0, 1], [11, 1], [60, 60]])).tolist() == [0, 1, -1]


def test_figures_draw_the_noise_in_grey(table):
    colours = kseed.fit_density(table, 2).plot().axes[0].collections[0].get_facecolors()
    is_grey = (colours[:, :3] == to_rgba(NOISE_COLOUR)[:3]).all(axis=1)
    assert is_grey.tolist() == [True] * 2 + [False] * 60


def test_every_output_takes_a_fit_of_no_cluster(table):
    table.to_csv("data.csv", index=False)
    outputs = "--model", "m.kseed", "--report", "r.html", "--picks", "p.csv", "--centers", "c.csv"
    done = run("density", "data.csv", "--within", 1e-6, "--json", *outputs)
    assert (done.report["k"], done.report["noise_rows"]) == (0, 62)
    assert "All rows are noise. Raise --within" in done.err
    assert "All rows are noise" in Path("r.html").read_text()
    assert run("assign", "m.kseed", "data.csv").labels.tolist() == [-1] * 63
    for fit in (
        kseed.fit_density(table, 1e-6),
        kseed.fit_density(pd.DataFrame({"t": TEXTS[3:]}), 0.01, text="t"),
    ):
        assert fit.profile().empty
        assert "0 clusters" in repr(fit)
        assert "No clusters" in fit._repr_html_()
        assert fit.findings.report()["profiles"] == []


@pytest.mark.parametrize(("within", "word"), [(1e-6, "Raise"), (500, "Lower")])
def test_the_advised_distance_links_about_half_of_the_rows(table, within, word):
    (advice,) = (note for note in kseed.fit_density(table, within).notes if word in note)
    advised = float(advice.rpartition("=")[2].rstrip("`."))
    assert 20 < kseed.fit_density(table, advised).noise_rows < 40


def test_a_wide_table_of_nothing_but_noise():
    fit = kseed.fit_density(np.random.default_rng(0).normal(size=(50, 40)), 0.1)
    assert repr(fit).startswith("0 clusters")


def test_thousands_of_tiny_groups():
    X = np.arange(3000.0).repeat(2)[:, None] * [1, 2]
    fit = kseed.fit_density(np.r_[X, [[-9, -9]]], 0.1)
    report = fit.findings.report()
    assert (len(report["sizes"]), len(report["profiles"])) == (3000, 1000)
    assert fit.picks.tolist() == list(range(0, 6000, 2))


def test_texts_are_near_duplicates_by_all_their_words():
    fit = kseed.fit_density(pd.DataFrame({"t": TEXTS}), 0.15, text="t")
    assert (fit.labels.tolist(), fit.skipped_rows) == ([0, 0, 0, -1, -1, -1, -1], 1)
    kseed.save_model(fit, "m.kseed")
    later = pd.DataFrame({"t": [TEXTS[1], f"{TEXTS[0]} but aardvarks juggle purple xylophones"]})
    assert kseed.load_model("m.kseed").assign(later).tolist() == [0, -1]
    ignoring = kseed.fit_density(
        pd.DataFrame({"t": TEXTS}), 0, text="t", stop_words=["1234", "9876"]
    )
    assert ignoring.labels.tolist() == [0, 0, -1, -1, 1, 1, -1]


@pytest.mark.parametrize(
    "options",
    [{"within": -1}, {"within": np.nan}, {"within": "1"}, {"min_size": 0}, {"min_size": np.inf}],
)
def test_bad_options_are_refused(table, options):
    with pytest.raises(kseed.UsageError, match=next(iter(options))):
        kseed.fit_density(table, **options)


def test_dask_input_is_refused():
    import dask.array

    with pytest.raises(kseed.UsageError, match="in memory"):
        kseed.fit_density(dask.array.ones((9, 2)))


def test_texts_that_differ_in_a_very_short_or_long_word_are_not_equal():
    texts = ["Vitamin C", "Vitamin D", "I can log in", "I can't log in", "key " + "a" * 50, "key"]
    fit = kseed.fit_density(pd.DataFrame({"t": [*texts, "vitamin c."]}), 0, text="t")
    assert fit.labels.tolist() == [0, -1, -1, -1, -1, -1, 0]
