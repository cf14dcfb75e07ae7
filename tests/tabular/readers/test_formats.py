"""Arrays, NPY, Parquet, workbooks and affinity matrices."""

import datetime
import errno
import gzip
import io
import pickle
import sys
import tracemalloc
from decimal import Decimal
from unittest.mock import Mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from scipy import sparse
from tables import npy_bytes, read, source_of

from kseed.runtime.errors import DataError, UsageError
from kseed.tabular.graphs import read_graph
from kseed.tabular.read import as_table, read_blocks, read_table
from kseed.tabular.readers.typed import reader as typed_reader

X = np.arange(12).reshape(4, 3)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("stored", "loaded"),
    [("f2", "f2"), (">f4", "f4"), (">f8", "f8"), ("g", "f8"), ("u1", "f4"), (">i8", "f4")],
)
def test_npy_of_any_type_and_order(stored, loaded, order):
    values = read(npy_bytes(np.array(X, stored, order=order))).values
    assert (values.tolist(), values.dtype, values.flags.c_contiguous) == (X.tolist(), loaded, True)


def test_large_integers_are_not_rounded():
    assert as_table([1, 2**24 + 1]).values.tolist() == [[1], [2**24 + 1]]


def test_npy_with_named_fields():
    records = np.array([("w", 1, 2.5), ("x", 4, 3.5)], [("n", "U3"), ("a", "i4"), ("b", ">f8")])
    table = read(npy_bytes(records))
    assert (table.columns, table.values.tolist()) == (("a", "b"), [[1, 2.5], [4, 3.5]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy_bytes(np.array([{}]), allow_pickle=True), "pickled"),
        (npy_bytes(X)[:-5], "cut short"),
        (npy_bytes(X)[:20], "cut short"),
        (npy_bytes(np.ones((2, 2, 2))), "shape"),
        (npy_bytes(np.ones((0, 2))), "no data"),
        (npy_bytes(X * 1j), "real numbers"),
        (npy_bytes([[1, 2], [3, np.inf]]), "row 2, column 'x2'"),
        (b"PAR1\x15 and no more", "as Parquet"),
        (b"PK\x03\x04 and no more", "Cannot unpack"),
    ],
    ids=range(9),
)
def test_bad_files(content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_an_npy_file_is_mapped_and_never_changed():
    content = npy_bytes(np.ones((500_000, 8)))
    with source_of(content) as source:
        tracemalloc.start()
        table = read_table(source)
        assert sum(len(block.values) for block in read_blocks(source)) == 500_000
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        table.values[:] = 0
        assert source.path.read_bytes() == content
    assert peak < 0.6 * len(content)


def test_the_callers_data_is_borrowed_and_protected():
    mine = np.ones((5, 2))
    table = as_table(mine)
    assert np.shares_memory(table.values, mine)
    assert not table.values.flags.writeable
    assert mine.flags.writeable


def test_python_values():
    masked = np.ma.masked_equal([[1, 2], [3, 4]], 2)
    nullable = pd.DataFrame({"a": ["1", "3"], "b": pd.array([None, 4], "Int64")})
    for given in ([[1, None], [3, 4]], masked, nullable):
        np.testing.assert_array_equal(as_table(given).values, [[1, np.nan], [3, 4]])


@pytest.mark.parametrize("given", [[[1, 2], [3]], [], 5, None, [["a"], ["b"]]])
def test_what_is_no_table(given):
    with pytest.raises(DataError):
        as_table(given)


def test_parquet():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], "UInt8"),
            "price": [Decimal("1.5"), Decimal(2), Decimal(4)],
            "flag": [True, False, True],
            "town": ["w", None, "x"],
            "day": pd.date_range("2026", periods=3),
        },
        index=[5, 3, 9],
    )
    table = read(frame.to_parquet(), truth="town")
    np.testing.assert_array_equal(table.values, [[1, 1.5, 1], [np.nan, 2, 0], [3, 4, 1]])
    assert sorted(table.ignored.values()) == ["dates", "row index"]
    assert table.truth.tolist() == ["w", "", "x"]
    assert read(pd.DataFrame(X, dtype="f4").to_parquet()).values.dtype == "f4"


def test_parquet_embeddings_are_spread_over_columns():
    frame = pd.DataFrame({"text": list("wxyz"), "e": [*X.astype("f4")[:3], None]})
    table = read(frame.assign(ragged=[[1.0], [], [2.0], [3.0]]).to_parquet())
    np.testing.assert_array_equal(table.values[:3], X.astype("f4")[:3])
    assert np.isnan(table.values[3]).all()
    assert (table.columns[:2], table.ignored) == (
        ("e_1", "e_2"),
        {"text": "text", "ragged": "lists"},
    )


