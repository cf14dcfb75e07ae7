"""Each kind of column from its cells, and the look-alikes that are none."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kseed.kinds.answers import Answer
from kseed.kinds.category import Category
from kseed.kinds.date import Date
from kseed.kinds.duration import Duration
from kseed.kinds.recognise import recognise, why_not_numeric
from kseed.runtime.errors import DataError

NAN = np.nan
SCORES = [f"{a}:{b}" for a, b in np.random.default_rng(0).poisson([28, 26], (40, 2))]


def values_of(cells, name="q", decimal=".", **others):
    """By name, the values of the columns that the cells make."""
    columns = {name: Counter(cells * 5), **{n: Counter(own) for n, own in others.items()}}
    kinds = recognise(columns, (), decimal).get(name, {})
    return {
        own: kind.fitted(cells, name, ()).parse(cells, ()).tolist()
        for own, kind in kinds.items()
        if not isinstance(kind, Category)
    }


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
        "Disagree strongly|Disagree a little|Neutral|Agree a little|Agree strongly",
        "strongly disagree|disagree|somewhat disagree|somewhat agree|agree|strongly agree",
        "Very dissatisfied|Somewhat dissatisfied|Somewhat satisfied|Very satisfied",
        "Extremely unlikely|Unlikely|Neutral|Likely|Extremely likely",
        "Not at all important|Slightly important|Moderately important|Very important",
        "Not at all interested|Not very interested|Somewhat interested|Very interested",
        "Very unfavorably|Neither favorably nor unfavorably (neutral)|Very favorably",
        "Very difficult|Difficult|Easy|Very easy",
        "Much worse|Worse|About the same|Better|Much better",
        "Never|Rarely|Sometimes|Often|Always",
        "Never|Monthly|Weekly|Daily",
        "Poor|Fair|Good|Very good|Excellent",
        "None|Mild|Moderate|Severe",
        "1 - Not at all|2|3|4|5 - Very much",
        "1 = gar nicht|2|3|4|5 = sehr",
        "1 (low)|2|3|4|5 (high)",
        "Not at all (1)|2|3|4|Very much (5)",
        "1. Poor|2. Fair|3. Good",
        "1 - Never|2 - Now and then|3 - As a rule",
    ],
)
def test_a_scale_has_its_order_and_no_answer_is_a_blank(scale):
    steps = scale.split("|")
    found = values_of([*steps, "Don't know", "Prefer not to say", ""])["q"]
    np.testing.assert_array_equal(found, [*range(1, len(steps) + 1), NAN, NAN, NAN])


def test_questions_share_the_steps_that_any_of_them_has():
    every = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    assert values_of(["Agree", "Strongly agree"], other=every) == {"q": [4, 5]}


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Which tools? - Python", ["Python", "", "python "], [1, 0, 1]),
        ("Which pies? - None", ["None", ""], [1, 0]),
        ("newsletter", ["x", "", "X", "-"], [1, 0, 1, 0]),
        ("q", ["1", "2", "4", "Don't know"], [1, 2, 4, NAN]),
        ("talk", ["0:15:25", "1:02:03.5", "15:25", "", "-0:00:05"], [925, 3723.5, 925, NAN, -5]),
        ("time", ["27:00:00", "9:30:00", "12:00:00"], [97_200, 34_200, 43_200]),
        ("sleep", ["7:30:00", "8:00:00"], [27_000, 28_800]),
        ("t", ["1 days 00:00:01", "1 day, 0:01:00", "-1 days +23:59:00"], [86_401, 86_460, -60]),
        ("t", ["1h 30m", "45m", "2 hours 5 min", "PT1M30S"], [5400, 2700, 7500, 90]),
        ("mass", ["12.5 kg", "1,200.5kg", "-3 kg", "0", "NA"], [12.5, 1200.5, -3, 0, NAN]),
        ("mass", ["12,5 kg", "1.200 kg", "3 kg"], [12.5, 1200, 3]),
        ("age", ["1 year", "2 years", "14 Years"], [1, 2, 14]),
        ("current", ["6 A", "10 A", "16 A"], [6, 10, 16]),
        ("power", ["40W", "60W", "12000W"], [40, 60, 12_000]),
        ("memory", ["4GB", "8GB", "16GB"], [4, 8, 16]),
        (
            "result",
            [f"{24 + n % 7}:{n * 5:02}" for n in range(12)],
            [1440 + n % 7 * 60 + n * 5 for n in range(12)],
        ),
        ("way", ["12 m", "3.5 m", "70 m"], [12, 3.5, 70]),
        ("area", ["12 m²", "30 m²", "7 m²"], [12, 30, 7]),
        ("speed", ["12 km/h", "30 km/h", "7 km/h"], [12, 30, 7]),
        ("heat", ["\N{MINUS SIGN}2.5 °C", "3\N{NO-BREAK SPACE}°C", "7°C"], [-2.5, 3, 7]),
    ],
)
def test_cells_as_numbers(name, cells, expected):
    np.testing.assert_array_equal(values_of(cells, name)[name], expected)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("site", ["1 - North", "2 - South", "3 - East"]),
        ("seat", ["1A", "2", "3", "4B"]),
        ("verdict", ["Agree", "Disagree"]),
        ("mood", ["Very happy", "Somewhat tired", "Angry"]),
        ("country", ["USA", ""]),
        ("time", ["09:30:00", "14:05:10", "23:59:00", "00:10:00", "18:00:00"]),
        ("time", [f"00:00:{second:02}" for second in range(30)]),
        ("start time", ["01:30", "02:05", "03:59"]),
        ("drive", ["2WD", "4WD"]),
        ("dose", ["5 mg", "2 g", "1 ml", "7 mg"]),
        ("network", ["3G", "4G", "5G"]),
        ("class", ["9A", "10A", "11A", "12A"]),
        ("part", ["007X", "012X", "10234X"]),
        ("shirt", ["2XL", "3XL", "4XL"]),
        ("score", ["24:25", "31:28", "19:30"]),
        ("result", SCORES),
        ("size", ["2.75, 5.76", "31.10, 8.25"]),
        ("offset", ["-0.27514, 0.57621", "0.31102, -0.82551"]),
        ("rank", ["1st", "2nd", "3rd", "4th"]),
        ("address", ["5 Main Street", "7 High Road", "9 Mill Lane"]),
        ("town", ["Austin, TX", "Dallas, TX", "Reno, NV", "Boise, ID", "Paris"]),
        ("flat", ["12D", "3H", "7M", "40S"]),
        ("plan", ["P7D", "P1M", "P3M", "P14D"]),
        ("location", ["22 24", "3 17", "8 5"]),
        ("size", ["3, 4", "10, 20", "5, 7"]),
        ("embedding", ["[0.12, 0.55]", "[0.31, 0.99]"]),
    ],
)
def test_look_alikes_stay_what_they_are(name, cells):
    assert values_of(cells, name) == {}


def test_scores_are_no_times_of_day():
    assert why_not_numeric(SCORES) == "text"


def test_boxes_of_one_question_need_no_telling_name():
    others = {"Q5_2": ["SQL", ""], "Q5_3": ["R", "R", ""]}
    assert values_of(["Python", ""], "Q5_1", **others) == {"Q5_1": [1, 0]}


def test_a_unit_with_an_unknown_decimal_mark_stops():
    with pytest.raises(DataError, match="--decimal"):
        values_of(["1.250 kg", "950 kg", "2.100 kg"], decimal=None)


@pytest.mark.parametrize("form", ["{};{}", "{}, {}", "{}|{}", "['{}', '{}']", "{}\n{}"])
def test_several_answers_are_flags(form):
    cells = [form.format("Python", "SQL"), form.format("SQL", "R"), form.format("R", "Python"), ""]
    assert values_of(cells) == {
        "q: Python": [1, 0, 1, 0],
        "q: R": [0, 1, 1, 0],
        "q: SQL": [1, 1, 0, 0],
    }


@given(
    st.lists(
        st.lists(st.sampled_from(["C", "C++", " c ", "Go", "", "new"]), max_size=4), min_size=1
    )
)
def test_flags_are_those_of_a_plain_split(rows):
    parts = [Answer("q", word, ";") for word in ("c", "c++", "go")]
    expected = [[p.word in [item.strip().lower() for item in row] for p in parts] for row in rows]
    assert Answer.parse_all(parts, list(map(";".join, rows)), ()).tolist() == expected


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("g", "POINT ({lon} {lat})"),
        ("g", "SRID=4326;POINT Z({lon} {lat} 3.5)"),
        ("g", '{{"type": "Point", "coordinates": [{lon}, {lat}]}}'),
        ("home", "{lat}, {lon}"),
        ("Location 1", "({lat}, {lon})"),
        ("coordinates", "[{lon}, {lat}]"),
        ("latlng", "[{lat}, {lon}]"),
        ("lon_lat", "{lon} {lat}"),
    ],
)
def test_a_place_in_one_cell(name, form):
    cells = [form.format(lat=52.3712, lon=4.9134), form.format(lat=-33.9256, lon=18.4278), ""]
    found = values_of(cells, name)
    np.testing.assert_array_equal(found[f"{name} latitude"], [52.3712, -33.9256, NAN])
    np.testing.assert_array_equal(found[f"{name} longitude"], [4.9134, 18.4278, NAN])


def test_the_values_tell_a_swapped_pair_and_a_projection():
    assert values_of(["-122.41, 37.77", "-118.24, 34.05"], "gps")["gps latitude"] == [37.77, 34.05]
    assert list(values_of(["POINT (155000 463000)", "POINT (121000 487000)"])) == ["q x", "q y"]


@pytest.mark.parametrize(
    ("cells", "others", "blanks"),
    [
        (["NA", "EU", "APAC", ""], [], [False, False, False, True]),
        (["NA", "EU", "APAC"], ["NA", "red", "blue"], [True, False, False]),
        (["NA", "M", "F"], [], [True, False, False]),
        (["NA", "YES", "NO"], [], [True, False, False]),
        (["+", "-", "NA"], [], [False, False, True]),
        (["red", "blue", "-"], [], [False, False, True]),
    ],
)
def test_a_mark_is_a_value_among_its_like(cells, others, blanks):
    found = recognise({"q": Counter(cells), "r": Counter(others)}, (), ".")
    assert np.isnan(found.get("q", {"q": Category()})["q"].parse(cells, ())).tolist() == blanks


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["F3", "F17"], "codes"),
        ([f"80-5{n:02}" for n in range(12)], "codes"),
        (["1O5"], None),
        (["12a", "tbd"], None),
    ],
)
def test_keys_are_told_from_typing_mistakes(words, reason):
    assert why_not_numeric([*map(str, range(1000, 1060)), *words]) == reason


@given(st.integers(-(10**9), 10**9), st.booleans())
def test_a_spelled_duration_is_read_again(milliseconds, shows_hours):
    kind, seconds = Duration(shows_hours), milliseconds / 1000
    assert kind.parse([kind.spell(seconds)], ())[0] == pytest.approx(seconds)


@pytest.mark.parametrize("cells", [["21-07-2015", "5/1/2015"], ["21/07/15", "05/01/15"]])
def test_dates_that_a_spreadsheet_has_respelled(cells):
    kind = Date().fitted(cells, "day", ())
    assert list(map(kind.spell, kind.parse(cells, ()))) == ["2015-07-21", "2015-01-05"]
