"""Random tables in random layouts, and Arrow's parser against the plain one."""

import csv
import io
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import as_if_large, hand_back, read, source_of

from kseed.runtime.errors import KseedError
from kseed.tabular.options import ReadOptions
from kseed.tabular.readers.formats import open_reader
from kseed.tabular.text.arrow import ChunkParser
from kseed.tabular.text.records import split_records

NAMES = ["größe", "net sales", "Weight, kg", "a;b", "q1", "2nd", "x|y", "rate %"]
WORDS = ["Ann Lee", "Doe, J.", 'the 5" one', "two\nlines", "a;b|c", "Müller", "route 66", "x\ty"]
FORMATS = ["{:.0f}", "{:.2f}", "{:.4e}", "{!r}", "{:,.2f}", "${:,.1f}"]


@st.composite
def saved_tables(draw):
    """The bytes of a file, the values in it, and its numeric columns' names if it has a header."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, width = draw(st.integers(4, 30)), draw(st.integers(2, 5))
    delimiter = draw(st.sampled_from(",;\t|"))
    marks = str.maketrans(".,", ",.") if delimiter != "," and draw(st.booleans()) else {}
    columns = []
    for _ in range(width):
        numbers = rng.normal(size=rows) * 10.0 ** draw(st.integers(1, 5))
        columns.append(list(map(draw(st.sampled_from(FORMATS)).format, numbers.tolist())))
    values = np.array(
        [[float(c.strip("$").replace(",", "")) for c in cells] for cells in columns]
    ).T
    body = [[cell.translate(marks) for cell in row] for row in zip(*columns, strict=True)]
    if draw(st.booleans()):
        row, column = rng.integers(rows), rng.integers(width)
        body[row][column], values[row, column] = draw(st.sampled_from(["", "NA", "?"])), np.nan
    names = list(map(str, rng.permutation(NAMES)[:width])) if draw(st.booleans()) else None
    lines = [list(names), *body] if names else body
    if draw(st.booleans()):
        at = rng.integers(width + 1)
        for line, word in zip(lines, ["label", *rng.choice(WORDS, rows)], strict=False):
            line.insert(at, word)
    if draw(st.booleans()):
        lines = [[*line, ""] for line in lines]
    if draw(st.booleans()):
        lines.insert(rng.integers(2, rows), [])
    above = [[], [["Survey 2026"], []], [["# made by a script"]], [["Quarterly report"]]]
    below = [[], [[], []], [[], ["Source: our own count"]]]
    text = io.StringIO()
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC]))
    plain = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    plain.writerows(draw(st.sampled_from(above)))
    csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows(lines)
    plain.writerows(draw(st.sampled_from(below)))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    return text.getvalue().encode(encoding), values, names


@settings(max_examples=200)
@given(saved_tables())
def test_a_saved_table_reads_back(saved):
    content, values, names = saved
    table = read(content)
    np.testing.assert_array_equal(table.values, values)
    assert (list(table.columns) if table.named else None) == names
    with as_if_large():
        np.testing.assert_array_equal(read(content).values, values)


@given(saved_tables())
def test_each_label_lands_beside_its_row(saved):
    content, values, _ = saved
    back = hand_back(content, "out.txt")
    with source_of(back) as source:
        names = open_reader(source, ReadOptions()).heading.names
    assert read(back, columns=(names[-1],)).values.ravel().tolist() == list(range(len(values)))
    np.testing.assert_array_equal(read(back, exclude=(names[-1],)).values, values)


def outcome(content, **options):
    try:
        table = read(content, **options)
    except KseedError as error:
        return str(error).partition("data.csv")[2]
    return table.columns, str(table.values.tolist()), str(table.truth)


FRAGMENTS = [
    *'0159,,,;;..--\n\n\n\r\t  "#eE+a|',
    "NA",
    "12.5",
    "inf",
    "1e999",
    "123456789",
    "é",
    "\0",
]
noise = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


@settings(max_examples=300)
@given(noise, st.sampled_from(",; \t"), st.sampled_from(["a,b", "t,a,b", "a"]), st.booleans())
def test_both_parsers_agree_on_damaged_rows(damage, delimiter, header, with_truth):
    row = header.replace("t", "w").replace("a", "1.5").replace("b", "7") + "\n"
    content = f"{header}\n{row * 20}{damage}\n{row * 20}".replace(",", delimiter)
    options = {"truth": "1"} if with_truth and "," in header else {}
    expected = outcome(content, **options)
    with as_if_large(chunk_bytes=1 << 10):
        assert outcome(content, **options) == expected


@settings(max_examples=300)
@given(noise)
def test_any_text_gives_a_table_or_an_explained_error(content):
    try:
        rows = len(read(content).values)
    except KseedError as error:
        assert len(str(error)) < 500
    else:
        assert 0 < rows <= len(content.splitlines())
        assert str(rows - 1).encode() in hand_back(content, "out.txt")


@pytest.fixture(scope="module")
def parser():
    with source_of("a\n1.5\n") as source:
        return ChunkParser(open_reader(source, ReadOptions()).layout, ".", [0], ())


@pytest.mark.parametrize("style", ["{!r}", "{:.18e}", "{:.6f}", "{:.3g}", "{:.0f}", "{:.25f}"])
def test_arrows_numbers_are_rounded_as_python_rounds_them(parser, style):
    rng = np.random.default_rng(0)
    powers = np.r_[rng.integers(-8, 20, 30_000), rng.integers(-320, 305, 3000)]
    cells = list(map(style.format, (rng.normal(size=len(powers)) * 10.0**powers).tolist()))
    got = parser.parse("\n".join(cells).encode()).values.ravel()
    assert got.tobytes() == np.array(list(map(float, cells))).tobytes()


@given(st.floats(1e-30, 1e30), st.integers(15, 18))
def test_numbers_halfway_between_two_floats(parser, value, digits):
    middle = (Decimal(value) + Decimal(float(np.nextafter(value, np.inf)))) / 2
    cell = f"{middle:.{digits}e}"
    assert parser.parse(cell.encode()).values[0, 0] == float(cell)


CELLS = [
    "1",
    '"2"',
    "a",
    '"a"',
    '"b1"',
    "b1",
    "",
    '""',
    '"3,4"',
    '"5',
    '6"',
    '"7\n8"',
    '"9""0"',
    ' "1"',
]


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), min_size=1, max_size=2))
def test_plain_lines_are_the_rows_that_splitting_gives(rows):
    with source_of(b'"a","b1"\n"x",1\n"y",2\n') as source:
        layout = open_reader(source, ReadOptions(header=True)).layout
    assert layout.plain_rows('"x",1\n') == ['"x",1']
    text = "".join(",".join(row) + "\n" for row in rows)
    if lines := layout.plain_rows(text):
        records = list(split_records(text, ","))
        assert [record.text for record in records] == [line + "\n" for line in lines]
        assert all(layout.is_row(record) and len(record.cells) == 2 for record in records)
