"""Weka's ARFF. SciPy's reader takes no text attributes, so the lines are split here."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ....kinds.date import Date
from ....kinds.kind import Reason
from ....runtime.errors import DataError, NoRowsError
from ...text.file import TextFile
from ..reader import SAMPLE_ROWS
from .frame import TableStore
from .reader import NUMBERS

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)")
# Commas or tabs separate the values, and % starts a comment. A bare value may hold spaces.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,%]+(?: +[^\s,%]+)*")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_CONTROL_CODES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_KINDS = {
    "numeric": NUMBERS,
    "real": NUMBERS,
    "integer": NUMBERS,
    "{": Reason.CATEGORIES,
    "string": Reason.TEXT,
    "date": Reason.DATES,
}
_DATE_FIELDS = {
    **{"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"},
    **{"E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"},
    **{"Z": "%z", "X": "%z"},
}

Lines = Iterator[tuple[int, str]]  # with their numbers


def read_arff(file: TextFile) -> TableStore:
    with file.path.open(encoding="utf-8-sig", errors="replace") as text:
        lines = enumerate(map(str.strip, text), 1)
        names, kinds = _attributes(lines, file.name)
        rows = _rows(lines, len(names), file.name)
        values = pc.split_pattern(pa.array(rows, pa.large_string()), "\n").flatten()
    if not len(values):
        raise NoRowsError(f"There are no data rows in {file.name}.")
    columns = [_column(values[at :: len(kinds)], kind) for at, kind in enumerate(kinds)]
    store = TableStore.of(pa.table(columns, names), file.name)
    return replace(store, declared=dict(enumerate(kinds)))


def _attributes(lines: Lines, name: str) -> tuple[list[str], list[str | Date]]:
    """The names and kinds that the lines above @data declare."""
    names, kinds = [], list[str | Date]()
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@attribute"):
            continue
        attribute = _ATTRIBUTE.match(line)
        if not attribute or attribute[2].lower() not in _KINDS:
            raise DataError(
                f"{name}, line {number}: the attribute is not numeric, nominal, a string or a "
                "date. Save the table as CSV."
            )
        names.append(_unquoted(attribute[1]))
        kind, pattern = _KINDS[attribute[2].lower()], _TOKEN.search(line, attribute.end())
        has_pattern = kind == Reason.DATES and pattern and not pattern[0].startswith("%")
        kinds.append(_date(_unquoted(pattern[0])) if pattern and has_pattern else kind)
    return names, kinds


def _date(pattern: str) -> Date | str:
    """From the pattern of Java's SimpleDateFormat, unless `strptime` lacks one of its fields."""

    def field(found: re.Match[str]) -> str:
        if found[1] is not None:
            return found[1] or "'"
        return _DATE_FIELDS.get(found[0][:4]) or _DATE_FIELDS[found[2]]

    try:
        date = Date(re.sub(r"'([^']*)'|([A-Za-z])\2*", field, pattern.replace("%", "%%")))
        date.check()
    except (KeyError, ValueError):
        return Reason.DATES
    return date


def _rows(lines: Lines, width: int, name: str) -> Iterator[str]:
    """Each row's values, one a line, still with their quotes."""
    for number, line in lines:
        if not line or line.startswith("%"):
            continue
        if line.startswith("{"):
            raise DataError(f"{name} is sparse ARFF. Save it as CSV or libsvm.")
        if line.count(",") == width - 1 and not any(sign in line for sign in " \t%'\""):
            yield line.replace(",", "\n")  # the usual line, in a fraction of the time
            continue
        values = [token for token in _TOKEN.findall(line) if not token.startswith("%")]
        if len(values) != width:
            raise DataError(
                f"Cannot read {name} as ARFF: it declares {width} attributes, but line {number} "
                f"has {len(values)} values. Correct it, with ? for a blank."
            )
        yield "\n".join(values)


def _column(written: Any, kind: str | Date) -> Any:
    """A bare ? is a blank. Numbers stay text if one is bad, so that the error can show it."""
    cells = pc.if_else(pc.equal(written, "?"), None, written)
    if kind == NUMBERS:
        for number_type in pa.int64(), pa.float64():
            with suppress(pa.ArrowInvalid):
                cells[:SAMPLE_ROWS].cast(number_type)  # Arrow is slow to fail on every cell
                return cells.cast(number_type)
    spellings = cells.unique().drop_null()
    values = pa.array(map(_unquoted, spellings.to_pylist()), pa.string())
    return values.take(pc.index_in(cells, spellings))


def _unquoted(value: str) -> str:
    if not re.fullmatch(_QUOTED, value):
        return value
    return _ESCAPE.sub(_unescaped, value[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    """As in Java, which Weka follows: a control code, an octal code, or the character itself."""
    code = escape[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _CONTROL_CODES.get(code, code)
