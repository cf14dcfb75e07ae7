"""What every encoder offers."""

from typing import Protocol

from ...runtime.arrays import Floats, Indices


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
