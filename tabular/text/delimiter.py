"""The delimiter: whichever makes the text a steady table of numbers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...kinds.cells import is_date, is_number, is_word, plain_numbers
from ...kinds.vector import items_of
from ...runtime.errors import DataError, UsageError
from ..options import ReadOptions
from .records import GAPS, SPACES, Record, split_records

ONE_COLUMN = "\x1f"  # a delimiter that no text holds
DELIMITER_NAMES = {
    "\t": "tab",
    ";": "semicolon",
    "|": "pipe",
    ",": "comma",
    SPACES: "space",
    GAPS: "gaps",
    ONE_COLUMN: "none",
}
SEP_LINE = re.compile(r'"?sep=([ -~\t])"?[,;\t]*[\r\n]', re.IGNORECASE)
_SCORED_RECORDS, _SCORED_CELLS = 80, 30  # bounds on the time, which each delimiter takes again
_STEADY = 0.9  # of the rows have one width; a short table's footer may cost the rest


def choose_delimiter(text: str, options: ReadOptions, name: str) -> str:
    """The delimiter of a file that begins with `text`."""
    if options.delimiter is not None:
        return _spelled_delimiter(options.delimiter)
    if declared := SEP_LINE.match(text):
        return declared[1]
    readings = {
        delimiter: _first_records(text, delimiter)
        for delimiter in DELIMITER_NAMES
        if delimiter in text or delimiter == ONE_COLUMN
    }
    lines = readings[ONE_COLUMN]
    vectors = sum(bool(items_of(line.cells[0])) for line in lines)
    if 2 * vectors > len(lines):
        return ONE_COLUMN
    tables = _plausible({d: records for d, records in readings.items() if usual_width(records) > 1})
    if not tables:  # quotes around 1,200 show that a bare comma would have split it
        is_quoted = re.search(r'\d,\d[^\r\n]*"', text) and usual_width(readings[","]) == 1
        return "," if is_quoted else ONE_COLUMN
    if "\t" in tables and usual_width(tables.get(SPACES, [])) == usual_width(tables["\t"]):
        tables = {d: records for d, records in tables.items() if d not in (SPACES, GAPS)}
    best = max(tables, key=lambda d: _score(tables[d]))
    if best in (",", SPACES) and _is_one_column(lines, tables[best], options, name):
        return ONE_COLUMN
    return best


def usual_width(records: Sequence[Record]) -> int:
    """The commonest number of cells among rows that hold numbers. Later rows break a tie."""
    numeric = [r for r in records if any(map(is_number, r.cells[:_SCORED_CELLS]))]
    # A few such rows are chance in a table of text, unless they are the data below a long preamble.
    is_text = 5 * len(numeric) < len(records) and numeric[-3:] != list(records[-3:])
    widths = Counter(len(record.cells) for record in reversed(records if is_text else numeric))
    return widths.most_common(1)[0][0] if widths else 0


def _spelled_delimiter(word: str) -> str:
    by_name = {name: delimiter for delimiter, name in DELIMITER_NAMES.items()} | {"\\t": "\t"}
    delimiter = by_name.get(word.lower(), word)
    if delimiter != GAPS and not re.fullmatch(r'(?![A-Za-z\d"\r\n])[\0-\x7f]', delimiter):
        names = ", ".join(DELIMITER_NAMES.values())
        raise UsageError(f"--delimiter takes one ASCII sign or one of {names}; not {word!r}.")
    return delimiter


def _first_records(text: str, delimiter: str) -> list[Record]:
    content = (record for record in split_records(text, delimiter) if record.has_content)
    return list(islice(content, _SCORED_RECORDS))


class _Reading(NamedTuple):
    """The rows that one delimiter makes, from the first of the usual width on."""

    rows: list[Record]
    above: list[Record]

    @classmethod
    def of(cls, records: list[Record]) -> "_Reading":
        width = usual_width(records)
        first = next(i for i, r in enumerate(records) if len(r.cells) == width)
        return cls(records[first:], records[:first])

    @property
    def steady(self) -> float:
        return sum(len(row.cells) == len(self.rows[0].cells) for row in self.rows) / len(self.rows)

    @property
    def headed(self) -> bool:
        first = self.rows[0]
        letters, figures = (sum(map(kind, first.text)) for kind in (str.isalpha, str.isdigit))
        return letters >= figures and not any(map(is_number, first.cells[:_SCORED_CELLS]))

    def most_rows_have(self, kind: Callable[[str], object]) -> bool:
        below = self.rows[1:] if self.headed else self.rows
        return 2 * sum(any(map(kind, row.cells[:_SCORED_CELLS])) for row in below) > len(below)


def _plausible(tables: dict[str, list[Record]]) -> dict[str, list[Record]]:
    """Without the delimiters that only cut up prose, or the cells of another delimiter's table."""
    readings = {d: _Reading.of(records) for d, records in tables.items()}
    readings = {d: reading for d, reading in readings.items() if not _cuts_prose(d, reading)}
    signs = {d: r for d, r in readings.items() if d not in (SPACES, GAPS) and r.steady >= _STEADY}
    return {
        d: tables[d]
        for d, reading in readings.items()
        if d not in (SPACES, GAPS) or not any(_overrules(*sign, reading) for sign in signs.items())
    }


