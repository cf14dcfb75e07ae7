"""One reader for every typed table. A field of vectors is spread over several columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ....kinds.cells import Marks
from ....kinds.coordinate import find_coordinates
from ....kinds.date import Date
from ....kinds.duration import Duration
from ....kinds.kind import Kind, Reason
from ....kinds.ordered import MOST_LEVELS, Ordered
from ....kinds.recognise import length_of_vectors, why_not_numeric
from ....runtime.errors import DataError
from ..reader import SAMPLE_ROWS, Heading, ParsedRows, side_by_side, stack
from . import arrays

BLOCK_CELLS = 1 << 19  # 4 MB of floats, a small part of a thread's memory budget
NUMBERS = "numbers"  # in `Store.declared`: also where a bad cell left them as text


class Store(Protocol):
    """Where the fields lie: a file, a DataFrame or an Arrow table."""

    @property
    def name(self) -> str: ...

    @property
    def fields(self) -> Sequence[str]: ...

    @property
    def row_count(self) -> int: ...

    @property
    def declared(self) -> Mapping[int, str | Date]:
        """What fields hold where their type does not tell: a `Reason`, `NUMBERS`, or a format."""

    def number_type(self, field: int) -> Any:
        """The Arrow type of a field that surely holds numbers, and else None."""

    def batches(self, fields: Sequence[int], rows: int) -> Iterator[list[Any]]:
        """These fields as Arrow arrays, of up to `rows` rows at a time."""

    def originals(self, rows: int) -> Iterator[Any]:
        """Record batches of one schema, with everything just as it is stored."""


class _Field(NamedTuple):
    type: Any
    holds: str | None = None  # instead of numbers
    length: int = 0  # of its vectors, which are lists or are written as text
    unseen: bool = False
    kind: Kind | None = None  # where its type tells

    @property
    def width(self) -> int:
        """0 unless it is spread here. Vectors in text are spread as those of a text file are."""
        return 0 if self.holds else self.length


class TypedReader:
    def __init__(self, store: Store, marks: Marks) -> None:
        self.store, self._marks = store, marks
        self.expected_rows = store.row_count

    @cached_property
    def _fields(self) -> list[_Field]:
        fields = [self._examine(field) for field in range(len(self.store.fields))]
        whole = [bool(f.width) and arrays.holds_whole_numbers(f.type) for f in fields]
        if sum(whole) == sum(bool(f.width) for f in fields):
            return fields
        # Beside an embedding, lists of whole numbers are tokens or masks.
        return [
            _Field(f.type, Reason.LISTS) if w else f for f, w in zip(fields, whole, strict=True)
        ]

    @cached_property
    def _columns(self) -> list[tuple[int, int]]:
        """Each column's field, and its place in that field's vectors."""
        return [(at, item) for at, f in enumerate(self._fields) for item in range(f.width or 1)]

    @cached_property
    def heading(self) -> Heading:
        labels = list(self.store.fields)
        fields = [self._fields[at] for at, _ in self._columns]
        numbered = labels == list(map(str, range(len(labels))))
        names = [
            f"{labels[at]}_{item + 1}" if self._fields[at].width else labels[at]
            for at, item in self._columns
        ]
        return Heading.of(
            None if numbered else names,
            len(names),
            not_numeric={c: field.holds for c, field in enumerate(fields) if field.holds},
            unseen=frozenset(c for c, field in enumerate(fields) if field.unseen),
            declared=frozenset(
                c
                for c, (at, _) in enumerate(self._columns)
                if self.store.declared.get(at) == NUMBERS
            ),
            kinds={c: field.kind for c, field in enumerate(fields) if field.kind},
            vectors={c: f.length for c, f in enumerate(fields) if f.holds and f.length},
            spread=tuple(
                range(c, c + fields[c].width)
                for c, (_, item) in enumerate(self._columns)
                if fields[c].width and not item
            ),
            numbered=numbered and len(names) == len(labels),
            plain=numbered and all(f.width or arrays.is_numeric(f.type) for f in self._fields),
        )

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[ParsedRows]:
        places = [self._columns[column] for column in numeric]
        kinds = {self._fields[at].type for at, _ in places}
        dtype = np.result_type(np.float16, *map(arrays.float_type_of, kinds))
        items = [(at, [item for _, item in run]) for at, run in groupby(places, lambda p: p[0])]
        for count, cells in self._batches([*numeric, *text] or [0]):
            columns = [
                cells[at][:, chosen] if self._fields[at].width else self._numbers(cells[at])
                for at, chosen in items
            ]
            texts = [arrays.spellings(self._column(cells, column)) for column in text]
            yield ParsedRows(side_by_side(columns, count, dtype), texts)
        pa.default_memory_pool().release_unused()

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        return stack(self.blocks(numeric, text), len(numeric), self.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        left = row
        for count, cells in self._batches([column]):
            if left < count:
                (text,) = arrays.texts(self._column(cells, column)[left : left + 1])
                return f"row {row + 1}", text
            left -= count
        raise IndexError(row)

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        every = range(len(self._columns))
        for _, cells in self._batches(every):
            yield list(
                zip(*(arrays.python_cells(self._column(cells, c)) for c in every), strict=True)
            )

    def _numbers(self, cells: Any) -> Any:
        return arrays.numbers(cells, self._marks)

    def _column(self, cells: dict[int, Any], column: int) -> Any:
        at, item = self._columns[column]
        return arrays.arrow_array(cells[at][:, item]) if self._fields[at].width else cells[at]

    def _batches(self, columns: Sequence[int]) -> Iterator[tuple[int, dict[int, Any]]]:
        """The number of rows, and by field its Arrow array or its matrix of vectors."""
        wanted = list(dict.fromkeys(self._columns[column][0] for column in columns))
        width = sum(self._fields[at].width or 1 for at in wanted)
        for batch in self.store.batches(wanted, max(SAMPLE_ROWS, BLOCK_CELLS // width)):
            cells = map(self._spread, wanted, map(arrays.plain, batch))
            yield len(batch[0]), dict(zip(wanted, cells, strict=True))

    def _spread(self, field: int, cells: Any) -> Any:
        length = self._fields[field].width
        if not length:
            return cells
        if arrays.vector_lengths(cells) - {length}:
            raise DataError(
                f"{self.store.name}, column {self.store.fields[field]!r}: not all lists have "
                f"{length} numbers. Pad them to one length."
            )
        return arrays.vectors(cells, length)

    def _examine(self, field: int) -> _Field:
        """What a field holds, by its type and by its first cells that are not null."""
        declared = self.store.declared.get(field)
        if isinstance(declared, Date):
            return _Field(pa.string(), Reason.DATES, kind=declared)
        if declared == Reason.CATEGORIES:
            first = (batch for (batch,) in self.store.batches([field], SAMPLE_ROWS))
            return _Field(pa.string(), declared, kind=_kind_of(next(first, pa.nulls(0))))
        if declared and declared != NUMBERS:
            return _Field(pa.string(), declared)
        kind = self.store.number_type(field)
        if kind is not None:
            return _Field(kind)
        if declared:
            return _Field(pa.string())
        for (batch,) in self.store.batches([field], SAMPLE_ROWS):
            cells = arrays.plain(batch)
            holds = _told_by_type(cells.type)
            if holds or arrays.is_numeric(cells.type):
                return _Field(cells.type, holds, kind=_kind_of(cells))
            if cells.null_count < len(cells):
                return self._judge(self.store.fields[field], cells.drop_null())
        return _Field(pa.null(), unseen=True)

    def _judge(self, name: str, cells: Any) -> _Field:
        if pa.types.is_nested(cells.type):
            first, *others = arrays.vector_lengths(cells)
            if first == 2 and find_coordinates(name, Counter(arrays.texts(cells))):
                first = 0
            return (
                _Field(cells.type, length=first)
                if first and not others
                else _Field(cells.type, Reason.LISTS)
            )
        texts = arrays.texts(cells)
        holds = why_not_numeric(texts, self._marks)
        length = length_of_vectors(name, texts) if holds == Reason.LISTS else 0
        return _Field(cells.type, holds, length, unseen=not any(texts))


def _kind_of(cells: Any) -> Kind | None:
    """Of durations, and of categories that are declared to have an order."""
    if pa.types.is_duration(cells.type):
        return Duration()
    if pa.types.is_dictionary(cells.type) and cells.type.ordered:
        levels = {cell: at + 1.0 for at, cell in enumerate(arrays.texts(cells.dictionary))}
        return Ordered(levels) if 2 < len(levels) <= MOST_LEVELS else None
    return None


def _told_by_type(kind: Any) -> Reason | None:
    if pa.types.is_temporal(kind):
        return Reason.DURATIONS if pa.types.is_duration(kind) else Reason.DATES
    return Reason.CATEGORIES if pa.types.is_dictionary(kind) else None
