"""Excel workbooks. A worksheet is laid out as freely as text is, so the text rules read it."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from itertools import chain
from typing import Any

from ...runtime.errors import DataError, NoRowsError, UsageError
from ..columns.finder import listing
from ..options import ReadOptions
from ..sources.source import Source, scratch_file
from ..text.file import TextFile
from ..text.layout import Layout, find_layout
from .formulas import Places, uncalculated
from .text import TextReader

_CALCULATE = "Open the workbook in a spreadsheet program, recalculate it and save it."
_WORTH_OF_TEXT = 0.2  # a sheet with no numbers is often a cover or a codebook, unless far larger


def excel_library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise DataError(
            "Workbooks need the excel extra. Install it: pip install 'kseed[excel]'"
        ) from error


class WorkbookReader(TextReader):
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


def open_workbook(source: Source, options: ReadOptions) -> WorkbookReader:
    """The worksheet that `options` name, or else the fullest visible one, preferably of numbers."""
    sheets = _worksheets(source, options.sheet)
    sizes = {name: _filled_cells(rows) for name, rows in sheets.items()}
    best: tuple[float, str, TextFile, Layout] | None = None
    for name in sorted(sheets, key=sizes.__getitem__, reverse=True):
        if best and sizes[name] <= best[0]:
            break
        file = _as_text(sheets[name], source)
        with suppress(NoRowsError):
            layout = find_layout(file, replace(options, delimiter=","))
            has_numbers = len(layout.heading.not_numeric) < layout.width
            worth = sizes[name] * (1 if has_numbers else _WORTH_OF_TEXT)
            best = best if best and best[0] >= worth else (worth, name, file, layout)
    if best is None:
        raise NoRowsError(
            f"There are no data rows in {source.name}, sheet {listing(list(sheets))}."
        )
    _, name, file, layout = best
    others = [other for other in sheets if other != name]
    choice = f" --sheet chooses another: {listing(others, 6)}." if others else ""
    notes = (f"Read the sheet {name!r}.{choice}", *layout.heading.notes)
    zeros, has_blanks = uncalculated(source.path, name) if source.format == "xlsx" else ([], False)
    zeros = _among_rows(zeros, file, layout)
    if zeros:
        if not (options.columns or options.exclude):
            raise DataError(
                f"{source.name}, line {zeros[0][0] + 1}, column "
                f"{layout.heading.names[zeros[0][1]]!r}: the formula was never calculated. "
                f"{_CALCULATE} Or leave such columns out with --exclude."
            )
        for row, column in zeros:
            sheets[name][row][column] = ""
        file = _as_text(sheets[name], source)
        layout = find_layout(file, replace(options, delimiter=","))
    if zeros or has_blanks:
        notes += (
            "Formulas without a saved value are read, and written by --out, as empty cells. "
            f"{_CALCULATE}",
        )
    layout = replace(layout, heading=replace(layout.heading, notes=notes))
    return WorkbookReader(file, layout, sheets[name])


def _among_rows(cells: Places, file: TextFile, layout: Layout) -> Places:
    if not cells:
        return []
    rows = range(file.line_at(layout.start) - 1, file.line_at(layout.end) - 1)
    return [(row, column) for row, column in cells if row in rows and column < layout.width]


def _as_text(rows: list[list[Any]], source: Source) -> TextFile:
    path = scratch_file(source.cleanup)
    with path.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows([_one_line(cell) for cell in row] for row in rows)
    return TextFile(source.name, path)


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


def _whole_as_int(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def _one_line(cell: Any) -> Any:
    return " ".join(cell.split()) if type(cell) is str else cell
