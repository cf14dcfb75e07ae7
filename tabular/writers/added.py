"""The columns that --out adds, matched to the table's rows as those are read again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Indices
from ...runtime.errors import DataError
from ...runtime.progress import announce
from ..readers.reader import Reader, claim_name

AddedBlock = Mapping[str, NDArray[Any]]
Batch = TypeVar("Batch", bound=Sized)


class AddedColumns:
    """Hands out the added columns in the amounts that the table's rows ask for.

    If they belong to some `chosen` rows, only those are written, in that order.
    """

    def __init__(
        self, blocks: Iterable[AddedBlock], existing: Sequence[str], chosen: Indices | None = None
    ) -> None:
        self._blocks, self.chosen = iter(blocks), chosen
        first = next(self._blocks)
        self._left = list(first.values())
        self._done = 0
        taken = Counter({name.casefold(): 1 for name in existing})
        self.names = [claim_name(name, taken) for name in first]

    def rows_of(self, reader: Reader) -> Iterator[Sequence[Sequence[Any]]]:
        """Batches of the rows to write."""
        if self.chosen is None:
            yield from reader.rows()
            return
        found = [rows[at] for rows, own in self.among(reader.rows()) for at in own]
        yield [found[at] for at in self.order]

    def among(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Indices]]:
        """The batches that have chosen rows, with their ascending positions there."""
        left, start = np.sort(np.asarray(self.chosen)), 0
        for batch in batches:
            own, left = np.split(left, [left.searchsorted(start + len(batch))])
            if len(own):
                yield batch, own - start
            if not len(left):
                return
            start += len(batch)
        raise _changed()

    @property
    def order(self) -> Indices:
        """Each chosen row's rank in the table."""
        return np.argsort(np.argsort(np.asarray(self.chosen)))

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
