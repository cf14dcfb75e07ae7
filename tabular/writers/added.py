"""The columns that --out adds, matched to the table's rows as those are read again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.errors import DataError
from ...runtime.progress import announce
from ..readers.reader import claim_name

AddedBlock = Mapping[str, NDArray[Any]]


class AddedColumns:
    """Hands out the added columns in the amounts that the table's rows ask for."""

    def __init__(self, blocks: Iterable[AddedBlock], existing: Sequence[str]) -> None:
        self._blocks = iter(blocks)
        first = next(self._blocks)
        self._left = list(first.values())
        self._done = 0
        taken = Counter({name.casefold(): 1 for name in existing})
        self.names = [claim_name(name, taken) for name in first]

    def take(self, count: int) -> list[NDArray[Any]]:
        while len(self._left[0]) < count:
            block = next(self._blocks, None)
            if block is None:
                raise _changed()
            self._left = list(map(np.concatenate, zip(self._left, block.values(), strict=True)))
        taken = [column[:count] for column in self._left]
        self._left = [column[count:] for column in self._left]
        self._done += count
        announce("Writing the table", self._done)
        return taken

    def extend(self, rows: Sequence[Sequence[Any]]) -> Iterator[list[Any]]:
        columns = [with_blanks(column) for column in self.take(len(rows))]
        return ([*row, *cells] for row, *cells in zip(rows, *columns, strict=True))

    def finish(self) -> None:
        if any(map(len, chain(self._left, *(block.values() for block in self._blocks)))):
            raise _changed()


def _changed() -> DataError:
    return DataError("The input changed while it was read, so --out would not match. Try again.")


def with_blanks(column: NDArray[Any]) -> list[Any]:
    return ["" if cell != cell else cell for cell in column.tolist()]
