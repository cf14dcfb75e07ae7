"""Text as people and programs save it."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from contextlib import nullcontext

import numpy as np
import pytest
from tables import as_if_large, read, source_of

from kseed.runtime.errors import DataError, UsageError
from kseed.tabular import limits
from kseed.tabular.options import ReadOptions
from kseed.tabular.read import read_blocks, read_table
from kseed.tabular.readers.formats import open_reader

NAN = np.nan
VALUES = [[1.5, 20], [-3.25, 4000], [7, 6], [0.5, 8]]
BODY = "1.5,20\n-3.25,4000\n7,6\n0.5,8\n"
CLEAN = "a,b\n" + BODY
NAMED = "n,a,b\nw,1.5,20\nx,-3.25,4000\ny,7,6\nz,0.5,8\n"
GERMAN = str.maketrans(",.", ";,")

WITH_NAMES = {
    "semicolons and decimal commas": CLEAN.translate(GERMAN),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "spaces after commas": CLEAN.replace(",", ", "),
    "savetxt": "# a b\n" + BODY.replace(",", " "),
    "commented header": "#a,b\n" + BODY,
    "comments": "# by hand\n" + CLEAN.replace("7,6", "#9,9\n7,6") + "# end\n",
    "title": "Survey 2026\n\n" + CLEAN,
    "title with a comma": "Survey, spring 2026\n\n" + CLEAN,
    "padded title": "Survey 2026,\n,\n" + CLEAN,
    "export details": "Exported by:,Ann\nRows:,4\n\n" + CLEAN,
    "export details over a wider table": "Author,Ann\nYear,2026\n\n" + NAMED,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "separators end the rows": "a,b\n" + BODY.replace("\n", ",\n"),
    "separators end every line": CLEAN.replace("\n", ",,\n"),
    "empty rows": CLEAN.replace("\n", "\n \n,\n", 2) + ",\n,\n",
    "units": "a,b\nmm,(kg)\n" + BODY,
    "dashes for units": "a,b\n-,-\n" + BODY,
    "groups above the names": "Who,Size,\n" + NAMED,
    "header again": CLEAN.replace("7,6", "a,b\n7,6"),
    "totals": NAMED + "Total,5.75,4034\n",
    "totals and a source": NAMED + "\nTotal,5.75,4034\nAverage,1.4,1008\nSource: us,,\n",
    "totals in a numeric column": CLEAN + "Total,4034\n",
    "totals without a label": NAMED + ",5.75,4034\n",
    "code fence": "```csv\n" + CLEAN + "```\n",
    "Markdown": "| a | b |\n|---|--:|\n" + "".join(f"| {a} | {b} |\n" for a, b in VALUES),
    "psql": " a | b\n---+---\n" + BODY.replace(",", " | ") + "(4 rows)\n",
    "R": '"a" "b"\n"1" 1.5 20\n"2" -3.25 4000\n"3" 7 6\n"4" 0.5 8\n',
    "pandas print": "      a     b\n0  1.50    20\n1 -3.25  4000\n2  7.00     6\n3  0.50     8\n",
    "aligned words": "n  a  b\nA B   1.5  20\nC  -3.25  4000\nD  7  6\nE F  .5  8",
    "quotes": 'n,a,b\n"w,\nw",1.5,"20"\n5" nail,-3.25,4000\n"y""",7,6\nz,0.5,8\n',
    "colours": NAMED.replace("\n", "\n#ff00")[:-5],
    "notes left off": "a,b,note\n1.5,20,odd\n-3.25,4000\n7,6\n0.5,8\n",
    "NUL in a text": NAMED.replace("w", "w\0"),
    "accountants": 'a,b\n$1.50,20\n($3.25),"4,000"\n$7.00,6\n$0.50,8\n',
    "typography": "a;b\n1,5 €;20\n\u22123,25 €;4\u00a0000\n7 €;\uff16\n0,5 €;8\n",
    "thousands points": "a;b\n1,5;20\n3,25-;4.000\n7;6\n0,5;8\n",
    "first row starts with #": NAMED.replace("w", "#1 Pizza"),
    "stray quotes": NAMED.replace(",", "\t").replace("w", '"Al').replace("y", 'the 12"'),
    "two opening quotes": NAMED.replace("w", '"Al').replace("y", '"Bo'),
    "prose that looks like rows": NAMED.replace("w", '"Sizes 7, 8, 9\nin all"'),
    "a firm called Total": NAMED.replace("y", "Total SA"),
    "joined files with marks": "\ufeff" + NAMED.replace("y", "\ufeffn,a,b\ny"),
    "totals first": NAMED.replace("w", "Total,9,4034\nw"),
    "totals in French": NAMED + "Total général,1,1\n",
    "pandas index name": ",g,g\n,a,b\nkey,,\n" + NAMED.partition("\n")[2],
    "spaced digits in a cell": "n,a,b,iban\n"
    + "".join(f"w,{a},{b},DE89 3704 0044 0532 0130 00\n" for a, b in VALUES),
    "MATLAB's comments": "% made by a script\n% a b\n" + BODY.replace(",", " "),
    "questions below the names": "a,b\nHow far is it?,How long was it?\n" + BODY,
    "intervals are no vectors": "n,a,b\n" + "".join(f'"(0, 5]",{a},{b}\n' for a, b in VALUES),
    "R with commas": "a,b\n" + NAMED.partition("\n")[2],
    "Qualtrics": 'a,b\nHow far?,How long?\n"{""ImportId"":""1""}","{""ImportId"":""2""}"\n' + BODY,
    "rows of descriptions": "a,b\nHow far?,How long?\nOpen answer,Slider\n" + BODY,
    "Orange": ("n,a,b\nstring,c,continuous\nmeta,,\n" + NAMED.partition("\n")[2]).replace(
        ",", "\t"
    ),
    "types": "a,b\nFloat64,UInt16\n" + BODY,
    "types in brackets": "n a b\n<chr> <dbl> <int>\n" + NAMED.partition("\n")[2].replace(",", " "),
    "a setting over a narrow table": "Rows:,4\n\n" + CLEAN,
    "a sep line with another sign": "sep=:\n" + CLEAN.replace(",", ":"),
    "levels above dates": "Price,a,b\nTicker,X,X\nDate,,\n"
    + "".join(f"2026-01-0{day},{a},{b}\n" for day, (a, b) in enumerate(VALUES, 1)),
    "a rule below": CLEAN.replace(",", " | ") + "----+----\n",
    "flags": "u,g\ta\tb\nA,w\t1.5 p\t20 \nA,x\t-3.25 bep\t4000 e\nA,y\t7*\t6 (p)\nA,z\t0.5 \t8 \n",
    "backslashes before quotes": NAMED.replace("w", r'"a 9\" pan, big"').replace("y", r'"\"y\""'),
    "a path that ends in a backslash": NAMED.replace("w", '"C:\\"').replace("y", '"D:\\"'),
    "! comments": "!Title,x,y\n!Count,1,1\n! by hand\n" + NAMED + "!table_end\n",
    "a row that starts with !": NAMED.replace("x", "!!! live"),
    "Fortran": CLEAN.replace("4000", "0.4D+04"),
    "percent": "a,b\n150%,20\n-325%,4000\n700 %,6\n50%,8\n",
}
WITHOUT_NAMES = {
    "commas": BODY,
    "decimal commas": BODY.translate(GERMAN),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "aligned": "".join(f"{a:9.3f}{b:9.1f}\n" for a, b in VALUES),
    "code fence": "```csv\n" + BODY + "```\n",
    "title and source": "Survey 2026\n\n" + BODY + "\nSource: our own count\n",
    "title of two words over tabs": "Quarterly report\n" + BODY.replace(",", "\t"),
    "GloVe": NAMED.partition("\n")[2].replace(",", " ").replace("x", "#").replace("z", "#"),
    "spaced digits": "".join(f"w,{a},{b},DE89 3704 0044 0532 0130 00\n" for a, b in VALUES),
    "dates with spaces": "".join(f"12 Jan 2026,{a},{b}\n" for a, b in VALUES),
    "tuples": "".join(f"({a}, {b})\n" for a, b in VALUES),
    "NumPy's print": str(np.array(VALUES)),
    "lists with commas after them": "".join(f"{row},\n" for row in VALUES),
    "text first": NAMED.partition("\n")[2],
}
OTHERS = {
    "positions": ("0,1\n" + BODY, VALUES),
    "years": ("land,2019,2020\n" + NAMED.partition("\n")[2], VALUES),
    "years again": (
        "land,2019,2020\nw,1,2\nx,4,3\nland,2019,2020\ny,5,6\n",
        [[1, 2], [4, 3], [5, 6]],
    ),
    "counting rows": ("0,1,2\n3,4,5\n6,7,8\n", [[0, 1, 2], [3, 4, 5], [6, 7, 8]]),
    "whole numbers": ("1,2\n3,4\n", [[1, 2], [3, 4]]),
    "one row": ("a,b\n1,2\n", [[1, 2]]),
    "one number": ("5", [[5]]),
    "colons": ("a\tb\n1.5\t: \n: c\t2\n3\t4\n5\t6\n", [[1.5, NAN], [NAN, 2], [3, 4], [5, 6]]),
    "True as a name": ("true,pred\n1.5,2\n3,4\n", [[1.5, 2], [3, 4]]),
    "R's counts": ("ctl,low,high\nw,1,20,3\nx,4,5,6\n", [[1, 20, 3], [4, 5, 6]]),
    "booleans in joined files": ("a,b\n1.5,True\n2,False\n" * 2, [[1.5, 1], [2, 0]] * 2),
    "a blank first": ("NA,2\n3,4\n5,6\n", [[NAN, 2], [3, 4], [5, 6]]),
    "a blank last": ("n,a\nw,1\nx,2\nAnn Lee,\n", [[1], [2], [NAN]]),
    "a class called average": ("q,a\naverage,1\ngood,5\naverage,2\n", [[1], [5], [2]]),
    "a firm that adds up by chance": ("n,a\nw,2\nx,3\nTotal,5\ny,4\n", [[2], [3], [5], [4]]),
    "a spreadsheet error first": ("a,b\n1,2\n#N/A,3\n4,5\n", [[1, 2], [NAN, 3], [4, 5]]),
    "one column with gaps": ('x\n""\n1\n\n3\n4\n5\n\n\n', [[NAN], [1], [NAN], [3], [4], [5]]),
    "one column, title": ("Prices 2026\n\nx\n1\n3\n", [[1], [3]]),
    "one column, decimal commas": ("x\n1,5\n2,25\n3\n", [[1.5], [2.25], [3]]),
    "one column, name with a space": ("net sales\n1.5\n2\n", [[1.5], [2]]),
    "one column, thousands": ('x\n"1,200"\n950\n', [[1200], [950]]),
    "three decimals and a zero": ("a\tb\n0\t5\n2.500\t6\n", [[0, 5], [2.5, 6]]),
    "an accountant's zero": ("a,b\n $-   ,1\n $  2.50 ,2\n", [[0, 1], [2.5, 2]]),
    "a Series with its index": (",0\n0,1.5\n1,2.5\n", [[1.5], [2.5]]),
    "word2vec": ("3 4\n" + "w 1.5 2 3 5\n" * 3, [[1.5, 2, 3, 5]] * 3),
    "booleans with no header": ("True,False\nFalse,True\nTrue,True\n", [[1, 0], [0, 1], [1, 1]]),
    "R's table of one number": ('"n" "a"\n"1" "w" 1.5\n"2" "x" 4\n"3" "y" 2\n', [[1.5], [4], [2]]),
    "one column right below a title": ("Prices 2026\nx\n1\n3\n", [[1], [3]]),
    "aligned names with spaces": ("net sales  unit cost\n1.5  2\n4  3\n", [[1.5, 2], [4, 3]]),
    "a second row of names": ("a,b,c\nfar,long,odd\n1,2,5\n4,3,1\n", [[1, 2, 5], [4, 3, 1]]),
    "types below numbers for names": ("400\t410\t420\nc\tc\tc\n1\t7\t5\n", [[1, 7, 5]]),
    "three decimals": ("a\tb\n1.234\t5\n2.500\t6\n", [[1.234, 5], [2.5, 6]]),
    "tabs beat decimal commas": (
        "w\t1,4\tNA\nx\t1,2\t3,5\ny\t6,1\t2,5\n",
        [[1.4, NAN], [1.2, 3.5], [6.1, 2.5]],
    ),
}
BAD = {
    "word": (CLEAN + "1,about 7\n" + BODY, "line 6, column 'b': 'about 7'"),
    "word in the first row": ("n,a\nw,oops\nx,1\ny,2\n", "line 2, column 'a'"),
    "words in the first row": ("a,b\nfoo,bar\n" + BODY, "line 2, column 'a'"),
    "one word across the first row": ("n,a,b,c\nChad,tbd,tbd,tbd\n" + "w,1,2,3\n" * 4, "line 2"),
    "item numbers or answers": ("n,1,2,3,4\n" + "w,2,1,4,4\n" * 9, "--header or --no-header"),
    "a Series' name or a zero": ("0\n" + "1.25\n" * 9, "--header or --no-header"),
    "word without a header": ("1,oops\n" + BODY, "line 1, column 'x2'"),
    "word in the last row": (CLEAN + "oops,1\n", "line 6"),
    "word at the end of one column": ("a\n1\n2\n3\nabout 7\n", "line 5"),
    "subtotals": (
        NAMED.replace("y", "East Total,-1.75,4020\ny")
        + "West Total,7.5,14\nGrand Total,5.75,4034\n",
        "line 4: 'East Total' adds up",
    ),
    "a unit that is no flag": (CLEAN + "1,5 m\n", "line 6, column 'b'"),
    "a bare decimal comma in every row": ("name,age,m\nw,30,1,75\nx,41,1,6\n", "has 4 fields"),
    "bare thousands in every row": ("team,a,b\nw,1.5,1,200\nx,2.5,3,400\n", "has 4 fields"),
    "decimals or thousands beside units": ("a\tb\n1.234\t5\n950\t6\n", "--decimal"),
    "subtotals in German": (
        NAMED.replace("y", "Ost Ergebnis,-1.75,4020\ny") + "West Ergebnis,7.5,14\n",
        "line 4: 'Ost Ergebnis' adds up",
    ),
    "infinity": (CLEAN + "-inf,1\n", "line 6, column 'a'"),
    "overflow": (CLEAN + "1e999,1\n", "line 6, column 'a'"),
    "extra field": (CLEAN + "1,2,3\n" + BODY, "line 6: the row has 3 fields"),
    "extra field first": ("1,2,3\n" + BODY, "line 1: the row has 3 fields"),
    "extra field in every row": ("n,a\nw,1,5\nx,2,5\n", "line 2: the row has 3 fields"),
    "short row": (CLEAN + "1\n", "line 6: the row has 1 field,"),
    "short row of whole numbers": ("1,2\n3\n4,5\n6,7\n", "line 2: the row has 1 field,"),
    "line after a cell of two lines": ('n,a\n"w\nw",1\nx,2\ny,oops\n', "line 5"),
    "open quote": (NAMED + '"v,1,2\nu,3,4\n', "line 6: a quote"),
    "two decimal marks": (
        "a;b\n1,5;2\n2,5;3\n3.5;4\n",
        "line 4, column 'a': '3.5' has another decimal",
    ),
    "decimals or thousands": ("a;b\n1.234;5\n2.500;6\n", "--decimal"),
    "decimal commas or thousands": ("a\tb\n1,234\t5\n2,500\t6\n", "--decimal"),
    "one column or two": ("1,05\n2,50\n", "--delimiter"),
    "header or data": ("0,1,2\n2,1,0\n0,0,5\n", "--header or --no-header"),
    "fewer records than lines": ('1,2,"a\nb\n3', "quote"),
    "empty": ("", "empty"),
    "only spaces": (" \n\n", "no data rows"),
    "only a header": ("a,b\n", "no data rows"),
    "only text": ("a,b\nw,x\ny,z\n", "No numeric column"),
    "binary": (bytes(range(256)) * 9, "--encoding"),
    "truncated gzip": (gzip.compress(CLEAN.encode())[:-9], "Cannot unpack"),
}


