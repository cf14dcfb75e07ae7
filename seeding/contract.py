"""The one signature that all seeders share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.points import Points
from ..runtime.arrays import Floats, Matrix
from ..runtime.notes import Note

Trials = int | Literal["all"]
Similarity = Callable[[Matrix, Floats], ArrayLike]


@dataclass(frozen=True)
class SeedOptions:
    """`trials` candidates compete at each step; None leaves the number to the seeder."""

    trials: Trials | None = None
    similarity: str | Similarity | None = None
    sigma: float | None = None
    searched: bool = False  # a search follows, so the seeds need not be those of `kseed seed`


class Seeds(NamedTuple):
    """Distinct rows in pick order: k of them, or all that there are."""

    rows: list[int]
    notes: tuple[Note, ...] = ()


Seeder = Callable[[Points, int, np.random.Generator, SeedOptions], Seeds]
