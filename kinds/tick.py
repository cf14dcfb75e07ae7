"""Tick boxes: one word where the box is ticked, and a blank where it is not."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.stored import require
from .cells import BAD, folded, is_blank, parse_number
from .kind import Kind
from .sql import Sql, double, is_among, lowered, spellings

_MARKS = {"x", "y", "yes", "true", "1", "on", "checked", "selected", "✓", "✔", "☑", "✅"}


@dataclass(frozen=True)
class Tick(Kind):
    """1 for `word`, which is folded, and 0 for a blank."""

    word: str

    is_answer = True
    description = "tick box"

    @classmethod
    def of(cls, cells: Counter[str], na: Collection[str]) -> "Tick | None":
        """If the cells are one word and blanks. Beside empty cells, "None" is such a word."""
        words = {_word(cell) for cell in cells}
        filled = {word for word in words if not (word in na or is_blank(word))}
        filled = filled or (words & {"none"}).difference(na)
        return cls(*filled) if len(filled) == 1 < len(words) and filled != {"+"} else None

    def is_evident(self, column: str) -> bool:
        """Whether the word is a usual mark, or the answer that the column is named after."""
        return self.word in _MARKS or (len(self.word) > 1 and self.word in folded(column))

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        def value(cell: str) -> float:
            if (word := _word(cell)) == self.word:
                return 1
            if word in na or is_blank(word):
                return 0
            share = parse_number(cell, ".")  # as a center has
            return share if 0 <= share <= 1 else BAD

        return np.array(list(map(value, cells)), np.float64)

    def sql(self, sql: Sql, name: str) -> str:
        words = [*spellings(self.word), f"{self.word}.", *spellings("1"), "true"]
        if self.word in folded(name):  # which has the spelling that folding may have changed
            words += [own for own in spellings(name.rpartition(": ")[2]) if _word(own) == self.word]
        ticks = (word for word in words if self.parse([word], sql.na)[0] == 1)
        return f"CASE WHEN {is_among(sql, lowered(sql, name), ticks)} THEN {double(1)} ELSE 0 END"

    @property
    def expected(self) -> str:
        return f"{self.word!r} or a blank"

    def check(self) -> None:
        require(isinstance(self.word, str), "a tick box's word is no text")


def _word(cell: str) -> str:
    return folded(cell).removesuffix(".0")
