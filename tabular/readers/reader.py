"""What every format offers, so that one set of column rules and checks serves them all."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...kinds.kind import Kind
from ...runtime.arrays import Matrix
from ..per.plan import RolledUp
from ..texts import Texts

SAMPLE_ROWS = 1000  # how many rows tell what a column holds


@dataclass(frozen=True)
class Heading:
    """A table's columns, as far as its first rows tell."""

    names: tuple[str, ...]  # distinct, and none empty
    named: bool
    not_numeric: dict[int, str] = field(default_factory=dict)  # position: what it holds instead
    unseen: frozenset[int] = frozenset()  # blank so far, so they may yet turn out to be text
    indexed: bool = False  # the first column has no name, though the others do
    numbered: bool = False  # a DataFrame with the default labels 0, 1, ...
    plain: bool = False  # a bare array: every column is a measurement
    notes: tuple[str, ...] = ()
    vectors: dict[int, int] = field(default_factory=dict)  # position: length, until they are spread
    spread: tuple[range, ...] = ()  # the columns that each vector was spread over
    declared: frozenset[int] = frozenset()  # to be numbers, whatever their cells are
    decimal: str | None = "."  # None where the numbers leave it open
    kinds: dict[int, Kind] = field(default_factory=dict)  # declared, or recognised from the cells
    sources: dict[int, int] = field(default_factory=dict)  # of each part, past the input's columns
    groups: dict[str, tuple[int, ...]] = field(default_factory=dict)  # names for several columns
    left_out: dict[int, str] = field(default_factory=dict)  # numbers that count only on request
    rolled_up: RolledUp | None = None
    headers: dict[str, str] = field(default_factory=dict)  # of names that had other spacing

    @property
    def width(self) -> int:
        """Of the input."""
        return len(self.names) - len(self.sources)

    @classmethod
    def of(cls, header: Sequence[str] | None, width: int, **facts: Any) -> "Heading":
        """Missing names become x1, x2, ... and repeated ones get a suffix."""
        if header is None:
            return cls(tuple(f"x{i}" for i in range(1, width + 1)), False, **facts)
        given = [" ".join(name.split()) for name in header]
        given += [""] * (width - len(given))
        taken: Counter[str] = Counter()
        names = [claim_name(name or f"x{i + 1}", taken) for i, name in enumerate(given)]
        indexed = width > 1 and given[0] in _INDEX_NAMES
        headers = {
            n: own
            for n, own in zip(names, header, strict=False)
            if own != n == " ".join(own.split())
        }
        return cls(tuple(names), True, indexed=indexed, headers=headers, **facts)


class ParsedRows(NamedTuple):
    """Some rows. In the (rows, columns) `values`, NaN is a blank and infinity a bad cell."""

    values: Matrix
    texts: Sequence[Texts] = ()


class Reader(Protocol):
    @property
    def heading(self) -> Heading: ...

    @property
    def expected_rows(self) -> int:
        """About how many rows there are."""

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[ParsedRows]:
        """The `numeric` columns as numbers and the `text` columns as text, block by block."""

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        """The same in one block. Its values are read-only if they belong to the caller."""

    def locate(self, row: int, column: int) -> tuple[str, str]:
        """The place of a cell, such as "line 12", and its text."""

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        """Batches of data rows, with every cell as it is stored."""


@dataclass(frozen=True)
class LazyRows(Sequence[Sequence[Any]]):
    """A batch whose `stored` rows are turned into `cells` only on demand, as picks need few."""

    stored: Any
    cells: Callable[[Any], Sequence[Sequence[Any]]]

    def __len__(self) -> int:
        return len(self.stored)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return iter(self.cells(self.stored))

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return self.cells(self.stored[at])
        return self.cells(self.stored[at : at + 1 or None])[0]


_INDEX_NAMES = ("", "Unnamed: 0", "__index_level_0__")


def claim_name(name: str, taken: Counter[str]) -> str:
    """`name`, or else the next free one of name_2, name_3, ..., which joins `taken`."""
    free = name
    while taken[free]:
        taken[name] += 1
        free = f"{name}_{taken[name]}"
    taken[free] = 1
    return free


def stack(blocks: Iterator[ParsedRows], width: int, expected_rows: int) -> ParsedRows:
    """Join blocks as they arrive, so that only the result is ever in memory in full."""
    values: Matrix = np.empty((0, width))
    texts = []
    count = 0
    for block in blocks:
        end = count + len(block.values)
        if not count:
            values = np.empty((max(end, expected_rows), width), block.values.dtype)
        elif end > len(values):
            values.resize((end + end // 4, width), refcheck=False)
        if values.itemsize < block.values.itemsize:  # parts may differ in type
            values = values.astype(block.values.dtype)
        values[count:end] = block.values
        texts.append(block.texts)
        count = end
    return ParsedRows(values[:count], [Texts.joined(parts) for parts in zip(*texts, strict=True)])


def side_by_side(columns: Sequence[Any], count: int, dtype: np.dtype[Any]) -> Matrix:
    """Columns of `count` rows, or groups of them, as a C-ordered matrix."""
    if not columns:
        return np.empty((count, 0), dtype)
    return np.ascontiguousarray(np.column_stack(columns), dtype)


def float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The native float that holds every value of a numeric type, as far as any does."""
    if dtype.kind == "f":
        return np.dtype(f"f{min(dtype.itemsize, 8)}")
    return np.dtype(np.float32 if dtype.itemsize <= 2 else np.float64)
