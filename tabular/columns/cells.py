"""Looks at the columns' text, which tell the kinds that the heading could not."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from ...geometry.groups import any_rows
from ...kinds.answers import Answer
from ...kinds.category import Category
from ...kinds.cells import marks_of, na_spellings
from ...kinds.coordinate import Coordinate
from ...kinds.duration import Duration
from ...kinds.kind import NUMBER, Kind, Part, Reason
from ...kinds.place import find_places, repeats
from ...kinds.quantity import Quantity
from ...kinds.recognise import Found, recognise, why_not_numeric
from ...runtime.arrays import Floats, Matrix
from ..options import ReadOptions
from ..readers.reader import SAMPLE_ROWS, Heading, Reader, claim_name
from .finder import Finder
from .identifiers import names_a_code

FIRST_ROWS = 5000  # a category's 50 values repeat many times in these
_SAMPLED_ROWS = 20_000  # of a whole column with many values
_FEW_VALUES = 200  # in a block, that are all counted
_TICKS = range(1, 100)  # 1, or the number of its option
_UNREAD = (Reason.ROW_INDEX, Reason.IDENTIFIER)

FirstCells = Mapping[int, list[str]]


def first_cells(reader: Reader) -> FirstCells:
    """Those of each column that is no number."""
    heading = reader.heading
    found: dict[int, list[str]] = {c: [] for c in sorted({*heading.not_numeric, *heading.unseen})}
    left = FIRST_ROWS
    for block in reader.blocks((), list(found)) if found else ():
        for cells, texts in zip(found.values(), block.texts, strict=False):
            cells += texts.at(slice(left))
        if (left := left - len(block.values)) <= 0:
            break
    return found


def doubtful(values: Matrix, kind: Kind = NUMBER) -> list[int]:
    """The columns with a cell that was not read, or with one value and blanks, as ticks have."""
    if not values.size:
        return []
    sample = values[any_rows(len(values), 5 * SAMPLE_ROWS)]
    low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
    may_tick = np.isin(low, _TICKS) if kind == NUMBER else isinstance(kind, Category)
    is_doubtful = (low == high) & may_tick & np.isnan(sample).any(axis=0)
    if (is_bad := np.isinf(values)).any():
        is_doubtful |= is_bad.any(axis=0)
    columns: list[int] = np.flatnonzero(is_doubtful).tolist()
    return columns


def with_kinds(
    reader: Reader, first: FirstCells, options: ReadOptions, again: Collection[int] = ()
) -> Heading:
    """The heading with kinds, by the `first` cells or by all cells of the columns `again`."""
    heading, marks = reader.heading, na_spellings(options.na)
    holds = dict(heading.not_numeric)
    looked = (c for c in first if c not in heading.kinds and holds.get(c) not in _UNREAD)
    cells = {column: Counter(first[column]) for column in looked} | all_cells(reader, sorted(again))
    for column in set(again) - holds.keys():
        if why := why_not_numeric(cells[column], marks_of(options.na)):
            holds[column] = why

    def recognised() -> dict[int, Found]:
        named = {heading.names[column]: cells[column] for column in sorted(cells)}
        found = recognise(named, marks, options.decimal or heading.decimal)
        return {c: found[heading.names[c]] for c in sorted(cells) if heading.names[c] in found}

    found = recognised()
    # The first cells may lack some answers, the later hours of the day, or all words.
    partial = {c for c in found if any(isinstance(k, Answer | Duration) for k in found[c].values())}
    unseen = {c for c in cells.keys() & holds.keys() if not "".join(cells[c]).strip()}
    if late := sorted(c for c in (partial | unseen) - set(again) if len(first[c]) == FIRST_ROWS):
        cells |= all_cells(reader, late)
        found = recognised()
    for column, kind in heading.kinds.items():
        if not (column in again and kind.is_answer):  # later parts may declare other steps
            found[column] = {heading.names[column]: kind}
    heading = _with_found(replace(heading, not_numeric=holds), found, options)
    return replace(heading, left_out=heading.left_out | _repeated_places(reader, heading, options))


def _repeated_places(reader: Reader, heading: Heading, options: ReadOptions) -> dict[int, str]:
    """Pairs of columns that repeat a place, which would then count twice."""
    unused: set[int | None] = {*heading.not_numeric, *heading.kinds}
    unused.update(map(Finder(heading.names).named, map(str, options.exclude)))
    named = list(filter(unused.isdisjoint, find_places(heading.names, lambda _: np.empty(0))))
    parts = [c for c in heading.sources if isinstance(heading.kinds[c], Coordinate)]
    lists = [(own[0], own[1]) for own in heading.spread if len(own) == 2 and unused.isdisjoint(own)]
    pairs = [*named, *zip(parts[::2], parts[1::2], strict=True), *lists]
    if not named or len(pairs) < 2:
        return {}
    places = {pair: _first_pairs(reader, heading, pair) for pair in pairs}
    copies = set()
    for one, other in combinations(pairs, 2):
        # One of them may have more blanks. A cell does not say which of its numbers comes first.
        for copy, kept in ((other, one), (one, other)):
            orders = [places[copy]] if copy in named else [places[copy], places[copy][:, ::-1]]
            is_free = kept in named and kept not in copies
            if is_free and any(repeats(own, places[kept]) for own in orders):
                copies.add(copy)
    return {column: Reason.REPEATED_PLACE for pair in copies for column in pair}


def _first_pairs(reader: Reader, heading: Heading, pair: tuple[int, int]) -> Floats:
    """The first rows of two columns of numbers, or of the two parts of a place in one cell."""
    source = heading.sources.get(pair[0])
    blocks = reader.blocks(pair, ()) if source is None else reader.blocks((), [source])
    for values, texts in islice(blocks, 1):
        if source is None:
            return values[:SAMPLE_ROWS].astype(np.float64)
        kinds: list[Any] = [heading.kinds[column] for column in pair]
        return Coordinate.parse_all(kinds, texts[0].at(slice(SAMPLE_ROWS)), ())
    return np.empty((0, 2))


def _with_found(heading: Heading, found: Mapping[int, Found], options: ReadOptions) -> Heading:
    """A survey's answers stay text where the options rule out categories."""
    uses_words = heading.named if options.categories == "auto" else options.categories != "none"
    holds, kinds, parts = dict(heading.not_numeric), dict[int, Kind](), dict[str, Part]()
    for column, own in found.items():
        for name, kind in own.items():
            if kind.is_answer and not (uses_words or options.columns):
                continue
            if isinstance(kind, Quantity) and names_a_code(name) and column in holds:
                continue  # the letter in 10234A is no unit
            if isinstance(kind, Part):
                parts[name] = kind
            elif kind.is_answer or kind.is_amount:
                kinds[column] = kind
                holds.pop(column, None)
            elif holds.get(column) not in (None, Reason.CATEGORIES):
                kinds[column] = kind
    unseen = heading.unseen - kinds.keys()
    return with_parts(replace(heading, not_numeric=holds, kinds=kinds, unseen=unseen), parts)


