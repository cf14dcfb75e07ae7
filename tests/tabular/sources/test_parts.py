"""Folders and globs as other programs leave them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kseed.runtime.errors import DataError
from kseed.tabular.options import AUTOMATIC
from kseed.tabular.readers.formats import open_reader
from kseed.tabular.sources.parts import find_parts, open_input

FRAME = pd.DataFrame({"a": [1.5, 2.5, 3.5], "shop": ["north pier", "south", "south"]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t").mkdir()


def read(name, numeric, text):
    with open_input(name, find_parts(name)) as source:
        reader = open_reader(source, AUTOMATIC)
        values, texts = reader.whole(numeric, text)
        return reader.heading, values, [column.cells().tolist() for column in texts]


@pytest.mark.parametrize("name", ["t", "t/*/*.parquet"])
@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_with_a_log_is_refused(name, log, kind):
    FRAME.to_parquet("t", partition_cols=["shop"])
    Path("t", log).parent.mkdir()
    Path("t", log).write_text("{}")
    with pytest.raises(DataError, match=kind):
        find_parts(name)


def test_partition_columns_come_back_as_categories():
    FRAME.to_parquet("t", partition_cols=["shop"])
    heading, values, texts = read("t", [0], [1])
    assert (heading.names, heading.not_numeric) == (("a", "shop"), {1: "categories"})
    assert (values.ravel().tolist(), texts) == (FRAME.a.tolist(), [FRAME.shop.tolist()])


def test_partitions_of_text_are_noted():
    Path("t/year=2026").mkdir()
    FRAME.to_csv("t/year=2026/0.csv", index=False)
    assert "'year'" in read("t", [0], [])[0].notes[-1]


def test_metadata_is_no_part():
    for name in "_metadata", "_SUCCESS", "about.json", "0.csv":
        Path("t", name).touch()
    assert [Path(part).name for part in find_parts("t/*")] == ["0.csv", "about.json"]
    assert [Path(part).name for part in find_parts("t")] == ["0.csv"]


def test_a_later_part_tells_what_a_blank_column_holds():
    pd.DataFrame({"a": [None], "shop": [None]}).to_parquet("t/0.parquet")
    FRAME.to_parquet("t/1.parquet")
    heading, values, texts = read("t", [0], [1])
    assert (heading.not_numeric, texts) == ({1: "text"}, [["", *FRAME.shop]])
    np.testing.assert_array_equal(values.ravel(), [np.nan, *FRAME.a])


def test_no_part_is_dropped_without_a_word():
    for name in "000000_0", "1.parq", "2.parquet", "2.parquet.bak":
        FRAME.to_parquet(Path("t", name))
    Path("t/README").write_text("Sales")
    FRAME.to_csv("t/part-00000")
    heading, values, _ = read("t", [0], [])
    assert len(values) == 3 * len(FRAME)
    assert "'2.parquet.bak', 'part-00000' in" in heading.notes[0]
