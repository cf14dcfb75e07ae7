"""Answers that have an order: "Strongly agree", or "5 - Very much"."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.stored import require
from .cells import BAD, folded, is_blank, parse_number
from .kind import Kind
from .scales import is_no_answer, worded_scale
from .sql import Sql, double, is_among, lowered, spellings, without_period

MOST_LEVELS = 16  # a scale from 0 to 10 has eleven, and then come the ways to give no answer
_NUMBERED = re.compile(
    r"\(?(?P<number>[-+]?\d\d?)(?:\.0|\)?\s*(?:[-=:._\s]\s*)?(?P<label>[^\W\d].*|\(.*\))?)"
)
_NUMBER_LAST = re.compile(r"(?P<label>\D+?) ?\((?P<number>[-+]?\d\d?)\)")


@dataclass(frozen=True)
class Ordered(Kind):
    """`levels` go from each spelling to its value. An answer such as "Don't know" is a blank."""

    levels: Mapping[str, float]

    is_answer = True
    is_amount = False
    expected = "a step of the column's scale"

    @property
    def description(self) -> str:
        (low, first), *_, (high, last) = sorted(self._names.items())
        return f"ordered from {first} ({low:g}) to {last} ({high:g})"

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        def value(cell: str) -> float:
            if (word := folded(cell)) in na or is_no_answer(word):
                return math.nan
            return self._values[word] if word in self._values else parse_number(cell, ".")

        return np.array(list(map(value, cells)), np.float64)

    def sql(self, sql: Sql, name: str) -> str:
        text = sql.define(f"{name}_text", lowered(sql, name))
        word, cases = sql.define(f"{name}_word", without_period(text)), []
        for cell, value in self.levels.items():
            if folded(cell) not in sql.na:
                own = (spelling.removesuffix(".") for spelling in spellings(cell))
                cases.append(f"WHEN {is_among(sql, word, own)} THEN {double(value)}")
        low, high = min(0, *self._names), max(10, *self._names)
        numbers = (f"{n}{end}" for n in range(int(low), int(high) + 1) for end in ("", ".0"))
        is_bare = is_among(sql, word, (number for number in numbers if number not in sql.na))
        return f"CASE {' '.join(cases)} WHEN {is_bare} THEN CAST({word} AS DOUBLE PRECISION) END"

    def with_unit(self, figure: str, value: float) -> str:
        name = self._names[min(self._names, key=lambda level: abs(level - value))]
        return figure if _NUMBERED.fullmatch(name) else f"{figure} ({name})"

    def check(self) -> None:
        is_table = isinstance(self.levels, dict) and len(set(self.levels.values())) > 1
        require(is_table and all(abs(v) < BAD for v in self.levels.values()), "a scale is wrong")

    @cached_property
    def _values(self) -> dict[str, float]:
        return {folded(cell): value for cell, value in self.levels.items()}

    @cached_property
    def _names(self) -> dict[float, str]:
        return {value: cell for cell, value in self.levels.items()}


def find_ordered(columns: Mapping[str, Iterable[str]], na: Collection[str]) -> dict[str, Ordered]:
    """Of these columns' distinct cells. Those with one scale share its steps, chosen or not."""
    found, shared = {}, defaultdict[str, dict[str, float]](dict)
    scales = {}
    for name, cells in columns.items():
        spellings = {folded(cell): cell.strip() for cell in sorted(cells)}
        words = [
            word for word in spellings if word not in na and (word == "none" or not is_blank(word))
        ]
        answers = [word for word in words if not is_no_answer(word)]
        if numbers := _numbered(answers, len(answers) < len(words)):
            found[name] = Ordered({spellings[word]: numbers[word] for word in numbers})
        elif scale := worded_scale(answers):
            scales[name] = scale.name
            shared[scales[name]] |= {spellings[word]: scale.places[word] for word in answers}
    return found | {name: Ordered(_ranks(shared[scale])) for name, scale in scales.items()}


def _ranks(places: Mapping[str, float]) -> dict[str, float]:
    steps = sorted(set(places.values()))
    return {
        cell: steps.index(places[cell]) + 1.0 for cell in sorted(places, key=places.__getitem__)
    }


def _numbered(words: list[str], has_no_answer: bool) -> dict[str, float] | None:
    """As in 1 - Not at all, 2, 3, ... Labels such as "1 - North, 2 - South" are only codes."""
    found = [_NUMBERED.fullmatch(word) or _NUMBER_LAST.fullmatch(word) for word in words]
    matches = [match for match in found if match]
    numbers = {match[0]: float(match["number"]) for match in matches}
    steps = set(numbers.values())
    if len(matches) < len(words) or len(steps) < 3 or max(steps) - min(steps) > 10:
        return None
    labelled = {
        numbers[m[0]]: m["label"].strip("() ").replace("_", " ") for m in matches if m["label"]
    }
    labels = list(dict.fromkeys(labelled.values()))
    if not labelled:
        return numbers if has_no_answer else None
    are_words = all(len(label) > 2 for label in labels) and len(labels) == len(labelled)
    is_anchored = len(labelled) < len(steps) and labelled.keys() & {min(steps), max(steps)}
    is_graded = worded_scale(labels) or any(
        _is_extreme(labelled.get(end(steps), "")) for end in (min, max)
    )
    return numbers if are_words and (is_anchored or is_graded) else None


def _is_extreme(label: str) -> bool:
    return (
        re.match(r"(not at all|never|always|very|strongly|extremely|completely)\b", label)
        is not None
    )
