"""Files, arrays and DataFrames to checked tables, whole or in blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.arrays import Floats, Matrix
from ..runtime.errors import DataError
from ..runtime.threads import parallel_map, row_blocks
from .cells import BAD, is_blank, parse_number
from .columns import Columned, Finder, Selection, listing, select, settle
from .options import AUTOMATIC, ReadOptions
from .readers.formats import open_reader, reader_of
from .readers.joined import JoinedReader, check_same_columns
from .readers.reader import Block, Heading, Reader, stack
from .sources.source import Source, open_source
from .table import Table, is_ordinary

_SCHEMA_CELLS = 1 << 20


def read_table(
    source: Source, options: ReadOptions = AUTOMATIC, like: Columned | None = None
) -> Table:
    """The table in a file. With `like`, a model or a table, exactly the columns of that."""
    return _TableBuilder(open_reader(source, options), source.name, options, like).whole()


def read_blocks(
    source: Source, options: ReadOptions = AUTOMATIC, like: Columned | None = None
) -> Iterator[Table]:
    """The same rows in constant memory. The first block decides which columns are left out."""
    return _TableBuilder(open_reader(source, options), source.name, options, like).blocks()


def as_table(X: Any, options: ReadOptions = AUTOMATIC, like: Columned | None = None) -> Table:
    """An array, a list of rows or a DataFrame, by the rules for files. A Table stays as it is."""
    return X if isinstance(X, Table) else _TableBuilder(reader_of(X), "X", options, like).whole()


def read_schema(
    reader: Reader, name: str, options: ReadOptions, like: Columned | None = None
) -> "Schema":
    """What the first million or so cells of a reader tell about all of it."""
    return _TableBuilder(reader, name, options, like).schema()


@dataclass(frozen=True)
class Schema:
    """The columns of a table that is read in pieces, decided once for all of them."""

    head: Table  # with no rows
    heading: Heading
    selection: Selection
    options: ReadOptions

    @property
    def weights_in_file(self) -> bool:
        return self.options.weights is not None and self.selection.weights is None

    def blocks(self, reader: Reader, name: str) -> Iterator[Table]:
        """The rows of one piece, which may have none, or none of any weight."""
        return self._builder(reader, name).blocks()

    def whole(self, reader: Reader, name: str) -> Table:
        return self._builder(reader, name).whole()

    def _builder(self, reader: Reader, name: str) -> "_TableBuilder":
        check_same_columns(name, reader.heading, self.heading)
        return _TableBuilder(reader, name, self.options, None, self.selection)


@dataclass
class _TableBuilder:
    reader: Reader
    name: str
    options: ReadOptions
    like: Columned | None
    given: Selection | None = None  # where the reader is one piece of a table

    def __post_init__(self) -> None:
        self.heading = self.reader.heading
        word, roles, self.weight_file = self.options.weights, self.options, None
        names = Finder(self.heading.names)
        if word and names.find(word, "--weights") is None and Path(word).exists():
            roles, self.weight_file = replace(roles, weights=None), _weight_blocks(word)
        self.spare_weights = np.empty(0)  # read from that file, and not yet matched to rows
        self.wanted = self.given or select(self.heading, roles, self.like)
        self.rows = 0
        self.weighs_anything = False

    def whole(self) -> Table:
        block = self.reader.whole(self.wanted.numeric, self.wanted.text)
        if not len(block.values):
            self._check_totals()
        table = self._table(block, self._settle(block))
        self._check_totals()
        return table

    def blocks(self) -> Iterator[Table]:
        selection = None
        for block in self.reader.blocks(self.wanted.numeric, self.wanted.text):
            if len(block.values):
                selection = selection or self._settle(block)
                yield self._table(block, selection)
        self._check_totals()

    def schema(self) -> Schema:
        blocks, cells = [], 0
        for block in self.reader.blocks(self.wanted.numeric, ()):
            blocks.append(block)
            if (cells := cells + block.values.size) >= _SCHEMA_CELLS:
                break
        if not cells:
            self._check_totals()
        first = stack(iter(blocks), len(self.wanted.numeric), 0)
        selection = self._settle(first)
        head = self._table(Block(first.values[:0].copy()), selection)
        return Schema(head, self.heading, selection, self.options)

    def _settle(self, block: Block) -> Selection:
        selection = settle(self.wanted, self.heading, block.values)
        if self.like and len(selection.features) != len(self.like.columns):
            raise DataError(
                f"Expected {len(self.like.columns)} numeric columns ({listing(self.like.columns)}) "
                f"in {self.name}, but found {len(selection.features)}. Choose with --columns."
            )
        return selection

    def _table(self, block: Block, selection: Selection) -> Table:
        names = self.heading.names
        weights = self._weights(block.values)
        values = block.values
        if selection.features != self.wanted.numeric:
            places = {column: i for i, column in enumerate(self.wanted.features)}
            values = _keep_columns(values, [places[column] for column in selection.features])
        if not (ordinary := is_ordinary(values)):
            self._check_cells(values, selection.features)
        self.rows += len(values)
        truth, joined = None, self.reader if isinstance(self.reader, JoinedReader) else None
        if block.texts:
            codes, spellings = block.texts[0]
            truth = np.array(["" if _is_unlabelled(c) else c.strip() for c in spellings])[codes]
        return Table(
            values,
            tuple(names[column] for column in selection.features),
            self.heading.named,
            {names[column]: reason for column, reason in sorted(selection.ignored.items())},
            weights,
            truth,
            self.reader.heading.notes,
            disposable=values.flags.writeable,
            ordinary=ordinary,
            input_width=len(names),
            part_rows=tuple(joined.lengths.values()) if joined else (),
        )

    def _weights(self, values: Matrix) -> Floats | None:
        if self.wanted.weights is not None:
            weights = values[:, -1].astype(np.float64)
            if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
                place, text = self._place(wrong[0], self.wanted.weights)
                raise DataError(f"{place}: --weights needs a number of 0 or more, not {text}.")
        elif self.weight_file:
            weights = self._next_weights(self.weight_file, len(values))
        else:
            return None
        self.weighs_anything |= bool(weights.any())
        return weights

    def _next_weights(self, blocks: Iterator[Floats], count: int) -> Floats:
        pieces, found = [self.spare_weights], len(self.spare_weights)
        while found < count:
            if (piece := next(blocks, None)) is None:
                raise self._weight_count_error(
                    f"{self.rows + found:,} weights for {self.rows + count:,} rows"
                )
            pieces.append(piece)
            found += len(piece)
        weights, self.spare_weights = np.split(np.concatenate(pieces), [count])
        return weights

    def _check_cells(self, values: Matrix, columns: tuple[int, ...]) -> None:
        def first_fault(rows: slice) -> tuple[int, int] | None:
            part = values[rows]
            faults = ~np.isfinite(part) if self.options.missing == "error" else np.isinf(part)
            if not faults.any():
                return None
            row, i = divmod(int(faults.argmax()), len(columns))
            return rows.start + row, i

        for row, i in filter(None, parallel_map(first_fault, row_blocks(*values.shape))):
            place, text = self._place(row, columns[i])
            if np.isnan(values[row, i]):
                raise DataError(f"{place} is blank. Fill it in, or use --missing skip or mean.")
            fault = "is not a finite number"
            if any(parse_number(text[1:-1], mark) < BAD for mark in ".,"):
                fault = "has another decimal mark than the table's (see --decimal)"
            raise DataError(
                f"{place}: {text} {fault}. Correct or empty the cell, "
                "or leave the column out with --exclude."
            )

    def _check_totals(self) -> None:
        if not (self.rows or self.given):
            raise DataError(f"There are no data rows in {self.name}.")
        if spare := len(self.spare_weights) + sum(map(len, self.weight_file or ())):
            raise self._weight_count_error(f"{self.rows + spare:,} weights for {self.rows:,} rows")
        if self.options.weights is not None and not (self.weighs_anything or self.given):
            raise DataError("Every weight is 0. --weights needs at least one above 0.")

    def _weight_count_error(self, counts: str) -> DataError:
        return DataError(f"--weights {self.options.weights} has {counts}. Give one per row.")

    def _place(self, row: int, column: int) -> tuple[str, str]:
        where, text = self.reader.locate(self.rows + int(row), column)
        return f"{self.name}, {where}, column {self.heading.names[column]!r}", repr(text[:40])


def _is_unlabelled(cell: str) -> bool:
    """A class may well be called NA or None, so only marks without letters are blanks here."""
    return is_blank(cell) and not cell.strip().isalpha() and cell.strip() != "-"


def _weight_blocks(path: str) -> Iterator[Floats]:
    rows = 0
    with open_source(path) as source:
        for table in read_blocks(source, ReadOptions(missing="error")):
            if (width := len(table.columns)) != 1:
                raise DataError(f"--weights {path} has {width} numeric columns. Give one.")
            weights = table.values[:, 0].astype(np.float64)
            if len(wrong := np.flatnonzero(weights < 0)):
                raise DataError(
                    f"--weights {path}, row {rows + wrong[0] + 1}: {weights[wrong[0]]:g} is "
                    "negative. Weights are 0 or more."
                )
            rows += len(weights)
            yield weights


def _keep_columns(values: Matrix, kept: list[int]) -> Matrix:
    """The `kept` columns, packed into the start of the same memory where that is ours."""
    if not values.flags.writeable:
        return values.take(kept, axis=1)
    packed = values.reshape(-1)[: len(values) * len(kept)].reshape(len(values), len(kept))
    for rows in row_blocks(len(values), values.shape[1], 1 << 15):
        packed[rows] = values[rows].take(kept, axis=1)
    return packed
