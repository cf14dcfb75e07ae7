"""The query gives the labels of `assign`, in each database."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import ROOT
from databases import DATABASES
from hypothesis import given, settings
from hypothesis import strategies as st
from segments import STOPS, answers, mixed, people

import kseed
from kseed.api.saved import SavedModel

MODELS = ROOT / "tests" / "features" / "models"
each_database = pytest.mark.parametrize("dialect", DATABASES)


def fitted(frame, k=4, **options):
    return SavedModel(kseed.fit_kmeans(frame, k, **options).findings.saved_model())


def answer(model, frame, dialect, table="data"):
    numbered = frame.assign(row=np.arange(len(frame)))
    found = DATABASES[dialect](numbered, table, model.sql(table=table, dialect=dialect))
    return found.sort_values("row").drop(columns="row")


def check(model, frame, dialects=DATABASES):
    wanted = model.assign(frame)
    for dialect in dialects:
        found = answer(model, frame, dialect)
        assert list(found.columns) == [*frame.columns, "cluster"], dialect
        assert found.cluster.tolist() == wanted.tolist(), dialect
    return wanted


def everything(rows=150, seed=0):
    frame, truth = mixed(rows, seed)
    rng = np.random.default_rng(seed)
    days = pd.to_timedelta(rng.normal(300 * truth, 80).round(2), "D").round("s")
    return frame.drop(columns="customer_id").assign(
        joined=(pd.Timestamp("2020-01-01") + days).where(rng.random(rows) > 0.03),
        lat=np.where(rng.random(rows) < 0.03, np.nan, rng.normal(50 + truth, 0.5)),
        lon=rng.normal(179 + truth, 0.5),
        member=rng.random(rows) < 0.2 + 0.3 * truth,
        score=np.where(rng.random(rows) < 0.05, -999, rng.normal(50 + 9 * truth, 5).round()),
    )


@settings(max_examples=12)
@given(
    seed=st.integers(0, 999),
    k=st.integers(1, 6),
    dropped=st.sets(st.sampled_from(list(everything(9).columns)), max_size=7),
    options=st.fixed_dictionaries(
        {
            "scale": st.sampled_from(["auto", "none", "standard", "robust"]),
            "missing": st.sampled_from(["auto", "skip", "mean"]),
            "metric": st.sampled_from([None, "cosine", "correlation"]),
        }
    ),
)
def test_any_table_and_preparation(seed, k, dropped, options):
    frame, later = (everything(seed=own).drop(columns=list(dropped)) for own in (seed, seed + 1))
    later = later.replace({"red": " RED. ", "blue": "never seen", "green": "N/A"})
    later.iloc[0] = later.iloc[0].where(later.dtypes == "bool")
    check(fitted(frame, k, **options), pd.concat([frame, later]))


def test_the_automatic_steps_far_outside_the_fitted_range():
    model = fitted(frame := everything(), columns=list(frame), column_weights={"age": 3})
    numbers = model.model.space.numbers
    assert numbers.code.any() and numbers.log_offset.any() and numbers.soft_clips
    wild = frame.assign(spend=-frame.spend, age=frame.age * 3, lat=frame.lat * 1.78)
    check(model, pd.concat([frame, wild, frame.assign(lat=0.0, lon=0.0), frame.assign(spend=0.0)]))


@pytest.mark.parametrize(
    "options", [{"outliers": 0.1}, {"max_size": 40}, {"na": ["red", "25"]}, {"raw": True}]
)
def test_trimming_prices_and_marks(options):
    frame = mixed(150)[0].round()
    labels = check(fitted(frame, **options), frame)
    assert "outliers" not in options or (labels < 0).sum() >= 15


def test_trimming_keeps_rows_that_equal_their_center():
    values = np.random.default_rng(0).uniform(10, 90, (3, 2)).round(1)
    frame = pd.DataFrame(np.r_[np.tile(values, (20, 1)), [[33, 5]]], columns=["a", "b"])
    assert (check(fitted(frame, 3, outliers=0.05), frame)[:-1] >= 0).all()


def test_places_alone():
    stops = pd.read_csv(STOPS)[["lat", "lon"]]
    odd = pd.DataFrame({"lat": [0, 91, np.nan, 52], "lon": [0, 5, 5, np.nan]})
    assert (check(fitted(stops, 6, outliers=0.05), pd.concat([stops, odd]))[-4:] == -1).all()


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_a_tie_goes_to_the_lowest_number(size):
    grid = pd.DataFrame(np.indices((9, 9)).reshape(2, -1).T * 2.0 ** int(np.log2(size)))
    check(fitted(grid.to_numpy(), 5, refine="none"), grid.set_axis(["x1", "x2"], axis=1))


def test_ties_between_categories():
    frame = answers(np.arange(200) % 3, 5, noise=0.7)
    check(fitted(frame, 6, refine="none"), frame)


def test_the_further_kinds():
    rng, truth = np.random.default_rng(0), np.arange(240) % 3

    def picks(*cells):
        return rng.choice(np.array(cells, object), len(truth))

    seconds = rng.integers(1, 4000 * (1 + truth))
    frame = pd.DataFrame(
        {
            "liking": picks("Strongly agree", "agree.", "Disagree", "Don't know", None),
            "effort": picks("1 - Not at all", "2", "3", "4", "5 - Very much"),
            "newsletter": picks("x", "X", None),
            "tools": picks("SQL;R", "R; Python", "python;sql;Éclair", "['R']", "Éclair;R", None),
            "weight": picks(*(f"{n * 111.5:,} kg" for n in range(20)), "0", "n/a"),
            "length": picks(*(f"{n},5 metres" for n in range(9)), "1.200,5 metres", "1 metre"),
            "duration": [f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds],
            "lap": picks("1:05.5", "2:59", "-0:30", "10:00", "75", None),
            "home": [f"POINT ({x:.3f} {y:.3f})" for x, y in rng.normal([-5, 50], 2, (240, 2))],
            "location": [f"({y:.3f}, {x:.3f})" for x, y in rng.normal([-5, 50], 2, (240, 2))],
        }
    )
    frame.loc[frame.lap == "75", "lap"] = ["75", *[None] * ((frame.lap == "75").sum() - 1)]
    model = fitted(frame, 9, columns=list(frame), column_weights=dict.fromkeys(frame, 1))
    kinds = {type(kind).__name__ for kind in model.model.kinds.values()}
    assert kinds == {"Ordered", "Tick", "Answer", "Quantity", "Duration", "Coordinate"}
    check(model, frame)


@pytest.mark.parametrize("name", ["kmeans-1", "territories-2", "trimmed-2"])
def test_earlier_formats(name):
    model, rng = kseed.load_model(MODELS / f"{name}.kseed"), np.random.default_rng(0)
    centers = pd.DataFrame(model.centers, columns=model.model.columns).astype(float)
    rows = rng.normal(centers.mean(), centers.std(), (200, centers.shape[1]))
    assert len(set(check(model, pd.DataFrame(rows, columns=centers.columns)))) > 2


def test_wide_tables_and_many_clusters():
    rows = np.random.default_rng(0).normal(size=(150, 130))
    frame = pd.DataFrame(rows).add_prefix("c")
    check(fitted(frame, 2, metric="correlation", missing="mean"), frame[:20])
    check(fitted(frame, 8, refine="none"), frame)
    check(fitted(frame.iloc[:, :1], 130, refine="none"), frame.iloc[:, :1])


AWKWARD = [
    "it's",
    'a"b',
    "back\\",
    "x -- y",
    "/* _ks_age */",
    "*/ ; --",
    ":p0 {0} %s",
    "ÉCOLE",
    "`",
]


@each_database
def test_names_and_values_stay_text(dialect):
    values = np.array([*AWKWARD, "\x1b[31m", "007", "x\n-- z"])[np.arange(110) % 12]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(110, 9)), columns=AWKWARD)
    frame = frame.assign(select=values, source=values[::-1], value=1.0, ks_cluster=2.0)
    model = fitted(frame, 9, columns=list(frame)[:-2], column_weights={"select": 9}).model
    names = dict(enumerate(AWKWARD[:8]))
    model = SavedModel(replace(model, map=model.map.edited(9, names, [])))
    found, labels = answer(model, frame, dialect, "my 'table'; --"), model.assign(frame)
    assert list(found.columns) == [*frame.columns, "cluster", "cluster_name"]
    assert found.cluster.tolist() == labels.tolist()
    assert found.cluster_name.fillna("").tolist() == [names.get(label, "") for label in labels]
    assert "\x1b" not in model.sql(dialect=dialect)


@each_database
def test_mergers_names_and_groups_beside_earlier_labels(dialect):
    frame = people(100)[0].assign(cluster=7)
    frame.loc[0, "age"] = np.nan
    model = fitted(frame, 5, groups=2, exclude=["cluster"]).model
    model = replace(model, map=model.map.edited(5, {0: "First"}, [(1, 3)]))
    found, labels = answer(SavedModel(model), frame, dialect), SavedModel(model).assign(frame)
    assert set(labels) == {-1, 0, 1, 2, 4} and (found.iloc[:, 3] == 7).all()
    for at, wanted in enumerate(model.map.columns(labels).values(), 4):
        assert found.iloc[:, at].fillna("").tolist() == wanted.tolist()


def test_a_used_column_called_cluster_keeps_its_name():
    frame = people(60)[0].rename(columns={"age": "Cluster"})
    found = answer(fitted(frame, columns=list(frame)), frame, "sqlite")
    assert list(found.columns) == [*frame.columns, "cluster_2"]


def test_sqlite_reads_numbers_from_text_and_stops_at_others():
    frame = people(60)[0].assign(member=np.arange(60) % 2 == 0)
    model, cells = fitted(frame), frame.astype(str)
    cells.loc[0, "age"], cells.loc[1, "age"] = "", "NA"
    check(model, cells, ["sqlite"])
    cells.loc[2, "income"] = "$1,200"
    with pytest.raises(Exception, match="kseed cannot read"):
        answer(model, cells, "sqlite")


def test_nan_is_a_blank():
    model = fitted(people(60)[0])
    table = "(SELECT CAST('NaN' AS DOUBLE PRECISION) AS age, 1 AS visits, 1 AS income)"
    for dialect in DATABASES.keys() - {"sqlite"}:
        query = model.sql(dialect=dialect).replace('"data"', table)
        assert DATABASES[dialect](pd.DataFrame({"a": [1]}), "t", query).cluster.tolist() == [-1]


@pytest.mark.parametrize("dialect", ["bigquery", "databricks", "snowflake"])
def test_warehouses_get_one_statement_with_the_users_words(dialect):
    import sqlglot

    frame = everything().rename(columns=dict(zip(everything(9), AWKWARD[:5], strict=False)))
    model = fitted(frame.replace({"red": "it's \\"}), columns=list(frame))
    (tree,) = sqlglot.parse(model.sql(table="shop.orders", dialect=dialect), read=dialect)
    assert set(AWKWARD[:5]) <= {own.name for own in tree.find_all(sqlglot.exp.Column)}
    assert "it's \\" in {own.name for own in tree.find_all(sqlglot.exp.Literal)}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("words-2", "text of 'message'"), ("spectral-1", "nearest fitted row")],
)
def test_a_refusal_names_its_cause(name, cause):
    with pytest.raises(kseed.DataError, match=cause):
        kseed.load_model(Path(MODELS, f"{name}.kseed")).sql()


def test_a_vector_beside_other_columns_is_refused():
    frame = people(60)[0]
    with pytest.raises(kseed.DataError, match="vector"):
        fitted(frame.assign(vec=frame.to_numpy().tolist())).sql()


def test_categories_and_dates_of_format_2():
    model, frame = kseed.load_model(MODELS / "table-2.kseed"), everything()
    frame["plan"] = frame.answer_a.replace({"red": "basic", "green": "PRO"})
    assert len(set(check(model, frame.assign(lat=frame.lat / 10 + 47, lon=5.1)))) > 1


def test_what_a_database_cannot_hold_is_refused():
    rows = np.random.default_rng(0).normal(size=(60, 1700))
    with pytest.raises(kseed.DataError, match="22,100 terms"):
        fitted(rows, 13, refine="none").sql()
    with pytest.raises(kseed.DataError, match="1,600 helper columns"):
        fitted(rows, 2, refine="none").sql()
    for names, dialect in [(["a", "A"], "duckdb"), (["é" * 32 + own for own in "ab"], "postgres")]:
        with pytest.raises(kseed.DataError, match="cannot tell"):
            fitted(pd.DataFrame(rows[:, :2], columns=names)).sql(dialect=dialect)
    for options in ({"table": ""}, {"table": "a..b"}, {"table": '"a'}, {"dialect": "cobol"}):
        with pytest.raises(kseed.UsageError, match=next(iter(options))):
            fitted(rows[:, :2]).sql(**options)


def test_columns_keep_the_spacing_of_their_headers(tmp_path):
    frame = everything().rename(columns={"age": "age  in\nyears ", "score": " score"})
    kseed.save_model(fitted(frame), tmp_path / "m.kseed")
    check(kseed.load_model(tmp_path / "m.kseed"), frame)


@pytest.mark.parametrize("words", [("Yes", "No"), ("t", "f"), ("Y", "N")])
def test_yes_and_no_that_the_database_holds_as_a_boolean(words):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=90), "member": rng.random(90) < 0.5})
    text = frame.assign(member=np.where(frame.member, *words))
    model = fitted(text)
    for dialect in set(DATABASES) - {"sqlite"}:  # which has no booleans
        assert answer(model, frame, dialect).cluster.tolist() == model.assign(text).tolist()


def test_letters_that_databases_lower_in_their_own_way():
    frame = pd.DataFrame({"city": ["\u0130zmir", "\u039f\u03a3", "Ankara"] * 20, "x": range(60)})
    check(fitted(frame, 6), frame)
