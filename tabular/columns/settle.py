"""Which columns are clustered, judged from a sample of the whole table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...runtime.arrays import Floats, Indices
from ..options import ReadOptions
from ..readers.reader import Heading
from ..table import CATEGORY
from .identifiers import Evidence, find_places, why_no_measurement
from .roles import Selection, nonempty

MOST_VALUES = 50  # of a category that count; each is a column of the points, so more cost memory
_COVERED = 0.9  # the share of a column that those must make up, if it is to be used unasked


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
    sparse = {}
    for column in candidates:
        cells = sample[column]
        filled = ~np.isnan(cells)
        count, bad = np.count_nonzero(filled), np.count_nonzero(np.isinf(cells))
        if not count:
            ignored[column] = "empty"
        elif column in heading.unseen and 2 * bad > count:
            ignored[column] = "text"
        elif column in kinds:
            if not is_category(cells[filled], options.categories == "all"):
                ignored[column] = heading.not_numeric.get(column, "codes")
        elif not bad and (why := _why(heading, column, Evidence(cells[filled], rows[filled]))):
            doubts[column] = why
        if 2 * count < len(cells):
            sparse[column] = "mostly empty"
    for rule in doubts, sparse:  # neither may take the last measurement
        if set(selection.features) - set(ignored) - set(rule):
            ignored = rule | ignored
    kept = [column for column in selection.features if column not in ignored]
    ignored |= _unwanted(kept, selection, heading, options)
    features = tuple(column for column in kept if column not in ignored)
    keys = (
        c for c in candidates if ignored.get(c) == "identifier" and np.nanmax(sample[c]) < 2**53
    )
    key = next(keys, selection.key)
    return nonempty(replace(selection, features=features, ignored=ignored, key=key), heading)


def is_category(codes: Floats, leniently: bool = False) -> bool:
    """Whether a few values make up a column of text. `leniently`, it is enough that they repeat."""
    counts = np.sort(np.unique(codes, return_counts=True)[1])[::-1]
    if not 1 < len(counts) <= (0.9 if leniently else 0.5) * len(codes):
        return False
    return leniently or bool(counts[:MOST_VALUES].sum() >= _COVERED * len(codes))


def _why(heading: Heading, column: int, seen: Evidence) -> str | None:
    if heading.indexed and column == 0 and (seen.values == np.rint(seen.values)).all():
        return "row index"
    return why_no_measurement(heading.names, column, seen)


def _unwanted(
    kept: list[int], selection: Selection, heading: Heading, options: ReadOptions
) -> dict[int, str]:
    """Categories that are too few to be more than labels, and whatever stands beside a place."""
    words = [c for c in kept if selection.kinds.get(c) == CATEGORY]
    numbers = [column for column in kept if column not in words]
    places = find_places([heading.names[column] for column in numbers])
    if options.only_place and len(places) == 1:
        others = set(kept) - {numbers[axis] for axis in places[0]}
        return dict.fromkeys(others & selection.open, "no coordinate")
    is_map = len(numbers) == 2 and places
    if options.categories == "auto" and (is_map or 3 * len(words) < len(kept)):
        return dict.fromkeys(words, "categories")
    return {}