def with_parts(heading: Heading, parts: Mapping[str, Part]) -> Heading:
    """With a further column for each part, so that the input's own keep their positions."""
    if not parts:
        return heading
    names, taken = list(heading.names), Counter(heading.names)
    kinds, sources, groups = dict(heading.kinds), dict(heading.sources), dict(heading.groups)
    for name, part in parts.items():
        kinds[len(names)], sources[len(names)] = part, heading.names.index(part.source)
        groups[part.source] = (*groups.get(part.source, ()), len(names))
        names.append(claim_name(name, taken))
    return replace(heading, names=tuple(names), kinds=kinds, sources=sources, groups=groups)


def all_cells(reader: Reader, columns: Sequence[int]) -> dict[int, Counter[str]]:
    """How often each cell occurs: exactly where they are few, and else by a sample."""
    found = {column: Counter[str]() for column in columns}
    for block in reader.blocks((), columns) if columns else ():
        count = len(block.values)
        share = max(_FEW_VALUES, _SAMPLED_ROWS * count // max(1, reader.expected_rows))
        for cells, texts in zip(found.values(), block.texts, strict=False):
            rows = any_rows(count, count if len(texts.spellings) <= _FEW_VALUES else share)
            _, firsts, counts = np.unique(texts.codes[rows], return_index=True, return_counts=True)
            for cell, own in zip(texts.at(rows[firsts]), counts.tolist(), strict=True):
                cells[cell] += own * count // len(rows)
    return found
