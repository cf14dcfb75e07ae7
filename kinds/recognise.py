"""What a column holds, from its distinct cells and how often each occurs."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import groupby

from .answers import find_answers
from .category import Category
from .cells import BOOLEANS, NO_MARKS, Marks, is_blank, is_date, is_number, plain_numbers, tidy
from .coordinate import find_coordinates
from .date import Date
from .duration import Duration, are_scores
from .kind import Kind, Reason
from .ordered import MOST_LEVELS, find_ordered
from .quantity import Quantity
from .tick import Tick
from .vector import items_of, vector_length

_MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
_KEY = re.compile(r"[A-Z]{1,3}[- ]?\d+[A-Z]?|\d{5,}[A-Z]{1,2}")
_VOTERS = 50  # distinct words; a vector's text is slow to match, and more change no majority
_MOST_LEVELS = 12  # with more values, a recurring word is likelier a mark for a blank
_SPELLINGS = 10  # of one word and of blanks, at most
_FEWEST_BOXES = 3  # of one question; fewer columns of one word may be constants with gaps

# What most of a column's words may be, in the order of asking.
_WORDS: list[tuple[Reason, Callable[[str], object]]] = [
    (Reason.LISTS, items_of),
    (Reason.DATES, is_date),
]

Found = Mapping[str, Kind]  # by name: a column's kind, or those of the parts that it makes


def recognise(
    columns: Mapping[str, Counter[str]], na: Collection[str], decimal: str | None
) -> dict[str, Found]:
    """Those of a table's columns whose cells are more than plain categories, dates or text."""
    few = {name: cells for name, cells in columns.items() if len(cells) <= 2 * MOST_LEVELS}
    kinds = {**find_ordered(few, na), **_ticks(columns, na)}
    found: dict[str, Found] = {name: {name: kind} for name, kind in kinds.items()}
    filled = {name: _filled(cells, na) for name, cells in columns.items() if name not in found}
    na_is_blank = any(
        "NA" in cells and not Category.with_marks(filled.get(name, ()), False)
        for name, cells in columns.items()
    )
    for name, cells in filled.items():
        parts = find_coordinates(name, cells) or find_answers(name, cells, na)
        kind = (
            Duration.of(name, cells)
            or Quantity.of(cells, decimal)
            or Category.with_marks(cells, na_is_blank)
        )
        if own := {name: kind} if kind else parts:
            found[name] = own
    return found


def length_of_vectors(column: str, cells: Sequence[str]) -> int:
    """Of a column of lists, or 0 if they are no vectors: of several lengths, or places."""
    length = vector_length(cells)
    return 0 if length == 2 and find_coordinates(column, _filled(Counter(cells), ())) else length


def _filled(cells: Counter[str], na: Collection[str]) -> Counter[str]:
    return Counter(
        {c: n for c, n in cells.items() if not (is_blank(c) or c.strip().casefold() in na)}
    )


def _ticks(columns: Mapping[str, Counter[str]], na: Collection[str]) -> dict[str, Tick]:
    """Those that show what they are, and a question's options, which stand side by side."""
    few = {name: cells for name, cells in columns.items() if len(cells) <= _SPELLINGS}
    boxes = {name: tick for name, cells in few.items() if (tick := Tick.of(cells, na))}
    found = {name: tick for name, tick in boxes.items() if tick.is_evident(name)}
    for run in (list(own) for is_box, own in groupby(columns, boxes.__contains__) if is_box):
        # Constants of some rows, such as a unit, are blank in the same rows.
        counts = {_filled(columns[name], na).total() for name in run}
        words = {boxes[name] for name in run}
        if min(len(counts), len(words)) >= max(_FEWEST_BOXES, len(run) ** 0.5):
            found |= {name: boxes[name] for name in run}
    return found


def kind_for(reason: str) -> Kind:
    """How to read a column that holds this instead of numbers, if it is used."""
    return Date() if reason == Reason.DATES else Category(declared=reason == Reason.CATEGORIES)


def why_not_numeric(cells: Sequence[str] | Counter[str], marks: Marks = NO_MARKS) -> Reason | None:
    """What a column holds instead of numbers, if so. A few stray words do not make it text."""
    if all(map(_MONTH.fullmatch, filter(None, cells))) and any(c.startswith("0") for c in cells):
        return Reason.DATES
    if plain_numbers(list(cells), ".") is not None:
        return None
    filled = {cell: count for cell, count in Counter(cells).items() if not is_blank(cell, marks)}
    words = [cell for cell in filled if not is_number(cell)]
    share = sum(filled[word] for word in words) / max(1, sum(filled.values()))
    if share > 0.5:
        if are_scores(words):  # which look like times of day
            return Reason.TEXT
        voters = words[:: len(words) // _VOTERS + 1]
        for reason, matches in _WORDS:
            if 2 * sum(bool(matches(word)) for word in voters) > len(voters):
                return reason
        return Reason.TEXT
    if words and _are_levels(filled, words, share):
        return Reason.TEXT
    return Reason.CODES if _are_codes(filled, words, share) else None


def _are_codes(filled: dict[str, int], words: list[str], share: float) -> bool:
    """Whether words are keys or postcodes, among others that happen to be all digits."""
    is_whole = not any("." in cell for cell in filled.keys() - words)
    keys = sum(bool(_KEY.fullmatch(tidy(word))) for word in words)
    numbered = sum(any(map(str.isdigit, word)) for word in words)
    return keys >= (2 if is_whole else 3) or (numbered >= 10 and share > 0.1)


def _are_levels(filled: dict[str, int], words: list[str], share: float) -> bool:
    """Whether words are values in their own right, as in 0, 1, 2, 3+ or true, false, partly."""
    if all(tidy(cell).lower() in BOOLEANS for cell in filled.keys() - words):
        return True
    recur = len(filled) <= _MOST_LEVELS and sum(filled[word] for word in words) >= 5
    return recur and (share >= 0.2 or all(any(map(str.isdigit, word)) for word in words))
