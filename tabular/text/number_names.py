"""Whether a row of numbers, such as years or doses, is a header."""

import re
from collections.abc import Sequence

import numpy as np

from ...kinds.cells import is_number
from ...runtime.arrays import Floats
from ...runtime.errors import DataError
from .records import Record, numbers_in

_YEAR = re.compile(r"(19|20)\d\d")
_SHAPE = str.maketrans("012345678", "999999999", "+- ")
_TELLING_ROWS = 8  # fewer do not show what a column's cells look like


def has_numbers_for_names(record: Record, below: Sequence[Record]) -> bool:
    """Whether a row is quoted, or a series such as years or doses, unlike the rows below it."""
    if below and record.text.count('"') == 2 * len(record.cells) and '"' not in below[0].text:
        return True
    columns = [c for c, cell in enumerate(record.cells) if is_number(cell)]
    below = [row for row in below if len(row.cells) >= len(record.cells)]
    if not columns or not below:
        return False
    names = [record.cells[c].strip() for c in columns]
    values = numbers_in([record], columns)[0]
    if not _is_monotone(values):
        return False
    body = numbers_in(below, columns)
    if len(values) > 2 and _is_even(body[0]) and _rises(body[0]) == _rises(values):
        return False  # the rows below are such series too
    is_telling = len(below) >= _TELLING_ROWS
    is_odd = is_telling and 2 * sum(_looks_odd(record, below, c) for c in columns) > len(columns)
    if names == list(map(str, range(len(names)))):
        return _are_positions(values, body, record, is_odd)
    if all(map(_YEAR.fullmatch, names)):
        is_above_years = np.mean((body > 1800) & (body < 2200)) >= 0.5
        return is_odd or (len(names) > 1 and not is_above_years)
    if is_telling and not is_odd and len(names) > 3 and _is_even(values):
        raise _header_or_data(record)
    return is_odd and len(names) > 2


def _are_positions(values: Floats, body: Floats, record: Record, is_odd: bool) -> bool:
    """Whether a row 0,1,2,... is the header that pandas gives to columns without names."""
    if not record.cells[0].strip():
        return len(values) > 1 or len(record.cells) == 2
    has_fractions = bool((np.floor(body) < body).any())
    if len(values) == 1:
        if is_odd and has_fractions and len(record.cells) == 1:
            raise _header_or_data(record)
        return False
    inside = (np.fmin.reduce(body) <= values) & (values <= np.fmax.reduce(body))
    if not has_fractions and len(values) > 2 and inside.mean() >= 0.5:
        raise _header_or_data(record)
    return has_fractions or len(values) > 2


def _header_or_data(record: Record) -> DataError:
    return DataError(
        f"The first row, {record.text.strip()[:40]!r}, could be a header or data. "
        "Give --header or --no-header."
    )


def _looks_odd(record: Record, below: Sequence[Record], column: int) -> bool:
    """Whether no cell below has its digits and marks in the same places."""
    shape = record.cells[column].translate(_SHAPE)
    return all(row.cells[column].translate(_SHAPE) != shape for row in below)


def _is_monotone(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def _rises(values: Floats) -> bool:
    return bool(values[0] < values[1])


def _is_even(values: Floats) -> bool:
    steps = np.diff(values / 4)  # so that no difference overflows
    return bool(steps[0] and (abs(steps - steps[0]) <= 1e-6 * abs(steps[0])).all())
