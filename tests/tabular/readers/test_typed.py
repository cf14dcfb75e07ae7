"""JSON, ARFF, vectors in a cell, and one set of rules for a DataFrame and its files."""

import io
import json
import subprocess
import sys
from contextlib import nullcontext
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command import no_wine
from tables import as_if_large, cells, read, source_of

from kseed.runtime.errors import DataError
from kseed.tabular.options import AUTOMATIC
from kseed.tabular.readers.formats import open_reader, reader_of

NAN = np.nan
ROWS = [[1.5, 20.0], [-3.25, 4000.0], [7.0, 6.0]]
FRAME = pd.DataFrame(ROWS, columns=["a", "b"]).assign(n=["w, 1", "x", "y"])
ARFF = """% a note
@RELATION r
@attribute a NUMERIC
@attribute 'b' real
@attribute kind {0,1}
@attribute note string

@data
1.5,20,0,'it\\'s 5%, café'
% more
-3.25, 4000, 1, plain
7,6,?,?
"""


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def contents(reader):
    """All that a reader tells: names, kinds, the numbers, and the rest as text."""
    heading = reader.heading
    numeric = [c for c in range(len(heading.names)) if c not in heading.not_numeric]
    values, texts = reader.whole(numeric, list(heading.not_numeric))
    kinds = {heading.names[c]: kind for c, kind in heading.not_numeric.items()}
    return heading.names, kinds, str(values.tolist()), [t.cells().tolist() for t in texts]


NAMED = {
    **{form: FRAME.to_json(orient=form) for form in ("records", "columns", "split")},
    "lines": FRAME.to_json(orient="records", lines=True),
    "lines in UTF-16": FRAME.to_json(orient="records", lines=True).encode("utf-16"),
    "old Mac line ends": FRAME.to_json(orient="records", lines=True).replace("\n", "\r"),
    "indented": FRAME.to_json(orient="records", indent=2),
    "wrapped": json.dumps({"count": 3, "results": FRAME.to_dict("records")}),
    "lists by column": json.dumps(FRAME.to_dict("list")),
    "rows below names": json.dumps([["a", "b"], *ROWS]),
    "Feather": written(FRAME.to_feather),
    "ARFF": ARFF,
}


@pytest.mark.parametrize("form", NAMED)
def test_tables_with_names(form):
    table = read(NAMED[form], columns=("a", "b"))
    assert table.values.tolist() == ROWS


@pytest.mark.parametrize(
    "content", [json.dumps(ROWS), json.dumps(ROWS, indent=1), "\n".join(map(json.dumps, ROWS))]
)
def test_json_rows_are_a_matrix(content):
    table = read(content)
    assert (table.named, table.values.tolist()) == (False, ROWS)


@pytest.mark.parametrize("names", [[0, 1], [2019, 2020], [0.5, 1.5], ["a"], ["w", "x"]])
def test_declared_names_are_no_row(names):
    frame = pd.DataFrame([["w", "x"], ["1", "2"], ["3", "4"]]).iloc[:, : len(names)]
    found, _, rows = cells(frame.set_axis(names, axis=1).to_json(orient="split"))
    assert rows == frame.to_numpy().tolist()
    assert found == (None if names == [0, 1] else list(map(str, names)))


@pytest.mark.parametrize("orient", ["columns", "split"])
def test_an_index_of_text_names_the_rows(orient):
    table = read(FRAME.set_index("n").to_json(orient=orient))
    assert (table.columns, table.values.tolist()) == (("a", "b"), ROWS)
    assert table.side[table.key].tolist() == FRAME.n.tolist()


def test_json_fields_may_nest_come_late_or_change_type():
    lines = ['{"u": {"a": 1}, "b": 2}'] * 40 + ['{"u": {"a": 0.5}, "b": "3", "c": true}']
    with as_if_large():
        names, values, _ = cells("\n".join(lines), numeric=[0, 1, 2])
    assert names == ["u.a", "b", "c"]
    np.testing.assert_array_equal(values[-2:], [[1, 2, NAN], [0.5, 3, 1]])


def test_arff_keeps_its_types():
    with source_of(ARFF) as source:
        _, kinds, _, texts = contents(open_reader(source, AUTOMATIC))
    assert kinds == {"kind": "categories", "note": "text"}
    assert texts == [["0", "1", ""], ["it's 5%, café", "plain", ""]]


