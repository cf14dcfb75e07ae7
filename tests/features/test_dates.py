"""A column of dates keeps one format, from the fit to every later file."""

import numpy as np
import pandas as pd
import pytest
from sharded import fit_streamed, save_parts

import kseed

DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(600)[::-1], "D")
AMBIGUOUS = (DAYS.day <= 12) & (DAYS.day != DAYS.month)


def table(form):
    return pd.DataFrame({"joined": DAYS.strftime(form)})


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_a_model_reads_later_dates_as_it_read_its_own(form, tmp_path):
    fit = kseed.fit_kmeans(table(form), 9, columns=["joined"])
    kseed.save_model(fit, tmp_path / "m")
    model = kseed.load_model(tmp_path / "m")
    np.testing.assert_array_equal(model.assign(table(form)[AMBIGUOUS]), fit.labels[AMBIGUOUS])
    for other in ("%Y-%m-%d", "%d %b %Y"):
        np.testing.assert_array_equal(model.assign(table(other)), fit.labels)


def test_a_part_that_could_be_read_both_ways_follows_the_first(tmp_path):
    frame = pd.concat([table("%d/%m/%Y"), table("%d/%m/%Y")[AMBIGUOUS]])
    parts = save_parts(frame, folder=tmp_path / "parts")
    labels = fit_streamed(str(parts), 5, columns=["joined"])[1]
    np.testing.assert_array_equal(labels[600:], labels[:600][AMBIGUOUS])


def test_dates_that_could_be_read_both_ways_are_refused():
    with pytest.raises(kseed.DataError, match="day or the month first"):
        kseed.fit_kmeans(table("%d/%m/%Y")[AMBIGUOUS], 2, columns=["joined"])


def test_a_time_of_day_is_refused_for_what_it_is():
    frame = pd.DataFrame({"start": ["18:57", "19:19", "08:05", "12:40"], "km": [8, 7, 1, 2]})
    with pytest.raises(kseed.DataError, match="time of day with no date"):
        kseed.fit_kmeans(frame, 2, columns=["start", "km"])
