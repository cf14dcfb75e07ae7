"""Delimited text. The rules are here; a large file's regular chunks take a faster way round."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ..geometry.arrays import Matrix
from ..geometry.errors import DataError
from ..geometry.progress import announce
from ..geometry.threads import row_blocks
from .cells import is_number, parse_numbers
from .columns import listing
from .dialect import choose_decimal
from .footer import ends_in_sums
from .layout import Layout, Suspect, find_layout
from .options import ReadOptions
from .records import GAPS, Record, regular_lines, split_records
from .sheet import Block, Heading, stack
from .source import Source
from .text_file import Chunk, TextFile, as_text, encode

LARGE_CELLS = 3_000_000  # from here on, loading the compiled parser pays


class TextSheet:
    def __init__(self, file: TextFile, layout: Layout) -> None:
        self.file = file
        self.layout = layout
        self.decimal = layout.decimal  # after only whole numbers, the first fraction settles it
        self._skipped: dict[int, list[str]] = {}  # the lines that are no rows, by chunk
        if last := layout.suspect:
            self._drop_if_sums(last)

    @property
    def heading(self) -> Heading:
        """Its notes cover the lines that have been read so far."""
        heading = self.layout.heading
        if not (lines := list(chain.from_iterable(self._skipped.values()))):
            return heading
        note = (
            f"Skipped {len(lines):,} line{'s' * (len(lines) > 1)} between the rows as no data: "
            f"{listing(list(dict.fromkeys(lines)), 3)}."
        )
        return replace(heading, notes=(*heading.notes, note))

    @property
    def expected_rows(self) -> int:
        return self.layout.expected_rows

    def blocks(self, numeric: Sequence[int], label: int | None) -> Iterator[Block]:
        header = self.layout.header
        # Where it comes again, a header such as land,2019,2020 would pass for a row.
        again = encode(header.text) if header and any(map(is_number, header.cells)) else None
        for chunk, block in self._shortcuts(numeric, label):
            if block is None or _lacks_numbers(block.values) or (again and again in chunk.data):
                rows = [record.cells for record in self._rows(chunk)]
                columns = list(zip(*rows, strict=False)) or [()] * self.layout.width
                block = self._parse(columns, numeric, label)
            yield block

    def whole(self, numeric: Sequence[int], label: int | None) -> Block:
        def announced() -> Iterator[Block]:
            done = 0
            for block in self.blocks(numeric, label):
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
        for chunk in self.chunks():
            self.file.check_encoding(chunk)
            yield [record.cells[: self.layout.width] for record in self._rows(chunk)]

    def chunks(self) -> Iterator[Chunk]:
        return self.file.chunks(self.layout.start, self.layout.end, self.layout.delimiter)

    def records(self, chunk: Chunk) -> list[Record]:
        return list(split_records(chunk.text, self.layout.delimiter))

    def _drop_if_sums(self, last: Suspect) -> None:
        layout = self.layout
        if ends_in_sums(block.values for block in self.blocks(last.columns, None)):
            notes = (*layout.heading.notes, f"Skipped a last row of sums: {last.text[:40]!r}.")
            self.layout = replace(
                layout, heading=replace(layout.heading, notes=notes), end=last.end
            )
        self._skipped.clear()
        self.decimal = layout.decimal

    def _rows(self, chunk: Chunk) -> list[Record]:
        """The chunk's data rows, each with a cell for every column."""
        layout, width = self.layout, self.layout.width
        rows: list[Record] = []
        others: list[Record] = []
        for record in self.records(chunk):
            (rows if layout.is_row(record) else others).append(record)
        self._skipped[chunk.offset] = [line for r in others if (line := r.text.strip(" \r\n"))]
        for row in rows:
            if (count := len(row.cells)) == width:
                continue
            if row.length > width or (count < layout.fewest_cells and not row.is_empty):
                raise DataError(
                    f"{self.file.name}, {self._line(chunk, row)}: the row has {count} "
                    f"field{'s' * (count != 1)}, but the table has {width}. "
                    "Correct the row, or give the right --delimiter."
                )
            row.cells.extend([""] * (width - count))
        return rows

    def _shortcuts(
        self, numeric: Sequence[int], label: int | None
    ) -> Iterator[tuple[Chunk, Block | None]]:
        """Each chunk, with its block if it can be parsed without a look at each row."""
        layout = self.layout
        if layout.expected_rows * (layout.width + 1) >= LARGE_CELLS and layout.delimiter != GAPS:
            from .fast_text import ChunkParser, parse_ahead

            parser = ChunkParser(layout, numeric, label)
            yield from parse_ahead(lambda data: parser.parse(data, self.decimal), self.chunks())
            return
        for chunk in self.chunks():
            if not (lines := regular_lines(chunk.text, layout.delimiter, layout.width)):
                yield chunk, None
            elif label is None and (values := self._bare_numbers(lines, numeric)) is not None:
                yield chunk, Block(values)
            else:
                cells = layout.delimiter.join(lines).split(layout.delimiter)
                columns = [cells[column :: layout.width] for column in range(layout.width)]
                yield chunk, self._parse(columns, numeric, label)

    def _bare_numbers(self, lines: list[str], numeric: Sequence[int]) -> Matrix | None:
        """The values by NumPy's parser, if every cell is a finite number with a decimal point."""
        if self.decimal != "." or "" in lines:
            return None
        try:
            values = np.loadtxt(lines, delimiter=self.layout.delimiter, usecols=numeric, ndmin=2)
        except ValueError:
            return None
        return values if len(values) == len(lines) and np.isfinite(values).all() else None

    def _parse(
        self, columns: Sequence[Sequence[str]], numeric: Sequence[int], label: int | None
    ) -> Block:
        wanted = [columns[column] for column in numeric]
        self.decimal = self.decimal or choose_decimal(wanted, self.layout.delimiter, self.file.name)
        values = np.empty((len(wanted), len(wanted[0])))
        for group in row_blocks(len(wanted), len(wanted[0]), 2048):  # short columns go together
            cells = list(chain.from_iterable(wanted[group]))
            values[group] = parse_numbers(cells, self.decimal or ".").reshape(values[group].shape)
        labels = () if label is None else columns[label]
        return Block(values.T.copy(), [encode(cell).decode(errors="replace") for cell in labels])

    def _line(self, chunk: Chunk, record: Record) -> str:
        return f"line {self.file.line_at(chunk.offset + len(encode(chunk.text[: record.start])))}"


def _lacks_numbers(values: Matrix) -> bool:
    """Whether a row has no number at all, and so may be an empty row or the header again."""
    return not np.isfinite(values[~np.isfinite(values[:, 0])]).any(axis=1).all()


def open_text(source: Source, options: ReadOptions) -> TextSheet:
    file = as_text(source, options.encoding)
    return TextSheet(file, find_layout(file, options))
