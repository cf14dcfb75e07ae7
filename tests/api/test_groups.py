"""Clusters gathered into groups."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from command import run
from segments import ari

import kseed
from kseed.labelling.cluster_map import ClusterMap

CENTERS = np.array([[0, 0], [0, 4], [4, 0], [40, 40], [44, 40], [40, 44]])
TRUTH = np.arange(6).repeat([20, 25, 30, 35, 40, 45])
X = CENTERS[TRUTH] + np.random.default_rng(0).normal(0, 0.3, (len(TRUTH), 2))
FRAME = pd.DataFrame(X, columns=["spend", "visits"])


@pytest.mark.parametrize("function", [kseed.fit_kmeans, kseed.fit_spectral])
@pytest.mark.parametrize("groups", [2, "auto"])
def test_near_clusters_share_a_group_and_the_largest_comes_first(function, groups):
    fit = function(X, 6, groups=groups)
    np.testing.assert_array_equal(fit.labels, function(X, 6).labels)
    np.testing.assert_array_equal(fit.group_of(fit.labels), TRUTH < 3)
    assert fit.profile().group.tolist() == fit.groups.tolist()


@pytest.mark.parametrize("more", [[], ["--memory", "1kB"], ["--balance", "50%"]])
def test_every_output_shows_both_levels_and_assign_agrees(more, tmp_path):
    FRAME.mask(FRAME.index.to_frame().to_numpy() == [0, 0]).to_csv(table := tmp_path / "t.csv")
    out, again, saved, page = (tmp_path / name for name in ("o.csv", "a.csv", "m", "r.html"))
    outputs = "--out", out, "--model", saved, "--json", *["--report", page] * (not more)
    fitted = run("kmeans", table, "-k", 6, "--groups", 2, *outputs, *more)
    report, written = json.loads(fitted.out), pd.read_csv(out)
    assert written.group.tolist() == [-1, *(TRUTH[1:] < 3)]
    assert [(g["name"][:4], g["size"]) for g in report["groups"]] == [("spen", 120), ("spen", 74)]
    assert [p["group"] for p in report["profiles"]] == [0, 0, 0, 1, 1, 1]
    assert "Group 1 (74 rows, 38%): spend < 30" in fitted.err
    assert more or "<h2>The groups</h2>" in page.read_text()
    run("assign", saved, table, "--out", again)
    assert again.read_bytes() == out.read_bytes()


def test_groups_of_topics_are_named_for_what_their_topics_share():
    rng, truth = np.random.default_rng(0), np.arange(400) % 4
    own = [[f"{letter}{other}word" for other in "klmnop"] for letter in "abcd"]
    shared = ["money", "parcel"]
    texts = [" ".join([shared[t // 2], *rng.choice(own[t], 3, replace=False)]) for t in truth]
    fit = kseed.fit_kmeans(pd.DataFrame({"t": texts}), 4, text="t", groups=2)
    assert ari(fit.group_of(fit.labels), truth // 2) == 1
    assert sorted(group.keywords[0] for group in fit.findings.groups) == shared


def test_more_groups_than_clusters():
    with pytest.raises(kseed.UsageError, match="more than `k`"):
        kseed.fit_kmeans(X, 2, groups=3)
    fit = kseed.fit_kmeans(X, range(2, 4), groups=5)
    assert fit.groups.tolist() == list(range(fit.k))
    assert "a group of its own" in " ".join(fit.notes)


def test_a_fit_without_groups_says_so():
    with pytest.raises(kseed.UsageError, match="no groups"):
        kseed.fit_kmeans(X, 2).group_of([0])


def test_a_model_with_a_wrong_map_is_refused(tmp_path):
    kseed.save_model(kseed.fit_kmeans(X, 3), path := tmp_path / "m")
    saved = kseed.load_model(path)
    wrong = replace(saved.model, map=ClusterMap(np.array([0, 1])))
    kseed.save_model(replace(saved, model=wrong), path)
    with pytest.raises(kseed.DataError, match="groups has the wrong shape"):
        kseed.load_model(path)
