"""Whether a table is a log, in which each customer has many rows."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.notes import option
from .identifiers import CUSTOMER, words_in

_OTHER_PERSON = re.compile(r"patient|person|player|student|employee|driver")
_KEY_WORDS = {"id", "no", "nr", "num", "number", "#", "code", "key", "name", "email", "unique"}
_FEWEST_KEYS = 20  # fewer are kinds of customers
_FEWEST_PAIRS = 5  # of sampled rows with one key; fewer may be mistakes
_ROWS_EACH = 2


def log_key(columns: Mapping[str, NDArray[Any]], rows: int, has_dates: bool) -> str | None:
    """The column that names a person who recurs, from a sample of each without its blanks."""
    for name, sample in columns.items():
        words = [word for word in words_in(name) if word not in _KEY_WORDS]
        if len(words) == 1 and (
            CUSTOMER.fullmatch(words[0]) or (has_dates and _OTHER_PERSON.fullmatch(words[0]))
        ):
            counts = np.unique(sample, return_counts=True)[1]
            pairs = (counts * (counts - 1)).sum() / 2
            others = 2 * pairs / max(1, len(sample) * (len(sample) - 1)) * (rows - 1)
            if len(counts) >= _FEWEST_KEYS and pairs >= _FEWEST_PAIRS and 1 + others >= _ROWS_EACH:
                return name
    return None


def log_note(key: str) -> str:
    return (
        f"This is a log: each {key!r} has several rows. To cluster those, and not the rows, add "
        f"{option('per', key)}."
    )
