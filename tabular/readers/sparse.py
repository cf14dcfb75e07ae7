"""Sparse matrices: SciPy's NPZ, MatrixMarket and libsvm files."""

import math
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.errors import DataError, KseedError, NoRowsError
from .. import limits
from ..sources.source import Source, is_system_fault
from ..text.file import TextFile

SPARSE_FORMATS = ("npz", "mtx", "libsvm")
_NAMES = {"npz": "a SciPy sparse matrix", "mtx": "MatrixMarket", "libsvm": "libsvm"}
_FIXES = {"npz": "Save it again with scipy.sparse.save_npz."}
_DIGITS_AND_SIGNS = bytes.maketrans(b"123456789.+", b"0000000000-")
_PAIRS = re.compile(rb"[^\s:]*+(?:\s+qid:\d+)?((?:\s+\d{1,15}:[^\s:]+)*+)\s*")


def read_sparse(source: Source, width: int = 0, first_index: int | None = None) -> Any:
    """A SciPy CSR array of floats, with sorted, distinct indices and no infinity.

    A libsvm file states neither its width nor whether it counts from 0 or 1. Give both to make it
    match an earlier file.
    """
    from scipy import sparse

    try:
        if source.format == "libsvm":
            stored = _libsvm(source, width, first_index)
        else:
            stored = _npz(source) if source.format == "npz" else _matrix_market(source)
        if stored.dtype.kind not in "biuf":
            raise DataError(f"The values of {source.name} are {stored.dtype}. Save real numbers.")
        dtype = np.float32 if stored.dtype == np.float32 else np.float64
        matrix = sparse.csr_array(stored.astype(dtype, copy=False))
    except Exception as error:  # zip, NumPy and SciPy each have their own
        if isinstance(error, KseedError) or is_system_fault(error):
            raise
        cause = str(error).strip().rstrip(".")[:120]
        cause = "it holds pickled objects, which could run code" if "pickle" in cause else cause
        fix = _FIXES.get(source.format, "Correct it, or save it again.")
        raise DataError(
            f"Cannot read {source.name} as {_NAMES[source.format]}: {cause}. {fix}"
        ) from error
    matrix.sum_duplicates()
    infinite = np.flatnonzero(np.isinf(matrix.data))
    if len(infinite):
        row = np.searchsorted(matrix.indptr, infinite[0], "right")
        raise DataError(f"{source.name}, row {row}: a value is infinite. Correct it.")
    return matrix


def first_index_of(source: Source) -> int:
    """What a libsvm file calls its first column: 0 if that occurs, else the format's own 1."""
    return int(not any(re.search(rb"\s0+:", line) for lines in _lines(source) for line in lines))


def _check_shape(name: str, shape: tuple[int, ...], entries: int) -> None:
    if len(shape) != 2 or min(shape) < 0:
        raise DataError(f"The shape of {name} is {shape}, but clustering needs rows and columns.")
    if not min(shape):
        raise NoRowsError(f"There is no data in {name}: its shape is {shape}.")
    if shape[1] > limits.SPARSE_COLUMNS or shape[0] - entries > limits.SPARSE_EMPTY_ROWS:
        raise DataError(
            f"{name} declares {shape[0]:,} rows and {shape[1]:,} columns. The limits are "
            f"{limits.SPARSE_COLUMNS:,} columns and {limits.SPARSE_EMPTY_ROWS:,} empty rows. "
            "Remove the empty rows and columns."
        )


def _npz(source: Source) -> Any:
    from scipy import sparse

    with np.load(source.path, allow_pickle=False) as members:
        for member in members.zip.infolist():
            _check_member(members.zip, member)
        entries = members.zip.getinfo("data.npy").file_size  # each takes a byte at least
        _check_shape(source.name, tuple(map(int, members["shape"])), entries)
    stored = sparse.load_npz(source.path)
    if hasattr(stored, "check_format"):  # SciPy itself trusts the stored indices
        stored.check_format()
    return stored