def test_a_late_embedding_of_another_length(monkeypatch):
    monkeypatch.setattr(typed_reader, "BLOCK_CELLS", 100)
    with pytest.raises(DataError, match="not all lists have 2"):
        read(pd.DataFrame({"e": [[0.5, 1.5]] * 1500 + [[1.0, 2.0, 3.0]]}).to_parquet())


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_a_workbook_with_a_cover_a_title_and_totals():
    day = datetime.date(2026, 1, 2)
    rows = [["w\nw", day, 1.234, 2], ["x", day, "3.5", "#DIV/0!"], ["y", day, 5, 6]]
    table = read(workbook(["Survey"], [], ["n", "day", "a", "b"], *rows, ["Total", None, 9.734, 8]))
    np.testing.assert_array_equal(table.values, [[1.234, 2], [3.5, np.nan], [5, 6]])
    assert table.ignored == {"n": "text", "day": "dates"}
    assert "'Data'" in table.notes[0]


def test_the_fullest_sheet_unless_one_is_named():
    book, file = (
        openpyxl.load_workbook(io.BytesIO(workbook(["a", "b"], *X[:, :2].tolist()))),
        io.BytesIO(),
    )
    for row in ["Version", 2], ["Year", 7]:
        book.worksheets[0].append(row)
    book.save(file)
    table = read(file.getvalue())
    assert (table.columns, "--sheet" in table.notes[0]) == (("a", "b"), True)
    assert read(file.getvalue(), sheet="SHEET").values.tolist() == [[2], [7]]
    for content in file.getvalue(), "a\n1\n":
        with pytest.raises(UsageError, match="--sheet"):
            read(content, sheet="nope")


@pytest.mark.parametrize(("cell", "is_noted"), [("=A2*2", True), (None, False)])
def test_formulas_without_values_are_noted(cell, is_noted):
    table = read(workbook(["a", "b"], [1, cell], [5, cell]))
    assert ("Formulas" in " ".join(table.notes)) == is_noted


def with_formulas(result, total_only=False):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Cover")
        sheet = book.add_worksheet("Data")
        for row, cells in enumerate([["n", "a", "b"], ["w", 1, 7], ["x", 5, 3], ["Total", 6, 10]]):
            sheet.write_row(row, 0, cells)
            if row == 3 or (row and not total_only):
                sheet.write_formula(row, 2, f"=B{row + 1}*2", None, result)
    return file.getvalue()


def test_formulas_that_were_never_calculated_are_no_zeros():
    with pytest.raises(DataError, match="line 2, column 'b': the formula was never calculated"):
        read(with_formulas(0))
    assert read(with_formulas(0), exclude=("n",)).columns == ("a",)
    assert read(with_formulas(0, total_only=True)).values.tolist() == [[1, 7], [5, 3]]
    assert read(with_formulas(4)).values.tolist() == [[1, 4], [5, 4]]


def test_npy_with_a_subarray_or_many_fields():
    records = np.array(
        [(b"w", [1.5, 2], 3), (b"x", [4, 5], 7)], [("n", "S1"), ("e", ">f4", 2), ("a", "i2")]
    )
    table = read(npy_bytes(records))
    assert (table.columns, table.values.tolist()) == (("e_1", "e_2", "a"), [[1.5, 2, 3], [4, 5, 7]])
    wide = np.ones(3, [(f"measurement_{n}", "f8") for n in range(500)])
    assert read(npy_bytes(wide)).values.shape == (3, 500)


def test_a_compressed_npy_file_leaves_no_copy():
    with source_of(gzip.compress(npy_bytes(X * 0.5))) as source:
        values = read_table(source).values
    assert (values.tolist(), source.path.exists()) == ((X * 0.5).tolist(), False)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (pickle.dumps([[1, 2]]), "pickle"),
        (b"SQLite format 3\0", "SQLite"),
        (b"$FL2@(#) IBM SPSS", "SPSS"),
        (gzip.compress(b"X\n\0\0\0\3"), "R data"),
        ("<html>\n<td>1</td> 2\n", "HTML"),
    ],
    ids=range(5),
)
def test_other_formats_are_refused_by_name(content, name):
    with pytest.raises(DataError, match=f"{name}.*CSV or Parquet"):
        read(content)


@pytest.mark.parametrize("opener", ["numpy.load", "pyarrow.parquet.ParquetFile"])
def test_too_many_open_files_is_no_damage(opener, monkeypatch):
    content = npy_bytes(X) if "numpy" in opener else pd.DataFrame(X).to_parquet()
    monkeypatch.setattr(opener, Mock(side_effect=OSError(errno.EMFILE, "Too many open files")))
    with pytest.raises(OSError, match="Too many"):
        read(content)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(DataError, match=r"install 'kseed\[excel\]'"):
        read(workbook([1, 2]))


def test_affinity_matrices():
    W = np.add.outer(np.arange(12), np.arange(12) ** 2)
    packed = io.BytesIO()
    sparse.save_npz(packed, sparse.coo_array(W))
    names = [f"n{i}" for i in range(12)]
    forms = [
        npy_bytes(W),
        packed.getvalue(),
        pd.DataFrame(W).to_csv(),
        pd.DataFrame(W).to_csv(index=False, header=False),
        pd.DataFrame(W, names, names).to_csv(),
    ]
    for content in forms:
        with source_of(content) as source:
            np.testing.assert_array_equal(sparse.csr_array(read_graph(source).values).toarray(), W)
