"""The parts of a folder or a glob, read as one table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...runtime.errors import DataError, NoRowsError
from ..columns.finder import listing
from ..sources.parts import partition_of, passed_over
from ..sources.source import Source, open_source
from .reader import Heading, ParsedRows, Reader, stack

_MOST_PARTS_SEARCHED = 20  # for a value in a blank column; each costs a look at its first rows


def check_same_columns(name: str, heading: Heading, first: Heading) -> None:
    if heading.names != (names := first.names[: first.width]):
        lacking = [column for column in names if column not in heading.names]
        lack = f"It lacks {listing(lacking)}. " if lacking else ""
        raise DataError(
            f"The columns of {name} are {listing(heading.names)}, but those of the first part are "
            f"{listing(names)}. {lack}All parts need the same columns in the same order."
        )


def _completed(heading: Heading, later: Heading) -> Heading:
    """What a later part tells about the columns that were blank so far."""
    if later.names != heading.names:
        return heading
    kinds = {column: kind for column, kind in later.not_numeric.items() if column in heading.unseen}
    return replace(
        heading, not_numeric=heading.not_numeric | kinds, unseen=heading.unseen & later.unseen
    )


def _notes(source: Source, heading: Heading) -> Iterator[str]:
    others = passed_over(source)
    if others:
        yield f"Passed over {listing(others, 4)} in the folder. A quoted glob takes any file."
    unread = [key for key in partition_of(source.parts[0]) if key not in heading.names]
    if unread:
        yield f"Left out {listing(unread)} of the folders' names, as the parts are not Parquet."


class JoinedReader:
    """The parts one after another, each open only while it is read."""

    def __init__(self, source: Source, open_part: Callable[[Source], Reader]) -> None:
        self._parts, self._open = source.parts, open_part
        self.lengths = dict.fromkeys(source.parts, 0)  # each part's rows, as far as they were read
        headings = (reader.heading for _, reader in self._readers(self._parts))
        heading = next(headings, None)
        if heading is None:
            raise NoRowsError(f"There are no data rows in any part of {source.name}.")
        for _ in range(_MOST_PARTS_SEARCHED):
            later = next(headings, None) if heading.unseen else None
            if later is None:
                break
            heading = _completed(heading, later)
        headings.close()
        self.heading = replace(heading, notes=(*heading.notes, *_notes(source, heading)))
        sizes = {part: Path(part).stat().st_size for part in source.parts}
        largest_first = self._readers(sorted(sizes, key=sizes.__getitem__, reverse=True))
        self.expected_rows = next(
            reader.expected_rows * sum(sizes.values()) // sizes[part]
            for part, reader in largest_first
        )

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[ParsedRows]:
        for part, reader in self._readers(self._parts):
            check_same_columns(part, reader.heading, self.heading)
            self.lengths[part] = 0
            for block in reader.blocks(numeric, text):
                self.lengths[part] += len(block.values)
                yield block

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        return stack(self.blocks(numeric, text), len(numeric), self.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        for part, length in self.lengths.items():
            if row < length:
                with open_source(part) as source:
                    where, text = self._open(source).locate(row, column)
                return f"part {part}, {where}", text
            row -= length
        raise IndexError(row)

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        for _, reader in self._readers(self._parts):
            yield from reader.rows()

    def _readers(self, parts: Sequence[str]) -> Iterator[tuple[str, Reader]]:
        """Those of the parts that have rows."""
        for part in parts:
            with suppress(NoRowsError), open_source(part) as source:
                yield part, self._open(source)
