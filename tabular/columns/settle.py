"""Which columns are clustered, judged from a sample of the whole table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...kinds.category import Category, is_category
from ...kinds.kind import Reason
from ...kinds.place import find_places
from ...runtime.arrays import Floats, Indices
from ..options import ReadOptions
from ..readers.reader import Heading
from .identifiers import Evidence, why_no_measurement
from .roles import Selection, nonempty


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
        filled = ~np.isnan(cells)
        count, bad = np.count_nonzero(filled), np.count_nonzero(np.isinf(cells))
        if not count:
            ignored[column] = Reason.EMPTY
        elif column in heading.unseen and 2 * bad > count:
            ignored[column] = Reason.TEXT
        elif column in kinds:
            if not is_category(cells[filled], options.categories == "all"):
                ignored[column] = heading.not_numeric.get(column, Reason.CODES)
        elif column in coordinates:
            pass  # a vector holds no identifiers
        elif not bad and (why := _why(heading, column, Evidence(cells[filled], rows[filled]))):
            doubts[column] = why
        if 2 * count < len(cells):
            sparse[column] = Reason.MOSTLY_EMPTY
    for rule in doubts, sparse:  # neither may take the last measurement
        if set(selection.features) - set(ignored) - set(rule):
            ignored = rule | ignored
    kept = [column for column in selection.features if column not in ignored]
    ignored |= _unwanted(kept, selection, heading, options)
    features = tuple(column for column in kept if column not in ignored)
    keys = (
        c
        for c in candidates
        if ignored.get(c) == Reason.IDENTIFIER and np.nanmax(sample[c]) < 2**53
    )
    key = next(keys, selection.key)
    return nonempty(replace(selection, features=features, ignored=ignored, key=key), heading)


def _why(heading: Heading, column: int, seen: Evidence) -> str | None:
    if heading.indexed and column == 0 and (seen.values == np.rint(seen.values)).all():
        return Reason.ROW_INDEX
    return why_no_measurement(heading.names, column, seen)


def _unwanted(
    kept: list[int], selection: Selection, heading: Heading, options: ReadOptions
) -> dict[int, str]:
    """A lone category beside numbers, which is usually the class, and all beside a place."""
    words = [c for c in kept if isinstance(selection.kinds.get(c), Category)]
    numbers = [column for column in kept if column not in words]
    places = find_places([heading.names[column] for column in numbers])
    if options.only_place and len(places) == 1:
        others = set(kept) - {numbers[axis] for axis in places[0]}
        return dict.fromkeys(others & selection.open, Reason.NO_COORDINATE)
    is_map = len(numbers) == 2 and places
    if options.categories == "auto" and (is_map or (len(words) == 1 and numbers)):
        return dict.fromkeys(words, Reason.CATEGORIES)
    return {}
