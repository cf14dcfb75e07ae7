"""What the text of a cell means: a number, a blank, a date or a word."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import compress
from typing import Any

import numpy as np

from ..runtime.arrays import Floats

# Stands for a cell that is neither a number nor a blank. No table may hold an infinity either, so
# one check finds both, in any format.
BAD = math.inf

BLANK_MARKS = (
    *("", "NA", "N/A", "n.a.", "NaN", "-NaN", "null", "None", "nil", "missing", "<NA>", "NaT"),
    *("?", ".", "..", "...", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "*", "**", "***"),
    *("****", "\\N", "(blank)", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"),
    *("#NULL!", "#NV", "#WERT!", ":"),
)
Marks = frozenset[str]  # the user's further marks for a blank, from `marks_of`
NO_MARKS: Marks = frozenset()
BOOLEANS = {"true": 1.0, "false": 0.0}
_EXACT_BLANKS = frozenset(BLANK_MARKS)
_BLANKS = frozenset(mark.lower() for mark in BLANK_MARKS)
_INVISIBLE = "\ufeff\u200b\u200e\u200f\x1a"
_TYPOGRAPHY = str.maketrans(
    "\u2212\u2013\u2010\u2011\xa0\u202f\u2009\u2019", "----   '", _INVISIBLE
)
_TYPOGRAPHY |= {code + 0xFEE0: code for code in range(33, 127)}  # full-width forms
_CURRENCY = r"(?:(?:US|[ACR])?\$|[€£¥₹₽₩₺₪฿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|zł|Kč)"
# Statistical offices mark a value as provisional, estimated and so on: 62.8 p, 7.1 bu, 12*.
_FLAG = r"(?: (?=[a-z]{1,3}$)b?c?d?e?f?n?p?r?s?u?z?| ?\([a-z]\)| ?[*†‡]{1,3})"
_FLAGGED_BLANK = re.compile(rf":{_FLAG}")
_FLAGGED = re.compile(rf"{_FLAG}$")
_DATE = re.compile(
    r"\d{1,4}([-/.])\w{1,9}\1\d{1,4}([ T,].*)?|\d{4}-\d\d|\d{1,2}:\d\d.*"
    r"|(\d{1,2}\.? )?[^\W\d]{3,9}\.?( \d{1,2},?)? (19|20)\d\d"
)
_INFINITY = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
_STRAYS = 0.02  # of a column's cells may be mistakes; more are a kind of their own
_ENOUGH_VOTES = 50  # more cells hardly change the majority
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,14})")
_ALL_PLAIN = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:\n|\Z))++")
_CODE = re.compile(r"\s*('.*|\+\d{7,}|0\d+|-?\d{16,})\s*")


def tidy(cell: str) -> str:
    """The cell without padding and with typographic signs in ASCII."""
    return (cell if cell.isascii() else cell.translate(_TYPOGRAPHY)).strip()


def folded(cell: str) -> str:
    """A word as it is compared: letter case, spaces and a lone last period make no new one."""
    word = " ".join(unicodedata.normalize("NFKC", tidy(cell)).casefold().split())
    return word.removesuffix(".") if word.count(".") == 1 else word


def mostly(cells: Counter[str], holds: Callable[[str], object]) -> bool:
    """Whether all cells but a few stray ones pass a test. It stops as soon as they do not."""
    strays = _STRAYS * cells.total()
    for cell, count in cells.items():
        if not holds(cell) and (strays := strays - count) < 0:
            return False
    return bool(cells)


def marks_of(na: Iterable[str]) -> Marks:
    """Those of `--na` that are words. A number is a blank by its value, however it is spelled."""
    return frozenset(tidy(mark).casefold() for mark in map(str, na) if is_word(mark))


def na_spellings(na: Iterable[str]) -> set[str]:
    """All of `--na`, as a kind of column compares them with its cells."""
    return {mark.strip().casefold() for mark in na}


def na_numbers(na: Iterable[str]) -> list[float]:
    """Those of `--na` that are numbers."""
    return [value for mark in na if math.isfinite(value := parse_number(mark, "."))]


def is_marked(cell: str, marks: Marks) -> bool:
    return bool(marks) and tidy(cell).casefold() in marks


def is_blank(cell: str, marks: Marks = NO_MARKS) -> bool:
    text = tidy(cell)
    is_flagged = text[:1] == ":" and _FLAGGED_BLANK.fullmatch(text) is not None
    return text.lower() in _BLANKS or is_flagged or is_marked(text, marks)


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell.strip()) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark. An infinity and True count."""
    text = tidy(cell)
    patterns = _number_pattern("."), _number_pattern(","), _INFINITY, _ACCOUNTING_ZERO
    return any(pattern.fullmatch(text) for pattern in patterns) or text.lower() in BOOLEANS


