"""A condition on one column: which values meet it, and how SQL and people say it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...kinds.category import Category
from ...kinds.cells import is_number
from ...kinds.date import Date
from ...kinds.kind import NUMBER, Kind
from ...kinds.ordered import Ordered
from ...kinds.tick import Tick
from ...runtime.arrays import Mask, Matrix
from ...tabular.table import Table
from ..notes import NAME_LENGTH
from ..text import column_label, printable


class Condition(NamedTuple):
    """`column` is below a threshold or has one of some codes, or else, if `is_negated`, it is not.

    As in SQL, a blank meets neither. A column `is_flag` if it holds just 0 and 1.
    """

    column: int
    is_negated: bool
    threshold: float = 0
    codes: tuple[float, ...] = ()
    is_flag: bool = False

    def met_by(self, values: Matrix) -> Mask:
        if not self.codes:
            return values >= self.threshold if self.is_negated else values < self.threshold
        found: Mask = np.logical_or.reduce([values == code for code in self.codes])
        return ~(found | np.isnan(values)) if self.is_negated else found


def has_sql(kind: Kind) -> bool:
    """Whether every database can compare such a column as it stands in the user's table."""
    is_iso = isinstance(kind, Date) and kind.format in (None, "ISO8601")
    return is_iso or kind == NUMBER or isinstance(kind, Category | Ordered | Tick)


def in_sql(condition: Condition, table: Table) -> str:
    """In standard SQL, which SQLite, DuckDB and PostgreSQL all read."""
    name = table.columns[condition.column]
    column, kind, threshold = (
        _quoted(table.headers.get(name, name), '"'),
        table.kind(name),
        condition.threshold,
    )
    written, sign = table.written.get(name, {}), ">=" if condition.is_negated else "<"
    if isinstance(kind, Category):
        cells = [cell for cell, code in written.items() if code in condition.codes]
        known = [table.spellings[name][code] for code in condition.codes]
        if condition.is_negated and not all(map(is_number, known)):  # so the column is text
            cells += [cell for cell, code in written.items() if np.isnan(code)]
        return _listed(column, [*known, *cells], condition.is_negated)
    if isinstance(kind, Ordered | Tick):
        meets = condition.met_by(np.array(list(written.values())))
        if isinstance(kind, Tick) and not condition.is_negated:  # a blank is an answer here
            ticks = (cell for cell, is_blank in zip(written, meets, strict=True) if not is_blank)
            return _listed(f"COALESCE(CAST({column} AS TEXT), '')", ticks, True)
        return _listed(column, (c for c, own in zip(written, meets, strict=True) if own), False)
    if isinstance(kind, Date):
        return f"{column} {sign} '{kind.spell(threshold)}'"
    if condition.is_flag:  # which may be a boolean
        column = f"CAST({column} AS INTEGER)"
    return f"{column} {sign} {threshold:.15g}"


def in_words(conditions: Sequence[Condition], table: Table, compass: Mapping[int, int]) -> str:
    """`compass` has 0 for a place's latitude and 1 for its longitude."""
    by_column: dict[int, list[Condition]] = {}
    for condition in sorted(conditions, key=lambda own: (own.column, not own.is_negated)):
        by_column.setdefault(condition.column, []).append(condition)
    order = dict.fromkeys(condition.column for condition in conditions)
    return ", ".join(_words(by_column[column], table, compass.get(column)) for column in order)


def _words(conditions: list[Condition], table: Table, axis: int | None) -> str:
    """For conditions on one column, a lower limit first."""
    first, last = conditions[0], conditions[-1]
    column = table.columns[first.column]
    name, kind = column_label(column, table.columns, NAME_LENGTH), table.kind(column)
    if first.codes:
        known = table.spellings[column]
        lists = (
            ("not " if own.is_negated else "= ")
            + " or ".join(printable(known[code], NAME_LENGTH) for code in own.codes)
            for own in conditions
        )
        return f"{name} {', '.join(lists)}"
    if first.is_flag:
        return name if first.is_negated else f"no {name}"
    low, high = (_spelled(kind, own.threshold) for own in (first, last))
    if first.is_negated != last.is_negated:
        return f"{low} <= {name} < {high}"
    if axis is not None:
        return f"{(('south', 'north'), ('west', 'east'))[axis][first.is_negated]} of {low}"
    return f"{name} {'>=' if first.is_negated else '<'} {low}"


def _spelled(kind: Kind, threshold: float) -> str:
    figure = f"{threshold:,.15g}" if abs(threshold) >= 10_000 else f"{threshold:.15g}"
    return kind.spell(threshold) or kind.with_unit(figure, threshold)


def _listed(column: str, cells: Iterable[str], is_negated: bool) -> str:
    """Each cell is listed bare too, since some ways of loading a file drop its padding."""
    forms = sorted({form for cell in cells for form in (cell, cell.strip())})
    values = [_quoted(form, "'") for form in forms]
    if len(values) == 1:
        return f"{column} {'<>' if is_negated else '='} {values[0]}"
    return f"{column} {'NOT IN' if is_negated else 'IN'} ({', '.join(values)})"


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark
