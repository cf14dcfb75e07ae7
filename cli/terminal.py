"""Text for people: rendered by rich, which adds colour only on a terminal that wants it."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, takewhile
from typing import Any

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ..report.text import printable
from ..runtime.notes import Note

Parts = list[RenderableType]
Column = tuple[str, ...]  # a heading, then cells

_GAP = 2  # spaces between columns, as in rich's tables


def console(stderr: bool = True) -> Console:
    """A console that reads nothing into a string: no markup, emoji or highlighting."""
    styles: Any = None if os.environ.get("NO_COLOR") else "auto"  # rich would keep bold
    return Console(stderr=stderr, color_system=styles, markup=False, emoji=False, highlight=False)


def render(target: Console, parts: Iterable[RenderableType]) -> str:
    """Off a terminal, a sentence stays on one line, so that it can be searched for."""
    with target.capture() as captured:
        for part in parts:
            target.print(part, soft_wrap=isinstance(part, Text) and not target.is_terminal)
    return "".join(f"{text.rstrip()}\n" for text in captured.get().splitlines())


def show(parts: Iterable[RenderableType]) -> None:
    """Print on standard error. The work is done, so a reader that has left is no failure."""
    with suppress(OSError):
        sys.stderr.write(render(console(), parts))


def for_stdout(parts: Iterable[RenderableType]) -> bytes:
    target = console(stderr=False)
    return render(target, parts).encode(target.encoding, "backslashreplace")


def line(text: str | Note, style: str = "") -> Text:
    return Text(printable(text.for_command() if isinstance(text, Note) else text), style)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], prose: int | None = None) -> Table:
    """Right-aligned figures. The column `prose` holds words, and is the one to wrap."""
    grid = Table(box=None, pad_edge=False)
    for at, name in enumerate(header):
        grid.add_column(name, justify="left" if at == prose else "right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def hanging(target: Console, start: str, text: str, style: str) -> Parts:
    """`text` after `start`. On a terminal, its further lines are indented as far."""
    words = line(text, style)
    first, *rest = (
        words.wrap(target, max(20, target.width - len(start))) if target.is_terminal else [words]
    )
    return [Text(start) + first, *(Text(" " * len(start)) + own for own in rest)]


def aligned(columns: Sequence[Column], labels: int = 0) -> list[str]:
    """The lines of a table, in which all but the first `labels` columns are set to the right."""
    padded = []
    for at, column in enumerate(columns):
        width = _width(column) - _GAP
        pairs = ((cell, " " * (width - cell_len(cell))) for cell in column)
        padded.append([cell + space if at < labels else space + cell for cell, space in pairs])
    return list(map((" " * _GAP).join, zip(*padded, strict=True)))


def wide_tables(fixed: Sequence[Column], columns: Iterable[Column], labels: bool = False) -> Parts:
    """As many tables as the columns need. Each starts with the `fixed` ones, maybe `labels`."""
    parts: Parts = []
    rest, room = list(columns), console().width + _GAP - sum(map(_width, fixed))
    while rest:
        taken = max(1, len(list(takewhile(room.__ge__, accumulate(map(_width, rest))))))
        taken = -(-len(rest) // -(-len(rest) // taken))  # as many in each table
        header, *rows = aligned([*fixed, *rest[:taken]], len(fixed) * labels)
        parts += [line(""), line(header, "bold"), *map(line, rows)]
        rest = rest[taken:]
    return parts


def _width(column: Column) -> int:
    return max(map(cell_len, column)) + _GAP
