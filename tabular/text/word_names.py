"""Whether a row of words is a header, a description of the columns, or data."""

import re
from collections.abc import Sequence
from operator import eq

from ...kinds.vector import items_of
from .records import Record

_ORANGE_TYPES = ("continuous", "discrete", "string", "time", "text", "c", "d", "s", "t")
_ORANGE_ROLE = re.compile(r"(class|meta|ignore|weight|[cmiw]|\S+=\S*)( .*)?")
_WORDS_IN_A_NAME = 3  # above free text, a longer first cell is taken for text too


def describing_rows(records: Sequence[Record]) -> int:
    """How many rows below the first describe the columns, in the files of Qualtrics and Orange."""
    if len(records) < 3:
        return 0
    second, third = records[1:3]
    if all(cell.startswith('{"ImportId"') for cell in third.cells):
        return 2
    types = [cell in _ORANGE_TYPES for cell in second.filled]
    recurs = any(any(map(eq, second.cells, row.cells)) for row in records[3:50])
    has_roles = all(map(_ORANGE_ROLE.fullmatch, third.filled))
    is_sure = not recurs or (has_roles and len(third.filled) < len(types))
    return (1 + has_roles) * ("\t" in second.text and 2 * sum(types) > len(types) and is_sure)


def is_like(first: Record, below: Sequence[Record]) -> bool:
    """Whether most of a row's cells come again in their columns, or are sentences."""
    others = [row.cells for row in below if len(row.cells) == len(first.cells)]
    different = [cells for cells in others if cells != first.cells]
    if len(first.cells) > 1 and not any(any(map(eq, cells, first.cells)) for cells in different):
        others = different  # any copies are the header again
    alike = sum(
        bool(cell.strip())
        and (cell in column or bool(items_of(cell)) or _is_sentence(cell, column))
        for cell, *column in zip(first.cells, *others, strict=True)
    )
    return 2 * alike > len(first.cells)


def _is_sentence(cell: str, column: Sequence[str]) -> bool:
    """A long name above a few recurring answers is a question of a survey."""
    return len(cell.split()) > _WORDS_IN_A_NAME and 2 * len(set(column)) > len(column) > 0
