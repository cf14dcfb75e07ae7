"""Reading and writing back small tables, by the plain path or Arrow's."""

import io
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from kseed.tabular.options import ReadOptions
from kseed.tabular.read import read_table
from kseed.tabular.readers import text as text_sheet
from kseed.tabular.readers.formats import open_reader
from kseed.tabular.sources.source import open_source
from kseed.tabular.text import file as text_file
from kseed.tabular.writers.table import write_table


@contextmanager
def source_of(content, name="data.csv"):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_source(str(path)) as source:
            if os.name == "nt" and source.format == "xlsx":  # Wine 8 cannot load its library
                pytest.importorskip("python_calamine", exc_type=ImportError)
            yield source


def read(content, like=None, **options):
    with source_of(content) as source:
        return read_table(source, ReadOptions(**options), like)


def hand_back(content, path="out.csv", name="data.csv", **options):
    """The bytes of `--out`, where each row's cluster is its position."""
    file = io.BytesIO()
    with source_of(content, name) as source:
        rows = len(read_table(source, ReadOptions(**options)).values)
        blocks = [{"cluster": part} for part in np.array_split(np.arange(rows), 3)]
        write_table(file, path, source, ReadOptions(**options), blocks)
    return file.getvalue()


@contextmanager
def as_if_large(chunk_bytes=256):
    """Send even a small file through Arrow's parser, in many chunks."""
    with (
        patch.object(text_sheet, "LARGE_CELLS", 0),
        patch.object(text_file, "CHUNK_BYTES", chunk_bytes),
    ):
        yield


def npy_bytes(array, **settings):
    file = io.BytesIO()
    np.save(file, array, **settings)
    return file.getvalue()


def cells(content, numeric=(), **options):
    """The names, the `numeric` columns' values, and every column as text, row by row."""
    with source_of(content) as source:
        reader = open_reader(source, ReadOptions(**options))
        heading = reader.heading
        values, texts = reader.whole(numeric, range(len(heading.names)))
    rows = [list(row) for row in zip(*(column.cells() for column in texts), strict=True)]
    return list(heading.names) if heading.named else None, values, rows


def workbook_bytes(**sheets):
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()
