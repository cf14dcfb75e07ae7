"""The fast way through a chunk of text. It gives up wherever the rules could read it otherwise.

Nothing here converts through pandas, which pyarrow would take 0.4 s to load.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..geometry.arrays import Floats
from .cells import BLANK_MARKS, parse_numbers
from .layout import Layout
from .records import GAPS, SPACES
from .sheet import Block


class ChunkParser:
    def __init__(self, layout: Layout, numeric: Sequence[int], label: int | None) -> None:
        self._layout = layout
        self._numeric = numeric
        self._label = label
        self._names = [str(column) for column in range(max(layout.usual_cells, layout.width))]
        self._spare = range(layout.width, layout.usual_cells)  # after separators that end a line
        self._textual = {*layout.formatted, *layout.heading.not_numeric, *self._spare, label}
        delimiter = layout.delimiter.encode()
        self._loose_quote = delimiter + b' "'
        self._empty_row = re.compile(
            rb'[\r\n][\s"]*%s[\s"%s]*[\r\n]' % ((re.escape(delimiter),) * 2)
        )

    def parse(self, data: bytes, decimal: str | None) -> Block | None:
        """The chunk's rows, or None if it holds anything irregular."""
        if self._layout.delimiter == GAPS or self._has_odd_lines(data):
            return None
        if self._layout.delimiter == SPACES:
            data = _single_spaced(data)
        with suppress(pa.ArrowInvalid, UnicodeDecodeError):
            batch = self._read(data, decimal)
            values = self._numbers(batch, decimal)
            if values is None or any(any(batch[str(c)].to_pylist()) for c in self._spare):
                return None
            if np.isfinite(values).all() or self._blanks_are_plain(values, data):
                labels = () if self._label is None else batch[str(self._label)].to_pylist()
                return Block(values, labels)
        return None

    def _has_odd_lines(self, data: bytes) -> bool:
        """Comments, and quotes or marks that pyarrow would treat in a way of its own."""
        if data.startswith((b"#", b"\xef\xbb\xbf")):
            return True
        if b"#" in data and (b"\n#" in data or b"\r#" in data):
            return True
        return b'"' in data and (self._layout.delimiter == SPACES or self._loose_quote in data)

    def _read(self, data: bytes, decimal: str | None) -> Any:
        number = pa.float64() if decimal else pa.int64()
        wanted = {*self._numeric, *self._spare, self._label} - {None}
        types = {str(c): pa.string() if c in self._textual else number for c in wanted}
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=self._names),
            csv.ParseOptions(
                delimiter=self._layout.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=self._layout.width > 1,
            ),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=BLANK_MARKS,
                decimal_point=decimal or ".",
            ),
        )
        if not table.num_rows:
            raise pa.ArrowInvalid("no rows")
        return table.combine_chunks().to_batches()[0]

    def _numbers(self, batch: Any, decimal: str | None) -> Floats | None:
        columns = np.empty((len(self._numeric), batch.num_rows))
        for target, column in zip(columns, self._numeric, strict=True):
            cells = batch.column(str(column))
            if column not in self._textual:
                target[:] = arrow_numbers(cells)
                continue
            texts = cells.to_pylist()
            if decimal is None and re.search(r"[.,]\d", " ".join(texts)):
                return None
            target[:] = parse_numbers(texts, decimal or ".")
        return np.ascontiguousarray(columns.T)

    def _blanks_are_plain(self, values: Floats, data: bytes) -> bool:
        """A row with no number at all may be an empty row or the header again."""
        wordy = np.isinf(values[~np.isfinite(values).any(axis=1)])
        if not len(wordy):
            return True
        if self._layout.width == 1:
            return not wordy.any()
        return not wordy.any() and not self._empty_row.search(b"\n" + data + b"\n")


def arrow_numbers(array: Any) -> Any:
    """An Arrow array of integers or floats in NumPy, with NaN for nulls."""
    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    valid, data = array.buffers()
    span = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, f"{kind}{array.type.bit_width // 8}", span.stop)[span]
    if not array.null_count:
        return values
    present = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[span]
    return np.where(present, values, np.nan)


def _single_spaced(data: bytes) -> bytes:
    """`data` with one space between cells and none at either end of a line."""
    codes = np.frombuffer(data.replace(b"\t", b" ") + b"\n", np.uint8)
    is_gap = codes <= ord(" ")
    codes = codes[np.append((codes[:-1] != ord(" ")) | ~is_gap[1:], True)]
    starts_line = np.append(True, codes[:-1] < ord(" "))
    return codes[(codes != ord(" ")) | ~starts_line].tobytes()
