"""Undo the rounding of counts and ratings, as each of their values would pass for a group."""

import numpy as np

from ..runtime.arrays import Floats, Indices, Matrix

FEWEST_STEPS = 4  # a column with fewer holds categories, not rounded measures
_REPEATS = 3  # rows to each value, on average
_GAP = 2.5  # times the step before or after it; the rest of a longer one is a real gap


def rounded_columns(sample: Floats) -> Indices:
    """Those whose values repeat and mostly lie one step apart, in the user's units."""
    found = []
    for column, gaps in enumerate(np.diff(np.sort(sample.T))):
        steps = gaps[gaps > 0]
        if FEWEST_STEPS <= len(steps) < len(sample) / _REPEATS:
            is_usual = np.isclose(steps, np.median(steps), rtol=0.01, atol=0)
            if is_usual.mean() > 0.5:
                found.append(column)
    return np.array(found, np.intp)


def unrounded(rows: Matrix, columns: Indices) -> Matrix:
    """With each value of these columns at a random place among those that would round to it."""
    rows, rng = rows.copy() if len(columns) else rows, np.random.default_rng(0)
    for column in columns:
        rows[:, column] += rounding_noise(rows[:, column], rng)
    return rows


def rounding_noise(column: Matrix, rng: np.random.Generator) -> Floats:
    """For each value, a random offset within its step. A blank gets 0."""
    noise, filled = np.zeros(len(column)), np.flatnonzero(~np.isnan(column))
    values, places = np.unique(column[filled], return_inverse=True)
    if len(values) > 2:
        gaps = np.pad(np.diff(values), 1, "reflect")  # which a logarithm may have made uneven
        steps = np.minimum(gaps[1:-1], _GAP * np.minimum(gaps[:-2], gaps[2:]))
        halves = np.pad(steps / 2, 1, "edge")
        noise[filled] = rng.uniform(-halves[places], halves[places + 1])
    return noise
