"""Greedy seeding: after a first row by weight, always the row that lowers the cost most."""

from dataclasses import replace

import numpy as np

from ..geometry.points import Points
from ..runtime.notes import Note, option
from .contract import SeedOptions, Seeds
from .kmeanspp import kmeanspp

EXACT_ROWS = 20_000  # the time to try every row grows with their square
_MANY_DRAWS = 128  # more come closer to the exact method, in proportionally more time


def greedy(points: Points, k: int, rng: np.random.Generator, options: SeedOptions) -> Seeds:
    if options.trials or len(points) <= EXACT_ROWS:
        return kmeanspp(points, k, rng, replace(options, trials=options.trials or "all"))
    note = Note(
        f"Above {EXACT_ROWS:,} rows greedy takes the best of {_MANY_DRAWS} draws at each step; "
        f"{option('trials', 'all')} tries every row."
    )
    return Seeds(kmeanspp(points, k, rng, replace(options, trials=_MANY_DRAWS)).rows, (note,))
