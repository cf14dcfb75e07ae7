"""A place in one cell: POINT (4.9 52.3), a GeoJSON point, or the pair 52.3, 4.9."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.stored import require
from .cells import BAD, is_blank, mostly
from .kind import Part
from .names import words_of
from .place import AXES, are_changes, are_places
from .sql import Sql, replaced, with_digits

_NUMBER = r"([-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_WELL_KNOWN = re.compile(
    rf"(?i)(?:SRID=\d+;)?POINT ?Z?M? ?\( ?{_NUMBER} +{_NUMBER}(?: \S+?){{0,2}} ?\)"
)
_GEOJSON = re.compile(rf"\{{(?=.*Point).*coordinates['\"]: ?[\[(]\s*{_NUMBER},\s*{_NUMBER}.*\}}")
_PAIR = re.compile(rf"[(\[]? ?{_NUMBER}(?:[,;] ?| ){_NUMBER} ?[)\]]?")
_PLACE_WORDS = re.compile(
    r"loc|.*location|coord.*|geo.*|gps|position|point|place|latlo?ng?|lo?ng?lat"
)
# Maps and receivers give a place to 10 m or better. Prices and sizes have fewer decimals.
_DEGREES = re.compile(r"\.\d{4}.*\.\d{4}")


@dataclass(frozen=True)
class Coordinate(Part):
    """The first number in the cell if `item` is 0, and the second if it is 1."""

    item: int

    expected = "a place such as POINT (4.9 52.3)"

    @classmethod
    def parse_all(cls, parts: Sequence[Self], cells: Sequence[str], na: Collection[str]) -> Floats:
        def numbers(cell: str) -> tuple[str | float, ...]:
            if found := _point(text := cell.strip()):
                return found.groups()
            is_empty = is_blank(text) or text.casefold() in na or text.upper() == "POINT EMPTY"
            return (np.nan, np.nan) if is_empty else (BAD, BAD)

        flat = (float(number) for cell in cells for number in numbers(cell))
        pairs = np.fromiter(flat, np.float64, 2 * len(cells)).reshape(-1, 2)
        return pairs[:, [part.item for part in parts]]

    def sql(self, sql: Sql, name: str) -> str:
        """Of a pair or a POINT. GeoJSON stops the query."""
        signs = ["srid=4326", "point", *"zm()[],;"]
        text = replaced(sql, with_digits(sql, self.source), ((sign, " ") for sign in signs))
        rest = sql.define(f"{self.source}_numbers", f"TRIM({text}) || ' '")
        if self.item:
            rest = sql.define(f"{name}_rest", f"LTRIM(SUBSTRING({rest}, POSITION(' ' IN {rest})))")
        first = f"SUBSTRING({rest}, 1, POSITION(' ' IN {rest} || ' ') - 1)"
        return sql.parsed(sql.define(f"{name}_text", first))

    def check(self) -> None:
        super().check()
        require(self.item in (0, 1), "a place's coordinate is wrong")


def find_coordinates(column: str, cells: Counter[str]) -> dict[str, Coordinate]:
    """By the name of each. `cells` are those that are not blank."""
    if not mostly(cells, lambda cell: _point(cell.strip()) or cell.strip() == "POINT EMPTY"):
        return {}
    parts = [Coordinate(column, 0), Coordinate(column, 1)]
    pairs = Coordinate.parse_all(parts, list(cells), ())
    sample = next((cell.strip() for cell in cells if _point(cell.strip())), "")
    words, is_pair = words_of(column), _PAIR.fullmatch(sample) is not None
    axes = [AXES[word] for word in re.findall("lat|lng|lon", column.lower())]
    if is_pair and not (pairs[np.isfinite(pairs)] % 1).any():  # such as an aisle and a shelf
        return {}
    if is_pair and not (len(set(axes)) == 2 or any(map(_PLACE_WORDS.fullmatch, words))):
        precise = sum(_DEGREES.search(cell) is not None for cell in cells)
        if sample[0] in "([" or 2 * precise < len(cells) or are_changes(words, *pairs.T):
            return {}
    # WKT and GeoJSON, whose lists are in square brackets, have the longitude first.
    first = axes[0] if is_pair and len(set(axes)) == 2 else int(not is_pair or sample[0] == "[")
    for latitude in (first, 1 - first) if is_pair else (first,):
        if are_places(pairs[:, [latitude, 1 - latitude]]).mean() >= 0.9:
            return {
                f"{column} latitude": parts[latitude],
                f"{column} longitude": parts[1 - latitude],
            }
    return {} if is_pair else {f"{column} x": parts[0], f"{column} y": parts[1]}


def _point(text: str) -> re.Match[str] | None:
    return _WELL_KNOWN.fullmatch(text) or _PAIR.fullmatch(text) or _GEOJSON.fullmatch(text)
