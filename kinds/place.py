"""Latitude and longitude as a point on a sphere."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.stored import require, require_shape
from .bulk import winsorised_rows
from .encoder import SCALED, Action, Step
from .names import words_of
from .sql import Encoded, Sql, figure, minus

EARTH_KM = 6371.0088  # the mean radius
AXES = {"lat": 0, "latitude": 0, "lon": 1, "lng": 1, "long": 1, "longitude": 1}
_MEASURES = re.compile(r"acc|accel.*|vel|velocity|speed|force|g|jerk|slip|err|error|diff|delta|std")
_SAME_PLACE = 0.001  # degrees, or about 100 m: a copy may have been rounded
_NEAR = 0.02  # of the extent; on one field or site, 100 m are another place
_OPEN_SEA = 5  # degrees; no land is nearer to 0,0


@dataclass(frozen=True)
class Place:
    """`inputs` are the latitude and the longitude, in degrees. Alone, it has the unit sphere."""

    inputs: Indices
    middle: Floats | None = (
        None  # (3,); beside other columns, it is taken off, and may fill a blank
    )
    scale: float = 1.0
    fills: bool = False
    zero_is_blank: bool = True  # 0,0 is open sea, and what a failed geocode gives

    width = 3

    @classmethod
    def fit(cls, inputs: Indices, sample: Floats, fills: bool, gain: float) -> "Place | None":
        """With the weight of two columns. None if the `sample`, (n, 2), has no place."""
        points = cls(inputs).encode(sample)
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return None
        points = winsorised_rows(points)
        deviation = np.sqrt(points.var(axis=0).sum() / 2) or 1
        return cls(inputs, points.mean(axis=0), float(deviation / gain), fills)

    def hidden_blanks(self, values: Floats) -> Mask:
        return self._is_nowhere(values[:, self.inputs])[:, None]

    def encode(self, values: Floats) -> Floats:
        values = np.where(self._is_nowhere(values)[:, None], np.nan, values)
        latitude, longitude = np.radians(values).T
        ring = np.cos(latitude)
        points: Floats = np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        if self.middle is None:
            return points
        points[np.isnan(values).any(axis=1)] = self.middle if self.fills else np.nan
        points -= self.middle
        points /= self.scale
        return points

    def sql(self, sql: Sql, cells: Sequence[str]) -> Encoded:
        lat, lon = cells
        nowhere = f"ABS({lat}) > 90 OR {lon} < -180 OR {lon} > 360"
        nowhere += f" OR ({lat} = 0 AND {lon} = 0)" * self.zero_is_blank
        north = sql.define(
            f"{lat}_radians",
            f"CASE WHEN {nowhere} OR {lon} IS NULL THEN NULL ELSE RADIANS({lat}) END",
        )
        east = f"RADIANS({lon})"
        axes = [f"COS({north}) * COS({east})", f"COS({north}) * SIN({east})", f"SIN({north})"]
        if self.middle is not None:
            pairs = zip(axes, self.middle, strict=True)
            axes = [f"{minus(axis, middle)} / {figure(self.scale)}" for axis, middle in pairs]
            axes = [f"COALESCE({axis}, 0)" for axis in axes] if self.fills else axes
        return Encoded(
            [sql.define(f"place_{name}", axis) for name, axis in zip("xyz", axes, strict=True)],
            [f"({nowhere} OR COALESCE({lat}, {lon}) IS NULL)"],
        )

    def decode(self, points: Floats) -> Floats:
        x, y, z = (points if self.middle is None else points * self.scale + self.middle).T
        angles: Floats = np.degrees(np.c_[np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        return angles

    def describe(self) -> list[list[Step]]:
        scaled = [] if self.middle is None else [SCALED]
        axes = ("latitude", "longitude")
        return [[Step(Action.OTHER, f"{axis} of a place"), *scaled] for axis in axes]

    def check(self) -> None:
        require_shape(self.inputs, (2,), "a place's columns", "i")
        if self.middle is not None:
            require_shape(self.middle, (3,), "a place's middle")
        require(isinstance(self.scale, int | float) and self.scale > 0, "a scale is not positive")

    def _is_nowhere(self, degrees: Floats) -> Mask:
        is_zero: Mask = (degrees[:, 0] == 0) & (degrees[:, 1] == 0) & self.zero_is_blank
        return is_zero | ~are_places(degrees)


def are_places(degrees: Floats) -> Mask:
    """A blank passes. Longitudes may also run from 0 to 360."""
    return ~((np.abs(degrees[:, 0]) > 90) | (np.abs(degrees[:, 1] - 90) > 270))


def find_places(names: Sequence[str], values: Callable[[int], Floats]) -> list[tuple[int, int]]:
    """Pairs of columns that are named as a latitude and its longitude, and may hold them."""
    found: dict[tuple[str, ...], dict[int, int]] = {}
    for column, name in enumerate(names):
        words = words_of(name) if re.search("(?i)lat|lo?ng?", name) else []
        for axis in {AXES[word] for word in words if word in AXES}:
            found.setdefault(tuple(word for word in words if word not in AXES), {})[axis] = column
    return [
        (pair[0], pair[1])
        for others, pair in found.items()
        if len(pair) == 2 and not (others and are_changes(others, values(pair[0]), values(pair[1])))
    ]


@np.errstate(invalid="ignore")
def repeats(copy: Floats, places: Floats) -> bool:
    """Whether a (rows, 2) `copy` has nearly nothing but the `places`, where it is not blank."""
    known = places[np.isfinite(places).all(axis=1)]
    spread = np.ptp(known, axis=0).max() if len(known) else 0
    is_same = (np.abs(copy - places) <= min(_SAME_PLACE, _NEAR * spread))[~np.isnan(copy)]
    return bool(is_same.sum() > 0.9 * len(is_same))


def are_changes(words: Sequence[str], *axes: Floats) -> bool:
    """As lateral and longitudinal forces are: by their name, or as they lie all around 0,0."""
    signed = [axis[np.isfinite(axis) & (axis != 0)] for axis in axes]
    return any(map(_MEASURES.fullmatch, words)) or all(
        len(own) and 0.1 < np.mean(own > 0) < 0.9 and np.median(np.abs(own)) < _OPEN_SEA
        for own in signed
    )
