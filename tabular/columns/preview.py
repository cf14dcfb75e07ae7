"""A look at the first rows' text, so that no time goes into coding prose as categories."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ...kinds.category import Category
from ...kinds.kind import TEXT, Reason
from ...kinds.names import words_of
from ...runtime.errors import UsageError
from ...runtime.notes import option
from ..options import ReadOptions
from ..readers.reader import Heading, Reader
from ..texts import Texts
from .cells import FIRST_ROWS, FirstCells
from .identifiers import Evidence, why_no_measurement
from .logs import log_key
from .roles import Selection, nonempty

_MOST_NAMED_ROWS = 200_000  # a name for each of more rows would slow the reading
_TELLING_ROWS = 200  # in fewer, a category's values need not repeat yet
_PROSE_WORDS, _NAME_LENGTH = 3, 60  # means per cell: labels are shorter, and prose longer
_SENTENCE_WORDS = 6  # the same; titles, full names and addresses mostly have fewer
_MAY_NAME_ROWS = (Reason.TEXT, Reason.CODES, Reason.ROW_INDEX, Reason.IDENTIFIER)
_NAMING = {"id", "name", "title", "key", "code", "sku", "label"}


def previewed(
    wanted: Selection, first: FirstCells, heading: Heading, options: ReadOptions, rows: int
) -> Selection:
    """Tell prose and rows' names from categories, in a table of about so many `rows`."""
    unused = [c for c, why in wanted.ignored.items() if why in _MAY_NAME_ROWS]
    may_name = rows <= _MOST_NAMED_ROWS or options.transpose or heading.rolled_up
    if options.text is not None:
        unused = []
    coded = [
        c
        for c in (*wanted.features, *wanted.described)
        if isinstance(wanted.kinds.get(c), Category)
    ]
    columns = sorted({*coded, *unused} & first.keys())
    cells = {c: [cell for cell in first[c] if cell.strip()] for c in columns}
    if wanted.open:
        codes = {heading.names[c]: Texts.of(own).codes for c, own in cells.items()}
        key_name = log_key(codes, rows, Reason.DATES in wanted.ignored.values())
        wanted = replace(wanted, log_key=key_name)
    varied = [c for c, own in cells.items() if len(own) > 1 and len(set(own)) > 0.9 * len(own)]
    kinds, ignored = dict(wanted.kinds), dict(wanted.ignored)
    for column in varied:
        if column in wanted.open:
            ignored[column] = heading.not_numeric[column]
        elif column in wanted.features and len(cells[column]) >= _TELLING_ROWS:
            raise UsageError(
                f"Nearly every row has its own value of {heading.names[column]!r}, so it is no "
                f"category. Leave it out, or cluster by its words with {option('text')}."
            )
    for column in set(wanted.described) & set(cells):
        if _is_prose(cells[column], _PROSE_WORDS):
            kinds[column] = TEXT
    prose = tuple(c for c in cells if _is_prose(cells[c], _SENTENCE_WORDS))
    names = [c for c in varied if c in ignored and np.mean(list(map(len, cells[c]))) < _NAME_LENGTH]
    names.sort(key=lambda c: not _NAMING & set(words_of(heading.names[c])))
    key = names[0] if names and may_name else None
    if key is not None:
        kinds[key] = TEXT
    features = tuple(column for column in wanted.features if column not in ignored)
    found = replace(wanted, features=features, ignored=ignored, kinds=kinds, key=key, prose=prose)
    return nonempty(replace(found, open=wanted.open - set(ignored)), heading)


def previewed_beside(
    wanted: Selection, first: FirstCells, heading: Heading, options: ReadOptions, reader: Reader
) -> Selection:
    """The same for the columns that stand beside a model's, which are settled."""
    used = {*wanted.features, *wanted.described, wanted.weights, wanted.truth}
    unused = {c: why for c, why in heading.not_numeric.items() if c not in used}
    kinds = {c: kind for c, kind in wanted.kinds.items() if c not in wanted.features}
    beside = replace(wanted, ignored=unused, kinds=kinds, open=frozenset())
    found = previewed(beside, first, heading, options, reader.expected_rows)
    taken = {*used, *unused, *heading.kinds, *heading.left_out}
    numeric = [] if heading.plain or options.text else set(range(heading.width)) - taken
    key = next(_identifiers(reader, heading, sorted(numeric)), found.key)
    return replace(wanted, kinds=wanted.kinds | found.kinds, key=key)


def _identifiers(reader: Reader, heading: Heading, numeric: list[int]) -> Iterator[int]:
    """Those of these columns that can name the rows, by their first values."""
    blocks = reader.blocks(numeric, ()) if numeric else ()
    for block in islice((block for block in blocks if len(block.values)), 1):
        for column, cells in zip(numeric, block.values[:FIRST_ROWS].T, strict=True):
            rows = np.flatnonzero(~np.isnan(cells))
            seen = Evidence(cells[rows].astype(np.float64), rows)
            is_exact = seen.distinct and seen.within(-(2**53), 2**53)
            if is_exact and why_no_measurement(heading.names, column, seen) == Reason.IDENTIFIER:
                yield column


def _is_prose(cells: list[str], words_each: int) -> bool:
    words = sum(len(cell.split()) + len(cell) * (not cell.isascii()) / 8 for cell in cells)
    return words >= words_each * len(cells) and len(set(cells)) > min(20, len(cells) / 2)
