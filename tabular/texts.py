"""A column of text, with each spelling held once."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.arrays import Indices

Strings = NDArray[np.object_]


class Texts(NamedTuple):
    """Row i holds `spellings[codes[i]]`, where a blank is empty. A spelling may be listed twice."""

    codes: Indices
    spellings: Sequence[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Texts":
        seen: dict[str, int] = {}
        return cls(np.array([seen.setdefault(c, len(seen)) for c in cells], np.int32), list(seen))

    @classmethod
    def joined(cls, pieces: Sequence["Texts"]) -> "Texts":
        starts = accumulate((len(piece.spellings) for piece in pieces), initial=0)
        codes = [piece.codes + start for piece, start in zip(pieces, starts, strict=False)]
        return cls(np.concatenate(codes), list(chain.from_iterable(p.spellings for p in pieces)))

    def at(self, rows: slice | Indices) -> list[str]:
        """The cells of some rows."""
        spellings, codes = self.spellings, self.codes[rows]
        if hasattr(spellings, "take") and len(spellings) > len(codes):
            return list(spellings.take(codes))
        return list(map(list(spellings).__getitem__, codes.tolist()))

    def cells(self) -> Strings:
        return np.array(list(self.spellings), object)[self.codes]
