"""A Dask collection, read one chunk after another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from ...runtime.errors import NoRowsError
from .reader import ParsedRows, Reader, stack


class ChunkReader:
    def __init__(self, chunks: Sequence[Any], open_chunk: Callable[[Any], Reader]) -> None:
        self._chunks, self._open = chunks, open_chunk
        first = next(self._readers(), None)
        if first is None:
            raise NoRowsError("There is no data in X.")
        self.heading, self.expected_rows = first.heading, first.expected_rows * len(chunks)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[ParsedRows]:
        return (block for reader in self._readers() for block in reader.blocks(numeric, text))

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        return stack(self.blocks(numeric, text), len(numeric), self.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        left = row
        for reader in self._readers():
            if left < reader.expected_rows:
                return f"row {row + 1}", reader.locate(left, column)[1]
            left -= reader.expected_rows
        raise IndexError(row)

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        return (rows for reader in self._readers() for rows in reader.rows())

    def _readers(self) -> Iterator[Reader]:
        for chunk in self._chunks:
            with suppress(NoRowsError):
                yield self._open(chunk.compute())
