"""A log rolled up, against pandas' grouping."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from command import ROOT, run
from hypothesis import given, settings
from hypothesis import strategies as st
from segments import ari
from sharded import save_parts
from tables import as_if_large, read

import kseed
from kseed.kinds.category import Category
from kseed.tabular.per import sweep
from kseed.tabular.per.days import last_day
from kseed.tabular.per.numbering import Numbering
from kseed.tabular.texts import Texts


def purchases(seed=0, customers=90):
    rng, kinds = np.random.default_rng(seed), np.arange(customers) % 3
    who = rng.permutation(np.arange(customers).repeat(np.array([20, 4, 6])[kinds]))
    days = np.where(
        kinds[who] == 2, rng.integers(0, 90, len(who)), rng.integers(250, 365, len(who))
    )
    return pd.DataFrame(
        {
            "order_id": 5000 + np.arange(len(who)),
            "customer": [f"C{c:03}" for c in who],
            "date": pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D"),
            "store": rng.integers(1, 5, len(who)),
            "channel": np.where(
                rng.random(len(who)) < 0.1, "app", np.array(["web", "shop", "web"])[kinds[who]]
            ),
            "colour": rng.choice(["red", "blue"], len(who)),
            "amount": (np.array([12, 400, 50])[kinds[who]] * rng.lognormal(0, 0.2, len(who))).round(
                2
            ),
            "age": 20 + who % 40,
            "town": np.array(["Bonn", "Ulm"])[who % 2],
        }
    )


LOG = purchases()


def rolled(content, per="customer", **options):
    return read(content, per=per, categories="auto", **options).rolled_up.table.to_pandas()


def by_pandas(log):
    by = log.groupby("customer", sort=False)
    shares = pd.crosstab(log.customer, log.channel).div(by.size(), axis=0)
    own = {
        "count": by.size(),
        "days_since_last": (log.date.max() - by.date.max()).dt.days,
        "amount_total": by.amount.sum(),
        "amount_mean": by.amount.mean(),
        "age": by.age.first(),
        "town": by.town.first(),
    }
    return pd.DataFrame(own).join(shares.add_prefix("channel_").add_suffix("_share")).reset_index()


def assert_as_pandas(found, log):
    expected = by_pandas(log)
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False)


@settings(max_examples=6)
@given(st.integers(0, 99), st.sampled_from(["order_id", "customer", "channel"]), st.booleans())
def test_any_order_blanks_and_batches(seed, order, is_parquet):
    log = purchases(seed, 30).sort_values(order)
    log.loc[log.index[::17], ["amount", "customer"][seed % 2]] = None
    with as_if_large(1 << 10), patch.object(sweep, "BATCH_ROWS", 1):
        found = rolled(log.to_parquet(index=False) if is_parquet else log.to_csv(index=False))
    assert_as_pandas(found, log)


@pytest.mark.parametrize(
    "dates",
    [
        LOG.date.dt.strftime("%d/%m/%Y"),
        LOG.date.dt.strftime("%m/%d/%y 08:30"),
        LOG.date.dt.strftime("%Y-%m-%dT08:30:00+02:00"),
        LOG.date.dt.strftime("%Y%m%d"),
        LOG.date.astype("datetime64[s]").astype("int64"),
        LOG.date.astype("datetime64[ms]").astype("int64"),
        (LOG.date - pd.Timestamp("1899-12-30")).dt.days,
    ],
)
def test_dates_however_they_are_written(dates):
    assert_as_pandas(rolled(LOG.assign(date=dates).to_csv(index=False)), LOG)


def test_a_sorted_log_whose_first_dates_could_be_read_both_ways():
    log = LOG.iloc[np.argsort(LOG.date.dt.day, kind="stable")]
    with as_if_large(1 << 10):
        assert_as_pandas(rolled(log.to_csv(index=False, date_format="%d/%m/%Y")), log)


def test_codes_are_not_summed_and_chance_does_not_count():
    fit = kseed.fit_kmeans(LOG, 3, per="customer")
    assert ari(fit.rolled_up.customer.str[1:].astype(int) % 3, fit.labels) == 1
    assert not fit.rolled_up.filter(regex="order_id|store").columns.size
    assert "'order_id', 'store'" in " ".join(fit.notes)
    assert fit.prepared.source.head.ignored["colour"] == "differs by chance"
    assert "channel_web_share" in fit.columns
    assert fit.profile().typical_id.isin(LOG.customer).all()


def test_options_name_the_columns_of_the_log_or_of_the_result():
    log = LOG.assign(colour=np.where(LOG.index == 500, "tbd", LOG.amount.astype(str)))
    with pytest.raises(kseed.DataError, match="row 501, column 'colour': 'tbd'"):
        kseed.fit_kmeans(log, 3, per="customer")
    options = {"per": "customer", "exclude": ["colour"], "categories": ["store"]}
    fit = kseed.fit_kmeans(log, 3, columns=["amount", "count"], **options)
    assert fit.columns[:3] == ("amount_total", "amount_mean", "count")
    assert sorted(fit.columns[3:]) == [f"store_{n}_share" for n in range(1, 5)]


def test_order_lines_give_a_spend_and_one_move_leaves_a_town_constant():
    log = LOG.rename(columns={"amount": "UnitPrice"}).assign(Quantity=1 + LOG.store)
    log.loc[0, "town"] = "Kiel"
    fit = kseed.fit_kmeans(log, 3, per="customer")
    spend = (log.UnitPrice * log.Quantity).groupby(log.customer, sort=False).sum()
    np.testing.assert_allclose(fit.rolled_up.spend_total, spend)
    assert ("spend_total" in fit.columns, "UnitPrice_total" in fit.columns) == (True, False)
    assert set(fit.rolled_up.town) == {"Bonn", "Ulm"}
    with pytest.raises(kseed.DataError, match="nothing to roll up"):
        kseed.fit_kmeans(log, 3, per="order_id")


def test_a_value_that_is_common_only_later_gets_its_share():
    log = LOG.assign(channel=np.where(LOG.index < 800, LOG.channel, "fax"))
    with as_if_large(1 << 12), patch.object(sweep, "BATCH_ROWS", 1):
        assert_as_pandas(rolled(log.to_csv(index=False)), log)


@given(st.lists(st.lists(st.text("ab\0é", max_size=20), min_size=1), min_size=1, max_size=3))
def test_values_are_numbered_as_a_dict_would(batches):
    numbering, known = Numbering(Category(declared=True), (), ignores_case=False), {"": 0}
    for cells in batches:
        found = numbering([Texts.of(cells), Texts.of(cells[::-1])])
        assert found.tolist() == [known.setdefault(c, len(known)) for c in cells + cells[::-1]]
    assert numbering.spellings.to_pylist() == list(known)


def test_keys_keep_their_spelling_but_not_their_padding():
    found = rolled("user,spend\n007,1\n7,2\n 007 ,4\n,8\nNA,16\n", "user")
    assert found[["user", "spend_total"]].to_numpy().tolist() == [["007", 5], ["7", 2]]


def test_a_model_makes_its_own_columns_of_any_later_log(tmp_path):
    fit = kseed.fit_kmeans(LOG, 3, per="customer")
    kseed.save_model(fit, tmp_path / "m")
    model = kseed.load_model(tmp_path / "m")
    later = LOG.drop(columns=["colour", "store"]).rename(columns=str.upper).iloc[:, ::-1]
    np.testing.assert_array_equal(model.assign(later.astype(str)), fit.labels)
    np.testing.assert_array_equal(model.assign(fit.rolled_up), fit.labels)
    one = read(LOG[:1].assign(channel="fax").to_csv(index=False), like=model.model)
    assert dict(zip(one.columns, one.values[0], strict=True))["channel_web_share"] == 0
    with pytest.raises(kseed.DataError, match="per 'customer'"):
        model.assign(LOG.drop(columns="customer"))


def test_parts_give_one_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts = save_parts(LOG)
    options = "--per", "customer", "-k", 3, "--memory", "1MB"
    run("kmeans", parts, *options, "--out", "fit.csv", "--model", "m")
    run("assign", "m", parts, "--out", "again.csv")
    assert_as_pandas(pd.read_csv("fit.csv"), LOG)
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("fit.csv"))


def test_a_dask_frame_goes_by_in_chunks():
    frame = pytest.importorskip("dask.dataframe").from_pandas(LOG, npartitions=3)
    assert_as_pandas(kseed.fit_kmeans(frame, 3, per="customer").rolled_up, LOG)


def test_a_log_points_to_the_option():
    assert '`per="customer"`' in " ".join(kseed.fit_kmeans(LOG, 3).notes)
    assert "per=" not in " ".join(kseed.fit_kmeans(LOG.drop_duplicates("customer"), 3).notes)
    members = LOG[["date", "colour"]].assign(Member_number=1000 + LOG.customer.str[1:].astype(int))
    with pytest.raises(kseed.DataError, match='per="Member_number"'):
        kseed.fit_kmeans(members, 3)


@pytest.mark.parametrize(("column", "code"), [("amount", -999), ("stars", 99)])
def test_a_code_for_a_blank_is_in_no_total(column, code, tmp_path):
    log = LOG.assign(stars=1 + LOG.index % 5)
    coded, blank = (
        log.assign(**{column: log[column].mask(log.index % 29 == 0, own)}) for own in (code, np.nan)
    )
    fit, wanted = (kseed.fit_kmeans(own, 3, per="customer") for own in (coded, blank))
    pd.testing.assert_frame_equal(fit.rolled_up, wanted.rolled_up)
    kseed.save_model(fit, tmp_path / "m.kseed")
    assert kseed.load_model(tmp_path / "m.kseed").assign(coded).tolist() == wanted.labels.tolist()
    raw = kseed.fit_kmeans(coded, 3, per="customer", raw=True).rolled_up
    assert raw[f"{column}_total"].sum() == pytest.approx(coded[column].sum())


@pytest.mark.parametrize("index", ["customer", ["customer", "date"]])
def test_the_key_and_the_date_may_be_a_frames_index(index):
    log = pd.read_csv(ROOT / "sample_data" / "purchases.csv")
    plain, fit = (kseed.fit_kmeans(own, 3, per="customer") for own in (log, log.set_index(index)))
    pd.testing.assert_frame_equal(fit.rolled_up, plain.rolled_up)
    assert (plain.assign(log.set_index(index)) == plain.labels).all()


def with_amount(value):
    return LOG.assign(amount=LOG.amount.mask(LOG.index % 29 == 0, value))


def test_a_code_that_only_a_later_log_has():
    coded, blank = with_amount(-999), with_amount(np.nan)
    first = kseed.fit_kmeans(LOG, 3, per="customer")
    fit, wanted = (kseed.fit_kmeans(own, init=first) for own in (coded, blank))
    pd.testing.assert_frame_equal(fit.rolled_up, wanted.rolled_up)
    assert fit.assign(coded).tolist() == wanted.labels.tolist()
    for model, is_new in (first.model, True), (fit.model, False):
        notes = read(coded.to_csv(index=False), like=model).notes
        assert ("takes -999 in 'amount' as a number" in " ".join(notes)) == is_new


def test_a_value_that_has_no_share_is_reported(tmp_path):
    kseed.save_model(kseed.fit_kmeans(LOG, 3, per="customer"), tmp_path / "m")
    model, later = kseed.load_model(tmp_path / "m"), LOG.replace({"channel": {"shop": "kiosk"}})
    share = (later.channel == "kiosk").groupby(later.customer).mean().mean()
    for notes in model.drift(later), kseed.fit_kmeans(later, init=model).notes:
        assert f"channel has moved: for the average customer, {share:.0%} of" in " ".join(notes)
    assert "channel" not in " ".join(model.drift(purchases(1)))


@pytest.mark.parametrize("typo", ["2052-03-01", "2027-03-30", "9999-12-31"])
def test_a_stray_date_moves_no_other_key(typo):
    log = LOG.assign(date=LOG.date.astype(str).mask(LOG.index == 100, typo))
    fit, key = kseed.fit_kmeans(log, 3, per="customer"), LOG.customer[100]
    wanted = by_pandas(LOG)
    assert fit.rolled_up.days_since_last.equals(wanted.days_since_last * (wanted.customer != key))
    assert f"days_since_last counts up to {LOG.date.max().date()}." in fit.notes
    assert f"reaches {typo} for '{key}'" in " ".join(fit.notes)


def test_last_dates_that_thin_out_are_not_stray():
    for keys in 5, 30, 3000:
        latest = np.random.default_rng(0).exponential(300, keys)
        assert last_day(latest) == latest.max()


@pytest.mark.parametrize(
    ("usual", "late", "last"),
    [
        ([0] * 20 + [365] * 280, [730] * 4, 730),  # a yearly log
        ([100] + [360, 365] * 150, [455, 456], 456),  # a shop that reopens
        (range(290), [27_000] * 10, 289),  # placeholders
        (range(290), [400, 9000, 90_000], 400),
    ],
)
def test_only_a_gap_longer_than_the_span_makes_dates_stray(usual, late, last):
    assert last_day(np.array([np.nan, *usual, *late])) == last


@pytest.mark.parametrize(
    ("before", "value", "raw"),
    [(-35, -100, False), (-35, -99.99, False), (-999, -999, True), (-999, 35, False)],
)
def test_a_later_log_without_a_new_code_hears_of_none(before, value, raw):
    first, later = (
        kseed.fit_kmeans(with_amount(before), 3, per="customer", raw=raw),
        with_amount(value),
    )
    refit = kseed.fit_kmeans(later, init=first)
    assert refit.rolled_up.amount_total.sum() == pytest.approx(later.amount.sum())
    for notes in refit.notes, read(later.to_csv(index=False), like=first.model).notes:
        assert "in 'amount'" not in " ".join(notes)


@pytest.mark.parametrize("name", ["amount", "date", "channel", "age", "quantity"])
def test_a_renamed_column_goes_by_its_name_in_the_log(name):
    log = LOG.assign(quantity=LOG.index % 5 + 1)
    log = log.rename(columns={"amount": "price"}) if name == "quantity" else log
    fit = kseed.fit_kmeans(log, 3, per="customer")
    later = log.rename(columns={name: "other"}).drop(columns="colour")
    for use in fit.assign, lambda X: kseed.fit_kmeans(X, init=fit):
        with pytest.raises(kseed.DataError, match=f"rolls up '{name}', but .*'other'.* Rename"):
            use(later)


def test_drift_has_the_warnings_of_the_roll_up(tmp_path):
    kseed.save_model(kseed.fit_kmeans(LOG, 3, per="customer"), tmp_path / "m")
    model, later = kseed.load_model(tmp_path / "m"), with_amount(-999)
    later.loc[100, "date"] = pd.Timestamp("2052-03-01")
    stray, code, *_ = model.drift(later)
    assert "reaches 2052-03-01" in stray
    assert "takes -999 in 'amount'" in code
    assert not model.drift(LOG)
