"""Reading and writing back small tables, by the plain path or Arrow's."""

import io
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from kseed.tabular.options import ReadOptions
from kseed.tabular.read import read_table
from kseed.tabular.readers import text as text_sheet
from kseed.tabular.sources.source import open_source
from kseed.tabular.text import file as text_file
from kseed.tabular.writers.table import write_table


@contextmanager
def source_of(content, name="data.csv"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_source(str(path)) as source:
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
