"""Size limits and trimming through Python, the command, streams and the saved model."""

import tempfile

import numpy as np
import pandas as pd
import pytest
from command import ROOT, TRIANGLE, blobs, run, save_npy
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from sharded import fit_streamed, save_parts

import kseed
from kseed.kmeans.sizes import fit as sizes_fit

X = blobs(TRIANGLE, [150, 60, 30], 2)[0]
FRAME = pd.DataFrame(X, columns=["x", "y"])


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_model_repeats_equal_sizes():
    labels = run(
        "kmeans", save_npy("x.npy", X), "-k", 4, "--balance", "0%", "--model", "m.kseed"
    ).labels
    assert np.bincount(labels).tolist() == [60] * 4
    assert np.array_equal(run("assign", "m.kseed", "x.npy").labels, labels)


@pytest.mark.parametrize(
    ("metric", "dtype"), [("euclidean", "f2"), ("cosine", "f4"), ("correlation", "f8")]
)
def test_limits_hold_with_every_metric(metric, dtype):
    rows = blobs(5 * np.eye(3, 5), [150, 60, 30])[0].astype(dtype)
    fit = kseed.fit_kmeans(rows, 3, min_size=60, max_size=100, metric=metric)
    assert fit.sizes.tolist() == np.bincount(fit.labels).tolist()
    assert 60 <= fit.sizes.min() <= fit.sizes.max() <= 100


def test_territories_carry_even_loads():
    stops = pd.read_csv(ROOT / "sample_data" / "stops.csv")
    fit = kseed.fit_kmeans(stops, 6, weights="parcels", balance="1%")
    assert np.bincount(fit.labels, stops.parcels) == pytest.approx(
        stops.parcels.sum() / 6, rel=0.01
    )
    assert (fit.assign(stops) == fit.labels).mean() > 0.95


@pytest.mark.parametrize("outliers", [None, "auto"])
def test_outliers_count_and_skipped_rows_do_not(outliers):
    frame = pd.concat([FRAME, pd.DataFrame({"x": [1e3, 3e3, 1e4, np.nan], "y": [0, 0, 0, 1]})])
    labels = kseed.fit_kmeans(frame, 3, balance="0%", outliers=outliers).labels
    assert np.bincount(labels + 1).tolist() == [1, 81, 81, 81]


@st.composite
def requests(draw):
    """A table with ties, outliers, blanks and perhaps weights, and limits that may be too tight."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    rows, k = draw(st.integers(30, 120)), draw(st.integers(2, 6))
    values = rng.normal(20, 3, (rows, 2)).round(draw(st.sampled_from([-1, 0, 3])))
    values[: draw(st.integers(0, 2))] *= rng.uniform(2, 4)
    values[-1, 0] = np.nan
    frame = pd.DataFrame(values, columns=draw(st.sampled_from([["x", "y"], ["lat", "lon"]])))
    frame["load"] = rng.integers(*draw(st.sampled_from([(1, 2), (0, 5)])), rows)
    mean, slack = frame.load.sum() / k, draw(st.sampled_from([0, 0.05, 0.5]))
    limits = {"min_size": mean * (1 - slack) - 1, "max_size": mean * (1 + slack) + 1}
    limits["balance"] = slack + 0.1
    chosen = draw(st.sets(st.sampled_from(sorted(limits)), min_size=1))
    others = draw(st.sampled_from([{}, {"sample": 25}, {"refine": "kmeans2", "max_iter": 2}]))
    return frame, k, {name: limits[name] for name in chosen} | others


@settings(max_examples=60)
@given(requests(), st.booleans())
def test_any_accepted_request_holds_on_the_labels(request, streamed):
    frame, k, options = request
    try:
        if streamed:
            with tempfile.TemporaryDirectory() as folder:
                parts = save_parts(frame, folder=f"{folder}/parts")
                fit, labels, profile = fit_streamed(
                    parts, k, weights="load", profiled=True, **options
                )
        else:
            fit = kseed.fit_kmeans(frame, k, weights="load", **options)
            labels, profile = fit.labels, fit.profile()
    except kseed.DataError:
        reject()
    loads = np.bincount(labels + 1, frame.load, fit.k + 1)[1:]
    assert profile["weight"].tolist() == loads.tolist()
    assert options.get("min_size", 0) <= loads.min()
    assert loads.max() <= options.get("max_size", np.inf)
    if "balance" in options:
        mean = loads.sum() / k
        assert fit.k == k
        assert np.abs(loads - mean).max() <= max(1, options["balance"] * mean) + 1e-9


def test_k_follows_the_limits():
    assert kseed.fit_kmeans(X, max_size=48).sizes.tolist() == [48] * 5
    assert kseed.fit_kmeans(X, "auto", max_size=40).k == 6


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("digits", [-1, 6])
def test_limits_hold_in_a_stream(digits, many, monkeypatch):
    for name in ("_FEWEST_ROWS", "_ROWS_EACH", "_SEARCH_ROWS_EACH") if many else ():
        monkeypatch.setattr(sizes_fit, name, 20)
    fit, labels = fit_streamed(save_parts(FRAME.round(digits)), 4, balance="0%")
    assert np.bincount(labels).tolist() == fit.sizes.tolist() == [60] * 4


def test_limits_hold_on_dask():
    import dask.array as da

    fit = kseed.fit_kmeans(da.from_array(X.round(), (70, 2)), 4, balance="0%")
    assert np.bincount(fit.labels.compute()).tolist() == [60] * 4


def test_a_stream_trims_what_memory_does():
    frame = pd.concat([FRAME, pd.DataFrame({"x": [1e4, -1e4], "y": [0, 9e3]})])
    expected = kseed.fit_kmeans(frame, 3, outliers="5%")
    fit, labels = fit_streamed(save_parts(frame), 3, outliers="5%")
    assert (expected.labels < 0).sum() == 12
    assert labels.tolist() == expected.labels.tolist() == expected.assign(frame).tolist()
    assert fit.cost == pytest.approx(expected.cost)


def test_limits_that_cannot_be_met_are_refused():
    assert "240 rows" in run("kmeans", save_npy("x.npy", X), "-k", 3, "--max-size", 50, code=1).err


def test_far_rows_that_limits_keep_in_are_named():
    def told(fit):
        return " ".join(note for note in fit.notes if "far from all other rows" in note)

    frame = FRAME.copy()
    frame.loc[16] = 900, -900
    assert "rows: row 17." in told(kseed.fit_kmeans(frame, 3, balance="2%"))
    assert told(fit_streamed(save_parts(frame), 3, balance="2%")[0])
    assert not told(kseed.fit_kmeans(frame, 3, balance="2%", outliers="none"))
    assert not told(kseed.fit_kmeans(FRAME, 3, balance="2%"))