def test_arff_has_comments_escapes_and_both_quotes():
    content = r"""@relation r
        @attribute 'it\'s' numeric % in cm
        @attribute "the \"code\"" string
        @data
        1, 'a, "b"'
          % an indented comment
        2, "c, 'd'" % a comment after a row
        3, 'tab\there\nline\\ \101\%'
        4, '?'
        5, ?
        6, two words
    """
    names, values, rows = cells(content, numeric=[0])
    assert (names, values.ravel().tolist()) == (["it's", 'the "code"'], [1, 2, 3, 4, 5, 6])
    texts = ['a, "b"', "c, 'd'", "tab\there\nline\\ A%", "?", "", "two words"]
    assert [row[1] for row in rows] == texts


def test_arff_types_are_obeyed_and_not_guessed():
    head = "@relation r\n@attribute a numeric\n@attribute zip string\n@data\n"
    assert read(head + "1,00501\n2,10001\n").ignored == {"zip": "text"}
    with pytest.raises(DataError, match="row 1, column 'a': 'low'"):
        read(head + "low,1\nhigh,2\n3,3\n")


BAD = {
    "broken line": ('{"a": 1}\n\n{"a": 2}\n{"a": \n', "line 4: this is not JSON"),
    "broken document": ('[\n{"a": 1},\n{"a": 2]', "line 3: this is not JSON"),
    "ragged rows": ("[1, 2]\n[3]\n", "rows of one length"),
    "records by key": ('{"w": {"a": 1}, "x": {"a": 2}}', "one record a line"),
    "mixed records by key": (FRAME[:2].to_json(orient="index"), "columns or rows"),
    "endless nesting": ('{"a":' * 100_000, "too deeply"),
    "no rows": ("[]", "no data rows"),
    "sparse ARFF": (ARFF.partition("1.5")[0] + "{0 1.5}\n", "sparse"),
    "long ARFF row": (ARFF + "1,2,0,w,9\n", "line 13 has 5 values"),
    "short ARFF row": (ARFF + "1,2,0\n", "line 13 has 3 values"),
    "relational ARFF": (ARFF.replace("string", "relational"), "line 6: the attribute"),
    "short vector": ("n,e\n" + "w,[1 2]\n" * 1200 + "x,[1 2 3]\n", "line 1202 .*list of 2"),
}


@pytest.mark.parametrize("fault", BAD)
def test_bad_files(fault):
    content, message = BAD[fault]
    with pytest.raises(DataError, match=message):
        read(content)


VECTORS = np.random.default_rng(0).normal(size=(5, 20)).round(4)
PRINTED = {
    "list": lambda row: str(row.tolist()),
    "NumPy's lines": str,
    "NumPy's repr": repr,
    "list of NumPy's numbers": lambda row: str(list(row)),
    "PostgreSQL": lambda row: "{" + ",".join(map(str, row)) + "}",
}


def embedded(vectors):
    return pd.DataFrame({"title": [f"doc {n}" for n in range(6)], "e": [*vectors, None]})


def check_vectors(reader):
    assert reader.heading.names == ("title", *(f"e_{n}" for n in range(1, 21)))
    assert reader.heading.not_numeric == {0: "text"}
    np.testing.assert_array_equal(reader.whole(range(1, 21), ()).values, [*VECTORS, [NAN] * 20])
    values, (texts,) = reader.whole([3, 1], [2])
    np.testing.assert_array_equal(values[:5], VECTORS[:, [2, 0]])
    assert texts.cells().tolist() == [*map(str, VECTORS[:, 1]), ""]


@pytest.mark.parametrize("parser", [nullcontext, as_if_large])
@pytest.mark.parametrize("style", PRINTED)
def test_vectors_in_text(style, parser):
    frame = embedded(map(PRINTED[style], VECTORS))
    check_vectors(reader_of(frame))
    with parser(), source_of(frame.to_csv(index=False)) as source:
        check_vectors(open_reader(source, AUTOMATIC))


def test_vectors_in_frames_and_arrow_tables():
    frame = embedded(VECTORS)
    table = pa.Table.from_pandas(frame)
    fixed = table.set_column(1, "e", table["e"].cast(pa.list_(pa.float64(), 20)))
    for given in frame, embedded(VECTORS.tolist()), table, fixed, fixed.to_batches()[0]:
        check_vectors(reader_of(given))


