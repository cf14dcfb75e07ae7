"""The query of a log gives the table that `assign --out` writes."""

import numpy as np
import pandas as pd
import pytest
from databases import DATABASES

import kseed
from kseed.tabular.read import as_table


def purchases(seed, rows=900):
    rng = np.random.default_rng(seed)
    key = rng.integers(90, size=rows)
    seconds = np.sort(rng.integers(0, 500 * 86_400, rows))
    log = pd.DataFrame(
        {
            "customer": np.where(rng.random(rows) < 0.02, None, [f"C{own}" for own in key]),
            "date": pd.Timestamp("2023-11-05") + pd.to_timedelta(seconds, "s"),
            "price": np.where(rng.random(rows) < 0.05, -999, rng.lognormal(key % 3).round(2)),
            "quantity": rng.integers(1, 4 + key % 5),
            "tip": np.where(rng.random(rows) < 0.8, np.nan, rng.random(rows)),
            "returned": rng.random(rows) < 0.2,
            "channel": np.array(["Web", "shop", "it's", None])[
                (key + rng.integers(2, size=rows)) % 4
            ],
            "country": np.where(rng.random(rows) < 0.2, None, np.array(["NL", "FR"])[key % 2]),
            "age": 20 + key % 47,
        }
    )
    log.loc[log.customer == "C1", "country"] = [*["FR"] * ((log.customer == "C1").sum() - 1), "NL"]
    log.loc[rows - 1, ["customer", "date"]] = "NA", log.date.max() + pd.Timedelta(days=9)
    return log


DATES = {
    "timestamps": lambda date: date,
    "unix": lambda date: (date - pd.Timestamp(0)) // pd.Timedelta(milliseconds=1),
    "yyyymmdd": lambda date: date.dt.strftime("%Y%m%d").astype(int),
}


@pytest.mark.parametrize("dates", DATES)
def test_each_key_gets_its_columns_and_its_label(dates):
    log, later = (own.assign(date=DATES[dates](own.date)) for own in map(purchases, (0, 1)))
    fit = kseed.fit_kmeans(log, 4, per="customer")
    plan = fit.model.rollup
    assert plan.date and plan.spend and plan.shares and plan.codes and plan.words and plan.numbers
    wanted = fit.rolled_up.assign(cluster=fit.labels).set_index("customer").sort_index()
    keys = later.customer[~later.customer.isin([None, "NA"])].dropna().unique()
    for dialect, database in DATABASES.items():
        query = fit.sql(table="log", dialect=dialect)
        found = database(log, "log", query).set_index("customer").sort_index()
        pd.testing.assert_frame_equal(found, wanted, check_dtype=False, obj=dialect)
        labels = database(later, "log", query).set_index("customer").cluster
        assert labels[keys].tolist() == fit.assign(later).tolist()


def test_shares_of_yes_and_no_that_the_database_holds_as_a_boolean():
    log = purchases(0)
    fit = kseed.fit_kmeans(
        log.assign(returned=np.where(log.returned, "Yes", "No")), 4, per="customer"
    )
    found = DATABASES["duckdb"](log, "data", fit.sql(dialect="duckdb")).set_index("customer")
    wanted = fit.rolled_up.set_index("customer").filter(like="returned")
    assert wanted.to_numpy().any()
    pd.testing.assert_frame_equal(found.loc[wanted.index, wanted.columns], wanted)


@pytest.mark.parametrize("is_keyless", [False, True])
@pytest.mark.parametrize(
    ("rows", "strays"), [(900, [5]), (900, [5, 6, 7, 899]), (900, range(50)), (9, [5])]
)
def test_stray_dates_count_as_in_assign(rows, strays, is_keyless):
    fit, later = kseed.fit_kmeans(purchases(0), 4, per="customer"), purchases(1)
    later.loc[strays, "date"] = later.date.max() + pd.Timedelta(days=9000)
    later["customer"] = later.customer.mask((later.index == 5) & is_keyless)
    later = later[:rows]
    wanted = as_table(later, like=fit.model).rolled_up.table.to_pandas().set_index("customer")
    assert (wanted.days_since_last.max() < 9000 - 500) == (rows == 900 and len(strays) < 50)
    for dialect, database in DATABASES.items():
        found = database(later, "log", fit.sql(table="log", dialect=dialect)).set_index("customer")
        assert found.days_since_last[wanted.index].tolist() == wanted.days_since_last.tolist()
        assert found.cluster[wanted.index].tolist() == fit.assign(later).tolist()
