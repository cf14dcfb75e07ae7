"""What an output's extension promises, so that no file holds another format than its name."""

import re
from pathlib import PurePath

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
PARQUET = (".parquet", ".parq", ".pq")
JSON_LINES = (".jsonl", ".ndjson")
GEOJSON = ".geojson"
_TYPED_TABLES = (".xlsx", GEOJSON, *PARQUET, *JSON_LINES)
_PLAIN_TEXT = (
    *(".csv", ".tsv", ".psv", ".tab", ".txt", ".text", ".dat", ".data", ".out", ".log", ".tmp"),
    *(".labels", ".centers"),
)
# The longest in common use have eight characters, as .sas7bdat has. Those of mktemp have ten.
_FORMAT_NAME = re.compile(r"\.(?!\d+$)[a-z\d]{1,8}")


def suffixes(path: str) -> tuple[str, str | None]:
    """The format's suffix, and the module that compresses it."""
    name = PurePath(path.lower())
    compressor = _COMPRESSORS.get(name.suffix)
    return PurePath(name.stem).suffix if compressor else name.suffix, compressor


def names_a_format(suffix: str) -> bool:
    """Whether it promises something other than plain text. Formats are too many to list."""
    return suffix not in _PLAIN_TEXT and _FORMAT_NAME.fullmatch(suffix) is not None


def is_table_format(suffix: str) -> bool:
    """Whether any table can be written under this suffix."""
    return suffix in _TYPED_TABLES or not names_a_format(suffix)


def unpacked_name(name: str) -> str:
    """Without an ending such as .gz or .zip."""
    return re.sub(r"(?i)\.(gz|bz2|xz|zst|zip)$", "", name)