def _check_member(archive: Any, member: Any) -> None:
    """NumPy allocates what an array's header declares before it reads the values."""
    with archive.open(member) as file:
        headers = np.lib.format
        is_first = headers.read_magic(file) == (1, 0)
        read = headers.read_array_header_1_0 if is_first else headers.read_array_header_2_0
        shape, _, dtype = read(file)
    if math.prod(shape) * dtype.itemsize > member.file_size:
        raise ValueError(f"{member.filename} is cut short")


def _matrix_market(source: Source) -> Any:
    from scipy import io

    path = source.path
    if path.suffix in (".gz", ".bz2"):  # SciPy would go by the name, though it is not packed
        raise DataError(f"{source.name} is not compressed. Remove {path.suffix} from its name.")
    rows, columns, entries, _, field, _ = io.mminfo(str(path))
    _check_shape(source.name, (rows, columns), entries)
    if entries > source.size:  # even a symmetric array takes a byte for each of its entries
        raise ValueError(f"it declares {entries:,} values, but has only {source.size:,} bytes")
    _check_numbers(source, whole=field == "integer")
    return io.mmread(str(path), spmatrix=False)


def _check_numbers(source: Source, whole: bool) -> None:
    """SciPy reads as much of a value as it can, so it would take 1.5D+02 or 1.5+02 for 1.5."""
    with source.path.open("rb") as stream:
        start = sum(map(len, takewhile(lambda line: line.lstrip()[:1] in b"%", stream)))
    file = TextFile(source.name, source.path)
    alphabet = b"0123456789+- \t\r\n" if whole else b"0123456789+- \t\r\n.eEaAfFiInN"
    for offset, data in file.chunks(start, file.size, None):
        others = data.translate(None, alphabet)
        at = data.index(others[:1]) if others else data.translate(_DIGITS_AND_SIGNS).find(b"0-")
        if at >= 0:
            form = "15, as the first line declares integers" if whole else "1.5E+02"
            raise ValueError(
                f"line {file.line_at(offset + at)} has a value that is not like {form}"
            )


def _lines(source: Source) -> Iterator[list[bytes]]:
    """Batches of lines, without their comments."""
    file = TextFile(source.name, source.path)
    for chunk in file.chunks(0, file.size, None):
        yield [line.partition(b"#")[0] for line in chunk.data.splitlines()]


def _libsvm(source: Source, width: int, first_index: int | None) -> Any:
    """The only library that reads this format is scikit-learn, which kseed does not need."""
    from scipy import sparse

    counts, batches, done = [0], [], 0
    for lines in _lines(source):
        try:
            batches.append(_pairs(lines, counts))
        except ValueError:
            number = done + next(n for n, line in enumerate(lines, 1) if _is_damaged(line))
            raise ValueError(f"line {number} is not a label and index:value pairs") from None
        done += len(lines)
    indices, values = np.concatenate(batches).T
    first = int(indices.all()) if first_index is None else first_index
    if indices.min() < first:
        raise ValueError("it counts its columns from 0, but the fitted file counted from 1")
    shape = len(counts) - 1, max(width, int(indices.max()) + 1 - first)
    _check_shape(source.name, shape, len(counts))
    index_type = sparse.get_index_dtype(maxval=len(values))
    places = (indices - first).astype(index_type), np.cumsum(counts, dtype=index_type)
    return sparse.csr_array((values.copy(), *places), shape)


def _pairs(lines: list[bytes], counts: list[int]) -> NDArray[np.float64]:
    """The lines' indices and values, in two columns. Each row's number of them joins `counts`."""
    rows = []
    for line in filter(bytes.strip, lines):
        row = _PAIRS.fullmatch(line)
        if not row:
            raise ValueError
        rows.append(row[1])
    counts += (row.count(b":") for row in rows)
    words = b"".join(rows).replace(b":", b" ").split()
    return np.fromiter(map(float, words), np.float64, len(words)).reshape(-1, 2)


def _is_damaged(line: bytes) -> bool:
    try:
        _pairs([line], [])
    except ValueError:
        return True
    return False
