"""The fast way through a large text file. A chunk that needs the full rules is handed back."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ..geometry.threads import thread_count
from .cells import parse_numbers
from .layout import Layout
from .sheet import Block
from .text_file import Chunk, decode
from .text_kernels import IRREGULAR, PADDING, Syntax, parse_rows

_ENDING = b"\n" + bytes(PADDING)
_EMPTY_LINE = re.compile(rb"(?:\A|\n|\r(?!\n))[ \t]*(?:[\r\n]|(?<=[ \t])\Z)")


class ChunkParser:
    def __init__(self, layout: Layout, numeric: Sequence[int], label: int | None) -> None:
        slots = np.full(layout.width, -1)
        slots[list(numeric)] = range(len(numeric))
        self._stride = len(numeric)
        label = -1 if label is None else label
        fewest = max(layout.fewest_cells, max(numeric) + 1, label + 1)
        self._syntax = Syntax(ord(layout.delimiter), -1, fewest, slots, label)

    def parse(self, data: bytes, decimal: str | None) -> Block | None:
        """The chunk's rows, or None if it holds anything irregular."""
        codes = np.frombuffer(data + _ENDING, np.uint8)
        lines = np.count_nonzero(codes == ord("\n"))
        if b"\r" in data:
            lines += np.count_nonzero(codes == ord("\r"))
        flat = np.empty(min(int(lines) * self._stride, len(codes) + self._stride))
        others = np.empty((len(flat) + lines, 3), np.int32)
        syntax = self._syntax._replace(decimal=ord(decimal) if decimal else -1)
        rows, left = parse_rows(codes, syntax, flat, others)
        if rows == IRREGULAR or (len(syntax.slots) == 1 and _EMPTY_LINE.search(data)):
            return None
        if self._may_have_joined_rows(data, rows):
            return None

        places, spans = others[:left, 0], others[:left, 1:]
        cells = [decode(data[start:end]) for start, end in spans[places >= 0].tolist()]
        if decimal is None and re.search(r"[.,]", "".join(cells)):
            return None
        flat[places[places >= 0]] = parse_numbers(cells, decimal or ".")
        values = flat[: rows * self._stride].reshape(rows, self._stride)
        labels = [
            data[start:end].decode(errors="replace") for start, end in spans[places < 0].tolist()
        ]
        if any('"' in label for label in labels):
            return None
        return Block(values, labels)

    def _may_have_joined_rows(self, data: bytes, rows: int) -> bool:
        """Whether quoted cells hold a whole row's delimiters, as they do after a stray quote."""
        delimiter, gaps = self._syntax.delimiter, len(self._syntax.slots) - 1
        if delimiter == ord(",") or b'"' not in data:
            return False
        codes = np.frombuffer(data, np.uint8)
        lines = np.count_nonzero(codes[:-1] == ord("\n" if b"\n" in data else "\r")) + 1
        return bool(lines > rows and np.count_nonzero(codes == delimiter) > rows * gaps)


def parse_ahead(
    parse: Callable[[bytes], Block | None], chunks: Iterator[Chunk]
) -> Iterator[tuple[Chunk, Block | None]]:
    """Each chunk with its result, in order, while threads work on the next few."""
    threads = thread_count()
    waiting: deque[tuple[Chunk, Future[Block | None]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            while len(waiting) < 3 * threads and (chunk := next(chunks, None)):
                waiting.append((chunk, pool.submit(parse, chunk.data)))
            if not waiting:
                return
            chunk, result = waiting.popleft()
            yield chunk, result.result()
