"""The fast way through a large text file, by Arrow. An irregular chunk is handed back."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ...kinds.cells import BLANK_MARKS, is_number, parse_numbers
from ...runtime.threads import thread_count
from ..arrow_arrays import Spellings, viewed
from ..readers.reader import ParsedRows
from ..texts import Texts
from .file import BOM, Chunk, encode
from .layout import Layout
from .records import SPACES

_COMMENT = re.compile(rb"[#!](?<![^\r\n].)")  # at the start of a line
_VALID_CSV = re.compile(rb'(?:[^"]++|(?<![^,\r\n])"(?:[^"]++|"")*+"(?![^,\r\n]))*+')
_TEXT = pa.dictionary(pa.int32(), pa.binary())
_VARIED = 0.7  # of the cells are distinct; finding the equal ones then costs more than it saves
_FEWEST_VARIED = 1000  # in a short chunk, any cells may be distinct
_NO_MARK = "\x01"  # a decimal mark that no number has


class ChunkParser:
    """Parses the `numeric` and `text` columns. With no `decimal` mark, only whole numbers pass."""

    def __init__(
        self, layout: Layout, decimal: str | None, numeric: Sequence[int], text: Sequence[int]
    ) -> None:
        self._layout, self._decimal, self._numeric, self._text = layout, decimal, numeric, text
        self._spare = range(layout.width, layout.width + layout.spare_cells)
        self._names = [str(column) for column in range(self._spare.stop)]
        marks = layout.marks
        self._blanks = [*BLANK_MARKS, *marks, *map(str.upper, marks), *map(str.capitalize, marks)]
        sign = re.escape(layout.delimiter.encode())
        # In prose, a space comes before doubled quotes, which open no cell.
        self._padded_quote = re.compile(rb' "(?<![^%s\r\n ] ")(?!"[^%s\r\n"])' % (sign, sign))
        self._empty_row = re.compile(rb'\n(?=[ \t"%s]++(?:\n|\Z))[^%s\n]*+%s' % (sign, sign, sign))
        self._header = _header_pattern(layout)
        self._header_has_numbers = any(map(is_number, layout.names))
        # It gains the columns of formatted numbers, such as $5. That changes only the speed.
        self._as_text = frozenset([*text, *self._spare])
        self._varied = frozenset[int]()  # columns of text that are not worth a dictionary

    def parse(self, data: bytes) -> ParsedRows | None:
        """The chunk's rows, or None if it holds anything irregular."""
        if self._is_irregular(data):
            return None
        if self._layout.delimiter == SPACES:
            data = b"\n".join([b" ".join(line.split()) for line in data.splitlines()])
        batch, as_text = self._read_all(data)
        if batch is None or self._may_have_joined(data, batch.num_rows):
            return None
        block = self._block(batch, as_text)
        if block is None:
            return None
        # A line with a number is not empty, nor the header, unless that has numbers too.
        has_only_rows = not self._header_has_numbers and np.isfinite(block.values).any(axis=1).all()
        return block if has_only_rows or not self._has_other_lines(data) else None

    def _is_irregular(self, data: bytes) -> bool:
        """Whether Arrow would split or keep a line in another way than `split_records` does."""
        delimiter = self._layout.delimiter
        if b'"' in data and (delimiter == SPACES or self._padded_quote.search(data)):
            return True  # Arrow takes a quote after padding for a plain character
        may_lose_blanks = self._layout.width == 1 and delimiter == SPACES
        return may_lose_blanks or data.startswith(BOM) or self._has_comment(data)

    def _has_comment(self, data: bytes) -> bool:
        if self._layout.shape.starts_with_text or not (b"#" in data or b"!" in data):
            return False
        if not _COMMENT.search(data):
            return False
        # The line may lie within a quoted cell. A comment fails to parse, or starts a first cell.
        batch = self._read(data, [0], {0}) if b'"' in data else None
        return batch is None or any(cell[:1] in ("#", "!") for cell in _texts(batch[0]).spellings)

    def _has_other_lines(self, data: bytes) -> bool:
        """Whether there is the header again, or a row of empty cells. Arrow takes both for rows."""
        if self._header and self._header.search(data):
            return True
        return self._empty_row.search(b"\n" + data.replace(b"\r", b"\n")) is not None

    def _may_have_joined(self, data: bytes, rows: int) -> bool:
        """Whether quoted cells hold a whole row's delimiters, as they do after a stray quote."""
        if b'"' not in data:
            return False
        lines = data.count(b"\n" if b"\n" in data else b"\r", 0, len(data) - 1) + 1
        delimiters = data.count(self._layout.delimiter.encode()) if lines > rows else 0
        if delimiters <= rows * (self._spare.stop - 1):
            return False
        return self._layout.delimiter != "," or not _VALID_CSV.fullmatch(data)

    def _read_all(self, data: bytes) -> tuple[Any, frozenset[int]]:
        """A record batch of the wanted columns, and those of them that had to be read as text."""
        columns = list(dict.fromkeys([*self._numeric, *self._text, *self._spare])) or [0]
        as_text = self._as_text
        batch = self._read(data, columns, as_text)
        if batch is not None:
            return batch, as_text
        is_ragged = self._read(data, columns[:1], columns) is None
        if is_ragged or self._has_other_lines(data):
            return None, as_text
        as_text |= {column for column in columns if self._read(data, [column], ()) is None}
        self._as_text = as_text
        return self._read(data, columns, as_text), as_text

    def _read(self, data: bytes, columns: list[int], as_text: Collection[int]) -> Any:
        """A record batch, or None if there are no rows or Arrow finds a fault."""
        number = pa.float64()
        text = dict.fromkeys(as_text, _TEXT) | dict.fromkeys(self._varied, pa.binary())
        types = {self._names[c]: text[c] if c in as_text else number for c in columns}
        try:
            table = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=self._names
                ),
                csv.ParseOptions(
                    delimiter=self._layout.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=self._layout.width > 1,
                ),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=self._blanks,
                    decimal_point=self._decimal or _NO_MARK,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return table.combine_chunks().to_batches()[0] if table.num_rows else None

    def _block(self, batch: Any, as_text: frozenset[int]) -> ParsedRows | None:
        texts = {column: _texts(batch[self._names[column]]) for column in as_text}
        if any(any(texts[column].spellings) for column in self._spare):
            return None
        self._varied |= {
            c
            for c in texts
            if len(texts[c].spellings) > max(_FEWEST_VARIED, _VARIED * batch.num_rows)
        }
        values = np.empty((batch.num_rows, len(self._numeric)))
        parsed = {}
        for at, column in enumerate(self._numeric):
            if column not in texts:
                parsed[at] = self._names[column]
                continue
            codes, spellings = texts[column]
            if self._decimal is None and re.search(r"[.,]", "".join(spellings)):
                return None
            numbers = parse_numbers(spellings, self._decimal or ".", self._layout.marks)
            values[:, at] = numbers[codes]
        if parsed:
            numbers = batch.select(list(parsed.values())).to_tensor(null_to_nan=True)
            values[:, list(parsed)] = numbers
        return ParsedRows(values, [texts[column] for column in self._text])


