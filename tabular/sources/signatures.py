"""The content names the format, since a pipe has no extension and extensions lie."""

import codecs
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
    "feather": rb"ARROW1\0\0|\xff\xff\xff\xff",  # a file, or the marker that opens a stream
}
# Formats that are refused by name: how each starts, and the way out.
UNREAD = {
    "an SPSS file": (rb"\$FL[23]@", "from SPSS or with pandas.read_spss"),
    "a Stata file": (
        rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0",
        "from Stata or with pandas.read_stata",
    ),
    "a SAS file": (
        rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
        "from SAS or with pandas.read_sas",
    ),
    "a MATLAB file": (rb"MATLAB \d\.\d MAT-file", "with writematrix or scipy.io.loadmat"),
    "an R data file": (rb"RD[AX]\d\n|X\n\0\0\0", "with write.csv in R"),
    "an HDF5 file": (rb"\x89HDF\r\n", "with h5py or pandas.read_hdf"),
    "a Python pickle": (rb"\x80[\x02-\x05]", "from the program that wrote it"),
    "an SQLite database": (rb"SQLite format 3\0", "with sqlite3 -header -csv"),
    "an ORC file": (rb"ORC[\0-\x08\x11-\x1f]|ORC\n[\0-\x08]", "with pandas.read_orc"),
    "an Avro file": (rb"Obj\x01", "from the program that wrote it"),
    "a PDF file": (rb"%PDF-\d", "from the program that wrote it"),
    "XML or HTML": (
        rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)[\s>]",
        "from a spreadsheet program or with pandas",
    ),
}
_SIGNATURES |= {name: start for name, (start, _) in UNREAD.items()}
_STRING = rb'"(?:[^"\\]|\\.)*+"'
_VALUE = rb"(?:%s|-?\d[-+.\deE]*+|null|true|false|NaN)\s*+" % _STRING
_JSON_STARTS = (
    rb"(?:\[\s*)?\{\s*%s\s*:" % _STRING,  # a record, or a list of them
    rb"\[\s*(?:\]\s*\Z|\[\s*%s[,\]])" % _VALUE,  # a list of rows
    rb"\[\s*+(?:%s,\s*+)*+(?:%s\][ \t]*(?:[\r\n]|\Z)|[-+.\deE]*\Z)" % (_VALUE, _VALUE),  # one row
)
_NOTATIONS = {
    "arff": rb"(?i)(?:\s*+%[^\r\n]*+)*+\s*+@relation\s",
    "json": rb"\s*(?:%s)" % b"|".join(_JSON_STARTS),
}
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 16, 20  # bounds on the time that a look at each file takes
# A label or several, then pairs of an index and a value. A row of zeros has no pair.
_LIBSVM_ROW = re.compile(rb"[-+\d.,eE]*+(?:\s+qid:\d+)?((?:\s+\d+:[-+\w.]+)*+)\s*")
_TIMES = re.compile(rb"(?:\s+[012]?\d:[0-5]\d)*\s*")


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    for kind, mark in _SIGNATURES.items():
        if re.match(mark, start):
            return kind
    return "libsvm" if b":" in start and _is_libsvm(start) else "text"


def notation_of(path: Path) -> str | None:
    """Whether text in UTF-8 is "json" or "arff", and not delimited."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES).removeprefix(codecs.BOM_UTF8)
    return next((kind for kind, mark in _NOTATIONS.items() if re.match(mark, start)), None)


def _is_libsvm(start: bytes) -> bool:
    """Most of the first lines decide, so that a damaged one is reported and not read as text."""
    whole = start if len(start) < _SAMPLE_BYTES else start.rpartition(b" ")[0]
    lines = list(filter(None, (line.partition(b"#")[0].rstrip() for line in whole.splitlines())))
    rows = [_LIBSVM_ROW.fullmatch(line) for line in lines[:_SAMPLE_LINES]]
    pairs = [row[1] for row in rows if row]
    return 2 * len(pairs) > len(rows) and not _TIMES.fullmatch(b"".join(pairs))
