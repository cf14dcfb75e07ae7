"""Excel workbooks. A worksheet is laid out as freely as text is, so the text rules read it."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, time, timedelta
from importlib import import_module
from itertools import chain
from typing import Any, BinaryIO

from ..geometry.errors import DataError, NoRowsError, UsageError
from .columns import listing
from .layout import Layout, find_layout
from .options import ReadOptions
from .sheet import Heading
from .source import Source, scratch_file
from .text_file import TextFile, encode
from .text_sheet import TextSheet

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_UNSAVED_FORMULA = re.compile(rb'(?<!"str")><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')
_FORMULA_SAMPLE = 1 << 20


def excel_library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise DataError(
            "Workbooks need the excel extra. Install it: pip install 'kseed[excel]'"
        ) from error


class WorkbookSheet(TextSheet):
    """One worksheet, as text with one line per row, that remembers the types of its cells."""

    def __init__(self, file: TextFile, layout: Layout, cells: list[list[Any]]) -> None:
        super().__init__(file, layout)
        self._cells = cells

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        first = self.file.line_at(self.layout.start) - 1
        for chunk in self.chunks():
            records = self.records(chunk)
            typed = zip(records, self._cells[first : first + len(records)], strict=True)
            yield [row[: self.layout.width] for record, row in typed if self.layout.is_row(record)]
            first += len(records)


def open_workbook(source: Source, options: ReadOptions) -> WorkbookSheet:
    """The worksheet that `options` name, or else the fullest visible one with a numeric column."""
    sheets = _worksheets(source, options.sheet)
    for name in sorted(sheets, key=lambda name: -_filled_cells(sheets[name])):
        path = scratch_file(source.cleanup)
        with path.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows([_one_line(cell) for cell in row] for row in sheets[name])
        file = TextFile(source.name, path)
        try:
            layout = find_layout(file, replace(options, delimiter=","))
        except NoRowsError:
            continue
        heading = layout.heading
        if len(heading.not_numeric) < len(heading.names):
            notes = _notes(name, [other for other in sheets if other != name], heading, source)
            return WorkbookSheet(
                file, replace(layout, heading=replace(heading, notes=notes)), sheets[name]
            )
    raise DataError(f"No numeric column is in {source.name}, sheet {listing(list(sheets))}.")


def _worksheets(source: Source, wanted: str | None) -> dict[str, list[list[Any]]]:
    calamine = excel_library("python_calamine")
    try:
        with source.path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        visible = calamine.SheetVisibleEnum.Visible
        names = [about.name for about in book.sheets_metadata if about.visible == visible]
        if wanted is not None:
            names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
            if not names:
                raise UsageError(f"--sheet: no {wanted!r} among {listing(book.sheet_names)}.")
        sheets = {
            n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(skip_empty_area=False)
            for n in names
        }
    except calamine.CalamineError as error:
        raise DataError(f"Cannot read {source.name} as a workbook: {error}.") from error
    for row in chain.from_iterable(sheets.values()):
        row[:] = map(_whole_as_int, row)
    return sheets


def _filled_cells(rows: list[list[Any]]) -> int:
    return sum(len(row) - row.count("") for row in rows)


def _notes(name: str, others: list[str], heading: Heading, source: Source) -> tuple[str, ...]:
    choice = f" --sheet chooses another: {listing(others, 6)}." if others else ""
    notes = (f"Read the sheet {name!r}.{choice}", *heading.notes)
    if heading.unseen and source.format == "xlsx" and _has_unsaved_formulas(source):
        notes += (
            "Formulas without a saved value are read, and written by --out, as empty cells. "
            "Open the workbook in a spreadsheet program and save it.",
        )
    return notes


def _has_unsaved_formulas(source: Source) -> bool:
    """Libraries write formulas without their results, and the reader shows only results."""
    import zipfile

    with zipfile.ZipFile(source.path) as book:
        for name in book.namelist():
            if name.startswith("xl/worksheets/"):
                with book.open(name) as sheet:
                    if _UNSAVED_FORMULA.search(sheet.read(_FORMULA_SAMPLE)):
                        return True
    return False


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