@pytest.fixture(params=[nullcontext, as_if_large])
def either_parser(request):
    with request.param():
        yield


@pytest.mark.parametrize("form", WITH_NAMES)
def test_layouts_with_names(form, either_parser):
    table = read(WITH_NAMES[form])
    assert (table.columns, table.values.tolist()) == (("a", "b"), VALUES)


@pytest.mark.parametrize("form", WITHOUT_NAMES)
def test_layouts_without_names(form, either_parser):
    table = read(WITHOUT_NAMES[form])
    assert (table.named, table.values.tolist()) == (False, VALUES)


@pytest.mark.parametrize("form", OTHERS)
def test_other_tables(form, either_parser):
    content, expected = OTHERS[form]
    np.testing.assert_array_equal(read(content).values, expected)


@pytest.mark.parametrize("fault", BAD)
def test_faults_name_their_place_or_flag(fault, either_parser):
    content, expected = BAD[fault]
    with pytest.raises(DataError) as error:
        read(content)
    assert expected in str(error.value)


@pytest.mark.parametrize(
    "names",
    [
        "1990,2000,2015",
        "2022,2021",
        "2022",
        "0,0.5,4",
        "1,2,3",
        "400.2,402.1,404.3",
        "n,25%,50%,75%",
    ],
)
def test_numbers_as_names(names):
    width = names.count(",") + 1
    values = np.random.default_rng(0).uniform(1, 9, (20, width)).round(2)
    body = "".join("w," + ",".join(f"{x:.2f}" for x in row) + "\n" for row in values)
    table = read(f"name,{names}\n{body}")
    assert (",".join(table.columns), table.values.tolist()) == (names, values.tolist())


