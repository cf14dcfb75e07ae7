"""Lines that are no data rows: totals, notes and empty lines below them, and subtotals within."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ...kinds.cells import is_number, is_word
from ...runtime.arrays import Matrix
from .records import COMPARED_COLUMNS, COMPARED_ROWS, Record, RowShape, numbers_in

# What spreadsheet programs and people call a sum or a mean.
_SUM = (
    r"(sub-?)?total(s|e|es)?|sum|(gesamt|zwischen)?summe|(ins)?gesamt|(gesamt|teil)?ergebnis"
    r"|(eind)?totaal|somme|suma"
)
_MEAN = r"average|mean|avg|median|mittelwert|moyenne"
_SUBTOTAL = re.compile(rf"(?i)\b({_SUM})\b")
_TOTAL = re.compile(
    rf"(?i)\W*({_MEAN}|(grand |overall )?({_SUM})"
    r"( \(.*| of .*| all.*| g[eé]n[eé]rale?| geral| complessivo)?)\W*"
)
_NOTE = re.compile(
    r"(?i)\x1a|[©*†] ?\w|\(?\d+ (rows?|records?)\b|\[\d+ rows|\W*end of\b"
    r"|(sources?|notes?|quelle)(:| -)|(generated|exported|printed|created|updated) ?(:|on |by |at )"
)
_PRINTED_PRECISION = 1e-4  # of a sum whose terms were each rounded for print
_FLOAT_PRECISION = 1e-9  # of a sum of up to millions of exact terms


def find_bottom(records: Sequence[Record], shape: RowShape) -> int:
    """How many of a file's last records come before its footer."""
    end = len(records)
    while end > 1 and _is_footer(records, end - 1, shape):
        end -= 1
    return end


def is_total(record: Record, others: Sequence[Record]) -> bool:
    """A class called "average" comes back in other rows, and a totals row does not."""
    label = record.filled[0]
    return bool(_TOTAL.fullmatch(label)) and not any(label in other.cells for other in others)


def first_subtotal(rows: Sequence[Record], numeric: Sequence[int]) -> Record | None:
    """The first of two or more rows that are called totals and add up the rows since the last."""
    called = [at for at, row in enumerate(rows) if _SUBTOTAL.search("".join(row.filled[:1]))]
    groups = (rows[last + 1 : at + 1] for last, at in pairwise([-1, *called]) if at - last > 2)
    found = [group[-1] for group in groups if _adds_up(group, numeric)]
    return found[0] if len(found) >= max(2, len(called) / 4) else None  # fewer may be chance


def _adds_up(group: Sequence[Record], numeric: Sequence[int]) -> bool:
    """Whether the last row has the sums of the others, to rounding, in half its columns or more."""
    columns = measured(group[-1], numeric)
    if not columns:
        return False
    values = numbers_in(group, columns)
    with np.errstate(all="ignore"):
        errors = abs(np.nansum(values[:-1], axis=0) / values[-1] - 1)
    return bool((errors < _PRINTED_PRECISION).mean() >= 0.5)


def _is_footer(records: Sequence[Record], at: int, shape: RowShape) -> bool:
    last, (numeric, width, textual) = records[at], shape
    if last.is_hashed:
        return last.is_comment(shape)
    if not last.has_content:
        return width > 1 or not last.text.startswith('""')  # how programs write a lone blank
    if len(last.text.strip().splitlines()) > 1:  # a row with a quoted cell of several lines
        return False
    if textual and _fits_among_text(last, records[at - 1], shape):
        return False
    filled = last.filled
    if width > 1 and is_total(last, records[:at]):
        return True
    has_numbers = bool(measured(last, numeric))
    if _NOTE.match(last.text.lstrip('" ')) or (width > 1 and last.is_rule):
        return not (has_numbers and is_number(filled[-1])) or filled[0].endswith(":")
    if has_numbers or width == 1 or len(filled) > 2 or not is_word(filled[0]):
        return False
    # Other words are a note by two of three signs.
    is_out_of_place = len(last.cells) == 1 or (0 in numeric and is_word(last.cells[0]))
    signs = is_out_of_place, " " in filled[0], records[at - 1].is_empty
    return sum(signs) >= 2


def _fits_among_text(last: Record, before: Record, shape: RowShape) -> bool:
    """Whether a line sits in the table as a row does. Its words prove nothing there."""
    numeric, width, _ = shape
    if before.is_empty or len(last.cells) < width or any(is_word(last.cells[c]) for c in numeric):
        return False
    if len(last.filled) == 1:
        return width <= 2 or not (last.cells[0].strip() and _NOTE.match(last.filled[0]))
    numbers = len(measured(last, numeric))
    is_label_with_sums = numbers == len(last.filled) - 1 and width > 2
    return not (is_label_with_sums and is_total(last, ()))


def may_hold_sums(last: Record, earlier: Sequence[Record], numeric: Sequence[int]) -> bool:
    """Whether a row has the look of the sums of a long table: its numbers dwarf those above.

    Only then is the table read once more to check.
    """
    columns = measured(last, numeric[:COMPARED_COLUMNS])
    if not columns:
        return False
    body = numbers_in(earlier[-COMPARED_ROWS:], columns)
    if not len(body):
        return False
    dwarfs = abs(numbers_in([last], columns)) / 2 > np.fmax.reduce(abs(body))
    return bool(dwarfs.mean() >= 0.5)


def ends_in_sums(blocks: Iterable[Matrix]) -> bool:
    """Whether the last row adds up the rows above, which is too unlikely to be chance."""
    sums = terms = last = np.zeros(1)
    with np.errstate(all="ignore"):
        for block in filter(len, blocks):
            finite = np.where(np.isfinite(block), block, 0)
            sums, terms, last = sums + finite.sum(0), terms + (finite != 0).sum(0), finite[-1]
        is_telling = terms > (4 if len(last) > 1 else 10)  # one short column may add up by chance
        return bool((is_telling & (abs(sums / last - 2) < _FLOAT_PRECISION)).all())


def measured(record: Record, numeric: Sequence[int]) -> list[int]:
    """The numeric columns in which a record has a number."""
    return [c for c in numeric if c < len(record.cells) and is_number(record.cells[c])]
