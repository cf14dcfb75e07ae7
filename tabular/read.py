"""Files, arrays and DataFrames to checked tables, whole or in blocks."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..kinds.kind import NUMBER
from ..runtime.arrays import Floats, Indices
from ..runtime.errors import NoRowsError
from .builder import Parsed, TableBuilder, check_width
from .columns.cells import doubtful, first_cells, with_kinds
from .columns.finder import Finder
from .columns.preview import previewed, previewed_beside
from .columns.roles import Columned, Selection, select, with_parts_of
from .columns.settle import settle
from .options import AUTOMATIC, ReadOptions
from .readers.formats import open_reader, reader_of
from .readers.joined import check_same_columns
from .readers.reader import Heading, Reader
from .readers.sparse import SPARSE_FORMATS
from .sources.source import Source, open_source
from .sparse import read_sparse_table, sparse_table
from .table import Table
from .transposed import transposed
from .weights import WeightFile

_SCHEMA_CELLS = 1 << 20  # 8 MB, which any memory budget allows


def read_table(
    source: Source, options: ReadOptions = AUTOMATIC, like: Columned | None = None
) -> Table:
    """The table in a file. With `like`, a model or a table, exactly the columns of that."""
    options, like = _for(options, like)
    if source.format in SPARSE_FORMATS:
        return read_sparse_table(source, options, like, _weight_file)
    return _whole(open_reader(source, options), source.name, options, like)


def read_blocks(
    source: Source, options: ReadOptions = AUTOMATIC, like: Columned | None = None
) -> Iterator[Table]:
    """The same rows in constant memory. The first block decides which columns are left out."""
    options, like = _for(options, like)
    if options.transpose or source.format in SPARSE_FORMATS:
        return iter([read_table(source, options, like)])
    reader = open_reader(source, options)
    return _builder(reader, source.name, options, like).blocks()


def as_table(X: Any, options: ReadOptions = AUTOMATIC, like: Columned | None = None) -> Table:
    """An array, a list of rows or a DataFrame, by the rules for files. A Table stays as it is."""
    if isinstance(X, Table):
        return X
    options, like = _for(options, like)
    if type(X).__module__.startswith("scipy.sparse"):
        return sparse_table(X, "X", options, like, _weight_file)
    return _whole(reader_of(X, options), "X", options, like)


def read_schema(
    reader: Reader,
    name: str,
    options: ReadOptions,
    like: Columned | None = None,
    thorough: bool = False,
) -> "Schema":
    """What the first million or so cells of a table tell about all of it.

    If it is `thorough`, all rows tell the columns' kinds, as they do in memory.
    """
    options, like = _for(options, like)
    builder = _builder(reader, name, options, like)
    if thorough:
        builder = _judged_again(builder, builder.doubts(builder.parsed_blocks()))
    blocks, cells, wanted = [], 0, builder.wanted
    for parsed in builder.parsed_blocks():
        blocks.append(parsed)
        if (cells := cells + len(parsed.numbers) * len(wanted.features)) >= _SCHEMA_CELLS:
            break
    if not blocks:
        raise NoRowsError(f"There are no data rows in {name}.")
    sample = {c: np.concatenate([b.cells[c] for b in blocks], dtype=float) for c in wanted.open}
    rows = np.arange(sum(len(block.numbers) for block in blocks))
    selection = settle(wanted, builder.heading, options, sample, rows)
    check_width(selection, like, name)
    spare = () if like else tuple(sorted(wanted.open - set(selection.features)))
    selection = replace(selection, kinds=builder.kinds, open=frozenset(), spare=spare)
    wanted = replace(wanted, kinds=builder.kinds)
    no_rows = Parsed(parsed.numbers[:0].copy(), {c: v[:0] for c, v in parsed.cells.items()})
    return Schema(builder.table(no_rows, selection), builder.heading, selection, wanted, options)


@dataclass(frozen=True)
class Schema:
    """The columns of a table that is read in pieces, decided once for all of them.

    Those that the first rows ruled out are read too, since the whole table may judge otherwise.
    """

    head: Table  # with no rows
    heading: Heading
    selection: Selection
    wanted: Selection  # before any value was seen
    options: ReadOptions

    @property
    def weights_in_file(self) -> bool:
        return self.options.weights is not None and self.selection.weights is None

    def builder(self, reader: Reader, name: str) -> TableBuilder:
        """For one piece, which may have no rows, or none of any weight."""
        check_same_columns(name, reader.heading, self.heading)
        file = _weight_file(str(self.options.weights)) if self.weights_in_file else None
        return TableBuilder(
            reader, self.heading, name, self.options, self.selection, None, file, is_piece=True
        )

    def has_doubts(self, sample: Table) -> bool:
        """Whether a sample of all pieces calls for a thorough look at some columns."""
        columns, kinds = self._open_columns(sample), self.wanted.kinds
        return any(doubtful(own[:, None], kinds.get(c, NUMBER)) for c, own in columns.items())

    def _open_columns(self, sample: Table) -> dict[int, Floats]:
        cells = dict(zip(sample.columns, sample.values.T, strict=True)) | dict(sample.side)
        return {c: cells[self.heading.names[c]].astype(np.float64) for c in self.wanted.open}

    def revised(self, sample: Table, rows: Indices) -> "Schema":
        """By a sample of all pieces, as the table would be judged in memory."""
        names = self.heading.names
        found = settle(self.wanted, self.heading, self.options, self._open_columns(sample), rows)
        ignored = {names[column]: why for column, why in sorted(found.ignored.items())}
        notes = (*(n for n in self.head.notes if n not in self.selection.notes), *found.notes)
        head = replace(self.head, ignored=ignored, notes=notes)
        if found.features == self.selection.features:
            return replace(self, head=head)
        columns = tuple(names[column] for column in found.features)
        key = None if found.key is None else names[found.key]
        values = np.empty((0, len(columns)))
        head = replace(head, values=values, columns=columns, key=key)
        return replace(self, head=head, selection=replace(found, open=frozenset()))


def _for(options: ReadOptions, like: Columned | None) -> tuple[ReadOptions, Columned | None]:
    """A model of a log rolls the next one up."""
    if not (like := like or options.like):
        return options, None
    per = getattr(like, "rollup", None)
    raw = bool((getattr(like, "options", None) or {}).get("raw"))
    return replace(options, na=(*options.na, *like.na), categories="none", per=per, raw=raw), like


def _whole(reader: Reader, name: str, options: ReadOptions, like: Columned | None) -> Table:
    model = None if options.transpose else like
    builder = _builder(reader, name, options, model)
    builder = _judged_again(builder, builder.doubts())
    return transposed(builder.whole(), like) if options.transpose else builder.whole()


def _builder(
    reader: Reader,
    name: str,
    options: ReadOptions,
    like: Columned | None,
    again: Collection[int] = (),
) -> TableBuilder:
    """The kinds go by the first cells, and by all cells of the columns `again`."""
    is_fit = not like or options.like is not None
    first = first_cells(reader) if is_fit and (options.describe or not options.text) else {}
    heading = reader.heading
    if not like or options.describe:
        heading = with_kinds(reader, first, options, again)
    heading = with_parts_of(heading, like) if like else heading
    word, roles, file = options.weights, options, None
    if word and Finder(heading.names).find(word, "weights") is None and Path(word).exists():
        roles, file = replace(options, weights=None), _weight_file(word)
    wanted = select(heading, roles, like)
    if not like:
        wanted = previewed(wanted, first, heading, options, reader.expected_rows)
    elif is_fit:
        wanted = previewed_beside(wanted, first, heading, options, reader)
    return TableBuilder(reader, heading, name, options, wanted, like, file)


def _judged_again(builder: TableBuilder, doubts: Mapping[int, bool]) -> TableBuilder:
    """With the kinds that all cells of the doubtful columns show."""
    if not doubts:
        return builder
    old = builder.heading
    again = {old.sources.get(column, column) for column in doubts} - old.declared
    new = _builder(builder.reader, builder.name, builder.options, None, again)
    if replace(new.heading, notes=old.notes) == old:
        new = builder  # which may have read the rows already
    unchanged = (
        c
        for c, is_bad in doubts.items()
        if is_bad and new.wanted.kinds.get(c) == builder.wanted.kinds.get(c)
    )
    new.wanted = replace(new.wanted, faulty=frozenset(unchanged))
    return new


def _weight_file(path: str) -> WeightFile:
    def tables() -> Iterator[Table]:
        with open_source(path) as source:
            yield from read_blocks(source, ReadOptions(missing="error"))

    return WeightFile(path, tables())