def test_tokens_beside_an_embedding_and_vectors_cut_short_stay_out():
    frame = pd.DataFrame({"ids": [[7, 8]] * 2, "e": [[0.5, 1]] * 2, "cut": ["[1. ... 2.]"] * 2})
    assert contents(reader_of(frame))[1] == {"ids": "lists", "cut": "lists"}


def test_sparks_vectors_dense_or_sparse():
    dense = {"type": 1, "size": None, "indices": None, "values": [1.5, 2.0, 3.0]}
    sparse = {"type": 0, "size": 3, "indices": [2], "values": [4.0]}
    table = pa.table({"features": [dense, sparse, None, dense]})
    values = read(written(lambda file: pq.write_table(table, file))).values
    np.testing.assert_array_equal(values, [[1.5, 2, 3], [0, 0, 4], [NAN] * 3, [1.5, 2, 3]])


TYPES = pd.DataFrame(
    {
        "month": pd.period_range("2020-01", periods=3, freq="M"),
        "day": pd.date_range("2026", periods=3),
        "code": pd.Categorical([7, 9, 7]),
        "band": pd.interval_range(0, 3),
        "flag": pd.array([True, None, False], "boolean"),
        "loose": [True, None, False],
        "count": pd.array([1, None, 3], "UInt8"),
        "price": [Decimal("1.5"), None, Decimal(4)],
        "digits": ["1,200", "NA", "3"],
        "none": [None] * 3,
    }
)


@pytest.mark.parametrize("save", [TYPES.to_parquet, TYPES.to_feather])
def test_a_frame_and_its_file_follow_the_same_rules(save):
    _, kinds, values, texts = found = contents(reader_of(TYPES))
    assert kinds == {"month": "dates", "day": "dates", "code": "categories", "band": "categories"}
    assert values == str(
        [[1.0, 1.0, 1.0, 1.5, 1200.0, NAN], [NAN] * 6, [0.0, 0.0, 3.0, 4.0, 3.0, NAN]]
    )
    assert texts[0] == ["2020-01", "2020-02", "2020-03"]
    with source_of(written(save)) as source:
        assert contents(open_reader(source, AUTOMATIC)) == found


def test_periods_are_read_where_pandas_is_not_loaded_yet():
    script = """
from kseed.tabular.options import AUTOMATIC
from kseed.tabular.readers.formats import open_reader
from kseed.tabular.sources.source import open_source
with open_source("-") as source:
    print(open_reader(source, AUTOMATIC).whole((), [0]).texts[0].spellings[0])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], input=TYPES.to_parquet(), capture_output=True
    )
    assert done.stdout.strip() == b"2020-01"


def test_odd_columns_of_a_frame():
    frame = pd.DataFrame({"mixed": [1, "2.5", None], "huge": [2**70, 1, 2]})
    frame["sparse"] = pd.arrays.SparseArray([0, 0, 4.0])
    frame["kinds"] = pd.Categorical([1, "x", None])
    _, _, values, texts = contents(reader_of(frame))
    assert values == str([[1.0, 2.0**70, 0.0], [2.5, 1.0, 0.0], [NAN, 2.0, 4.0]])
    assert texts == [["1", "x", ""]]


def test_arrow_streams_of_any_width():
    for width in [*range(1, 70), 1536]:
        table = pa.table({f"c{column}": [0.5, 2.0] for column in range(width)})
        file = io.BytesIO()
        with pa.ipc.new_stream(file, table.schema) as stream:
            stream.write_table(table)
        assert read(file.getvalue()).values.shape == (2, width)


@pytest.mark.parametrize("save", ["write_ipc", "write_ipc_stream", "write_parquet"])
@no_wine
def test_files_of_polars(save):
    frame = pl.from_pandas(FRAME).with_columns(pl.col("n").cast(pl.Categorical))
    with source_of(written(getattr(frame, save))) as source:
        found = contents(open_reader(source, AUTOMATIC))
    assert found == (("a", "b", "n"), {"n": "categories"}, str(ROWS), [FRAME.n.tolist()])


REGIONS = pd.DataFrame({"region": pd.Categorical(["NA", "EU", None])})


@pytest.mark.parametrize(
    "content",
    ["@relation r\n@attribute region {NA,EU}\n@data\nNA\nEU\n?\n", REGIONS.to_parquet()],
    ids=["ARFF", "Parquet"],
)
def test_a_declared_value_is_no_blank(content):
    values = read(content, columns=("region",), categories="all").values
    assert np.isnan(values).ravel().tolist() == [False, False, True]
