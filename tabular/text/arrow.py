"""The fast way through a large text file, by Arrow. An irregular chunk is handed back."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ...kinds.cells import BLANK_MARKS, parse_numbers
from ...runtime.threads import thread_count
from ..arrow_arrays import viewed
from ..readers.reader import Block, side_by_side
from ..texts import Texts
from .file import Chunk
from .layout import Layout
from .records import SPACES

_COMMENT = re.compile(rb"[#!](?<![^\r\n].)")
_VALID_CSV = re.compile(rb'(?:[^"]++|(?<![^,\r\n])"(?:[^"]++|"")*+"(?![^,\r\n]))*+')
_TEXT = pa.dictionary(pa.int32(), pa.binary())
_NO_MARK = "\x01"  # while the decimal mark is not known, only whole numbers pass


class ChunkParser:
    def __init__(self, layout: Layout, numeric: Sequence[int], text: Sequence[int]) -> None:
        self._layout, self._numeric, self._text = layout, numeric, text
        self._spare = range(layout.width, layout.width + layout.spare_cells)
        marks = layout.marks
        self._blanks = [*BLANK_MARKS, *marks, *map(str.upper, marks), *map(str.capitalize, marks)]
        sign = re.escape(layout.delimiter.encode())
        # In prose, a space comes before doubled quotes, which open no cell.
        self._padded_quote = re.compile(rb' "(?<![^%s\r\n ] ")(?!"[^%s\r\n"])' % (sign, sign))
        self._formatted = set(text)  # these columns are read as text; it changes only the speed

    def parse(self, data: bytes, decimal: str | None) -> Block | None:
        """The chunk's rows, or None if it holds anything irregular."""
        if self._is_irregular(data):
            return None
        if self._layout.delimiter == SPACES:
            data = b"\n".join([b" ".join(line.split()) for line in data.splitlines()])
        columns = [*self._numeric, *self._text, *self._spare] or [0]
        if (cells := self._read(data, decimal, columns, self._formatted)) is None:
            if self._read(data, decimal, columns[:1], set(columns)) is None:
                return None
            self._formatted = self._formatted | {
                c for c in self._numeric if self._read(data, decimal, [c], set()) is None
            }
            cells = self._read(data, decimal, columns, self._formatted)
        return self._block(cells, data, decimal) if cells else None

    def _is_irregular(self, data: bytes) -> bool:
        delimiter = self._layout.delimiter
        if b'"' in data and (delimiter == SPACES or self._padded_quote.search(data)):
            return True  # Arrow takes a quote after padding for a plain character
        is_blank_row = self._layout.width == 1 and delimiter == SPACES  # joining may lose one
        return is_blank_row or data.startswith(b"\xef\xbb\xbf") or self._has_comment(data)

    def _has_comment(self, data: bytes) -> bool:
        if self._layout.shape.starts_with_text or not (b"#" in data or b"!" in data):
            return False
        if not _COMMENT.search(data):
            return False
        # The line may lie within a quoted cell. A comment fails to parse, or starts a first cell.
        cells = self._read(data, None, [0], {0}) if b'"' in data else None
        return not cells or any(cell[:1] in ("#", "!") for cell in _texts(cells[0]).spellings)

    def _read(
        self, data: bytes, decimal: str | None, columns: list[int], as_text: set[int]
    ) -> dict[int, Any] | None:
        types = {str(c): _TEXT if c in as_text or c in self._spare else "f8" for c in columns}
        names = list(map(str, range(self._spare.stop)))
        try:
            table = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                csv.ParseOptions(
                    delimiter=self._layout.delimiter,
                    quote_char='"',
                    double_quote=True,
                    escape_char=False,
                    newlines_in_values=True,
                    ignore_empty_lines=self._layout.width > 1,
                ),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=self._blanks,
                    decimal_point=decimal or _NO_MARK,
                    strings_can_be_null=False,
                    quoted_strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if not table.num_rows:
            return None
        arrays = table.combine_chunks().to_batches()[0]
        return {column: arrays.column(str(column)) for column in columns}

    def _block(self, cells: dict[int, Any], data: bytes, decimal: str | None) -> Block | None:
        texts = {c: _texts(array) for c, array in cells.items() if array.type == _TEXT}
        rows = len(next(iter(cells.values())))
        if any(any(texts[c].spellings) for c in self._spare) or self._may_have_joined(data, rows):
            return None
        numbers = []
        for column in self._numeric:
            if column not in texts:
                numbers.append(viewed(cells[column]))
                continue
            codes, spellings = texts[column]
            if decimal is None and re.search(r"[.,]", "".join(spellings)):
                return None
            numbers.append(parse_numbers(spellings, decimal or ".", self._layout.marks)[codes])
        return Block(side_by_side(numbers, rows, np.dtype(float)), [texts[c] for c in self._text])

    def _may_have_joined(self, data: bytes, rows: int) -> bool:
        """Whether quoted cells hold a whole row's delimiters, as they do after a stray quote."""
        if b'"' not in data:
            return False
        lines = data.count(b"\n" if b"\n" in data else b"\r", 0, len(data) - 1) + 1
        delimiters = data.count(self._layout.delimiter.encode()) if lines > rows else 0
        if delimiters <= rows * (self._spare.stop - 1):
            return False
        return self._layout.delimiter != "," or not _VALID_CSV.fullmatch(data)


def _texts(array: Any) -> Texts:
    try:
        spellings = array.dictionary.view(pa.string()).to_pylist()
    except UnicodeDecodeError:
        spellings = [cell.decode(errors="replace") for cell in array.dictionary.to_pylist()]
    return Texts(viewed(array.indices), spellings)


def parse_ahead(
    parse: Callable[[bytes], Block | None], chunks: Iterator[Chunk]
) -> Iterator[tuple[Chunk, Block | None]]:
    """Each chunk with its result, in order, while threads work on the next few."""
    threads = thread_count()
    waiting: deque[tuple[Chunk, Future[Block | None]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            while len(waiting) < threads + 3 and (chunk := next(chunks, None)):
                waiting.append((chunk, pool.submit(parse, chunk.data)))
            if not waiting:
                return
            chunk, result = waiting.popleft()
            yield chunk, result.result()
