"""Segments, runners-up and ranges of k, through the command and Python."""

import numpy as np
import pandas as pd
import pytest
from command import blobs, run

import kseed

FIVE = blobs(9 * np.eye(5), 60)[0]
CLOUD = np.random.default_rng(0).normal(size=(500, 3))
TOUCHING = 1.0 * (blobs(2 * np.eye(4).repeat(4, axis=1), 100)[0] > 1)  # four kinds of answers


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_clear_clusters_need_no_caution():
    fit = kseed.fit_kmeans(FIVE, "auto")
    assert (fit.k, fit.k_candidates[0], fit.notes) == (5, 5, ('`k="auto"` chose 5.',))
    assert kseed.fit_kmeans(FIVE, 5).k_candidates == ()


def test_segments_are_called_so_and_have_runners_up_as_in_compare():
    fit, found = kseed.fit_kmeans(TOUCHING, "auto"), kseed.compare(TOUCHING)
    first, second, third = fit.k_candidates
    assert first == fit.k == found.recommended_k == 4
    assert f"not sharply separate. Runners-up: {second} and {third}." in fit.notes[0]
    np.save("x.npy", TOUCHING)
    assert "not sharply separate" in " ".join(run("compare", "x.npy").err.split())
    report = run("kmeans", "x.npy", "-k", "auto", "--json").report
    assert report["k_candidates"] == [first, second, third]


def test_many_kinds_of_answers_give_a_handful_of_segments():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 7)) > 0
    assert 2 <= kseed.fit_kmeans(X.astype(float), "auto").k <= 10


def test_one_cloud_points_to_a_range_and_is_cut_on_request():
    np.save("x.npy", CLOUD)
    assert "-k 4..7" in " ".join(run("kmeans", "x.npy", "-k", "auto").err.split())
    report = run("kmeans", "x.npy", "-k", "4..7", "--json").report
    assert set(report["k_candidates"]) <= {4, 5, 6, 7}
    assert report["notes"][0].startswith(f"-k 4..7 chose {report['k']}. The clusters are not")


@pytest.mark.parametrize(
    ("X", "ks", "options", "k"),
    [
        (FIVE, range(3, 9), {}, 5),
        (FIVE, range(6, 9), {}, 6),
        (FIVE, range(4, 5), {}, 4),
        (FIVE, range(2, 8), {"max_size": 45}, 7),
        (FIVE[:3], range(5, 9), {}, 3),
        (CLOUD, range(1, 5), {}, 1),
    ],
)
def test_the_best_k_in_a_range(X, ks, options, k):
    assert kseed.fit_kmeans(X, ks, **options).k == k


@pytest.mark.parametrize(
    ("ks", "options", "words"),
    [
        (range(5, 5), {}, "a run of 1 to 500"),
        (range(2, 9, 2), {}, "a run of 1 to 500"),
        (range(2, 4), {"init": FIVE[:2]}, r"`k=range\(2, 4\)` does not go with `init`"),
        (range(2, 4), {"max_size": 50}, "max_size"),
    ],
)
def test_a_range_that_cannot_be_is_refused(ks, options, words):
    with pytest.raises(kseed.KseedError, match=words):
        kseed.fit_kmeans(FIVE, ks, **options)


def test_many_clear_kinds_of_categories_are_found():
    rng, kinds = np.random.default_rng(0), np.arange(1500) % 15
    codes = np.where(rng.random((6, 1500)) < 0.03, rng.integers(15, size=(6, 1500)), kinds)
    table = pd.DataFrame(np.array([*"abcdefghijklmno"])[codes.T], columns=[*"pqrstu"])
    assert kseed.fit_kmeans(table, "auto").notes[0] == '`k="auto"` chose 15.'


def test_the_note_tells_what_overruled_the_choice():
    assert "The best k is 5" in kseed.fit_kmeans(FIVE, "auto", min_size=90).notes[0]
    assert "range(2, 8)" in kseed.fit_kmeans(FIVE, range(2, 8), max_size=80).notes[0]
    notes = " ".join(kseed.fit_kmeans(np.ones((9, 2)), range(4, 8)).notes)
    assert "Only 1 distinct row" in notes
    assert "no clusters" not in notes + kseed.fit_kmeans(FIVE, range(1, 2)).notes[0]
