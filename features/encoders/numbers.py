"""Columns of numbers. One encoder holds them all, with an entry for each in every array."""

from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.stored import require, require_shape

SOFT_LIMIT = 3.0  # deviations; a lower one keeps tails from taking clusters, and blurs far groups


@dataclass(frozen=True)
class Numbers:
    """The steps are in the order of the fields. None, or a 0 in `code` or `knee`, skips one."""

    inputs: Indices
    code: Floats | None = None  # values up to this stand for a blank
    fill: Floats | None = None
    knee: Floats | None = None  # x becomes log(1 + x / knee), mirrored below 0
    offset: Floats | None = None
    scale: Floats | None = None
    softened: bool = False  # past the soft limit, a value grows as its logarithm
    gain: Floats | None = None

    @property
    def width(self) -> int:
        return len(self.inputs)

    @property
    def is_identity(self) -> bool:
        return all(step is None for step in (self.code, self.fill, self.scale, self.gain))

    def encode(self, values: Floats) -> Floats:
        if self.code is not None:
            values[(values <= self.code) & (self.code != 0)] = np.nan
        if self.fill is not None:
            np.copyto(values, self.fill, where=np.isnan(values))
        if self.knee is not None:
            for column in np.flatnonzero(self.knee):
                values[:, column] = tamed(values[:, column], self.knee[column])
        if self.scale is not None and self.offset is not None:
            values -= self.offset
            values /= self.scale
        if self.softened and (far := np.abs(values) > SOFT_LIMIT).any():
            edges = np.copysign(SOFT_LIMIT, values[far])
            values[far] = edges + tamed(values[far] - edges, 1)
        if self.gain is not None:
            values *= self.gain
        return values

    @np.errstate(over="ignore")
    def decode(self, points: Floats) -> Floats:
        values = points / (1 if self.gain is None else self.gain)
        if self.softened:
            inside = values.clip(-SOFT_LIMIT, SOFT_LIMIT)
            values = inside + untamed(values - inside, 1)
        if self.scale is not None and self.offset is not None:
            values = values * self.scale + self.offset
        if self.knee is not None:
            values = np.where(self.knee > 0, untamed(values * (self.knee > 0), self.knee), values)
        return values

    @np.errstate(over="ignore", invalid="ignore")
    def rounded(self, values: Floats) -> Floats:
        """Decoded values without the residue that float32 points leave."""
        if not self.softened or self.scale is None:
            return values
        units = self.scale if self.knee is None else np.where(self.knee, self.knee, self.scale)
        factors = 10.0 ** (5 - np.floor(np.log10(units))).clip(0, 300)
        rounded = np.rint(values * factors) / factors + 0.0
        return np.where(np.isfinite(rounded), rounded, values)

    def describe(self) -> list[str]:
        def steps(column: int) -> str:
            done = []
            if self.code is not None and self.code[column]:
                done.append(f"{self.code[column]:g} read as a blank")
            if self.knee is not None and self.knee[column]:
                done.append("logarithm")
            if self.scale is not None:
                done.append("scaled")
            return ", ".join(done + weighting(1 if self.gain is None else self.gain[column]))

        return [steps(column) or "as it is" for column in range(self.width)]

    def check(self) -> None:
        require_shape(self.inputs, (self.width,), "its columns", "i")
        for name in ("code", "fill", "knee", "offset", "scale", "gain"):
            if (array := getattr(self, name)) is not None:
                require_shape(array, self.inputs.shape, name)
        require((self.offset is None) == (self.scale is None), "its scaling is incomplete")
        require(self.knee is None or self.knee.min() >= 0, "a knee is negative")
        for divisor in (self.scale, self.gain):
            require(divisor is None or divisor.min() > 0, "a scale is not positive")


def tamed(values: Floats, knee: float) -> Floats:
    return np.copysign(np.log1p(np.minimum(np.abs(values) / knee, 1e300)), values)


def untamed(values: Floats, knee: float | Floats) -> Floats:
    return np.copysign(np.expm1(np.abs(values)) * knee, values)


def weighting(gain: float) -> list[str]:
    return [] if gain == 1 else [f"weight {gain**2:g}"]