@pytest.mark.parametrize("style", ["{:.0f}", "{:g}", "{:.2f}", "{!r}"])
def test_an_ordinary_first_row_stays_data(style):
    rng = np.random.default_rng(0)
    for width in [1, 2, 3, 4, 6] * 10:
        values = rng.normal(size=(30, width)) * 30 + 200 * np.arange(width)
        text = "\n".join("\t".join(map(style.format, row)) for row in values.tolist())
        assert len(read(text, decimal=".").values) == 30


@pytest.mark.parametrize("is_sum", [True, False])
def test_unlabelled_sums_below_a_long_table(is_sum, either_parser):
    values = np.random.default_rng(0).integers(100, 999, (5000, 2))
    rows = [*values, values.sum(0) + (not is_sum)]
    table = read("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows))
    assert (len(table.values), len(table.notes)) == (5001 - is_sum, is_sum)


def test_skipped_lines_and_thousands_are_noted(either_parser):
    (note,) = read("a,b\n,\n" + BODY * 500 + ",\n\n# odd\n" + BODY).notes
    assert "Skipped 3 lines" in note
    assert "'2,419' as 2419" in read('a,b\n"2,419",1\n"3,500",2\n').notes[0]
    assert "'40.971' as 40971" in read("a;b\n40.971;1,5\n").notes[1]
    assert read("# of rooms,b\n" + BODY).columns == ("# of rooms", "b")


def test_flags_decide():
    assert read("a;b\n1.234;5\n", decimal=",").values.tolist() == [[1234, 5]]
    assert read("a;b\n1.234;5\n", decimal=".").values.tolist() == [[1.234, 5]]
    assert read("1,05\n2,50\n", delimiter="none").values.tolist() == [[1.05], [2.5]]
    assert read("1,05\n2,50\n", delimiter=",").values.tolist() == [[1, 5], [2, 50]]
    assert read("a:b\n1:2\n", delimiter=":").values.tolist() == [[1, 2]]
    assert len(read("0,1\n" + BODY, header=False).values) == 5
    assert read("7,3\n" + BODY, header=True).columns == ("7", "3")
    assert read("цена,b\n1,2\n".encode("cp1251"), encoding="cp1251").columns == ("цена", "b")


@pytest.mark.parametrize("flag", ["delimiter", "decimal", "encoding"])
def test_a_senseless_flag_is_named(flag):
    with pytest.raises(UsageError, match=f"--{flag}"):
        read(CLEAN, **{flag: "nope"})


def test_notes_tell_what_was_assumed():
    notes = " ".join(read("Survey\n\n" + (NAMED + "Total,5.75,4034\n").translate(GERMAN)).notes)
    assert all(word in notes for word in ["semicolon", "decimal commas", "Survey", "Total"])
    assert read(CLEAN).notes == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["größe", "Temp °C", "prix €", "año"])
