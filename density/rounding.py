"""Undo the rounding of counts and ratings, as each of their values would be a dense stripe."""

from dataclasses import replace

import numpy as np

from ..geometry.points import Points
from ..runtime.arrays import Floats, Indices

SAMPLE_ROWS = 2000  # steps that seldom repeat among so many are too fine for stripes
_FEWEST_STEPS = 4  # a column with fewer holds categories
_REPEATS = 3  # rows to each value, on average
_MOST_COLUMNS = 10  # with more, neighbours differ in some anyway, and the noise would add up
_GAP = 2.5  # times the step before or after it; the rest of a longer one is a real gap


def rounded_columns(sample: Floats) -> Indices:
    """Those whose values repeat and mostly lie one step apart, in the user's units."""
    found = []
    for column, gaps in enumerate(np.diff(np.sort(sample.T))):
        steps = gaps[gaps > 0]
        if _FEWEST_STEPS <= len(steps) < len(sample) / _REPEATS:
            is_usual = np.isclose(steps, np.median(steps), rtol=0.01, atol=0)
            found += [column] * bool(is_usual.mean() > 0.5)
    return np.array(found if len(found) <= _MOST_COLUMNS else [], np.intp)


def unrounded(points: Points, columns: Indices) -> Points:
    """With each value of these columns at a random place among those that would round to it."""
    if not len(columns):
        return points
    rows, rng = points.rows.copy(), np.random.default_rng(0)
    for column in columns:
        values, places = np.unique(rows[:, column], return_inverse=True)
        gaps = np.pad(np.diff(values), 1, "reflect")  # which a logarithm may have made uneven
        steps = np.minimum(gaps[1:-1], _GAP * np.minimum(gaps[:-2], gaps[2:]))
        halves = np.pad(steps / 2, 1, "edge")
        rows[:, column] += rng.uniform(-halves[places], halves[places + 1])
    return replace(points, rows=rows)
