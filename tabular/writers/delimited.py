"""Rows as CSV or TSV."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

# A lone dash, a number and a name such as @ann are no formulas.
_FORMULA = re.compile(
    r"""\s*(?:
        =.
        | [-+@] .* (?: [A-Za-z]\( | \|.*! )  # a call, or a link to another program
        | [-+] (?![\d.]+[eE][-+]\d+$) [\w.$]+ (?: [-+*/^&] [\w.$]+ )+ $  # arithmetic
    )""",
    re.DOTALL | re.VERBOSE,
)


def delimited(rows: Iterable[Sequence[Any]], delimiter: str, quote_all: bool = False) -> bytes:
    """Rows as UTF-8 lines, quoted where they need it."""
    lines: list[str] = []
    quoting: Any = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    # The csv module quotes a carriage return only if its own line ending has one.
    sink = SimpleNamespace(write=lambda line: lines.append(line.removesuffix("\r\n") + "\n"))
    csv.writer(sink, delimiter=delimiter, lineterminator="\r\n", quoting=quoting).writerows(rows)
    return "".join(lines).encode(errors="surrogateescape")


def without_formulas(row: Sequence[Any]) -> list[Any]:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    return [f"'{cell}" if type(cell) is str and _FORMULA.match(cell) else cell for cell in row]
