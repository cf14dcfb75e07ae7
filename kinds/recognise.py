"""What a column holds, from its distinct cells and how often each occurs."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from .category import Category
from .cells import BOOLEANS, NO_MARKS, Marks, is_blank, is_date, is_number, plain_numbers, tidy
from .date import Date
from .kind import Kind, Reason
from .vector import items_of

_MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
_LETTERED = re.compile(r"[^\W\d_].*\d")
_PART_NUMBER = re.compile(r"[A-Z]{1,2}\d{5,}|\d{5,}[A-Z]{1,2}")
_VOTERS = 50  # distinct words; a vector's text is slow to match, and more change no majority
_MOST_LEVELS = 12  # with more values, a recurring word is likelier a mark for a blank

# What most of a column's words may be, in the order of asking, and the kind that reads it.
_WORDS: list[tuple[Reason, Callable[[str], object], Kind]] = [
    (Reason.LISTS, items_of, Category()),
    (Reason.DATES, is_date, Date()),
]


def kind_for(reason: str) -> Kind:
    """How to read a column that holds this instead of numbers, if it is used."""
    kinds = {own: kind for own, _, kind in _WORDS}
    return kinds.get(Reason(reason), Category(declared=reason == Reason.CATEGORIES))


def why_not_numeric(cells: Sequence[str], marks: Marks = NO_MARKS) -> Reason | None:
    """What a column holds instead of numbers, if so. A few stray words do not make it text."""
    if all(map(_MONTH.fullmatch, filter(None, cells))) and any(c.startswith("0") for c in cells):
        return Reason.DATES
    if plain_numbers(cells, ".") is not None:
        return None
    filled = {cell: count for cell, count in Counter(cells).items() if not is_blank(cell, marks)}
    words = [cell for cell in filled if not is_number(cell)]
    share = sum(filled[word] for word in words) / max(1, sum(filled.values()))
    if share > 0.5:
        voters = words[:: len(words) // _VOTERS + 1]
        for reason, matches, _ in _WORDS:
            if 2 * sum(bool(matches(word)) for word in voters) > len(voters):
                return reason
        return Reason.TEXT
    if words and _are_levels(filled, words, share):
        return Reason.TEXT
    # Ticket or part numbers: many different words, among others that happen to be all digits.
    lettered = sum(bool(_LETTERED.fullmatch(tidy(word))) for word in words)
    parts = sum(bool(_PART_NUMBER.fullmatch(tidy(word))) for word in words)
    return Reason.CODES if parts >= 3 or (lettered >= 10 and share > 0.1) else None


def _are_levels(filled: dict[str, int], words: list[str], share: float) -> bool:
    """Whether words are values in their own right, as in 0, 1, 2, 3+ or true, false, partly."""
    if all(tidy(cell).lower() in BOOLEANS for cell in filled.keys() - words):
        return True
    recur = len(filled) <= _MOST_LEVELS and sum(filled[word] for word in words) >= 5
    return recur and (share >= 0.2 or all(any(map(str.isdigit, word)) for word in words))
