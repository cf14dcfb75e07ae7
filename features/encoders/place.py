"""Latitude and longitude as a point on a sphere."""

from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats, Indices, Mask
from ...runtime.stored import require, require_shape

EARTH_KM = 6371.0088  # the mean radius


@dataclass(frozen=True)
class Place:
    """`inputs` are the latitude and the longitude, in degrees. Alone, it has the unit sphere."""

    inputs: Indices
    middle: Floats | None = None  # beside other columns, it is taken off, and may fill a blank
    scale: float = 1.0
    fills: bool = False
    width = 3

    def encode(self, values: Floats) -> Floats:
        values = np.where(are_places(values)[:, None], values, np.nan)
        latitude, longitude = np.radians(values).T
        ring = np.cos(latitude)
        points: Floats = np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        if self.middle is None:
            return points
        points[np.isnan(values).any(axis=1)] = self.middle if self.fills else np.nan
        points -= self.middle
        points /= self.scale
        return points

    def decode(self, points: Floats) -> Floats:
        x, y, z = (points if self.middle is None else points * self.scale + self.middle).T
        angles: Floats = np.degrees(np.c_[np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        return angles

    def describe(self) -> list[str]:
        scaled = "" if self.middle is None else ", scaled"
        return [f"{axis} of a place{scaled}" for axis in ("latitude", "longitude")]

    def check(self) -> None:
        require_shape(self.inputs, (2,), "a place's columns", "i")
        if self.middle is not None:
            require_shape(self.middle, (3,), "a place's middle")
        require(isinstance(self.scale, int | float) and self.scale > 0, "a scale is not positive")


def are_places(values: Floats) -> Mask:
    """A blank passes. Longitudes may also run from 0 to 360."""
    return ~((np.abs(values[:, 0]) > 90) | (np.abs(values[:, 1] - 90) > 270))