def _cuts_prose(delimiter: str, reading: _Reading) -> bool:
    is_spaced = delimiter in (SPACES, GAPS)
    if reading.most_rows_have(is_number):
        return is_spaced and _are_sentences_with_numbers(reading)
    if is_spaced:
        return bool(reading.above) or reading.steady < _STEADY
    # Below a lone name, and with a space after each comma, it is a column of sentences.
    is_punctuation = reading.above and all(f"{delimiter} " in row.text for row in reading.rows)
    return reading.steady < 0.5 or bool(is_punctuation)


def _are_sentences_with_numbers(reading: _Reading) -> bool:
    """As `order 7 is late`: mostly words, in rows that vary in length or lie below a lone name."""
    cells = [cell for row in reading.rows for cell in row.cells[:_SCORED_CELLS]]
    if 3 * sum(map(is_number, cells)) >= len(cells):
        return False
    is_below_name = bool(reading.above) and len(reading.above[0].cells) == 1 and not reading.headed
    return reading.steady < 0.5 or is_below_name


def _overrules(sign: str, reading: _Reading, spaced: _Reading) -> bool:
    """Whether a sign explains a header or numbers that spaces would leave stuck together."""
    if reading.headed and not (spaced.headed and spaced.most_rows_have(is_number)):
        return True
    has_numbers = reading.most_rows_have(lambda cell: plain_numbers([cell], ".") is not None)
    return has_numbers and spaced.most_rows_have(lambda cell: sign in cell and is_word(cell))


def _score(records: list[Record]) -> float:
    """High if rows have one width, the header has it too, and digits end up in whole numbers."""
    reading = _Reading.of(records)
    digits = explained = 0
    for cell in chain.from_iterable(row.cells[:_SCORED_CELLS] for row in reading.rows):
        count = sum(map(str.isdigit, cell))
        digits += count
        explained += count if count and (is_number(cell) or is_date(cell)) else 0
    return reading.steady + explained / max(1, digits) + (0.5 if reading.headed else 0)


def _is_one_column(
    lines: list[Record], split: list[Record], options: ReadOptions, name: str
) -> bool:
    """Whether lines such as 1,5 or 12 500 are single numbers, and not two cells each."""
    first = next((i for i, line in enumerate(lines) if is_number(line.cells[0])), len(lines))
    body = [line.cells[0] for line in lines[first:]]
    if not body or any(map(is_word, body[:-1])):  # the last may be a note
        return False
    if options.decimal == ",":
        return True
    if first:
        heading = split[min(first, len(split)) - 1]
        return len(heading.cells) != usual_width(split) and not any(map(is_number, heading.cells))
    padded = next((cell for cell in body if re.search(r"\d[, ]0\d", cell)), None)
    if padded:
        raise DataError(
            f"{name}: {padded!r} could be one number or two cells. "
            "Give --delimiter none for one column, or name the delimiter."
        )
    return False
