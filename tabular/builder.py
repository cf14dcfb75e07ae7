"""A reader's blocks as checked tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.groups import any_rows
from ..kinds.cells import BAD, is_blank, na_numbers, parse_number
from ..kinds.kind import NUMBER, TEXT, Kind, Reason
from ..runtime.arrays import Floats, Matrix
from ..runtime.errors import DataError
from ..runtime.notes import option
from ..runtime.threads import parallel_map, row_blocks
from .columns.cells import doubtful
from .columns.finder import listing
from .columns.roles import Columned, Selection
from .columns.settle import settle
from .decoder import Decoder
from .options import ReadOptions
from .readers.joined import JoinedReader
from .readers.reader import Heading, ParsedRows, Reader, side_by_side
from .table import Cells, Table, is_ordinary, sample_size
from .texts import Texts
from .weights import WeightFile

_MOST_RESPELLED = 20_000  # rows whose numeric identifiers are read again, as text


class Parsed(NamedTuple):
    """Some rows: the numeric columns side by side, and every column by its position."""

    numbers: Matrix
    cells: dict[int, Cells]
    is_ordinary: bool = False  # of the numbers


class UnreadCellError(DataError):
    """A cell is not of its column's kind, which the whole table may yet show to be another."""


@dataclass
class TableBuilder:
    """Reads the columns of `wanted`. `is_piece` where the reader has one piece of a table."""

    reader: Reader
    heading: Heading
    name: str
    options: ReadOptions
    wanted: Selection
    like: Columned | None = None
    weight_file: WeightFile | None = None
    is_piece: bool = False

    def __post_init__(self) -> None:
        wanted = self.wanted
        others = (c for c in (wanted.weights, wanted.key) if c is not None)
        read = dict.fromkeys([*wanted.features, *wanted.spare, *wanted.described, *others])
        kinds = ((c, wanted.kinds[c]) for c in read if c in wanted.kinds)
        coded = {c: kind for c, kind in kinds if c != wanted.weights or kind.is_amount}
        self._numeric, self._coded = [c for c in read if c not in coded], list(coded)
        self._decoder = Decoder(self.heading, coded, self.options.na)
        self._text = [*self._decoder.sources, *([] if wanted.truth is None else [wanted.truth])]
        self._rows, self._weighs_anything = 0, False

    @property
    def kinds(self) -> dict[int, Kind]:
        """As the cells so far have settled them."""
        return self.wanted.kinds | self._decoder.kinds

    @cached_property
    def _all_rows(self) -> tuple[Parsed, Sequence[Texts]]:
        block = self.reader.whole(self._numeric, self._text)
        if not len(block.values):
            self._check_totals()
        return self._parsed(block), block.texts[len(self._decoder.sources) :]

    def doubts(self, blocks: Iterable[Parsed] | None = None) -> dict[int, bool]:
        """The columns whose cells call for another look, and whether any could not be read."""
        found: dict[int, bool] = {}
        if self.like or self.heading.plain:
            return found
        kinds = {c: kind for c, kind in self._decoder.kinds.items() if kind != TEXT}
        for numbers, cells, is_clean in [self._all_rows[0]] if blocks is None else blocks:
            places = [] if is_clean else doubtful(numbers)
            columns = {self._numeric[at]: numbers[:, at] for at in places}
            columns |= {c: cells[c] for c in kinds if doubtful(cells[c][:, None], kinds[c])}
            for column, own in columns.items():
                found[column] = found.get(column, False) or bool(np.isinf(own).any())
        return found

    def whole(self) -> Table:
        parsed, truths = self._all_rows
        table = self.table(parsed, selection := self._settled(parsed))
        if (
            table.key
            and selection.key in self._numeric
            and table.rows <= _MOST_RESPELLED * (not self.is_piece)
        ):
            names = self.reader.whole((), [selection.key]).texts[0].cells()  # with their zeros
            table = replace(table, side={**table.side, table.key: names})
        if self.wanted.truth is not None:
            codes, spellings = truths[0]
            classes = np.array(["" if _is_unlabelled(c) else c.strip() for c in spellings])
            table = replace(table, truth=classes[codes])
        self._check_totals()
        return table

    def blocks(self) -> Iterator[Table]:
        """The first block decides what is still open."""
        selection = None
        for parsed in self.parsed_blocks():
            selection = selection or self._settled(parsed)
            yield self.table(parsed, selection)
        self._check_totals()

    def parsed_blocks(self) -> Iterator[Parsed]:
        blocks = self.reader.blocks(self._numeric, self._text)
        return (self._parsed(block) for block in blocks if len(block.values))

    def _parsed(self, block: ParsedRows) -> Parsed:
        numbers = block.values
        if codes := na_numbers(self.options.na):
            numbers = np.where(np.isin(numbers, np.array(codes, numbers.dtype)), np.nan, numbers)
        # A view of each of very many columns would take longer than the job.
        needs_views = self.wanted.open or list(self.wanted.features) != self._numeric
        cells = dict(zip(self._numeric, numbers.T, strict=True)) if needs_views else {}
        is_clean = bool(numbers.size) and is_ordinary(numbers)
        return Parsed(numbers, cells | self._decoder(block.texts), is_clean)

    def _settled(self, parsed: Parsed) -> Selection:
        selection = self.wanted
        if selection.open:
            rows = any_rows(len(parsed.numbers), sample_size(len(selection.features)))
            numbers = np.asfortranarray(parsed.numbers[rows], np.float64)
            sample = dict(zip(self._numeric, numbers.T, strict=True))
            sample |= {column: parsed.cells[column][rows] for column in self._coded}
            selection = settle(selection, self.heading, self.options, sample, rows)
        check_width(selection, self.like, self.name)
        return selection

    def table(self, parsed: Parsed, selection: Selection) -> Table:
        names, cells, features = self.heading.names, parsed.cells, selection.features
        weights = self._weights(parsed)
        beside = (*selection.spare, *selection.described, selection.key)
        side = {names[column]: cells[column].copy() for column in beside if column is not None}
        for column in selection.described:
            if selection.kinds.get(column) != TEXT:
                self._check_cells(cells[column][:, None], [column], selection, blanks_too=False)
        values = self._features(parsed, features)
        if not (ordinary := self._is_ordinary(values, parsed)):
            checked = features[: values.shape[1]]
            self._check_cells(values, checked, selection, self.options.missing == "error")
        self._rows += len(values)
        others = {
            names[c]: c for c in (*features, *beside) if c in selection.kinds and c is not None
        }
        parts = self.reader.lengths.values() if isinstance(self.reader, JoinedReader) else ()
        kinds, spellings, written = self.kinds, self._decoder.spellings, self._decoder.written
        return Table(
            values,
            tuple(names[column] for column in features),
            self.heading.named,
            self._ignored(selection),
            weights,
            notes=(*self.reader.heading.notes, *selection.notes),
            ordinary=ordinary,
            input_width=self.heading.width,
            part_rows=tuple(parts),
            kinds={name: kinds[column] for name, column in others.items()},
            vectors=tuple(names[own.start : own.stop] for own in self.heading.spread),
            spellings={n: spellings[c] for n, c in others.items() if c in spellings},
            written={n: written[c] for n, c in others.items() if c in written},
            headers=self.heading.headers,
            side=side,
            described=tuple(names[column] for column in selection.described),
            prose=tuple(names[column] for column in selection.prose if column in selection.ignored),
            key=None if selection.key is None else names[selection.key],
            na=self.options.na,
            rolled_up=self.heading.rolled_up,
        )

    def _ignored(self, selection: Selection) -> dict[str, str]:
        """By name. The shares of a category go by its name together."""
        names, groups = self.heading.names, self.heading.groups
        shared = {column: name for name in groups for column in groups[name]}
        return {
            shared[column] if why == Reason.CHANCE else names[column]: why
            for column, why in sorted(selection.ignored.items())
        }

    def _is_ordinary(self, values: Cells, parsed: Parsed) -> bool:
        if values is parsed.numbers:
            return parsed.is_ordinary
        return values.dtype != object and is_ordinary(values)

    def _features(self, parsed: Parsed, features: Sequence[int]) -> Cells:
        if list(features) == self._numeric:
            return parsed.numbers
        if self.wanted.kinds.get(features[0]) == TEXT:
            return _as_one_text([parsed.cells[column] for column in features])[:, None]
        if set(features) & set(self._coded):
            columns = [parsed.cells[column] for column in features]
            return side_by_side(columns, len(parsed.numbers), np.dtype(np.float64))
        places = {column: place for place, column in enumerate(self._numeric)}
        return _keep_columns(parsed.numbers, [places[column] for column in features])

    def _weights(self, parsed: Parsed) -> Floats | None:
        if self.wanted.weights is not None:
            weights = parsed.cells[self.wanted.weights].astype(np.float64)
            if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
                place, text = self._place(wrong[0], self.wanted.weights)
                raise DataError(
                    f"{place}: {option('weights')} needs a number of 0 or more, not {text}."
                )
        elif self.weight_file:
            weights = self.weight_file.take(len(parsed.numbers))
        else:
            return None
        self._weighs_anything |= bool(weights.any())
        return weights

    def _check_cells(
        self, values: Cells, columns: Sequence[int], selection: Selection, blanks_too: bool
    ) -> None:
        def first_fault(rows: slice) -> tuple[int, int] | None:
            part = values[rows]
            if is_text:
                faults = (part == "") & blanks_too
            else:
                faults = ~np.isfinite(part) if blanks_too else np.isinf(part)
            if not faults.any():
                return None
            row, i = divmod(int(faults.argmax()), len(columns))
            return rows.start + row, i

        is_text = values.dtype == object
        for row, i in filter(None, parallel_map(first_fault, row_blocks(*values.shape))):
            place, text = self._place(row, columns[i])
            if is_text or np.isnan(values[row, i]):
                raise DataError(
                    f"{place} is blank. Fill it in, or leave out {option('missing', 'error')}."
                )
            fault = f"is not {self.kinds.get(columns[i], NUMBER).expected}"
            if columns[i] in self._numeric and any(parse_number(text[1:-1], m) < BAD for m in ".,"):
                fault = "has another decimal mark than the table's (see --decimal)"
            faulty = {columns[at] for at in np.flatnonzero(np.isinf(values).any(axis=0)).tolist()}
            faulty |= selection.faulty & {*selection.features, *selection.described}
            others = sorted(set(map(self._source, faulty)) - {self._source(columns[i])})
            names = [self.heading.names[column] for column in others]
            raise UnreadCellError(f"{place}: {text} {fault}. {bad_cell_advice(names)}")

    def _check_totals(self) -> None:
        if not (self._rows or self.is_piece):
            raise DataError(f"There are no data rows in {self.name}.")
        if self.weight_file:
            self.weight_file.finish()
        if self.options.weights is not None and not (self._weighs_anything or self.is_piece):
            raise DataError(f"Every weight is 0. {option('weights')} needs at least one above 0.")

    def _source(self, column: int) -> int:
        return self.heading.sources.get(column, column)

    def _place(self, row: int, column: int) -> tuple[str, str]:
        where, text = self.reader.locate(self._rows + int(row), source := self._source(column))
        return f"{self.name}, {where}, column {self.heading.names[source]!r}", repr(text[:40])


