"""A table's values, with what was left out and assumed on the way."""

import mmap
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry.rows import is_sparse
from ..kinds.kind import NUMBER, TEXT, Kind
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.threads import parallel_map, row_blocks
from .per.plan import RolledUp

Cells = NDArray[Any]  # or another array that gives its rows by index: sparse, or text on disk
SAFE_EXPONENT = 300  # of two: squares of such values, summed and weighted, fit in float64
_SAMPLE_CELLS = 1 << 21  # so that judging very many columns takes no longer
_SAMPLE_ROWS = (1000, 20_000)  # more would fix a column's quantiles closer, and slow every job


@dataclass(frozen=True)
class Table:
    """One row per data row.

    `values` are C-ordered native floats with NaN for a blank, and never an infinity. Every kind of
    column is such a number, except for text, which comes alone, as one column of strings.
    """

    values: Cells
    columns: tuple[str, ...]  # x1, x2, ... where the input has no names
    named: bool
    ignored: dict[str, str] = field(default_factory=dict)  # name: reason
    weights: Floats | None = None  # NaN for a blank
    truth: NDArray[np.str_] | None = None
    notes: tuple[str, ...] = ()
    ordinary: bool = False  # known to have no blank, and values of no extreme size
    input_width: int = 0  # counting the columns that were left out
    part_rows: tuple[int, ...] = ()  # each part's rows, as far as they were read
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # of those that are no plain numbers
    vectors: tuple[tuple[str, ...], ...] = ()  # the columns that each was spread over
    spellings: Mapping[str, Mapping[float, str]] = field(default_factory=dict)  # of the codes
    written: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # words' values
    headers: Mapping[str, str] = field(default_factory=dict)  # of names that had other spacing
    side: Mapping[str, Cells] = field(default_factory=dict)  # columns that are not clustered
    described: tuple[str, ...] = ()  # those of `side` that profiles show
    prose: tuple[str, ...] = ()  # those of `ignored` that hold sentences
    key: str | None = None  # the one of `side` that names the rows
    na: tuple[str, ...] = ()  # the further marks that were read as blanks
    first_index: int | None = None  # what a libsvm file calls its first column
    rolled_up: RolledUp | None = None  # if the input is a log
    mappings: tuple[mmap.mmap, ...] = ()  # the files that the arrays lie in

    @property
    def rows(self) -> int:
        return int(self.values.shape[0])

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.values)

    @property
    def is_text(self) -> bool:
        return self.kind(self.columns[0]) == TEXT

    def kind(self, name: str) -> Kind:
        return self.kinds.get(name, NUMBER)

    def take(self, chosen: slice | Indices) -> "Table":
        """Some of the rows."""
        return replace(
            self,
            values=self.values[chosen],
            weights=None if self.weights is None else self.weights[chosen],
            side={name: cells[chosen] for name, cells in self.side.items()},
            truth=None,
        )

    def detached(self) -> "Table":
        """With values of its own. Readers mark those that are the caller's as read-only."""
        if self.is_sparse:
            return replace(self, values=self.values.copy())
        if self.values.flags.writeable:
            return self
        values = np.empty_like(self.values)
        blocks = row_blocks(self.rows, len(self.columns))
        parallel_map(lambda at: np.copyto(values[at], self.values[at]), blocks)
        return replace(self, values=values)

    def masses(self) -> Floats:
        """The weights, with 0 for a blank."""
        return np.ones(self.rows) if self.weights is None else np.nan_to_num(self.weights)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"mappings": ()}


def joined(tables: Sequence[Table]) -> Table:
    """Dense tables of the same columns, one after another."""
    tables = [table for table in tables if table.rows] or tables[:1]
    first = tables[0]
    if len(tables) == 1:
        return first

    def united(columns: list[Mapping[str, Any]]) -> dict[str, Any]:
        distinct = {name: {id(own[name]): own[name] for own in columns} for name in columns[0]}
        return {name: dict(ChainMap(*maps.values())) for name, maps in distinct.items()}

    weights = [table.weights for table in tables if table.weights is not None]
    return replace(
        first,
        values=np.concatenate([table.values for table in tables]),
        weights=np.concatenate(weights) if weights else None,
        side={name: np.concatenate([t.side[name] for t in tables]) for name in first.side},
        spellings=united([table.spellings for table in tables]),
        written=united([table.written for table in tables]),
        ordinary=False,
    )


def sample_size(width: int) -> int:
    """How many rows tell what a table's columns hold."""
    return int(np.clip(_SAMPLE_CELLS // max(1, width), *_SAMPLE_ROWS))


def is_ordinary(values: Matrix) -> bool:
    """Whether one quick pass can show that there is no blank or infinity, and no need of a unit."""

    @np.errstate(all="ignore")
    def squares(at: slice) -> float:
        flat = values[at].astype(np.promote_types(values.dtype, np.float32), copy=False).ravel()
        return float(np.einsum("i,i", flat, flat))  # BLAS might start threads of its own

    total = sum(parallel_map(squares, row_blocks(*values.shape)))
    return 2.0**-SAFE_EXPONENT < total < 2.0**SAFE_EXPONENT