def test_encodings(encoding, name):
    assert read(f"{name},b\n{BODY}".encode(encoding)).columns == (name, "b")


def test_valid_utf8_is_never_taken_for_windows_1252():
    assert read("a,b\n1.5,\N{MINUS SIGN}2\n").values.tolist() == [[1.5, -2]]


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", content)
    return file.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_text_up_to_the_limit(pack, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    monkeypatch.setattr(limits, "UNPACKED_RATIO", 10)
    assert read(pack(CLEAN.encode())).values.tolist() == VALUES
    with pytest.raises(DataError, match="limit"):
        read(pack(b"1,2\n" * 100_000))


def test_limits_on_lines_and_columns(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1 << 21)
    monkeypatch.setattr(limits, "TEXT_COLUMNS", 100)
    with pytest.raises(DataError, match=r"line 6: .* limit of 2 MiB"):
        read(CLEAN + "7" * (1 << 23))
    with pytest.raises(DataError, match="more than 100 columns"):
        read("1.5," * 200)


@pytest.mark.parametrize("late", ["1.6,9", "1,6;9"])
def test_a_late_decimal_is_not_rounded(late, either_parser):
    rows = "a,b\n" + "1,2\n" * 2000
    assert read(rows.replace(",", late[3]) + late).values[-1].tolist() == [1.6, 9]


def test_a_late_decimal_mark_is_known_before_any_row_is_read(either_parser):
    content = "day;a\n" + "01.02.2026;1\n" * 2000 + "01.02.2026;1,5\n" * 200 + "01.02.2026;1.250\n"
    with source_of(content) as source:
        assert open_reader(source, ReadOptions()).decimal == ","
    assert read(content).values[-2:].ravel().tolist() == [1.5, 1250]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("line", [",,", '"","",""', " , ,", "n,a,b", '"n","a","b"', "\ufeffn,a,b"])
@pytest.mark.parametrize(("numeric", "text"), [([1, 2], []), ([], [0]), ([], [])])
def test_no_choice_of_columns_makes_a_row_of_other_lines(numeric, text, line, ending):
    rows = "w,1.5,2\n" * 50
    content = f"n,a,b\n{rows}{line}\n{rows}".replace("\n", ending)
    with as_if_large(), source_of(content) as source:
        assert len(open_reader(source, ReadOptions()).whole(numeric, text).values) == 100


def test_a_late_word_is_an_error_and_a_late_comment_column_is_not(either_parser):
    rows = "a,b,note\n" + "1,2,\n" * 2000
    assert read(rows + "1,2,odd\n").ignored == {"note": "text"}
    with pytest.raises(DataError, match="line 2002, column 'b'"):
        read(rows + "1,odd,\n")


def test_blocks_add_up_to_the_table():
    content = "id,a,b\n" + "".join(f"{i},{i % 7}.5,{i % 3}\n" for i in range(500))
    with as_if_large(), source_of(content) as source:
        blocks, whole = list(read_blocks(source)), read_table(source)
    assert len(blocks) > 5
    assert {block.columns for block in blocks} == {("a", "b")}
    np.testing.assert_array_equal(np.vstack([block.values for block in blocks]), whole.values)


def test_a_small_piped_file_loads_no_heavy_library():
    script = """
import sys
from kseed.tabular.read import open_source, read_table
with open_source("-") as source:
    print(read_table(source).values.shape, {"pandas", "pyarrow", "numba", "scipy"} & {*sys.modules})
"""
    done = subprocess.run([sys.executable, "-c", script], input=CLEAN.encode(), capture_output=True)
    assert done.stdout.decode().strip() == "(4, 2) set()"
