"""Several answers in one cell, such as "Python;SQL", as a flag for each answer."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.stored import require
from .cells import folded, is_blank, is_number
from .kind import Part
from .sql import Sql, double, lowered, replaced, spellings
from .vector import items_of

_SEPARATORS = ";|\n,"  # a comma last, since an answer may have one of its own
_WRAPPING = " \r'\"[]{}"  # of a list, as Python, JSON and PostgreSQL print it
_MOST_ANSWERS, _COVERED = 50, 0.9  # as for a category's values
_SEVERAL = 0.05  # of the cells must have several answers; fewer are likelier names with a comma
_VOTERS = 200  # distinct cells that turn prose away before all are split


@dataclass(frozen=True)
class Answer(Part):
    """1 where the cell has `word`, which is folded, between its separators, and else 0."""

    word: str
    separator: str

    is_answer = True
    description = "one of several answers"

    @classmethod
    def parse_all(cls, parts: Sequence[Self], cells: Sequence[str], na: Collection[str]) -> Floats:
        places, separator = {part.word: at for at, part in enumerate(parts)}, parts[0].separator
        items = separator.join(cells).split(separator)
        known = {item: places.get(folded(item.strip(_WRAPPING)), len(parts)) for item in set(items)}
        rows = np.arange(len(cells)).repeat([cell.count(separator) + 1 for cell in cells])
        flags = np.zeros((len(cells), len(parts) + 1))
        flags[rows, list(map(known.__getitem__, items))] = 1
        return flags[:, :-1]

    def sql(self, sql: Sql, name: str) -> str:
        """Looks for the answer between separators, once both are rid of wrapping and padding."""
        mark = self.separator
        pairs = [(sign, "") for sign in _WRAPPING.strip(" ")]
        pairs += [("  ", " "), (f"{mark} ", mark), (f" {mark}", mark), (f".{mark}", mark)]
        text = f"{sql.quoted(mark)} || {lowered(sql, self.source)} || {sql.quoted(mark)}"
        items = sql.define(f"{self.source}_items", replaced(sql, text, pairs))
        words = (*spellings(self.word), *spellings(name.removeprefix(f"{self.source}: ")))
        wanted = dict.fromkeys(
            reduce(lambda item, pair: item.replace(*pair), pairs, mark + word + mark)
            for word in words
            if folded(word) == self.word
        )
        has = " OR ".join(f"POSITION({sql.quoted(item)} IN {items}) > 0" for item in wanted)
        return f"CASE WHEN {has or '1 = 0'} THEN {double(1)} ELSE 0 END"

    def check(self) -> None:
        super().check()
        require(
            isinstance(self.word, str) and self.separator in set(_SEPARATORS), "an answer is wrong"
        )


def find_answers(column: str, cells: Counter[str], na: Collection[str]) -> dict[str, Answer]:
    """By the name of each flag. `cells` are those that are not blank."""
    voters = list(cells)[:: len(cells) // _VOTERS + 1]
    for separator in _SEPARATORS:
        several = [cell for cell in voters if separator in cell]
        if all(is_number(cell) or items_of(cell) for cell in several):
            continue
        items = [item for cell in several for item in _items(cell, separator)]
        if len(set(items)) <= max(_MOST_ANSWERS, len(items) / 2) and (
            words := _answers(cells, separator, na)
        ):
            return {f"{column}: {words[w]}": Answer(column, w, separator) for w in sorted(words)}
    return {}


def _items(cell: str, separator: str) -> list[str]:
    return list(filter(None, (item.strip(_WRAPPING) for item in cell.split(separator))))


def _answers(cells: Counter[str], separator: str, na: Collection[str]) -> dict[str, str]:
    """The spelling of each folded answer, if a few answers come in many combinations.

    What follows a separator must also lead other cells, which the state in "Austin, TX" never does.
    """
    spellings: dict[str, str] = {}
    leading, later, several, doubled = Counter[str](), Counter[str](), 0, 0
    for cell, count in sorted(cells.items()):
        items = _items(cell, separator)
        words = list(map(folded, items))
        spellings.update(zip(words, items, strict=True))
        for place, word in enumerate(words):
            (later if place else leading)[word] += count
        several += count * (len(words) > 1)
        doubled += count * (len(set(words)) < len(words))
    counts = leading + later
    commonest = sorted(counts, key=lambda word: (-counts[word], word))[:_MOST_ANSWERS]
    kept = [word for word in commonest if counts[word] > 1]
    both = later.keys() & leading.keys()
    if (
        several < _SEVERAL * cells.total()
        or doubled > _SEVERAL * several
        or sum(counts[word] for word in kept) < _COVERED * counts.total()
        or len(both) < 2
        or 4 * sum(later[word] for word in both) < later.total()
    ):
        return {}
    return {w: spellings[w] for w in kept if w not in na and (w == "none" or not is_blank(w))}
