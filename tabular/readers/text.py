"""Delimited text. The rules are here; a large file's regular chunks take a faster way round."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ...kinds.cells import is_number, parse_numbers
from ...runtime.arrays import Matrix
from ...runtime.errors import DataError
from ...runtime.progress import announce
from ...runtime.threads import row_blocks
from ..columns.finder import listing
from ..text.dialect import choose_decimal
from ..text.file import Chunk, TextFile, encode, readable
from ..text.footer import ends_in_sums
from ..text.layout import Layout, Suspect
from ..text.records import GAPS, Record, regular_lines, split_records
from ..texts import Texts
from .reader import Block, Heading, stack

LARGE_CELLS = 500_000  # from here on, loading Arrow pays
_WIDEST_FOR_ARROW = 2000  # beyond, a chunk has too few rows to repay Arrow's cost per column


class TextReader:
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

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        header = self.layout.header
        # Where it comes again, a header such as land,2019,2020 would pass for a row.
        again = encode(header.text) if header and any(map(is_number, header.cells)) else None
        for chunk, block in self._shortcuts(numeric, text):
            if (
                block is None
                or self._may_be_no_row(chunk, block)
                or (again and again in chunk.data)
            ):
                rows = [record.cells for record in self._rows(chunk)]
                columns = list(zip(*rows, strict=False)) or [()] * self.layout.width
                block = self._parse(columns, numeric, text)
            yield block

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> Block:
        def announced() -> Iterator[Block]:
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
        for chunk in self.chunks():
            rows = self._rows(self.file.convertible(chunk))
            yield [record.cells[: self.layout.width] for record in rows]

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

    def _may_be_no_row(self, chunk: Chunk, block: Block) -> bool:
        """Whether a row with no number among those read may be empty, or the header again."""
        layout, values = self.layout, block.values
        doubtful = values[~np.isfinite(values[:, :1]).any(axis=1)]
        if np.isfinite(doubtful).any(axis=1).all() or (layout.width == 1 and layout.shape.textual):
            return False
        sign = layout.delimiter.encode()
        filler = b' "\xef\xbb\xbf' + b"\t" * (sign != b"\t")
        lines = set((chunk.data.removesuffix(b"\n") + b"\n").translate(None, filler).splitlines())
        header = encode(layout.delimiter.join(layout.names))
        idle = [sign * (layout.width - 1), header]
        spares = b"", sign * layout.spare_cells
        return any(
            (line + spare).translate(None, filler).partition(b"\n")[0] in lines
            for line in idle
            for spare in spares
        )

    def _shortcuts(
        self, numeric: Sequence[int], text: Sequence[int]
    ) -> Iterator[tuple[Chunk, Block | None]]:
        """Each chunk, with its block if it can be parsed without a look at each row."""
        layout = self.layout
        is_large = layout.expected_rows * (layout.width + 1) >= LARGE_CELLS
        if is_large and layout.width <= _WIDEST_FOR_ARROW and layout.delimiter != GAPS:
            from ..text.arrow import ChunkParser, parse_ahead

            parser = ChunkParser(layout, numeric, text)
            yield from parse_ahead(lambda data: parser.parse(data, self.decimal), self.chunks())
            return
        for chunk in self.chunks():
            if not (lines := regular_lines(chunk.text, layout.delimiter, layout.width)):
                yield chunk, None
            elif (
                numeric and not text and (values := self._bare_numbers(lines, numeric)) is not None
            ):
                yield chunk, Block(values)
            else:
                cells = layout.delimiter.join(lines).split(layout.delimiter)
                columns = [cells[column :: layout.width] for column in range(layout.width)]
                yield chunk, self._parse(columns, numeric, text)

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
        self, columns: Sequence[Sequence[str]], numeric: Sequence[int], text: Sequence[int]
    ) -> Block:
        wanted = [columns[column] for column in numeric]
        self.decimal = self.decimal or choose_decimal(wanted, self.layout.delimiter, self.file.name)
        values = np.empty((len(wanted), len(columns[0])))
        for group in row_blocks(len(wanted), len(columns[0]), 2048):  # short columns go together
            cells = list(chain.from_iterable(wanted[group]))
            values[group] = parse_numbers(cells, self.decimal or ".", self.layout.marks).reshape(
                values[group].shape
            )
        texts = [Texts.of(columns[column]) for column in text]
        return Block(
            values.T.copy(), [Texts(t.codes, list(map(readable, t.spellings))) for t in texts]
        )

    def _line(self, chunk: Chunk, record: Record) -> str:
        return f"line {self.file.line_at(chunk.offset + len(encode(chunk.text[: record.start])))}"
