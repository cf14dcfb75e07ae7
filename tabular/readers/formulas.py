"""Formulas that no spreadsheet program has calculated. The reader shows only stored results."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

_RECALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"([^>]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?'
)
_SAMPLE_BYTES = 1 << 20  # of an unmarked sheet: thousands of cells, and they decide only a note

Places = list[tuple[int, int]]  # rows and columns, from 0


def uncalculated(path: Path, sheet: str) -> tuple[Places, bool]:
    """The formulas that hold a made-up 0, and whether any holds no result at all.

    Libraries store one or the other, and mark the workbook to be calculated when it is opened.
    """
    import zipfile

    with zipfile.ZipFile(path) as book:
        member = _member(book, sheet)
        if not member:
            return [], False
        is_marked = _RECALCULATE.search(book.read("xl/workbook.xml"))
        with book.open(member) as cells:
            formulas = _FORMULA.findall(cells.read(-1 if is_marked else _SAMPLE_BYTES))
    results = {result for _, _, kind, result in formulas if result or b'"str"' not in kind}
    if not is_marked or results - {b"0", b""}:
        return [], b"" in results
    zeros = [(int(row) - 1, _column(letters)) for letters, row, _, result in formulas if result]
    return zeros, b"" in results


def _member(book: Any, sheet: str) -> str | None:
    """The name of a sheet's XML in the archive. Other kinds of workbook have none."""
    from xml.etree.ElementTree import fromstring

    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(book.namelist()):
        return None
    sheets = fromstring(book.read("xl/workbook.xml")).findall(".//{*}sheet")
    ids = [v for s in sheets if s.get("name") == sheet for k, v in s.items() if k.endswith("}id")]
    links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    members = (str(PurePosixPath("/xl", target)).lstrip("/") for target in targets)
    return next((member for member in members if member in book.namelist()), None)


def _column(letters: bytes) -> int:
    return int(sum((code - ord("@")) * 26**at for at, code in enumerate(letters[::-1]))) - 1
