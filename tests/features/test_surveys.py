"""A survey's columns, from the file to the model and on to the next file."""

import numpy as np
import pandas as pd
import pytest
from command import run
from segments import ari
from sharded import fit_streamed, save_parts
from tables import cells, hand_back, read

import kseed

RNG, TRUTH = np.random.default_rng(0), np.arange(300) % 3
STEPS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
TOOLS = np.array(["Python", "R", "SQL", "Excel", "Word", "Figma"])
LEVELS = (np.array([1, 3, 5])[TRUTH, None] + RNG.normal(0, 0.6, (300, 4))).round().clip(1, 5)
TICKS = RNG.random((300, 6)) < np.where(np.arange(6) // 2 == TRUTH[:, None], 0.8, 0.15)
SECONDS = 600 + 1800 * TRUTH + RNG.integers(0, 300, 300)
SURVEY = pd.DataFrame(
    {
        **{f"q{n}": STEPS[LEVELS[:, n].astype(int) - 1] for n in range(2)},
        "tools": [";".join(TOOLS[row]) for row in TICKS],
        "Pets - Dog": np.where(TICKS[:, 0], "Dog", ""),
        "cat": np.where(TICKS[:, 2], "1", ""),
        "talk": [f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}" for s in SECONDS],
        "mass": [f"{50 + 20 * t + row % 7} kg" for row, t in enumerate(TRUTH)],
        "home": [f"POINT ({4 + t + row / 1e4} {52 - t})" for row, t in enumerate(TRUTH)],
        "region": np.array(["NA", "EU", "APAC"])[TRUTH],
    }
)


@pytest.fixture(scope="module")
def fit():
    return kseed.fit_kmeans(SURVEY, 3)


def test_every_column_counts_and_is_shown_in_its_terms(fit):
    assert ari(TRUTH, fit.labels) > 0.9
    assert not fit.prepared.source.head.ignored
    center = dict(zip(fit.columns, fit.centers[fit.labels[0]], strict=True))
    assert (center["region"], center["talk"][:3]) == ("NA", "0:1")
    assert (center["mass"], center["home latitude"]) == pytest.approx((53, 52), abs=1)
    assert center["tools: Python"] == center["Pets - Dog"] == pytest.approx(0.8, abs=0.1)
    assert fit.preparation["q0"].startswith("ordered from Strongly disagree (1)")
    shown = fit.findings.overview().columns
    assert shown.spelled(fit.columns.index("mass"), [53]) == ["53 kg"]
    assert shown.spelled(fit.columns.index("q0"), [3.8]) == ["3.8 (Agree)"]
    assert isinstance(fit.profile()["talk"][0], pd.Timedelta)


def test_a_model_reads_one_row_as_it_read_all(fit, tmp_path):
    kseed.save_model(fit, tmp_path / "m")
    model = kseed.load_model(tmp_path / "m")
    for row in range(6):
        one = read(SURVEY.iloc[[row], ::-1].to_csv(index=False), like=model.model)
        np.testing.assert_array_equal(one.values, fit.prepared.source.head.values[[row]])
    with pytest.raises(kseed.DataError, match="'Maybe' is not a step"):
        model.assign(SURVEY.assign(q0="Maybe"))
    with pytest.raises(kseed.DataError, match="No column is named 'tools'"):
        model.assign(SURVEY.drop(columns="tools"))


def test_the_centers_start_another_fit(fit):
    again = kseed.fit_kmeans(SURVEY, init=pd.DataFrame(fit.centers, columns=fit.columns))
    np.testing.assert_array_equal(again.labels, fit.labels)


def test_a_column_s_name_stands_for_its_parts():
    table = SURVEY[["tools", "home", "mass"]]
    assert kseed.fit_kmeans(table, 3, exclude=["tools"], describe=["home"]).columns == ("mass",)
    assert kseed.fit_kmeans(table, 3, columns=["2"]).model.space.metric == "haversine"
    weighed = kseed.fit_kmeans(table, 3, column_weights={"tools": 2}).preparation
    assert sum("weight 2" in words for words in weighed.values()) == len(TOOLS)


def test_without_categories_only_measurements_remain():
    fit = kseed.fit_kmeans(SURVEY.drop(columns="cat"), 3, categories="none")
    assert fit.columns == ("talk", "mass", "home latitude", "home longitude")


def test_stored_durations_and_ordered_categories():
    sizes = pd.Categorical.from_codes(TRUTH, ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"talk": pd.to_timedelta(SECONDS, "s"), "size": sizes})
    frame.loc[0, "talk"] = pd.NaT
    table = read(frame.to_parquet(), columns=("talk", "size"))
    np.testing.assert_array_equal(table.values, np.c_[[np.nan, *SECONDS[1:]], TRUTH + 1])


@pytest.mark.parametrize("codes", [[98, 99], [999], [77, 88, 99], [8, 9]])
def test_codes_beside_a_scale_are_blanks(codes):
    is_code = np.random.default_rng(1).random(LEVELS.shape) < 0.1
    frames = (
        pd.DataFrame(np.where(is_code, own, LEVELS), columns=list("abcd"))
        for own in (np.resize(codes, LEVELS.shape), np.nan)
    )
    coded, blank = (kseed.fit_kmeans(frame, 3) for frame in frames)
    np.testing.assert_allclose(coded.centers, blank.centers)


def test_high_values_that_are_no_codes():
    ages, children = np.r_[RNG.integers(0, 90, 297), 98, 99, 99], np.r_[LEVELS[2:, 0], 9, 9]
    fit = kseed.fit_kmeans(pd.DataFrame({"age": ages, "children": children}), 2)
    assert fit.model.space.numbers.code is None