def _header_pattern(layout: Layout) -> re.Pattern[bytes] | None:
    """The first few names, with any quotes and padding between them."""
    if not any(layout.names) or layout.is_one_text_column:
        return None
    names = islice(filter(None, layout.names), 3)
    between = rb'[ "%s]+' % re.escape(layout.delimiter.encode())
    return re.compile(between.join(re.escape(encode(n.replace('"', '""'))) for n in names))


def _texts(array: Any) -> Texts:
    if array.type != _TEXT:
        return Texts(np.arange(len(array), dtype=np.int32), Spellings(array, _decoded))
    return Texts(viewed(array.indices), Spellings(array.dictionary, _decoded))


def _decoded(cells: Any) -> list[str]:
    try:
        return list(cells.view(pa.string()).to_pylist())
    except UnicodeDecodeError:
        return [cell.decode(errors="replace") for cell in cells.to_pylist()]


def parse_ahead(
    parse: Callable[[bytes], ParsedRows | None], chunks: Iterator[Chunk]
) -> Iterator[tuple[Chunk, ParsedRows | None]]:
    """Each chunk with its result, in order, while threads work on the next few."""
    threads = thread_count()
    waiting: deque[tuple[Chunk, Future[ParsedRows | None]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for ahead in chain([threads], repeat(threads + 3)):  # many callers want the first alone
            for chunk in islice(chunks, ahead - len(waiting)):
                waiting.append((chunk, pool.submit(parse, chunk.data)))
            if not waiting:
                return
            chunk, result = waiting.popleft()
            yield chunk, result.result()
