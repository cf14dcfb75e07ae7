"""What every encoder offers, and the checks that a stored one must pass."""

from typing import Any, Protocol

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.errors import DataError


class Encoder(Protocol):
    """A frozen dataclass of arrays and plain values, which the model file stores field by field."""

    @property
    def inputs(self) -> Indices:
        """Its columns of the table."""

    @property
    def width(self) -> int:
        """How many columns of the points it makes."""

    def encode(self, values: Floats) -> Floats:
        """A blank that it does not fill gives NaN. `values` are its inputs, and may be changed."""

    def decode(self, points: Floats) -> Floats:
        """Its columns of some centers as the table would hold them."""

    def describe(self) -> list[str]:
        """What it does to each input, in a few words."""

    def check(self) -> None:
        """Raise DataError unless the fields fit together."""


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise DataError(fault)


def require_shape(array: Any, shape: tuple[int, ...], name: str, kind: str = "f") -> None:
    is_array = isinstance(array, np.ndarray) and array.dtype.kind == kind
    require(is_array and array.shape == shape, f"{name} has the wrong shape")
