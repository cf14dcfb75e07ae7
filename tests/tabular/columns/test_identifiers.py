"""Which numeric columns are measurements, by their names and values together."""

import numpy as np
import pandas as pd
import pytest
from segments import people

from kseed.features.preparation import Preparation
from kseed.tabular.read import as_table

PEOPLE, RNG = people(400)[0], np.random.default_rng(0)
DAYS = pd.Timestamp("2025-01-01") + pd.to_timedelta(RNG.integers(0, 700, 400), "D")


def columns_with(name, values, **options):
    return as_table(PEOPLE.assign(**{name: values}), Preparation(**options).reading).columns


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("CLIENTNUM", RNG.integers(7e8, 8e8, 400)),
        ("customerid", RNG.integers(1000, 9999, 400)),
        ("zipcode", RNG.choice([10001, 60601, 94105], 400)),
        ("code", RNG.integers(1000, 9999, 400)),
        ("account", RNG.integers(1e7, 1e8, 400)),
        ("period", DAYS.strftime("%Y%m").astype(int)),
        ("Sl_No", np.arange(1, 401)),
        ("campaign_id", RNG.integers(900, 905, 400)),
        ("billing_zip", RNG.choice([10001, 60601, 94105], 400)),
        ("entry", np.sort(RNG.choice(500, 400, replace=False))),
        ("visit", RNG.permutation(400)),
        ("event_time", RNG.integers(1.6e9, 1.7e9, 400)),
        ("orderdate", DAYS.strftime("%Y%m%d").astype(int)),
    ],
)
def test_what_measures_nothing_is_left_out_unless_named(name, values):
    assert name not in columns_with(name, values)
    assert name in columns_with(name, values, columns=["age", name])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("foreign_born", RNG.integers(11_000, 60_000, 400)),
        ("revenue_to_date", RNG.integers(40_000, 46_000, 400)),
        ("jobs_created", RNG.integers(11_000, 60_000, 400)),
        ("amount_paid", RNG.integers(10, 9000, 400)),
        ("citric_acid", RNG.integers(10, 90, 400)),
        ("number_of_rooms", RNG.integers(1, 9, 400)),
        ("score", np.sort(RNG.integers(0, 500, 400))),
        *(
            (name, RNG.integers(12_000, 70_000, 400))
            for name in ("votes_invalid", "platinum", "colloid", "mandate", "bytecode", "overtime")
        ),
        ("percentile", np.arange(400) // 4),
        ("has_id", RNG.integers(0, 2, 400)),
        ("response_time", RNG.integers(11_000, 60_000, 400)),
        ("price", np.sort(RNG.lognormal(8, 1, 400).round())),
    ],
)
def test_a_measurement_with_such_a_name_stays(name, values):
    assert name in columns_with(name, values)


def test_patterns_choose_and_exclude():
    assert columns_with("vip", 1.5, columns=["vi*"]) == ("visits", "vip")
    assert columns_with("vip", 1.5, exclude=["vi*"]) == ("age", "income")
