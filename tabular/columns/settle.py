"""Which columns are clustered, judged from a sample of the whole table."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from string import digits

import numpy as np

from ...kinds.category import Category, is_category
from ...kinds.cells import is_number
from ...kinds.kind import Kind, Reason
from ...kinds.ordered import Ordered
from ...kinds.place import find_places
from ...runtime.arrays import Floats, Indices
from ..options import ReadOptions
from ..readers.reader import Heading
from .identifiers import Evidence, why_no_measurement
from .logs import log_key
from .roles import Selection, nonempty

_SHORTEST_VECTOR = 16  # fewer numbered columns are more often a table's questions or months


def settle(
    selection: Selection,
    heading: Heading,
    options: ReadOptions,
    sample: Mapping[int, Floats],
    rows: Indices,
) -> Selection:
    """Leave out the open features whose values at these `rows` show them to be no measurements."""
    ignored, kinds = dict(selection.ignored), selection.kinds
    candidates = [column for column in selection.features if column in selection.open]
    doubts: dict[int, str] = {}
    sparse: dict[int, str] = {}
    coordinates = {column for columns in heading.spread for column in columns}
    for column in candidates:
        cells = sample[column]
        filled, read = ~np.isnan(cells), np.isfinite(cells)
        count, bad = np.count_nonzero(filled), np.count_nonzero(np.isinf(cells))
        if not count:
            ignored[column] = Reason.EMPTY
        elif column in heading.unseen and 2 * bad > count:
            ignored[column] = Reason.TEXT
        elif isinstance(kinds.get(column), Category):
            if not is_category(cells[filled], options.categories == "all"):
                ignored[column] = heading.not_numeric.get(column, Reason.CODES)
        elif column in coordinates or column in kinds:
            pass  # a vector holds no identifiers, nor does a number with a unit
        elif why := _why(heading, column, Evidence(cells[read], rows[read])):
            doubts[column] = why
        if 2 * count < len(cells):
            sparse[column] = Reason.MOSTLY_EMPTY
    selection = _with_log_key(selection, heading, ignored | doubts, sample, int(rows[-1]) + 1)
    if selection.log_key is not None and options.categories == "auto":
        ignored |= _no_measurements(selection, heading, ignored | doubts)
    for rule in doubts, sparse:  # neither may take the last measurement
        if set(selection.features) - set(ignored) - set(rule):
            ignored = rule | ignored
    kept = [column for column in selection.features if column not in ignored]
    ignored |= _unwanted(kept, selection, heading, options, sample)
    features = tuple(column for column in kept if column not in ignored)
    keys = (
        c
        for c in candidates
        if ignored.get(c) == Reason.IDENTIFIER and c not in kinds and np.nanmax(sample[c]) < 2**53
    )
    key = next(keys, selection.key)
    return nonempty(replace(selection, features=features, ignored=ignored, key=key), heading)


def _with_log_key(
    selection: Selection,
    heading: Heading,
    out: dict[int, str],
    sample: Mapping[int, Floats],
    rows: int,
) -> Selection:
    keys = (c for c in selection.open if out.get(c) == Reason.IDENTIFIER)
    named = {heading.names[c]: sample[c][np.isfinite(sample[c])] for c in sorted(keys)}
    key = selection.log_key or log_key(named, rows, Reason.DATES in out.values())
    return replace(selection, log_key=key)


def _no_measurements(selection: Selection, heading: Heading, out: dict[int, str]) -> dict[int, str]:
    """A log's key. If one category is all that remains, then every column: it makes no clusters."""
    key: dict[int, str] = {heading.names.index(str(selection.log_key)): Reason.IDENTIFIER}
    key = {column: why for column, why in key.items() if column in selection.open}
    others = [column for column in selection.features if column not in out | key]
    if len(others) < 2 and all(isinstance(selection.kinds.get(c), Category) for c in others):
        return out | key | dict.fromkeys(others, Reason.CATEGORIES)
    return key


def _why(heading: Heading, column: int, seen: Evidence) -> str | None:
    if (
        heading.indexed
        and column == 0
        and len(seen.values)
        and (seen.values == np.rint(seen.values)).all()
    ):
        return Reason.ROW_INDEX
    return why_no_measurement(heading.names, column, seen)


def _unwanted(
    kept: list[int],
    selection: Selection,
    heading: Heading,
    options: ReadOptions,
    sample: Mapping[int, Floats],
) -> dict[int, str]:
    """A lone category beside numbers, usually the class, and all beside a place or a vector."""
    words = [c for c in kept if _is_worded(selection.kinds.get(c))]
    numbers = [column for column in kept if column not in words]
    places = find_places(
        [heading.names[column] for column in numbers],
        lambda at: sample.get(numbers[at], np.empty(0)),
    )
    if (options.only_place or options.prefers_place) and len(places) == 1:
        others = set(kept) - {numbers[axis] for axis in places[0]}
        return dict.fromkeys(others & selection.open, Reason.NO_COORDINATE)
    if options.prefers_vectors and (vectors := _in_vectors(numbers, heading)):
        return dict.fromkeys((set(numbers) - vectors) & selection.open, Reason.NO_VECTOR)
    is_map = len(numbers) == 2 and places
    if options.categories == "auto" and (is_map or (len(words) == 1 and numbers)):
        return dict.fromkeys(words, Reason.CATEGORIES)
    return {}


def _in_vectors(numbers: list[int], heading: Heading) -> set[int]:
    """Those from lists in a cell, and long families such as e_1, e_2 that fill the table."""
    spread = {column for own in heading.spread for column in own}.intersection(numbers)
    stems = {column: heading.names[column].rstrip(digits) for column in numbers}
    sizes = Counter(stems.values())
    numbered = {column for column in numbers if sizes[stems[column]] >= _SHORTEST_VECTOR}
    # In a panel of genes, families such as ZNF1, ZNF2, ... are a small part.
    return spread | numbered if 4 * len(numbered) > 3 * len(numbers) else spread


def _is_worded(kind: Kind | None) -> bool:
    if isinstance(kind, Ordered):
        return not any(map(is_number, kind.levels))
    return isinstance(kind, Category)
