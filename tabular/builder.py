"""A reader's blocks as checked tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..geometry.groups import any_rows
from ..kinds.category import Category
from ..kinds.cells import BAD, is_blank, marks_of, parse_number
from ..kinds.date import Date
from ..kinds.kind import TEXT, Kind, Reason
from ..kinds.recognise import why_not_numeric
from ..runtime.arrays import Floats, Matrix
from ..runtime.errors import DataError
from ..runtime.notes import option
from ..runtime.threads import parallel_map, row_blocks
from .columns.finder import listing
from .columns.roles import Columned, Selection
from .columns.settle import settle
from .options import ReadOptions
from .readers.joined import JoinedReader
from .readers.reader import SAMPLE_ROWS, Heading, ParsedRows, Reader, side_by_side
from .table import Cells, Table, is_ordinary, sample_size
from .texts import Texts
from .weights import WeightFile

_MOST_RESPELLED = 20_000  # rows whose numeric identifiers are read again, as text
_MOST_SPELLINGS = 100_000  # of one category that are remembered


class Parsed(NamedTuple):
    """Some rows: the numeric columns side by side, and every column by its position."""

    numbers: Matrix
    cells: dict[int, Cells]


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
        self._numeric = [c for c in read if c not in wanted.kinds or c == wanted.weights]
        self._coded = [c for c in read if c in wanted.kinds and c != wanted.weights]
        self._text = self._coded if wanted.truth is None else [*self._coded, wanted.truth]
        self._spellings: dict[int, dict[float, str]] = {
            column: {} for column in self._coded if isinstance(wanted.kinds[column], Category)
        }
        self._kinds, self._unfitted = dict(wanted.kinds), set(self._coded)
        self._marks = {mark.strip().casefold() for mark in self.options.na}
        self._rows, self._weighs_anything = 0, False

    @property
    def kinds(self) -> dict[int, Kind]:
        """As the cells so far have settled them."""
        return self._kinds

    @cached_property
    def _all_rows(self) -> ParsedRows:
        return self.reader.whole(self._numeric, self._text)

    def late_words(self) -> dict[int, Reason]:
        """The columns that began as numbers or blanks, and what all rows show them to hold."""
        values = self._all_rows.values
        if self.like or self.heading.plain or len(values) <= SAMPLE_ROWS:
            return {}
        rows = any_rows(len(values), SAMPLE_ROWS)
        has_words = map(np.any, np.isinf(values[rows]).T)
        if not (columns := list(compress(self._numeric, has_words))):
            return {}
        marks, texts = marks_of(self.options.na), self.reader.whole((), columns).texts
        cells = ([own.spellings[code] for code in own.codes[rows].tolist()] for own in texts)
        found = zip(columns, (why_not_numeric(own, marks) for own in cells), strict=True)
        return {column: why for column, why in found if why}

    def whole(self) -> Table:
        block = self._all_rows
        if not len(block.values):
            self._check_totals()
        parsed = self._parsed(block)
        table = self.table(parsed, selection := self._settled(parsed))
        if (
            table.key
            and selection.key in self._numeric
            and table.rows <= _MOST_RESPELLED * (not self.is_piece)
        ):
            names = self.reader.whole((), [selection.key]).texts[0].cells()  # with their zeros
            table = replace(table, side={**table.side, table.key: names})
        if self.wanted.truth is not None:
            codes, spellings = block.texts[-1]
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
        if codes := [v for mark in self._marks if math.isfinite(v := parse_number(mark, "."))]:
            numbers = np.where(np.isin(numbers, np.array(codes, numbers.dtype)), np.nan, numbers)
        # A view of each of very many columns would take longer than the job.
        needs_views = self.wanted.open or list(self.wanted.features) != self._numeric
        cells = dict(zip(self._numeric, numbers.T, strict=True)) if needs_views else {}
        coded = list(zip(self._coded, block.texts, strict=False))
        decoded = parallel_map(lambda own: self._decoded(*own), coded)
        return Parsed(numbers, cells | dict(zip(self._coded, decoded, strict=True)))

    def _decoded(self, column: int, texts: Texts) -> Cells:
        kind, cells = self._kinds[column], texts.spellings
        if kind == TEXT:
            return texts.cells()
        if column in self._unfitted:
            kind = self._kinds[column] = kind.fitted(cells, self.heading.names[column], self._marks)
        values = kind.parse(cells, self._marks)
        if not np.isnan(values).all():
            self._unfitted.discard(column)
        if (known := self._spellings.get(column)) is not None:
            for code, cell in zip(values.tolist(), cells, strict=True):
                if code == code and len(known) < _MOST_SPELLINGS:
                    known.setdefault(code, cell.strip())
        return values.take(texts.codes)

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
                self._check_cells(cells[column][:, None], [column], blanks_too=False)
        values = self._features(parsed, features)
        if not (ordinary := values.dtype != object and is_ordinary(values)):
            self._check_cells(values, features[: values.shape[1]], self.options.missing == "error")
        self._rows += len(values)
        others = {
            names[c]: c for c in (*features, *beside) if c in selection.kinds and c is not None
        }
        parts = self.reader.lengths.values() if isinstance(self.reader, JoinedReader) else ()
        return Table(
            values,
            tuple(names[column] for column in features),
            self.heading.named,
            {names[column]: reason for column, reason in sorted(selection.ignored.items())},
            weights,
            notes=self.reader.heading.notes,
            ordinary=ordinary,
            input_width=len(names),
            part_rows=tuple(parts),
            kinds={name: self._kinds[column] for name, column in others.items()},
            vectors=tuple(names[own.start : own.stop] for own in self.heading.spread),
            spellings={n: self._spellings[c] for n, c in others.items() if c in self._spellings},
            side=side,
            described=tuple(names[column] for column in selection.described),
            prose=tuple(names[column] for column in selection.prose),
            key=None if selection.key is None else names[selection.key],
            na=self.options.na,
        )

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

    def _check_cells(self, values: Cells, columns: Sequence[int], blanks_too: bool) -> None:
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
            fault = "is not a finite number"
            if isinstance(self.wanted.kinds.get(columns[i]), Date):
                fault = "is not a date in the format of the others"
            elif any(parse_number(text[1:-1], mark) < BAD for mark in ".,"):
                fault = "has another decimal mark than the table's (see --decimal)"
            raise DataError(
                f"{place}: {text} {fault}. Correct or empty the cell, call it a blank with "
                f"{option('na')}, or leave the column out with {option('exclude')}."
            )

    def _check_totals(self) -> None:
        if not (self._rows or self.is_piece):
            raise DataError(f"There are no data rows in {self.name}.")
        if self.weight_file:
            self.weight_file.finish()
        if self.options.weights is not None and not (self._weighs_anything or self.is_piece):
            raise DataError(f"Every weight is 0. {option('weights')} needs at least one above 0.")

    def _place(self, row: int, column: int) -> tuple[str, str]:
        where, text = self.reader.locate(self._rows + int(row), column)
        return f"{self.name}, {where}, column {self.heading.names[column]!r}", repr(text[:40])


def check_width(selection: Selection, like: Columned | None, name: str) -> None:
    if like and len(selection.features) != len(like.columns):
        raise DataError(
            f"Expected {len(like.columns)} numeric columns ({listing(like.columns)}) "
            f"in {name}, but found {len(selection.features)}. Choose with {option('columns')}."
        )


def _is_unlabelled(cell: str) -> bool:
    """A class may well be called NA or None, so only marks without letters are blanks here."""
    return is_blank(cell) and not cell.strip().isalpha() and cell.strip() != "-"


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
