"""A table whose columns of vectors, written as text, are spread over one column per number."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...kinds.cells import BAD, Marks, is_blank
from ...kinds.vector import parse_vector
from ...runtime.arrays import Floats
from ..texts import Texts
from .reader import Heading, ParsedRows, Reader, stack


class SpreadReader:
    def __init__(self, stored: Reader, marks: Marks) -> None:
        self.stored, self._marks = stored, marks
        heading = stored.heading
        self._lengths = lengths = heading.vectors
        self._columns = [
            (c, i) for c in range(len(heading.names)) for i in range(lengths.get(c, 1))
        ]
        names = [
            f"{heading.names[c]}_{i + 1}" if c in lengths else heading.names[c]
            for c, i in self._columns
        ]
        moved = {c: at for at, (c, _) in enumerate(self._columns) if c not in lengths}
        starts = {c: at for at, (c, item) in enumerate(self._columns) if not item}
        self._heading = replace(
            Heading.of(names if heading.named else None, len(names)),
            not_numeric={moved[c]: why for c, why in heading.not_numeric.items() if c in moved},
            unseen=frozenset(moved[c] for c in heading.unseen),
            indexed=heading.indexed,
            decimal=heading.decimal,
            headers=heading.headers,
            kinds={moved[c]: kind for c, kind in heading.kinds.items()},
            spread=(
                *(range(starts[c], starts[c] + length) for c, length in lengths.items()),
                *(range(starts[own[0]], starts[own[-1]] + 1) for own in heading.spread),
            ),
        )

    @property
    def heading(self) -> Heading:
        return replace(self._heading, notes=self.stored.heading.notes)

    @property
    def expected_rows(self) -> int:
        return self.stored.expected_rows

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[ParsedRows]:
        sources, items = np.array(self._columns)[list(numeric)].T
        is_plain = ~np.isin(sources, list(self._lengths))
        spread = set(sources[~is_plain].tolist())
        shown = [self._columns[column] for column in text]
        as_text = sorted(spread | {column for column, _ in shown})
        for block in self.stored.blocks(sources[is_plain].tolist(), as_text):
            cells = dict(zip(as_text, block.texts, strict=True))
            vectors = {c: self._vectors(cells[c], c) for c in as_text if c in self._lengths}
            values = np.empty((len(block.values), len(numeric)))
            values[:, is_plain] = block.values
            for column in spread:
                values[:, sources == column] = vectors[column][:, items[sources == column]]
            yield ParsedRows(
                values, [_spelled(vectors[c][:, i]) if c in vectors else cells[c] for c, i in shown]
            )

    def whole(self, numeric: Sequence[int], text: Sequence[int]) -> ParsedRows:
        return stack(self.blocks(numeric, text), len(numeric), self.expected_rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        source = self._columns[column][0]
        place, cell = self.stored.locate(row, source)
        if source in self._lengths:
            place += f" (where a list of {self._lengths[source]} numbers belongs)"
        return place, cell

    def rows(self) -> Iterator[Sequence[Sequence[Any]]]:
        """With each vector in one cell, as in the heading of `stored`."""
        return self.stored.rows()

    def _vectors(self, cells: Texts, column: int) -> Floats:
        length = self._lengths[column]
        values = np.empty((len(cells.spellings), length))
        for row, cell in zip(values, cells.spellings, strict=True):
            vector = parse_vector(cell, length)
            if vector is not None:
                row[:] = vector
            else:
                row[:] = np.nan if is_blank(cell.strip("[] "), self._marks) else BAD
        return values[cells.codes]


def _spelled(values: Floats) -> Texts:
    return Texts.of("" if value != value else str(value) for value in values.tolist())
