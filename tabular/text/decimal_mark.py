"""The decimal mark of a text file."""

from collections.abc import Iterable, Sequence
from itertools import chain

from ...kinds.cells import decimal_votes, parse_number
from ...runtime.errors import DataError


def choose_decimal(columns: Iterable[Sequence[str]], delimiter: str, name: str) -> str | None:
    """The decimal mark of these numeric columns, or None while they hold only whole numbers."""
    distinct = [dict.fromkeys(column) for column in columns]
    votes, undecided = decimal_votes(chain.from_iterable(distinct))
    if votes:
        return max(".,", key=votes.__getitem__)
    if delimiter == ",":
        return "."
    if not undecided:
        return None
    # Only cells such as 1.234 remain. A point is a decimal point unless something speaks against
    # it: semicolons, or bare numbers under 1,000 in the same column, as grouping would leave them.
    pointed = (column for column in distinct if any("." in cell for cell in column))
    mixed = (cell.isdigit() and cell != "0" for cell in chain.from_iterable(pointed))
    if delimiter != ";" and not any("," in cell for cell in undecided) and not any(mixed):
        return "."
    raise DataError(
        f"{name}: {undecided[0]!r} could have decimals or thousands, and no other cell decides. "
        "Give the decimal mark: --decimal . or --decimal ,"
    )


def thousands_note(columns: Iterable[Sequence[str]], decimal: str) -> tuple[str, ...]:
    """The first cell that would be a thousand times smaller with the other decimal mark."""
    other = "," if decimal == "." else "."
    _, undecided = decimal_votes(cell for cell in chain.from_iterable(columns) if other in cell)
    return tuple(
        f"Read {cell!r} as {parse_number(cell, decimal):g}, with a thousands separator. "
        f"If that is a decimal mark, give --decimal {other}"
        for cell in undecided[:1]
    )
