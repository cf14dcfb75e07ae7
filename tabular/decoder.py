"""Columns of text as numbers, block by block, each by its kind."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ..kinds.category import Category
from ..kinds.cells import na_spellings
from ..kinds.kind import TEXT, Kind, Part
from ..kinds.ordered import Ordered
from ..kinds.tick import Tick
from ..runtime.threads import parallel_map
from .readers.reader import Heading
from .table import Cells
from .texts import Texts

_MOST_SPELLINGS = 100_000  # of one category that are remembered
_MOST_WRITTEN = 1000  # cells of a column; a value that is common enough for a rule comes early


class Decoder:
    """Takes the text of the input's columns `sources`, and gives the columns of `kinds`.

    The first cells of a column settle what its kind leaves open, such as a date's format.
    """

    def __init__(self, heading: Heading, kinds: Mapping[int, Kind], na: Sequence[str]) -> None:
        self.kinds, self._unfitted, self._names = dict(kinds), set(kinds), heading.names
        self.spellings: dict[int, dict[float, str]] = {
            column: {} for column, kind in kinds.items() if isinstance(kind, Category)
        }
        self.written: dict[int, dict[str, float]] = {
            column: {}
            for column, kind in kinds.items()
            if isinstance(kind, Category | Ordered | Tick)
        }
        self._marks = na_spellings(na)
        self._jobs: dict[tuple[int, bool], list[int]] = {}  # the parts of a source go together
        for column in kinds:
            job = heading.sources.get(column, column), column in heading.sources
            self._jobs.setdefault(job, []).append(column)
        self.sources = [source for source, _ in self._jobs]

    def __call__(self, texts: Sequence[Texts]) -> dict[int, Cells]:
        jobs = list(zip(self._jobs.values(), texts, strict=False))
        decoded = parallel_map(lambda job: self._decoded(*job), jobs)
        return {c: cells for own in decoded for c, cells in own.items()}

    def _decoded(self, columns: list[int], texts: Texts) -> dict[int, Cells]:
        kind, column, cells = self.kinds[columns[0]], columns[0], list(texts.spellings)
        if kind == TEXT:
            return {column: texts.cells()}
        if isinstance(kind, Part):
            parts: list[Any] = [self.kinds[own] for own in columns]
            values = kind.parse_all(parts, cells, self._marks)
            return {own: values[:, at].take(texts.codes) for at, own in enumerate(columns)}
        if column in self._unfitted:
            kind = self.kinds[column] = kind.fitted(cells, self._names[column], self._marks)
        values = kind.parse(cells, self._marks)
        if not np.isnan(values).all():
            self._unfitted.discard(column)
        if (known := self.spellings.get(column)) is not None:
            for code, cell in zip(values.tolist(), cells, strict=True):
                if code == code and len(known) < _MOST_SPELLINGS:
                    known.setdefault(code, cell.strip())
        if (written := self.written.get(column)) is not None and len(written) < _MOST_WRITTEN:
            written.update(islice(zip(cells, values.tolist(), strict=True), _MOST_WRITTEN))
        return {column: values.take(texts.codes)}
