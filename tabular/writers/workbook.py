"""The user's table as a workbook."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from typing import Any, BinaryIO

from ...runtime.errors import DataError
from ..readers.workbook import excel_library
from ..text.file import encode

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767


def write_workbook(file: BinaryIO, rows: Iterable[Sequence[Any]]) -> None:
    """Rows of typed cells as one worksheet. Text is written as text, never as a formula."""
    import io
    import tempfile

    xlsxwriter = excel_library("xlsxwriter")
    packed = io.BytesIO()  # a zip file is written out of order, which a pipe does not allow
    with tempfile.TemporaryDirectory(prefix="kseed-") as scratch:
        settings = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True}
        with _plain_os_errors(xlsxwriter), xlsxwriter.Workbook(packed, settings) as book:
            sheet = book.add_worksheet()
            styles = {kind: book.add_format({"num_format": code}) for kind, code in _DATES.items()}
            for row, cells in enumerate(rows):
                if row >= _MOST_ROWS or len(cells) > _MOST_COLUMNS:
                    raise _too_large(f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell, styles)
    file.write(packed.getbuffer())


@contextmanager
def _plain_os_errors(xlsxwriter: Any) -> Iterator[None]:
    """So that a full disk is reported as it is for any other output."""
    try:
        yield
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


_DATES = {
    "date": "yyyy-mm-dd",
    "datetime": "yyyy-mm-dd hh:mm:ss",
    "time": "hh:mm:ss",
    "timedelta": "[h]:mm:ss",
}


def _write_cell(sheet: Any, row: int, column: int, cell: Any, styles: dict[str, Any]) -> None:
    if cell is None or cell == "" or (isinstance(cell, float) and math.isnan(cell)):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 1e15
    ):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, date | time | timedelta):
        sheet.write_datetime(row, column, cell, styles.get(type(cell).__name__, styles["datetime"]))
    elif len(text := encode(str(cell)).decode(errors="replace")) > _MOST_CHARACTERS:
        raise _too_large(f"{_MOST_CHARACTERS:,} characters in a cell")
    elif text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take it for XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _too_large(limit: str) -> DataError:
    return DataError(f"A workbook holds at most {limit}. Give --out a .csv or .parquet path.")
