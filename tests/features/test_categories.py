"""Columns of words and dates, alone and beside numbers."""

import numpy as np
import pandas as pd
import pytest
from segments import answers, ari, people

import kseed

PEOPLE, TRUTH = people()
ANSWERS = answers(TRUTH)


def test_a_table_of_categories_has_their_commonest_values_as_centers():
    fit = kseed.fit_kmeans(ANSWERS, 3)
    assert ari(TRUTH, fit.labels) > 0.95
    modes = ANSWERS.groupby(fit.labels).agg(lambda column: column.mode()[0])
    assert fit.centers.tolist() == modes.to_numpy().tolist()


def test_case_spaces_and_a_period_make_no_new_value():
    typed = ANSWERS.copy()
    typed.iloc[::2] = typed.iloc[::2].map(lambda word: f" {word.upper()}. ")
    np.testing.assert_array_equal(
        kseed.fit_kmeans(typed, 3).labels, kseed.fit_kmeans(ANSWERS, 3).labels
    )


@pytest.mark.parametrize("value", [None, "purple"])
def test_a_blank_or_new_value_leaves_the_label_to_the_other_columns(value):
    fit = kseed.fit_kmeans(ANSWERS, 3)
    assert (fit.assign(ANSWERS.assign(answer_a=value)) == fit.labels).mean() > 0.95


@pytest.mark.parametrize(
    ("options", "is_used"),
    [({}, False), ({"categories": "all"}, True), ({"columns": ["a*", "visits"]}, True)],
)
def test_a_lone_category_is_used_only_on_request(options, is_used):
    fit = kseed.fit_kmeans(PEOPLE.join(ANSWERS["answer_a"]), 3, **options)
    assert ("answer_a" in fit.columns) == is_used


def test_named_numbers_count_as_codes():
    frame = pd.DataFrame({"store": np.array([1, 2, 1000])[TRUTH]})
    assert sorted(kseed.fit_kmeans(frame, 3, categories=["store"]).centers[:, 0]) == [
        "1",
        "1000",
        "2",
    ]


def test_thousands_of_values_take_few_columns():
    towns = [f"town {n}" for n in np.random.default_rng(0).zipf(1.2, 20_000) % 5000]
    fit = kseed.fit_kmeans(pd.DataFrame({"town": towns}), 3, categories="all")
    assert (fit.model.space.width, fit.labels.min()) == (50, 0)


def test_a_named_date_is_used_and_comes_back_as_a_date():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(TRUTH * 366, "D")
    fit = kseed.fit_kmeans(pd.DataFrame({"joined": days}), 3, columns=["joined"])
    assert sorted(fit.centers[:, 0]) == ["2020-01-01", "2021-01-01", "2022-01-02"]


def test_dates_that_could_be_read_both_ways_are_refused():
    frame = pd.DataFrame({"day": ["01/02/2026", "03/04/2026", "05/06/2026"], "x": [1, 2, 4]})
    with pytest.raises(kseed.DataError, match="day or the month first"):
        kseed.fit_kmeans(frame, 2, columns=["day", "x"])
