"""Where the data rows end: above any totals, notes and empty lines."""

import re
from collections.abc import Sequence

import numpy as np

from .cells import is_number, is_word, parse_number, parse_numbers
from .records import Record

_TOTAL = re.compile(
    r"(?i)\W*((grand |sub-?|overall )?(totals?|sum)( \(.*| of .*| all.*)?|average|mean|avg|median"
    r"|(gesamt)?summe|(ins)?gesamt|mittelwert|total(e|es)|totaal|moyenne|somme|suma)\W*"
)
_NOTE = re.compile(
    r"(?i)\x1a|[©*†] ?\w|\(?\d+ (rows?|records?)\b|\[\d+ rows|\W*end of\b"
    r"|(sources?|notes?|quelle)(:| -)|(generated|exported|printed|created|updated) ?(:|on |by |at )"
)


def find_bottom(records: Sequence[Record], numeric: Sequence[int], width: int) -> int:
    """How many of a file's last records come before its footer."""
    end = len(records)
    while end > 1 and _is_footer(records, end - 1, numeric, width):
        end -= 1
    return end


def _is_footer(records: Sequence[Record], at: int, numeric: Sequence[int], width: int) -> bool:
    last = records[at]
    if not last.has_content:
        return width > 1 or not last.text.startswith('""')  # how programs write a lone blank
    if len(last.text.strip().splitlines()) > 1:
        return False
    filled = last.filled
    if width > 1 and _TOTAL.fullmatch(filled[0]):
        # A class called "average" comes back in other rows, and a totals row does not.
        return not any(filled[0] in record.cells for record in records[:at])
    measured = [c for c in numeric if c < len(last.cells) and is_number(last.cells[c])]
    if _NOTE.match(last.text.lstrip('" ')) or (width > 1 and last.is_rule):
        return not (measured and is_number(filled[-1])) or filled[0].endswith(":")
    if measured:
        return _holds_sums(last, records[:at], measured)
    if width == 1 or len(filled) > 2 or not is_word(filled[0]):
        return False
    is_out_of_place = len(last.cells) == 1 or (0 in numeric and is_word(last.cells[0]))
    signs = is_out_of_place, " " in filled[0], records[at - 1].is_empty
    return sum(signs) >= 2


def _holds_sums(last: Record, earlier: Sequence[Record], columns: Sequence[int]) -> bool:
    """Whether a row with no label adds up the rows above, which is too unlikely to be chance."""
    rows = [record.cells for record in earlier if len(record.cells) > columns[-1]]

    def adds_up(column: int, decimal: str) -> bool:
        parts = parse_numbers([cells[column] for cells in rows], decimal)
        parts, total = parts[np.isfinite(parts)], parse_number(last.cells[column], decimal)
        is_telling = np.count_nonzero(parts) >= (4 if len(columns) > 1 else 10) and total != 0
        return bool(is_telling and abs(parts.sum() / total - 1) < 1e-9)

    return any(all(adds_up(column, decimal) for column in columns) for decimal in ".,")
