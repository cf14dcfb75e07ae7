"""Weka's ARFF. SciPy's reader takes no text columns, so pandas reads the rows."""

import re
from dataclasses import replace

import pandas as pd

from ....runtime.errors import DataError, NoRowsError
from ...text.file import TextFile
from .frame import ColumnStore

_ATTRIBUTE = re.compile(
    r"""(?i)\s*@attribute\s+(?:'((?:\\.|[^'])*)'|"([^"]*)"|([^\s{]+))\s*(\{|\w+)"""
)
_NUMERIC = ("numeric", "real", "integer")
_HOLDS = {"{": "categories", "date": "dates"}
_SAMPLE_CHARACTERS = 1 << 20


def read_arff(file: TextFile) -> ColumnStore:
    names, kinds = [], []
    with file.path.open(encoding="utf-8-sig", errors="replace") as text:
        while (line := text.readline()) and not line.strip().lower().startswith("@data"):
            if attribute := _ATTRIBUTE.match(line):
                names.append(attribute[1] or attribute[2] or attribute[3] or "")
                kinds.append(attribute[4].lower())
        start = text.tell()
        sample = re.sub(r"(?m)^\s*%.*", "", text.read(_SAMPLE_CHARACTERS)).strip()
        if sample.startswith("{") or "relational" in kinds:
            raise DataError(f"{file.name} is sparse or relational ARFF. Save it as CSV or libsvm.")
        if not sample:
            raise NoRowsError(f"There are no data rows in {file.name}.")
        text.seek(start)
        quote = re.search(r"""(?m)(?:^|[,\t]) *(['"])""", sample)
        try:
            frame = pd.read_csv(
                text,
                sep="," if "," in sample or "\t" not in sample else "\t",
                header=None,
                dtype={at: str for at, kind in enumerate(kinds) if kind not in _NUMERIC},
                quotechar=quote[1] if quote else "'",
                escapechar="\\",
                comment="%",
                skipinitialspace=True,
                na_values=["?"],
                keep_default_na=False,
                low_memory=False,
            )
        except (ValueError, IndexError) as error:
            raise DataError(f"Cannot read {file.name} as ARFF: {str(error).strip()}.") from error
    if frame.shape[1] != len(names):
        raise DataError(
            f"{file.name} declares {len(names)} attributes, but its rows have {frame.shape[1]} "
            "fields between commas. Correct it, or save it as CSV."
        )
    declared = {at: _HOLDS[kind] for at, kind in enumerate(kinds) if kind in _HOLDS}
    return replace(ColumnStore.of_frame(frame, file.name), fields=names, declared=declared)
