"""The user's table as a workbook."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

from ...runtime.errors import DataError
from ..readers.workbook import excel_library
from ..sources.source import NO_ROOM, no_temporary_room
from ..text.file import readable

# The limits of Excel.
MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_FIRST_YEAR = 1900  # Excel counts days from its start


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > _MOST_COLUMNS:
        raise _too_large(f"{MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")


def write_workbook(file: BinaryIO, rows: Iterable[Sequence[Any]]) -> None:
    """Rows of typed cells as one worksheet. Text is written as text, never as a formula."""
    import io
    import tempfile

    xlsxwriter = excel_library("xlsxwriter")
    packed = io.BytesIO()  # a zip file is written out of order, which a pipe does not allow
    with (
        _temporary_room(xlsxwriter),
        tempfile.TemporaryDirectory(prefix="kseed-", ignore_cleanup_errors=True) as scratch,
    ):
        settings = {
            "constant_memory": True,
            "tmpdir": scratch,
            "remove_timezone": True,
            "use_zip64": True,  # it takes effect only for a sheet of over 2 GiB
        }
        with xlsxwriter.Workbook(packed, settings) as book:
            sheet = book.add_worksheet()
            styles = {kind: book.add_format({"num_format": code}) for kind, code in _DATES.items()}
            for row, cells in enumerate(rows):
                check_size(row + 1, len(cells))
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell, styles)
    file.write(packed.getbuffer())


@contextmanager
def _temporary_room(xlsxwriter: Any) -> Iterator[None]:
    """The sheet is drafted in the temporary folder, whose disk may not be the output's."""
    try:
        yield
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        cause = error if isinstance(error, OSError) else error.args[0]
        if cause.errno in NO_ROOM:
            raise no_temporary_room("a draft of the workbook", cause) from error
        raise cause from None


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
    elif _is_exact_number(cell):
        sheet.write_number(row, column, float(cell))
    elif _is_in_calendar(cell):
        sheet.write_datetime(row, column, cell, styles.get(type(cell).__name__, styles["datetime"]))
    else:
        _write_text(sheet, row, column, readable(str(cell)))


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _MOST_CHARACTERS:
        raise _too_large(f"{_MOST_CHARACTERS:,} characters in a cell")
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take it for XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _is_exact_number(cell: Any) -> bool:
    """A workbook keeps 15 digits, so a longer ID or amount is safer as text."""
    if isinstance(cell, Decimal):
        return cell.is_finite() and Decimal(f"{float(cell):.15g}") == cell
    return (
        math.isfinite(cell)
        if isinstance(cell, float)
        else isinstance(cell, int) and abs(cell) < 1e15
    )


def _is_in_calendar(cell: Any) -> bool:
    """A workbook counts days from 1900, and shows a negative count as ####."""
    if isinstance(cell, date):
        return cell.year >= _FIRST_YEAR
    return cell >= timedelta(0) if isinstance(cell, timedelta) else isinstance(cell, time)


def _too_large(limit: str) -> DataError:
    return DataError(f"A workbook holds at most {limit}. Give --out a .csv or .parquet path.")
