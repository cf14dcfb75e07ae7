"""A folder or a glob of files, read as one table."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..geometry.errors import DataError, NoRowsError
from .columns import listing
from .formats import open_sheet
from .options import ReadOptions
from .sheet import Block, Heading, Sheet, stack
from .source import Source, open_source

TABLE_ENDING = re.compile(r"(?i)\.(csv|tsv|npy|parquet|pq)(\.(gz|bz2|xz|zst|zip))?$")


def find_parts(name: str | None) -> tuple[str, ...]:
    """The files of a folder or a glob in sorted order, and none where `name` is one input."""
    if name is None or name == "-":
        return ()
    if Path(name).is_dir():
        found, lack = list(_tables_under(name)), "holds no CSV, NPY or Parquet file"
    elif not os.path.lexists(name) and glob.escape(name) != name:
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute path)
        found, lack = [match for match in matches if not Path(match).is_dir()], "matches no file"
    else:
        return ()
    if not found:
        raise DataError(f"Cannot read {name}: it {lack}.")
    return tuple(sorted(found))


def _tables_under(folder: str) -> Iterator[str]:
    """Names that start with . or _ are what writers leave beside their data, such as _SUCCESS."""
    for entry in Path(folder).iterdir():
        if entry.name.startswith((".", "_")):
            continue
        if entry.is_dir():
            yield from _tables_under(str(entry))
        elif TABLE_ENDING.search(entry.name):
            yield str(entry)


@contextmanager
def open_input(name: str | None, parts: tuple[str, ...]) -> Iterator[Source]:
    """The input `name`, of which `find_parts` found these parts."""
    with ExitStack() as cleanup:
        if parts:
            yield Source(str(name), Path(parts[0]), "parts", cleanup, parts)
        else:
            yield cleanup.enter_context(open_source(name))


def check_same_columns(name: str, heading: Heading, first: Heading) -> None:
    if heading.names != first.names:
        lacking = [column for column in first.names if column not in heading.names]
        raise DataError(
            f"The columns of {name} are {listing(heading.names)}, but those of the first part are "
            f"{listing(first.names)}. {f'It lacks {listing(lacking)}. ' * bool(lacking)}"
            "All parts need the same columns in the same order."
        )


class JoinedSheet:
    """The parts one after another, each open only while it is read."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._parts, self._options = source.parts, options
        self.lengths = dict.fromkeys(source.parts, 0)  # each part's rows, as far as they were read
        self.current = source.parts[0]  # where the last block came from
        heading = next((sheet.heading for _, sheet in self._sheets(self._parts)), None)
        if heading is None:
            raise NoRowsError(f"There are no data rows in any part of {source.name}.")
        self.heading = heading
        sizes = {part: Path(part).stat().st_size for part in source.parts}
        largest_first = self._sheets(sorted(sizes, key=sizes.__getitem__, reverse=True))
        self.expected_rows = next(
            sheet.expected_rows * sum(sizes.values()) // sizes[part]
            for part, sheet in largest_first
        )

    def blocks(self, numeric: Sequence[int], label: int | None) -> Iterator[Block]:
        for part, sheet in self._sheets(self._parts):
            check_same_columns(part, sheet.heading, self.heading)
            self.current, self.lengths[part] = part, 0
            for block in sheet.blocks(numeric, label):
                self.lengths[part] += len(block.values)
                yield block

    def whole(self, numeric: Sequence[int], label: int | None) -> Block:
        return stack(self.blocks(numeric, label), len(numeric), self.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        for part, length in self.lengths.items():
            if row < length:
                with open_source(part) as source:
                    where, text = open_sheet(source, self._options).locate(row, column)
                return f"part {part}, {where}", text
            row -= length
        raise IndexError(row)

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        for _, sheet in self._sheets(self._parts):
            yield from sheet.rows()

    def _sheets(self, parts: Sequence[str]) -> Iterator[tuple[str, Sheet]]:
        """Those of the parts that have rows."""
        for part in parts:
            with suppress(NoRowsError), open_source(part) as source:
                yield part, open_sheet(source, self._options)
