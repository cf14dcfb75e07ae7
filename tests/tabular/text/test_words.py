"""Tables of categories and prose, booleans, and the user's own marks for a blank."""

import csv
import io
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import as_if_large, cells, read, source_of, workbook_bytes

from kseed.tabular.options import ReadOptions
from kseed.tabular.readers.formats import open_reader, reader_of
from kseed.tabular.readers.text import TextReader
from kseed.tabular.text.arrow import ChunkParser

PROSE = [
    "my card was declined twice",
    "Hello, I paid 12 euros; where is it?",
    'they said, "wait" and I did',
    "first line\n\n# second line, with a comma\nSource: mine",
    "please send the invoice again",
    "the app stops at step 3 of 4",
]
TRAPS = [
    "#fail again",
    "# 1 fan",
    "## hi",
    "Total recall",
    "Total",
    "Note: call me",
    "Created by me",
]
COLOURS = [["red", "small", "yes"], ["dark blue", "large", "no"], ["red", "large", "no"]] * 4


@pytest.fixture(params=[nullcontext, as_if_large])
def either_parser(request):
    with request.param():
        yield


def saved(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


@settings(max_examples=120, deadline=None)
@given(
    st.lists(st.sampled_from(PROSE + TRAPS), max_size=4),
    st.sampled_from(TRAPS + PROSE),
    st.sampled_from(["message", "id,message", "message,id", "message,kind", "kind,message,id"]),
    st.sampled_from(",;\t"),
    st.sampled_from([nullcontext, as_if_large]),
)
def test_no_message_is_lost(first, last, header, delimiter, parser):
    names, messages = header.split(","), [*first, *PROSE * 3, last]
    columns = {"message": messages, "id": map(str, range(99)), "kind": ["bug", "bill"] * 50}
    rows = [list(row) for row in zip(*(columns[name] for name in names), strict=False)]
    with parser():
        found, _, back = cells(saved([names, *rows], delimiter if len(names) > 1 else ","))
    assert (found, back) == (names, rows)


@pytest.mark.parametrize("above", ["", "Survey 2026\n\n", "# made by hand\n", "Survey,,\n,,\n"])
@pytest.mark.parametrize("below", ["", "\nSource: our own count\n", "Source: us,,\n"])
def test_a_table_of_categories(above, below, either_parser):
    rows = [*COLOURS, ["", "average", ""], ["dark green", "", ""]]
    names, _, back = cells(above + saved([["colour", "size", "sold"], *rows]) + below)
    assert (names, back) == (["colour", "size", "sold"], rows)


def test_text_without_a_header(either_parser):
    assert cells(saved(COLOURS))[::2] == (None, COLOURS)
    lines = [line for line in PROSE if "\n" not in line]
    assert cells("\n".join(lines))[::2] == (None, [[line] for line in lines])


@pytest.mark.parametrize(
    "declared",
    [
        "d,d,d\n,,class\n",
        "discrete,discrete,string\n",
        'Which?,How big?,Sold?\n"{""id"":1}","{""id"":2}","{""id"":3}"\n',
    ],
)
def test_rows_that_declare_columns_of_text(declared):
    names, _, back = cells("colour,size,sold\n" + declared + saved(COLOURS))
    assert (names, back) == (["colour", "size", "sold"], COLOURS)


@pytest.mark.parametrize(
    "rows", [[*map(list, ["cd", "ab", "be"])], [*map(list, ["cds", "xyz"] * 3)]]
)
def test_letters_that_could_be_types_stay_data(rows):
    assert cells(saved([["from", "to", "by"][: len(rows[0])], *rows]))[2] == rows


def test_types_above_letters_that_look_like_them():
    rows = np.random.default_rng(0).choice(list("acgt"), (40, 5)).tolist()
    assert cells(saved([["p1", "p2", "p3", "p4", "p5"], "ddddd", *rows], "\t"))[2] == rows


def test_a_setting_above_a_table_of_text():
    rows = [[*row, "x"] for row in COLOURS]
    assert cells("Year:,2026\n\n" + saved([["c", "s", "t", "u"], *rows]))[2] == rows


def test_a_header_of_words_for_types_below_a_title():
    assert read("Report\n\ntime\ttext\tsize\n1.5\tw\t3\n2\tx\t7\n").columns == ("time", "size")


def test_objects_that_recur_are_data():
    rows = [[f"u{n}", *[f'{{"n":{n}}}' if n % 3 == 0 else ""] * 2] for n in range(9)]
    assert cells(saved([["user", "before", "after"], *rows]))[2] == rows


def test_joined_tables_of_text():
    names = ["colour", "size", "sold"]
    assert cells(saved([names, *COLOURS] * 2))[::2] == (names, COLOURS * 2)


def test_texts_that_end_in_a_line_break():
    rows = [[str(n), f"{'word ' * (n % 9)}\nend {n}\n"] for n in range(2000)]
    for count in range(1990, 2000):
        assert cells(saved([["id", "message"], *rows[:count]]))[2] == rows[:count]


def test_short_sentences_with_numbers_and_an_index():
    rows = [[str(n), f"order {n} is late"] for n in range(20)]
    assert cells(saved([["", "text"], *rows]))[::2] == (["x1", "text"], rows)
    assert cells(saved([["text"], *(row[1:] for row in rows)]))[0] == ["text"]


def test_a_late_quoted_cell_that_ends_like_a_note():
    rows = [["x " * 40 + "\n" * 3 + f"end {n}\n\nSource: mine"] for n in range(900)]
    assert cells(saved([["message"], *rows]))[2] == rows


def test_an_empty_message_keeps_its_row(either_parser):
    with source_of(saved([["id", "message"], [1, PROSE[0]], [2, ""], [3, PROSE[1]], [4, ""]])) as f:
        values, (texts,) = open_reader(f, ReadOptions()).whole((), [1])
    assert (values.shape, texts.cells().tolist()) == ((4, 0), [PROSE[0], "", PROSE[1], ""])


def test_prose_takes_the_fast_way():
    rows = [[message, "bug"] for message in PROSE * 3 + TRAPS]
    with source_of(saved([["message", "kind"], *rows])) as source:
        parser = ChunkParser(open_reader(source, ReadOptions()).layout, ".", (), [0])
    assert parser.parse(saved(rows).encode()).texts[0].cells().tolist() == PROSE * 3 + TRAPS


@pytest.mark.parametrize("names", [["id", "message"], ["message"]])
def test_paragraphs_and_empty_messages_take_the_fast_way(names, monkeypatch):
    messages = [*PROSE, ""] * 30 + PROSE
    rows = [[n, message][-len(names) :] for n, message in enumerate(messages)]
    with as_if_large(1 << 10), source_of(saved([names, *rows])) as source:
        reader = open_reader(source, ReadOptions())
        monkeypatch.delattr(TextReader, "_rows")
        assert reader.whole((), [len(names) - 1]).texts[0].cells().tolist() == messages


def test_a_workbook_of_categories():
    book = workbook_bytes(About=[["Version", 2], ["Year", 7]], Data=[["c", "s", "t"], *COLOURS])
    assert cells(book)[::2] == (["c", "s", "t"], COLOURS)


def test_a_column_as_numbers_and_as_text(either_parser):
    _, values, rows = cells("a,b\n01,2.5\n7,NA\n", numeric=[0, 1])
    np.testing.assert_array_equal(values, [[1, 2.5], [7, np.nan]])
    assert rows == [["01", "2.5"], ["7", "NA"]]


def test_true_and_false_are_numbers(either_parser):
    table = read("a,b,verdict\nTrue,FALSE,true\nfalse,,false\nTRUE,true,partly\n")
    np.testing.assert_array_equal(table.values, [[1, 0], [0, np.nan], [1, 1]])


def test_levels_among_numbers_make_a_category():
    with source_of("kids,a\n" + "0,1.5\n1,2\n2,3\n0,4\n0,5\n3+,6\n" * 9) as source:
        assert open_reader(source, ReadOptions()).heading.not_numeric == {0: "text"}


MARKED = pd.DataFrame({"unknown": ["Unknown", "1.5", " UNKNOWN", "unKnown"], "b": ["n/k", *"123"]})


@pytest.mark.parametrize(
    "content",
    [
        MARKED.to_csv(index=False),
        MARKED.to_parquet(),
        workbook_bytes(Data=[list(MARKED), *MARKED.to_numpy().tolist()]),
        None,
    ],
    ids=["text", "parquet", "workbook", "frame"],
)
def test_further_marks_for_a_blank(content, either_parser):
    options = ReadOptions(na=("unknown", "N/K"))
    with source_of(content or "-") as source:
        reader = open_reader(source, options) if content else reader_of(MARKED, options)
        assert (reader.heading.names, reader.heading.not_numeric) == (("unknown", "b"), {})
        values = reader.whole([0, 1], ()).values
    np.testing.assert_array_equal(values.T, [[np.nan, 1.5, np.nan, np.nan], [np.nan, 1, 2, 3]])