def test_kinds_go_by_the_whole_table_in_memory_and_streamed(tmp_path):
    late = np.arange(7000) >= 6000
    frame = pd.DataFrame(
        {
            "size": np.sin(np.arange(7000)),
            "box": np.where(late, "x", ""),
            "plan": np.where(late, "basic", np.resize(["yes", ""], 7000)),
            "town": np.where(late, np.resize(["Bonn", "Ulm"], 7000), "7"),
            "tools": np.where(late, "C;Go", np.resize(["C;R", "R", "SQL;C", "R;SQL"], 7000)),
        }
    )
    parts = save_parts(frame, folder=tmp_path / "parts")
    whole = kseed.fit_kmeans(frame, 2, categories=["town"])
    streamed, labels = fit_streamed(str(parts), 2, categories=["town"])
    assert {"box", "tools: Go", "town"} <= set(whole.columns)
    assert "plan" not in whole.columns
    assert streamed.model.kinds == whole.model.kinds
    assert ari(labels, whole.labels) > 0.99


def test_one_run_names_all_columns_that_stop_it(tmp_path):
    frame = pd.DataFrame(RNG.normal(size=(40, 3)), columns=list("abc")).astype(str)
    frame.loc[3, "a"], frame.loc[38, "c"] = "tbd", "oops"
    with pytest.raises(kseed.DataError, match=r"column 'a': 'tbd'.*too: 'c'"):
        kseed.fit_kmeans(frame, 2)
    with pytest.raises(kseed.DataError, match=r"column 'a': 'tbd'.*too: 'c'"):
        fit_streamed(str(save_parts(frame, folder=tmp_path / "parts")), 2)


def test_a_named_key_may_have_one_lettered_cell():
    table = read("order_id,size\n" + "".join(f"{n * 7},{n % 5}.5\n" for n in range(30)) + "x9,1\n")
    assert table.ignored == {"order_id": "identifier"}


ANSWERS = "".join(
    f"{900 + n},{'Yes' if n % 2 else 'No'},{'R' * (n % 3 == 0)},{'SQL' * (n % 4 == 0)}\n"
    for n in range(40)
)
WORDS = "Yes,red\nNo,blue\nNo,red\n" * 20


@pytest.mark.parametrize(
    ("head", "rows", "names"),
    [
        (
            "id,Cook?,Tools,\n,Response,R,SQL\n",
            ANSWERS,
            ["id", "Cook?", "Tools - R", "Tools - SQL"],
        ),
        (
            "Poll\n\nid,Cook?,Tools,Tools\n,Response,R,SQL\n",
            ANSWERS,
            ["id", "Cook?", "Tools - R", "Tools - SQL"],
        ),
        ("Cook?,Colour?\nAntwort,Antwort\n", WORDS, ["Cook?", "Colour?"]),
        ("id,cook,r,sql\n", ",No,R,SQL\n" + ANSWERS, ["id", "cook", "r", "sql"]),
        ("cook,colour\n", "Maybe,green\n" + WORDS, ["cook", "colour"]),
        ("Poll,,2nd wave,\nid,cook,r,sql\n", ANSWERS, ["id", "cook", "r", "sql"]),
    ],
)
def test_a_second_header_row_is_part_of_the_names(head, rows, names):
    found, _, back = cells(head + rows)
    assert (found, back) == (names, [line.split(",") for line in rows.splitlines()])


def test_both_header_rows_come_back():
    content = "id,Cook?,Tools,\n,Response,R,SQL\n" + ANSWERS
    lines = hand_back(content, categories="auto").decode().splitlines()
    assert lines[:3] == ["id,Cook?,Tools,,cluster", ",Response,R,SQL", "900,No,R,SQL,0"]
    converted = hand_back(content, "out.tsv", categories="auto").decode()
    assert converted.startswith("id\tCook?\tTools - R\tTools - SQL\tcluster\n900")


def test_arff_dates_follow_their_pattern():
    head = "@relation r\n@attribute day date \"dd/MM/yyyy 'at' HH\"\n@data\n"
    table = read(head + "'02/01/1970 at 12'\n'03/01/1970 at 00'\n", columns=("day",))
    assert table.values.ravel().tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("names", "middle", "is_place"),
    [
        (["lat_accel", "long_accel"], (0, 0), False),
        (["lat_velocity", "long_velocity"], (0, 20), False),
        (["a_lat", "a_long"], (0, 0), False),
        (["start_lat", "start_long"], (51.5, 0), True),
    ],
)
def test_lateral_and_longitudinal_are_no_place(names, middle, is_place):
    fit = kseed.fit_kmeans(pd.DataFrame(RNG.normal(middle, 1, (60, 2)), columns=names), 2)
    assert (fit.model.space.metric == "haversine") == is_place


def test_the_command_shows_durations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SURVEY[["talk", "mass"]].to_csv("calls.csv", index=False)
    assert " 0:12:" in run("kmeans", "calls.csv", "-k", 3, "--report", "r.html").err


def test_a_fits_centers_start_another(fit):
    assert ari(fit.labels, kseed.fit_kmeans(SURVEY, 3, init=fit.centers).labels) == 1


@pytest.mark.parametrize("name", ["sku", "order_id", "ProductCode"])
def test_a_letter_after_a_code_is_no_unit(name):
    table = pd.DataFrame({name: [f"{10_000 + 37 * s}A" for s in SECONDS], "seconds": SECONDS})
    assert list(kseed.fit_kmeans(table, 3).columns) == ["seconds"]
