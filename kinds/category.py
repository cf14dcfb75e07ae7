"""Categories: a code for each value, and a coordinate for each of the commonest."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.arrays import Floats, Indices
from ..runtime.stored import require, require_shape
from .cells import BLANK_MARKS, is_blank
from .encoder import Action, Step, weighting
from .kind import Kind
from .sql import Encoded, Lookup, Sql, category_spellings, is_among, lowered, without_period

_MOST_VALUES = 50  # that count; each is a coordinate, so more cost memory
_COVERED = 0.9  # the share of a column that those must make up, if it is to be used unasked
# Two values then lie 1.7 deviations apart. More, and categories split the rows by themselves.
_HEIGHT = 1.2
_REAL_ANSWERS = ("none", "nil")  # blanks among numbers, but answers among words
_CODE, _NO_CODES = re.compile(r"[A-Z]{2,5}"), {"YES", "MALE", "HIGH", "TRUE"}
_WHOLE = re.compile(r"0*(\d+)(\.0*)?")


@dataclass(frozen=True)
class Category(Kind):
    """The usual marks for a blank in `values`, or all if the format has `declared` them, count."""

    declared: bool = False
    values: Sequence[str] = ()

    is_amount = False

    @classmethod
    def with_marks(cls, cells: Collection[str], na_is_blank: bool) -> "Category | None":
        """If a usual mark is one of a set: - beside +, or NA among codes such as EU and APAC."""
        words = {cell.strip() for cell in cells}
        if "+" in words:
            return cls(values=["-", "--"])
        are_codes = words and all(map(_CODE.fullmatch, words)) and not words & _NO_CODES
        return cls(values=["na"]) if are_codes and not na_is_blank else None

    def check(self) -> None:
        require(
            all(isinstance(value, str) for value in self.values), "a category's value is no text"
        )

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        codes = {cell: self._code(cell, na) for cell in dict.fromkeys(cells)}
        return np.array([codes[cell] for cell in cells], np.float64)

    def sql(self, sql: Sql, name: str) -> str:
        """The value as text, which `OneHot` compares with its names in place of a hash."""
        word = sql.define(f"{name}_text", lowered(sql, name))
        return f"CASE WHEN {self.sql_is_blank(sql, word)} THEN NULL ELSE {without_period(word)} END"

    def sql_is_blank(self, sql: Sql, word: str) -> str:
        """Of `lowered` text."""
        marks = sorted({*sql.na, *map(str.lower, BLANK_MARKS)})
        return is_among(sql, word, (mark for mark in marks if np.isnan(self._code(mark, sql.na))))

    def _code(self, cell: str, na: Collection[str]) -> float:
        """A hash that is the same in every piece of a table and in later ones.

        Letter case, spaces and a last period make no new value. Nor does a number's spelling.
        """
        word = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
        word = "-" if self.values and word == "\N{MINUS SIGN}" else word
        is_answer = word in _REAL_ANSWERS or word in self.values or (self.declared and word != "")
        if word in na or (is_blank(word) and not is_answer):
            return np.nan
        word = whole[1] if (whole := _WHOLE.fullmatch(word)) else word.removesuffix(".")
        digest = hashlib.blake2b(word.encode(errors="replace"), digest_size=6).digest()
        return float(int.from_bytes(digest, "little"))


def is_category(codes: Floats, leniently: bool = False) -> bool:
    """Whether a few values make up a column of text. `leniently`, it is enough that they repeat."""
    counts = np.sort(np.unique(codes, return_counts=True)[1])[::-1]
    if not 1 < len(counts) <= (0.9 if leniently else 0.5) * len(codes):
        return False
    return leniently or bool(counts[:_MOST_VALUES].sum() >= _COVERED * len(codes))


@dataclass(frozen=True)
class OneHot:
    """Another value is equally far from all of these. If it `fills`, a blank is their `shares`."""

    inputs: Indices
    codes: Floats  # ascending
    names: Sequence[str]
    shares: Floats
    fills: bool = True
    gain: float = 1.0
    height: float = _HEIGHT

    @classmethod
    def fit(
        cls,
        inputs: Indices,
        sample: Floats,
        fills: bool,
        gain: float,
        spellings: Mapping[float, str],
    ) -> "OneHot | None":
        """None if the `sample` of codes has only blanks."""
        codes, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        if not len(codes):
            return None
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_VALUES])
        names = [spellings.get(code, "?") for code in codes[kept].tolist()]
        return cls(inputs, codes[kept], names, counts[kept] / counts.sum(), fills, gain)

    @property
    def width(self) -> int:
        return len(self.codes)

    def places(self, codes: Floats) -> Indices:
        """Each value's place among ours: `width` for another, and one more for a blank."""
        # Among so few, a comparison with each is several times quicker than a binary search.
        codes, kind = np.ascontiguousarray(codes), np.min_scalar_type(self.width + 1).type
        places: Indices = np.isnan(codes) + kind(self.width)
        for place, code in enumerate(self.codes):
            places -= (codes == code) * kind(self.width - place)
        return places

    def hidden_blanks(self, values: Floats) -> None:
        return None

    def encode(self, values: Floats) -> Floats:
        return self._rows.take(self.places(values[:, 0]), axis=0)

    def sql(self, sql: Sql, cells: Sequence[str]) -> Encoded:
        (word,) = cells
        cases = (
            f"WHEN {is_among(sql, word, own)} THEN {place}"
            for place, own in enumerate(category_spellings(self.names), 1)
        )
        other, blank = self.width + 1, self.width + 2
        place = sql.define(
            f"{word}_number",
            f"CASE {' '.join(cases)} WHEN {word} IS NULL THEN {blank} ELSE {other} END",
        )
        return Encoded([Lookup(place, self._rows)], [f"{place} = {blank}"])

    def decode(self, points: Floats) -> Floats:
        commonest: Floats = self.codes[points.argmax(axis=1), None]
        return commonest

    def describe(self) -> list[list[Step]]:
        values = f"{self.width} values" if self.shares.sum() > 1 - 1e-9 else "its commonest values"
        return [[Step(Action.CATEGORY, f"category of {values}"), *weighting(self.gain)]]

    def check(self) -> None:
        require_shape(self.inputs, (1,), "a category's column", "i")
        for array in (self.codes, self.shares):
            require_shape(array, (len(self.names),), "a category")
        require(bool((np.diff(self.codes) > 0).all()), "a category's values are out of order")
        require(all(isinstance(name, str) for name in self.names), "a category's value is no text")
        for factor in (self.gain, self.height):
            require(isinstance(factor, int | float) and 0 < factor < 1e60, "a weight is wrong")

    @cached_property
    def _rows(self) -> Floats:
        blank = self.shares if self.fills else np.full(self.width, np.nan)
        return np.vstack([np.eye(self.width + 1, self.width), blank]) * (self.height * self.gain)
