"""Delimited text, record by record. A large file's regular chunks go through Arrow instead."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ...kinds.cells import parse_numbers
from ...runtime.arrays import Floats
from ...runtime.errors import DataError
from ...runtime.progress import announce
from ..columns.finder import listing
from ..text.decimal_mark import choose_decimal
from ..text.file import Chunk, TextFile, encode, readable
from ..text.footer import ends_in_sums
from ..text.layout import Layout, Suspect
from ..text.records import GAPS, SPACES, Record, split_records
from ..texts import Texts
from .reader import Heading, LazyRows, ParsedRows, stack

# Measured: importing Arrow takes as long as this many cells do in records, where each record
# costs as much again as 20 cells.
LARGE_CELLS, _RECORD_CELLS = 200_000, 20
_WIDEST_FOR_ARROW = 5000  # measured: beyond, a chunk has too few rows to repay each column's cost
_CELLS_AT_ONCE = 512  # one formatted number slows the parsing of all that go with it


class TextReader:
    def __init__(self, file: TextFile, layout: Layout) -> None:
        self.file = file
        self.layout = layout
        self._skipped: dict[int, list[str]] = {}  # the lines that are no rows, by chunk
        if layout.suspect:
            self._drop_if_sums(layout.suspect)

    @cached_property
    def decimal(self) -> str:
        """The file's decimal mark. Below only whole numbers, the first fraction settles it."""
        layout = self.layout
        if layout.decimal:
            return layout.decimal
        numeric = [c for c in range(layout.width) if c not in layout.heading.not_numeric]
        marked = (chunk for chunk in self.chunks() if b"." in chunk.data or b"," in chunk.data)
        for chunk, whole_numbers in self._by_arrow(marked, None, numeric, ()) if numeric else ():
            if whole_numbers is None:
                rows = self._rows(chunk)
                columns = ([row.cells[column] for row in rows] for column in numeric)
                if mark := choose_decimal(columns, layout.delimiter, self.file.name):
                    return mark
        return "."

    @property
    def heading(self) -> Heading:
        """Its notes cover the lines that have been read so far."""
        heading = self.layout.heading
        lines = list(chain.from_iterable(self._skipped.values()))
        if not lines:
            return heading
        count = "1 line" if len(lines) == 1 else f"{len(lines):,} lines"
        shown = listing(list(dict.fromkeys(lines)), 3)
        note = f"Skipped {count} between the rows as no data: {shown}."
        return replace(heading, notes=(*heading.notes, note))

    @property
    def expected_rows(self) -> int:
        return self.layout.expected_rows

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[ParsedRows]:
        decimal = self.decimal if numeric else "."
        for chunk, block in self._by_arrow(self.chunks(), decimal, numeric, text):
            yield self._by_records(chunk, numeric, text) if block is None else block

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        def announced() -> Iterator[ParsedRows]:
            done = 0
            for block in self.blocks(numeric, text):
                done += len(block.values)
                announce("Reading", done, max(done, self.layout.expected_rows))
                yield block

        return stack(announced(), len(numeric), self.layout.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        for chunk in self.chunks():
            records = self._rows(chunk)
            if row < len(records):
                return self._line(chunk, records[row]), records[row].cells[column]
            row -= len(records)
        raise DataError(f"{self.file.name} changed while it was read. Try again.")

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        layout = self.layout

        def cells(lines: list[str]) -> list[list[str]]:
            return [record.cells for record in split_records("\n".join(lines), layout.delimiter)]

        for chunk in map(self.file.convertible, self.chunks()):
            lines = None if layout.delimiter in (SPACES, GAPS) else layout.plain_rows(chunk.text)
            if lines:
                yield LazyRows(lines, cells)
            else:
                yield [record.cells[: layout.width] for record in self._rows(chunk)]

    def chunks(self) -> Iterator[Chunk]:
        layout = self.layout
        return self.file.chunks(layout.start, layout.end, layout.delimiter, layout.width)

    def records(self, chunk: Chunk) -> list[Record]:
        return list(split_records(chunk.text, self.layout.delimiter))

    def _drop_if_sums(self, last: Suspect) -> None:
        layout = self.layout
        if ends_in_sums(block.values for block in self.blocks(last.columns, ())):
            notes = (*layout.heading.notes, f"Skipped a last row of sums: {last.text[:40]!r}.")
            self.layout = replace(
                layout, heading=replace(layout.heading, notes=notes), end=last.end
            )
        self._skipped.clear()

    def _by_arrow(
        self,
        chunks: Iterator[Chunk],
        decimal: str | None,
        numeric: Sequence[int],
        text: Sequence[int],
    ) -> Iterator[tuple[Chunk, ParsedRows | None]]:
        """Each chunk, with its block where Arrow can parse it and is worth its import."""
        layout = self.layout
        is_small = layout.expected_rows * (layout.width + _RECORD_CELLS) < LARGE_CELLS
        if is_small or layout.width > _WIDEST_FOR_ARROW or layout.delimiter == GAPS:
            return ((chunk, None) for chunk in chunks)
        from ..text.arrow import ChunkParser, parse_ahead

        return parse_ahead(ChunkParser(layout, decimal, numeric, text).parse, chunks)

    def _by_records(self, chunk: Chunk, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        rows = [record.cells for record in self._rows(chunk)]
        if len(rows) < len(numeric):  # in a wide table, going down the columns misses the cache
            cells = [row[column] for row in rows for column in numeric]
            values = self._numbers(cells).reshape(len(rows), len(numeric))
        else:
            cells = [row[column] for column in numeric for row in rows]
            values = self._numbers(cells).reshape(len(numeric), len(rows)).T.copy()
        texts = [Texts.of(row[column] for row in rows) for column in text]
        return ParsedRows(values, [Texts(t.codes, list(map(readable, t.spellings))) for t in texts])

    def _numbers(self, cells: list[str]) -> Floats:
        values = np.empty(len(cells))
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            some = slice(start, start + _CELLS_AT_ONCE)
            values[some] = parse_numbers(cells[some], self.decimal, self.layout.marks)
        return values

    def _rows(self, chunk: Chunk) -> list[Record]:
        """The chunk's data rows, each with a cell for every column."""
        layout, width = self.layout, self.layout.width
        rows, skipped = [], []
        for record in self.records(chunk):
            if layout.is_row(record):
                rows.append(record)
            else:
                skipped.append(record.text.strip(" \r\n"))
        self._skipped[chunk.offset] = list(filter(None, skipped))
        for row in rows:
            count = len(row.cells)
            if count == width:
                continue
            if row.length > width or (count < layout.fewest_cells and not row.is_empty):
                fields = "1 field" if count == 1 else f"{count} fields"
                raise DataError(
                    f"{self.file.name}, {self._line(chunk, row)}: the row has {fields}, but the "
                    f"table has {width}. Correct the row, or give the right --delimiter."
                )
            row.cells.extend([""] * (width - count))
        return rows

    def _line(self, chunk: Chunk, record: Record) -> str:
        return f"line {self.file.line_at(chunk.offset + len(encode(chunk.text[: record.start])))}"