def is_word(cell: str) -> bool:
    return not (is_blank(cell) or is_number(cell))


@cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    group = "[, ']" if decimal == "." else "[. ']"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?![,\d])"
    return re.compile(
        rf"(?P<before>'?(?:[-+(]? ?{_CURRENCY} *)?[-+(]? ?)(?=[{decimal}]?\d)"
        rf"(?P<whole>{whole})?(?:[{decimal}](?P<fraction>\d*))?"
        r"(?:(?:[eE]|D(?=[-+]))(?P<power>[-+]?\d{1,4}))?"
        rf"(?P<after>[-)]?(?: ?(?:%|{_CURRENCY})\)?)?){_FLAG}?"
    )


def parse_number(cell: str, decimal: str, marks: Marks = NO_MARKS) -> float:
    """The value of a number as people format it; NaN for a blank and BAD for anything else."""
    text = tidy(cell)
    if is_blank(text, marks):
        return math.nan
    match = _number_pattern(decimal).fullmatch(text)
    if not match:
        return 0.0 if _ACCOUNTING_ZERO.fullmatch(text) else BOOLEANS.get(text.lower(), BAD)
    signs = match["before"] + match["after"]
    negatives = signs.count("-") + signs.count("(")
    if negatives > 1 or signs.count("(") != signs.count(")"):
        return BAD
    power = int(match["power"] or 0) - 2 * ("%" in signs)
    whole = "".join(filter(str.isdigit, match["whole"] or "0"))
    return float(f"{'-' * negatives}{whole}.{match['fraction'] or ''}e{power}")


def plain_numbers(cells: Sequence[str], decimal: str) -> Floats | None:
    """The values, if every cell is a bare number as programs write them."""
    if (
        "".join(cells)
        .encode(errors="replace")
        .translate(None, b"0123456789+-eE " + decimal.encode())
    ):
        return None
    pointed = cells if decimal == "." else (cell.replace(",", ".") for cell in cells)
    try:
        return np.fromiter(map(float, pointed), np.float64, len(cells))
    except ValueError:
        return None


def parse_numbers(cells: Sequence[str], decimal: str, marks: Marks = NO_MARKS) -> Floats:
    """`parse_number` of each cell."""
    if (plain := plain_numbers(cells, decimal)) is not None:
        return plain
    is_filled = [cell not in _EXACT_BLANKS for cell in cells]
    filled = list(compress(cells, is_filled))
    if (numbers := plain_numbers(filled, decimal)) is None:
        parsed = {cell: parse_number(cell, decimal, marks) for cell in set(filled)}
        numbers = np.array([parsed[cell] for cell in filled])
    values = np.full(len(cells), np.nan)
    values[is_filled] = numbers
    return values


def as_numbers(cells: Sequence[Any], decimal: str) -> list[Any]:
    """Cells for a typed format. Text stays if a number would lose any of it, as 00501 would."""
    if set(map(type, cells)) == {str} and _ALL_PLAIN.fullmatch("\n".join(cells)) and decimal == ".":
        with suppress(ValueError):  # a cell of two lines
            return [float(cell) if "." in cell else int(cell) for cell in cells]
    return [_as_number(cell, decimal) if isinstance(cell, str) else cell for cell in cells]


def _as_number(cell: str, decimal: str) -> str | int | float | None:
    if _WHOLE.fullmatch(cell):
        return int(cell)
    if (truth := BOOLEANS.get(tidy(cell).lower())) is not None:
        return bool(truth)
    if _CODE.fullmatch(cell) or _is_flagged(cell) or (value := parse_number(cell, decimal)) == BAD:
        return cell
    return None if math.isnan(value) else value


def _is_flagged(cell: str) -> bool:
    return _FLAGGED.search(text := tidy(cell)) is not None and text not in _EXACT_BLANKS


def decimal_votes(cells: Iterable[str]) -> tuple[Counter[str], list[str]]:
    """How many cells need each decimal mark, and the cells that mean another number with each."""
    votes: Counter[str] = Counter()
    undecided = []
    for cell in cells:
        if "." in cell or "," in cell:
            text = tidy(cell)
            marks = [mark for mark in ".," if _number_pattern(mark).fullmatch(text)]
            if len(marks) == 1:
                votes[marks[0]] += 1
                if votes.total() >= _ENOUGH_VOTES:
                    break
            elif marks:
                undecided.append(text)
    return votes, undecided
