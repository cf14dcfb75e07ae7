"""What a log's first rows tell about each column: amount, date, category or code."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from ...kinds.blank_codes import blank_code
from ...kinds.category import Category
from ...kinds.cells import na_numbers
from ...kinds.date import Date
from ...kinds.kind import Kind, Part, Reason
from ...kinds.numbers import are_codes
from ...kinds.place import find_places
from ...runtime.arrays import Floats
from ...runtime.errors import NoRowsError
from ..columns.cells import FIRST_ROWS, first_cells, with_kinds
from ..columns.finder import Finder
from ..columns.identifiers import Evidence, why_no_measurement, words_in
from ..options import ReadOptions
from ..readers.reader import Heading, Reader
from .plan import Rollup
from .tallies import surely_varies

# Whole numbers under these names are not summed, though a table may cluster by them.
_CODE = re.compile(
    r"no|nr|#|year|quarter|month|week|day|weekday|dow|hour|minute|order|invoice|receipt|basket"
    r"|transaction|session|store|shop|branch|product|item|article|category|department|dept|brand"
    r"|region|country|channel|type|status"
)
_OF_THE_PERSON = re.compile(r"birth.*|dob|born|sign.*|join.*|regist.*|since|first")
_DAY = re.compile(r"\d{4}|\d[-/.]\w+[-/.]\d")  # which a time of day lacks
_NINES = re.compile(r"-?999+")
_ORDER_LINE = (
    re.compile(r"(unit |item )?price( each| per unit)?|unitprice|priceeach"),
    re.compile(r"(order )?(quantity|qty|units)( ordered| sold)?|quantityordered"),
    re.compile(r".*(total|amount|sales|revenue|spen[dt]|value).*"),
)


def draft(
    reader: Reader, name: str, options: ReadOptions, again: Collection[int]
) -> tuple[Rollup, Heading]:
    """A plan in which `numbers` and `words` may be constant, and `shares` have no values yet."""
    heading = with_kinds(reader, first_cells(reader), options, again)
    finder = Finder(heading.names, heading.numbered, heading.groups)
    key = finder.one(str(options.per), "per")
    listed = () if isinstance(options.categories, str) else options.categories
    coded, unwanted = (named_in(heading, own) for own in (listed, options.exclude))
    unwanted = finder.expanded([key, *unwanted])
    columns = [c for c in finder.expanded(range(heading.width)) if c not in unwanted]
    cells, numbers = _first_rows(reader, heading, key, columns, name)
    holds = {c: _holds(heading, c, numbers.get(c)) for c in columns}
    holds |= {c: Reason.CATEGORIES for c in coded if c in holds}
    changes = {c: _changes(cells[key], cells[heading.sources.get(c, c)]) for c in columns}
    dates = [c for c in columns if holds[c] == Reason.DATES and _may_date_rows(heading, c, cells)]
    date = max(dates, key=lambda c: changes[c][0] > 0, default=None)
    measures = [c for c in columns if holds[c] is None]
    texts = [c for c in columns if holds[c] and c != date]
    shared = [c for c in texts if holds[c] in (Reason.TEXT, Reason.CATEGORIES)]
    places = find_places(heading.names, lambda column: numbers.get(column, np.empty(0)))
    kinds = {c: heading.kinds[c] for c in measures if c in heading.kinds}
    means = [c for c in measures if any(c in pair for pair in places) or _is_answer(kinds.get(c))]
    kinds |= {c: _category(heading, c) for c in texts}
    if date in heading.not_numeric and date is not None:
        kinds[date] = heading.kinds.get(date, Date())
    plain = () if options.raw else (c for c in measures if c in numbers)
    codes = {heading.names[c]: own for c in plain if (own := _codes(numbers[c]))}

    def named(own: Sequence[int]) -> list[str]:
        return [heading.names[column] for column in own]

    plan = Rollup(
        heading.names[key],
        None if date is None else heading.names[date],
        amounts=named([c for c in measures if c not in means]),
        means=named(means),
        numbers=named(
            [c for c in measures if c in heading.sources or not surely_varies(*changes[c])]
        ),
        words=named([c for c in texts if not surely_varies(*changes[c])]),
        spend=_price_and_quantity(named(measures)),
        shares=dict.fromkeys(named(shared), ()),
        codes=codes,
        kinds={heading.names[column]: kind for column, kind in kinds.items()},
    )
    return plan, heading


def new_codes(
    reader: Reader, name: str, options: ReadOptions, plan: Rollup, heading: Heading
) -> dict[str, list[float]]:
    """For a blank, in a later log: those that neither a model's plan nor the user has named.

    A model has no range of a log's cells, so a -100 may be a refund that the fit counted.
    """
    at, found = heading.names.index, {}
    plain = [at(own) for own in plan.numeric if own not in plan.kinds and not options.raw]
    for column, values in _first_rows(reader, heading, at(plan.key), plain, name)[1].items():
        known = [*plan.codes.get(heading.names[column], ()), *na_numbers(options.na)]
        suspects = _codes(values[~np.isin(values, known)])
        if codes := [code for code in suspects if _NINES.fullmatch(f"{code:.15g}")]:
            found[heading.names[column]] = codes
    return found


def named_in(heading: Heading, words: Sequence[str]) -> list[int]:
    """The log's columns that an option names. Its other words are for the rolled-up table."""
    found = (Finder(heading.names).named(str(word)) for word in words)
    return [column for column in found if column is not None]


