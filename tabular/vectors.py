"""Vectors that are written in one cell, as Python, NumPy, JSON and PostgreSQL print them."""

import re
from collections.abc import Sequence

import numpy as np

from ..runtime.arrays import Floats

_VECTOR = re.compile(
    r"\s*(?:array\(|tensor\()?(?P<open>[\[({]){1,2}(?P<items>[-+\d\s.,eE]*+(?:(?:nan|NaN)[-+\d\s.,eE]*+)*+)"
    r"(?P<close>[\])}])\]?(?:,\s*dtype=[\w.]+)?\)?,?\s*"
)
_SCALAR = re.compile(r"np\.(?:float|int)\d\d\(([^()]*)\)")  # in a list of NumPy 2's numbers


def items_of(cell: str) -> list[str]:
    """The numbers of a vector as they are written, and none for any other cell."""
    found = _VECTOR.fullmatch(_SCALAR.sub(r"\1", cell) if "np." in cell else cell)
    if not found or found["open"] + found["close"] not in ("[]", "{}", "()"):  # (0, 5] is a range
        return []
    is_aside = found["open"] == "(" and ", " not in found["items"]  # as an area code is
    items = [] if is_aside else found["items"].replace(",", " ").split()
    return items if len(items) > 1 else []


def vector_length(cells: Sequence[str]) -> int:
    """The one length of these cells' vectors, or 0 if lengths differ or NumPy cut them short."""
    lengths = {0 if "..." in items else len(items) for items in map(items_of, cells) if items}
    return lengths.pop() if len(lengths) == 1 else 0


def parse_vector(cell: str, length: int) -> Floats | None:
    try:
        items = items_of(cell)
        return np.fromiter(map(float, items), float, length) if len(items) == length else None
    except ValueError:
        return None
