"""Labels, centers and embeddings as files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...runtime.arrays import Indices, Matrix
from ...runtime.errors import UsageError
from ...runtime.threads import row_blocks
from .delimited import delimited
from .extensions import names_a_format

_FORMATS = {
    "--labels": (".txt", ".csv"),
    "--centers": (".csv", ".tsv", ".npy"),
    "--embedding": (".csv", ".tsv", ".npy"),
}


def check_array_output(flag: str, path: str) -> None:
    """Refuse, before the work, an extension that would promise another format."""
    if flag not in _FORMATS or Path(path).is_fifo():
        return
    suffix = Path(path).suffix.lower()
    if names_a_format(suffix) and suffix not in _FORMATS[flag]:
        raise UsageError(
            f"{flag} cannot write {suffix}. Give a {' or '.join(_FORMATS[flag])} path, "
            "or use --out for the whole table."
        )


def write_labels(file: BinaryIO, labels: Indices) -> None:
    """One label per line. Each distinct label is spelled once, and its bytes are gathered."""
    top = int(labels.max(initial=0))
    lines = np.array([b"%d\n" % label for label in [*range(top + 1), -1]], dtype="S")
    for block in row_blocks(len(labels), 1):
        file.write(lines.take(labels[block]).tobytes().translate(None, b"\0"))


def write_matrix(file: BinaryIO, path: str, values: Matrix, names: Sequence[str]) -> None:
    """NPY if `path` ends in .npy, else text with a header and every digit that matters."""
    if path.lower().endswith(".npy"):
        write_npy_header(file, values.shape, values.dtype)
        for block in row_blocks(*values.shape):
            file.write(values[block].tobytes())
        return
    delimiter = "\t" if path.lower().endswith(".tsv") else ","
    # Quotes keep names such as 2019 from reading back as data.
    numeric = not any(name[:1].isalpha() for name in names)
    file.write(delimited([names], delimiter, quote_all=numeric))
    for block in row_blocks(*values.shape):
        file.write(delimited(values[block].tolist(), delimiter))


def write_npy_header(file: BinaryIO, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