def _first_rows(
    reader: Reader, heading: Heading, key: int, columns: list[int], name: str
) -> tuple[dict[int, list[str]], dict[int, Floats]]:
    """As text, and where they are plain numbers also as those."""
    text = sorted({heading.sources.get(column, column) for column in (key, *columns)})
    numeric = [c for c in columns if c not in heading.not_numeric and c not in heading.kinds]
    with suppress(StopIteration):
        block = next(block for block in reader.blocks(numeric, text) if len(block.values))
        cells = (texts.at(slice(FIRST_ROWS)) for texts in block.texts)
        values = block.values[:FIRST_ROWS].T.astype(np.float64)
        return dict(zip(text, cells, strict=True)), dict(zip(numeric, values, strict=True))
    raise NoRowsError(f"There are no data rows in {name}.")


def _holds(heading: Heading, column: int, values: Floats | None) -> str | None:
    if values is None:
        why = heading.not_numeric.get(column)
        is_key = why == Reason.TEXT and words_in(heading.names[column])[-1] in (
            "id",
            "no",
            "number",
        )
        return Reason.IDENTIFIER if is_key else why
    rows = np.flatnonzero(np.isfinite(values))
    seen = Evidence(values[rows], rows)
    if heading.indexed and column == 0:
        return Reason.ROW_INDEX
    if why := why_no_measurement(heading.names, column, seen):
        return why
    words = words_in(heading.names[column])
    words = words[:-1] if words[1:] and words[-1] in ("num", "number") else words
    words = words[-3:-2] if words[-2:-1] == ["of"] else words  # hour of day, number of items
    is_code = words and _CODE.fullmatch(words[-1]) and "per" not in words
    return Reason.IDENTIFIER if is_code and not (seen.values % 1).any() else None


def _codes(values: Floats) -> list[float]:
    """Those that stand for a blank. No later look could tell them, once they are in a total."""
    values = np.sort(values[np.isfinite(values)])
    code = blank_code(values) if len(values) else 0
    codes: list[float] = np.unique(values[are_codes(values, code)]).tolist()
    return codes


def _may_date_rows(heading: Heading, column: int, cells: dict[int, list[str]]) -> bool:
    is_personal = any(map(_OF_THE_PERSON.fullmatch, words_in(heading.names[column])))
    return not is_personal and any(map(_DAY.search, cells[column]))


def _changes(keys: list[str], cells: list[str]) -> tuple[int, int]:
    """How many keys have several values, and how many have several filled cells."""
    seen: dict[str, list[str]] = {}
    for key, cell in zip(keys, cells, strict=True):
        if cell.strip() and key.strip() not in ("", "NA"):
            seen.setdefault(key, []).append(cell.strip().casefold())
    return sum(len(set(own)) > 1 for own in seen.values()), sum(
        len(own) > 1 for own in seen.values()
    )


def _price_and_quantity(names: Sequence[str]) -> list[str]:
    """Those of a line of an order, unless the log has their product already."""
    found = [[n for n in names if own.fullmatch(" ".join(words_in(n)))] for own in _ORDER_LINE]
    prices, quantities, totals = found
    return [*prices, *quantities] if len(prices) == len(quantities) == 1 and not totals else []


def _is_answer(kind: Kind | None) -> bool:
    return isinstance(kind, Part) or bool(kind and kind.is_answer)


def _category(heading: Heading, column: int) -> Category:
    kind = heading.kinds.get(column)
    declared = heading.not_numeric.get(column) == Reason.CATEGORIES
    return kind if isinstance(kind, Category) else Category(declared)
