"""Excel workbooks. A worksheet is laid out as freely as text is, so the text rules read it."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from importlib import import_module
from typing import Any, BinaryIO

from ..geometry.errors import DataError
from .layout import find_layout
from .options import ReadOptions
from .source import Source, scratch_file
from .text_file import TextFile, encode
from .text_sheet import TextSheet

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767


def excel_library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise DataError(
            "Workbooks need the excel extra. Install it: pip install 'kseed[excel]'"
        ) from error


class WorkbookSheet(TextSheet):
    """One worksheet, as text with one line per row, that remembers the types of its cells."""

    def __init__(
        self, file: TextFile, options: ReadOptions, cells: list[list[Any]], note: str
    ) -> None:
        layout = find_layout(file, replace(options, delimiter=","))
        heading = replace(layout.heading, notes=(note, *layout.heading.notes))
        super().__init__(file, replace(layout, heading=heading))
        self._cells = cells

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        first = self.file.line_at(self.layout.start) - 1
        for chunk in self.chunks():
            records = self.records(chunk)
            typed = zip(records, self._cells[first : first + len(records)], strict=True)
            yield [row[: self.layout.width] for record, row in typed if self.layout.is_row(record)]
            first += len(records)


def open_workbook(source: Source, options: ReadOptions) -> WorkbookSheet:
    """The first visible worksheet that holds a table of numbers."""
    failures = []
    for name, cells in _worksheets(source):
        path = scratch_file(source.cleanup)
        with path.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows([_one_line(cell) for cell in row] for row in cells)
        try:
            sheet = WorkbookSheet(
                TextFile(source.name, path), options, cells, f"Read the sheet {name!r}."
            )
        except DataError as error:
            failures.append(error)
            continue
        if len(sheet.heading.not_numeric) < len(sheet.heading.names):
            return sheet
    raise failures[0] if failures else DataError(f"No sheet of {source.name} has a numeric column.")


def _worksheets(source: Source) -> Iterator[tuple[str, list[list[Any]]]]:
    calamine = excel_library("python_calamine")
    try:
        with source.path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible:
                rows = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
                yield about.name, [[_whole_as_int(cell) for cell in row] for row in rows]
    except calamine.CalamineError as error:
        raise DataError(f"Cannot read {source.name} as a workbook: {error}.") from error


def _whole_as_int(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def _one_line(cell: Any) -> Any:
    return " ".join(cell.split()) if type(cell) is str else cell


def write_workbook(file: BinaryIO, rows: Iterable[Sequence[Any]]) -> None:
    """Rows of typed cells as one worksheet. Text is written as text, never as a formula."""
    import io
    import tempfile

    xlsxwriter = excel_library("xlsxwriter")
    packed = io.BytesIO()  # a zip file is written out of order, which a pipe does not allow
    with tempfile.TemporaryDirectory(prefix="kseed-") as scratch:
        settings = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True}
        with xlsxwriter.Workbook(packed, settings) as book:
            sheet = book.add_worksheet()
            styles = {kind: book.add_format({"num_format": code}) for kind, code in _DATES.items()}
            for row, cells in enumerate(rows):
                if row >= _MOST_ROWS or len(cells) > _MOST_COLUMNS:
                    raise _too_large(f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell, styles)
    file.write(packed.getbuffer())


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
