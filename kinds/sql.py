"""What kinds and encoders need to write themselves as SQL.

They write PostgreSQL as plain text, which `kseed.sql` translates. Users' names and values never
stand in that text: `column` and `quoted` give placeholders for them.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from ..runtime.arrays import Floats
from .cells import folded

_WHOLE = re.compile(r"0*(\d+)(\.0*)?")
_TRUTHS = dict.fromkeys(["yes", "y", "t", "true"], "true")
_TRUTHS |= dict.fromkeys(["no", "n", "f", "false"], "false")


class Sql(Protocol):
    """A query that is being written."""

    @property
    def na(self) -> Collection[str]:
        """The user's marks for a blank, as `parse` takes them."""

    def column(self, name: str) -> str:
        """A column of the table, of any type."""

    def number(self, name: str) -> str:
        """A column of numbers as doubles, with NULL for a blank."""

    def days(self, name: str) -> str:
        """A column of dates or timestamps as days from 1970."""

    def parsed(self, text: str) -> str:
        """The double that an expression of text spells. Other text stops the query."""

    def quoted(self, *texts: str) -> str:
        """String literals, with commas between them."""

    def define(self, hint: str, expression: str) -> str:
        """A name like `hint` for an expression, which is then computed once for each row.

        One expression may use either the table's columns or such names.
        """


class Lookup(NamedTuple):
    """Several coordinates: that one of the `rows` whose `number`, from 1, a helper column has."""

    number: str
    rows: Floats


class Encoded(NamedTuple):
    """An encoder's coordinates, and conditions that all hold where it has nothing but blanks."""

    coordinates: list[str | Lookup]
    blanks: list[str]


def figure(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def double(value: float) -> str:
    """For a value that meets no column, and would otherwise be a decimal of fixed precision."""
    return f"CAST({figure(value)} AS DOUBLE PRECISION)"


def minus(expression: str, value: float) -> str:
    return f"({expression} {'-+'[int(value < 0)]} {figure(abs(value))})" if value else expression


def times(expression: str, factor: float) -> str:
    return expression if factor == 1 else f"{expression} * {figure(factor)}"


def replaced(sql: Sql, text: str, pairs: Iterable[Sequence[str]]) -> str:
    for old, new in pairs:
        text = f"REPLACE({text}, {sql.quoted(old, new)})"
    return text


def lowered(sql: Sql, name: str) -> str:
    """A column as text in lower case, without padding."""
    return f"LOWER(TRIM(CAST({sql.column(name)} AS TEXT)))"


def spellings(word: str) -> list[str]:
    """What `lowered` may make of a word. In some databases, LOWER knows only A to Z."""
    word = word.strip(" ")
    forms = [word, " ".join(word.split())]
    if whole := _WHOLE.fullmatch(word):
        forms += [whole[1], f"{whole[1]}.0"]
    elif not word.isascii():
        forms += [word.lower(), word.upper(), word.title(), word.capitalize(), folded(word)]
        forms.append("".join(letter.lower()[0] for letter in word))  # LOWER goes letter by letter
    lower = ("".join(c.lower() if c.isascii() else c for c in form) for form in forms)
    return list(dict.fromkeys(lower))


def category_spellings(values: Sequence[str]) -> list[list[str]]:
    """For each value of one column. A database may have loaded Yes and No as a boolean."""
    found = [[own.removesuffix(".") for own in spellings(value)] for value in values]
    truths = [_TRUTHS.get(folded(value), "") for value in values]
    if all(truths) and len(set(truths)) == len(truths):
        return [[*own, truth] for own, truth in zip(found, truths, strict=True)]
    return found


def is_among(sql: Sql, word: str, texts: Iterable[str]) -> str:
    first, *others = dict.fromkeys(texts)
    return (
        f"{word} IN ({sql.quoted(first, *others)})" if others else f"{word} = {sql.quoted(first)}"
    )


def without_period(word: str) -> str:
    return (
        f"CASE WHEN {word} LIKE '%.' THEN SUBSTRING({word}, 1, LENGTH({word}) - 1) ELSE {word} END"
    )


def with_digits(sql: Sql, name: str, takes_any_type: bool = True) -> str:
    """A column as `lowered` text, or NULL where it has no digit or is one of the user's blanks."""
    text = lowered(sql, name) if takes_any_type else f"LOWER(TRIM({sql.column(name)}))"
    text = sql.define(f"{name}_text", text)
    has_digit = " OR ".join(f"{text} LIKE '%{digit}%'" for digit in range(10))
    is_marked = is_among(sql, text, sorted({"#div/0!", *sql.na}))
    return sql.define(name, f"CASE WHEN {is_marked} THEN NULL WHEN {has_digit} THEN {text} END")
