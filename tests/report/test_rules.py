"""Rules against what a database selects with them."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from command import blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import kseed
from kseed.kinds.kind import NUMBER
from kseed.report.profiles.bins import cut

RNG = np.random.default_rng(0)
TRUTH = np.arange(300) % 3


def drawn(*choices):
    """For each row, one of the choices of its cluster."""
    return [RNG.choice(np.array(choices[cluster], object)) for cluster in TRUTH]


COLUMNS = {
    'se"lect; --': drawn(["it's", " IT'S "], ["a\\b", "100%"], ["é", "", None, '"']),
    "order": drawn(
        ["Agree", "Strongly agree"], ["Neutral", "Don't know"], ["disagree", "Disagree"]
    ),
    "Signed Up": (
        pd.Timestamp("2021") + pd.to_timedelta(TRUTH * 400 + RNG.integers(380, size=300), "D")
    ).astype(str),
    "is new": drawn([True], [False], [False]),
    "ticked": drawn(["x"], [None], [None]),
    " blank  cells ": np.where(RNG.random(300) < 0.2, np.nan, RNG.normal(TRUTH * 0.04, 0.01)),
    "coded": np.where(RNG.random(300) < 0.05, -999, RNG.normal(20 + TRUTH * 10, 3)),
}


def check_rules(frame, fit):
    database = sqlite3.connect(":memory:")
    frame.assign(found=fit.labels).to_sql("t", database)
    for profile in fit.findings.profiles():
        query = f"SELECT found FROM t WHERE {profile.rule.where}"
        hits = np.array(database.execute(query).fetchall()) == profile.cluster
        assert (profile.rule.precision, profile.rule.recall) == (
            hits.mean(),
            hits.sum() / profile.size,
        )
        assert profile.rule.where.count(" AND ") <= 2
    database.close()


@pytest.mark.parametrize("name", COLUMNS)
def test_a_rule_selects_what_it_says_on_every_kind_of_column(name):
    frame = pd.DataFrame({name: COLUMNS[name], "other": RNG.normal(TRUTH, 1)})
    fit = kseed.fit_kmeans(
        frame, 3, columns=["1", "2"], categories="all", column_weights={"1": 9, "2": 1}
    )
    check_rules(frame, fit)
    assert name[:2] in "".join(fit.profile().rule)


@pytest.mark.parametrize(("rows", "k"), [(40_000, 4), (600, 70)])
def test_precision_and_recall_are_those_of_all_rows(rows, k):
    frame = pd.DataFrame(RNG.normal(size=(rows, 3)), columns=list("abc"))
    check_rules(frame, kseed.fit_kmeans(frame, k, outliers="5%", restarts=1))


def test_a_column_that_sql_cannot_read_is_in_the_name_alone():
    talk = [
        f"0:{minutes:02}:{RNG.integers(60):02}"
        for minutes in TRUTH * 20 + RNG.integers(9, size=300)
    ]
    frame = pd.DataFrame({"duration": talk, "calls": RNG.normal(TRUTH * 4, 1)})
    check_rules(frame, fit := kseed.fit_kmeans(frame, 3))
    assert "duration < 0:" in "".join(fit.profile()["name"])
    assert "duration" not in "".join(fit.profile().rule)


def test_names_tell_neighbours_apart_by_a_column_that_matters_little_overall():
    spend = np.where(TRUTH == 2, 500, 50)[:, None] * RNG.lognormal(0, 0.1, (300, 40))
    frame = pd.DataFrame(spend, columns=[f"{'abcd'[at % 4] * (1 + at // 4)}x" for at in range(40)])
    fit = kseed.fit_kmeans(frame.assign(teens=(TRUTH == 1) * 1), 3)
    names = fit.profile()["name"]
    assert names[fit.labels[1]] == "teens"
    assert "no teens" in names[fit.labels[0]]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_rare_cluster_gets_its_rule(form):
    X = blobs([[0, 0], [100, 0]], [100_000, 5])[0]
    rare = kseed.fit_kmeans(form(X), 2, init=X[[0, -1]], refine="none").findings.profiles()[1].rule
    assert (rare.precision, rare.recall) == (1, 1)


@settings(max_examples=60)
@given(st.lists(st.floats(allow_infinity=False, width=32), min_size=1), st.sampled_from("fd"))
def test_bins_follow_their_thresholds(values, stored):
    values = np.array(values, stored)
    bins = cut(values, NUMBER, [np.arange(len(values))], 16)
    for at, mark in enumerate(bins.marks.tolist()):
        assert ((values < mark) == (bins.codes <= at)).all()
        assert 0 < (values < mark).sum() < len(values)


def test_only_the_largest_of_very_many_clusters_get_a_rule(monkeypatch):
    monkeypatch.setattr("kseed.report.profiles.rules._MOST_RULES", 2)
    fit = kseed.fit_kmeans(blobs([[0, 0], [20, 0], [0, 20]], [30, 20, 10])[0], 3)
    assert [bool(profile.rule) for profile in fit.findings.profiles()] == [True, True, False]
    assert fit.profile()["name"][2].startswith("like row")
