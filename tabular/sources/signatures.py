"""The content names the format, since a pipe has no extension and extensions lie."""

import re
from pathlib import Path

PACKED = ("zip", "gzip", "bz2", "lzma", "zstd")
_SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "parquet": rb"PAR1\x15",
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY&SY",
    "lzma": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "mtx": rb"(?i)%%?MatrixMarket\s",
}
_SAMPLE_BYTES = 1 << 16
_SAMPLE_LINES = 20
# A label or several, then pairs of an index and a value. A row of zeros has no pair.
_LIBSVM_ROW = re.compile(rb"[-+\d.,eE]*+(?:\s+qid:\d+)?((?:\s+\d+:[-+\w.]+)*+)\s*")
_TIMES = re.compile(rb"(?:\s+[012]?\d:[0-5]\d)*\s*")


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    if kind := next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start)), None):
        return kind
    return "libsvm" if b":" in start and _is_libsvm(start) else "text"


def _is_libsvm(start: bytes) -> bool:
    """Most of the first lines decide, so that a damaged one is reported and not read as text."""
    whole = start if len(start) < _SAMPLE_BYTES else start.rpartition(b" ")[0]
    lines = [bare for line in whole.splitlines() if (bare := line.partition(b"#")[0].rstrip())]
    rows = [_LIBSVM_ROW.fullmatch(line) for line in lines[:_SAMPLE_LINES]]
    pairs = [row[1] for row in rows if row]
    return 2 * len(pairs) > len(rows) and not _TIMES.fullmatch(b"".join(pairs))