def check_width(selection: Selection, like: Columned | None, name: str) -> None:
    if like and len(selection.features) != len(like.columns):
        raise DataError(
            f"Expected {len(like.columns)} numeric columns ({listing(like.columns)}) "
            f"in {name}, but found {len(selection.features)}. Choose with {option('columns')}."
        )


def _is_unlabelled(cell: str) -> bool:
    """A class may well be called NA or None, so only marks without letters are blanks here."""
    return is_blank(cell) and not cell.strip().isalpha() and cell.strip() != "-"


def bad_cell_advice(other_columns: Sequence[str]) -> str:
    """What to do about a cell that cannot be read, and which other columns have such cells."""
    advice = (
        f"Correct or empty the cell, call it a blank with {option('na')}, or leave the column out "
        f"with {option('exclude')}."
    )
    if not other_columns:
        return advice
    return f"{advice} These columns have such cells too: {listing(other_columns, 50)}."


def _as_one_text(columns: Sequence[Cells]) -> Cells:
    """With no line break between them, or a common subject would pass for a signature's line."""
    if len(columns) == 1:
        return columns[0]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return np.array([" | ".join(filter(str.strip, row)) for row in rows], object)


def _keep_columns(values: Matrix, kept: list[int]) -> Matrix:
    """The `kept` columns, packed into the start of the same memory where that is ours."""
    if not values.flags.writeable:
        return values.take(kept, axis=1)
    packed = values.reshape(-1)[: len(values) * len(kept)].reshape(len(values), len(kept))
    for rows in row_blocks(len(values), values.shape[1], 1 << 15):
        packed[rows] = values[rows].take(kept, axis=1)
    return packed
