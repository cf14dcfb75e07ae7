"""A header of two rows, as surveys have: the questions, and below them the answers' options."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from math import prod

from ...kinds.cells import is_blank, is_number
from .records import COMPARED_COLUMNS, Record

_LINES_ABOVE = 10  # titles, at most
_MOST_ROWS = 2  # below the names: questions or options, and what a program needs to import them
_CHANCE = 0.001  # that a row of data would have so many new values
_CLOSED = 0.2  # a column's next cell is new less often than this, unless it holds names or prose


def further_rows(records: Sequence[Record], width: int) -> range:
    """The places of the rows right below the header that are unlike the data, whatever that holds.

    id   Do you cook?   Which tools?
         Response       Python         SQL
    """
    full = (at for at, record in enumerate(records[:_LINES_ABOVE]) if len(record.filled) > 1)
    first = next(full, len(records)) + 1
    if first + _MOST_ROWS >= len(records) or len(records[first - 1].cells) != width:
        return range(0)
    upper, *lower = (
        [c.strip() for c in r.cells[:COMPARED_COLUMNS]]
        for r in records[first - 1 : first + _MOST_ROWS]
    )
    candidates = list(takewhile(partial(_may_describe, upper), lower))
    if not candidates or any(map(is_number, upper)) or not upper[0]:
        return range(0)
    rows = [r.cells for r in records[first + len(candidates) :] if len(r.cells) == width]
    columns = [Counter(map(str.strip, cells)) for cells in zip(*rows, strict=True)]
    found = takewhile(lambda cells: _is_unlike(upper, cells, columns), candidates if rows else ())
    return range(first, first + len(list(found)))


def _may_describe(upper: list[str], lower: list[str]) -> bool:
    """Only the options of a question that spans several columns may be numbers."""
    if len(lower) != len(upper) or set(filter(None, lower)) <= set(upper):
        return False
    neighbours = zip(upper, lower, [*upper[1:], "."], strict=True)
    return not any(is_number(cell) for name, cell, later in neighbours if name and later)


def _is_unlike(upper: list[str], lower: list[str], columns: list[Counter[str]]) -> bool:
    chances, new_words, lacks_key, options = [], [], False, 0
    for name, cell, cells in zip(upper, lower, columns, strict=False):
        values = Counter({value: count for value, count in cells.items() if not is_blank(value)})
        if not cell:
            lacks_key |= bool(name) and values.total() == cells.total()
        elif not name and len(values) < 2:  # a tick box repeats its option
            options += 1
        elif cell in values and len(values) > 1:
            return False
        elif values and cell not in values and not is_blank(cell):
            has_numbers = all(map(is_number, values))
            # Good and Turing's estimate: new values come as often as single ones have.
            single = 0 if has_numbers else sum(count == 1 for count in values.values())
            if (chance := (single + 1) / (values.total() + 1)) < _CLOSED:
                chances.append(chance)
                new_words += [] if has_numbers else [cell]
            options += not name
    if not all(upper):  # else it may be a title, or groups, above a whole header
        return (
            lacks_key and options > 0 and all(u or own for u, own in zip(upper, lower, strict=True))
        )
    if len(set(upper)) < len(upper) and not lacks_key:
        return False
    is_one_word = len(new_words) > 1 == len(set(filter(None, lower)))
    is_unlike = prod(chances) < _CHANCE and (len(new_words) > 2 or is_one_word)
    return is_unlike or (lacks_key and bool(chances))


def joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A question that spans several columns gives each its own option too."""
    questions: list[str] = []
    for name in upper:
        questions.append(name.strip() or "".join(questions[-1:]))
    spans = Counter(questions)
    return [
        f"{question} - {option.strip()}" if spans[question] > 1 and option.strip() else question
        for question, option in zip(questions, lower, strict=False)
    ]
