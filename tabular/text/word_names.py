"""Whether a row of words is a header, a description of the columns, or data."""

import re
from collections.abc import Sequence
from operator import eq

from ...kinds.cells import is_number
from ...kinds.vector import items_of
from .records import COMPARED_COLUMNS, COMPARED_ROWS, Record

_TYPE = re.compile(
    r"(?i)continuous|discrete|numeric|nominal|categorical|string|time|[cdst]"
    r"|(u?int|float)\d*|<[a-z]{3,4}>"
)
_ROLE = re.compile(r"(class|meta|ignore|weight|[cmiw]|\S+=\S*)( .*)?")
_WORDS_IN_A_NAME = 3  # above free text, a longer first cell is taken for text too


def describing_rows(records: Sequence[Record]) -> int:
    """How many rows below the first declare its columns, down to a row of types and one of roles.

    The types are words such as `continuous`, `Float64` or `<dbl>`:

        age          kind
        continuous   discrete
                     class
    """
    at = next((at for at in (1, 2) if _declares_types(records[:COMPARED_ROWS], at)), 0)
    if not at:
        return 0
    has_roles = all(map(_ROLE.fullmatch, records[at + 1].filled))
    return at + 1 if has_roles else at


def _declares_types(records: Sequence[Record], at: int) -> bool:
    """Whether a row has types, stands between the names and the data, and is unlike the data."""
    below = records[at + 1 :]
    if not below or not _has_types(records[at]):
        return False
    is_below_title = len(records[0].filled) < len(records[at].filled)
    has_numbers = any(is_number(cell) for record in records[1 : at + 1] for cell in record.cells)
    if is_below_title or has_numbers:
        return False
    return not (any(row.cells == records[at].cells for row in below) or is_like(records[at], below))


def _has_types(record: Record) -> bool:
    """Most cells must be types. A word alone, or two letters, could be anything."""
    cells = record.filled[:COMPARED_COLUMNS]
    types = [cell for cell in cells if _TYPE.fullmatch(cell)]
    is_telling = len(types) > 1 and len("".join(types)) > 2
    return is_telling and 2 * len(types) > len(cells)


def is_like(first: Record, below: Sequence[Record]) -> bool:
    """Whether most of a row's cells come again in their columns, or are sentences or vectors."""
    others = [row.cells for row in below if len(row.cells) == len(first.cells)]
    different = [cells for cells in others if cells != first.cells]
    if len(first.cells) > 1 and not any(any(map(eq, cells, first.cells)) for cells in different):
        others = different  # any copies are the header again
    alike = sum(_is_value(cell, column) for cell, *column in zip(first.cells, *others, strict=True))
    return 2 * alike > len(first.cells)


def _is_value(cell: str, column: Sequence[str]) -> bool:
    if not cell.strip():
        return False
    if cell in column or items_of(cell):
        return True
    # A long name above a few recurring answers is a question of a survey.
    is_free_text = 2 * len(set(column)) > len(column) > 0
    return is_free_text and len(cell.split()) > _WORDS_IN_A_NAME
