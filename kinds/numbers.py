"""Columns of numbers. One encoder holds them all, with an entry for each in every array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats, Indices, Mask
from ..runtime.stored import require, require_shape
from .encoder import SCALED, Action, Step, weighting
from .sql import Encoded, Sql, figure, minus, times

SOFT_LIMIT = 3.0  # deviations; a lower one keeps tails from taking clusters, and blurs far groups


@dataclass(frozen=True)
class Numbers:
    """The steps run in the fields' order. None, or a 0 in `code` or `log_offset`, skips one."""

    inputs: Indices
    code: Floats | None = None  # values from this one on, away from 0, stand for a blank
    fill: Floats | None = None
    log_origin: Floats | None = None  # the lowest usual value, or 0 if this is None
    log_offset: Floats | None = None  # x above the origin becomes log(1 + x / log_offset)
    offset: Floats | None = None
    scale: Floats | None = None
    soft_clips: bool = False  # past the soft limit, a value grows as its logarithm
    gain: Floats | None = None

    @property
    def width(self) -> int:
        return len(self.inputs)

    @property
    def fills(self) -> bool:
        return self.fill is not None

    @property
    def is_identity(self) -> bool:
        return all(step is None for step in (self.code, self.fill, self.scale, self.gain))

    def hidden_blanks(self, values: Floats) -> Mask | None:
        if self.code is None:
            return None
        return are_codes(values[:, self.inputs], self.code)

    def encode(self, values: Floats) -> Floats:
        if self.code is not None:
            values[are_codes(values, self.code)] = np.nan
        if self.fill is not None:
            np.copyto(values, self.fill, where=np.isnan(values))
        if self.log_offset is not None:
            for column in np.flatnonzero(self.log_offset).tolist():
                values[:, column] = self.logarithms(values[:, column], column)
        if self.scale is not None and self.offset is not None:
            values -= self.offset
            values /= self.scale
        if self.soft_clips and (far := np.abs(values) > SOFT_LIMIT).any():
            edges = np.copysign(SOFT_LIMIT, values[far])
            values[far] = edges + signed_log(values[far] - edges, 1)
        if self.gain is not None:
            values *= self.gain
        return values

    def sql(self, sql: Sql, cells: Sequence[str]) -> Encoded:
        encoded = Encoded([], [])
        for column, cell in enumerate(cells):
            value = cell
            if self.code is not None and (code := self.code[column]):
                value = (
                    f"CASE WHEN {cell} {'<' if code > 0 else '>'} {figure(code)} THEN {cell} END"
                )
            encoded.blanks.append(f"{value} IS NULL")
            if self.fill is not None:
                value = f"COALESCE({value}, {figure(self.fill[column])})"
            if self.log_offset is not None and (log_offset := self.log_offset[column]):
                origin = 0 if self.log_origin is None else self.log_origin[column]
                value = minus(sql.define(f"{cell}_filled", value), origin)
                value = f"SIGN({value}) * LN(1 + ABS({value}) / {figure(log_offset)})"
            if self.scale is not None and self.offset is not None:
                value = f"{minus(value, self.offset[column])} / {figure(self.scale[column])}"
            if self.soft_clips:
                z, edge = sql.define(f"{cell}_scaled", value), figure(SOFT_LIMIT)
                tail = f"SIGN({z}) * ({edge} + LN(ABS({z}) - {figure(SOFT_LIMIT - 1)}))"
                value = f"CASE WHEN ABS({z}) > {edge} THEN {tail} ELSE {z} END"
            value = times(value, 1 if self.gain is None else self.gain[column])
            encoded.coordinates.append(sql.define(f"{cell}_point", value))
        return encoded

    @np.errstate(over="ignore")
    def decode(self, points: Floats) -> Floats:
        values = points / (1 if self.gain is None else self.gain)
        if self.soft_clips:
            inside = values.clip(-SOFT_LIMIT, SOFT_LIMIT)
            values = inside + _signed_exp(values - inside, 1)
        if self.scale is not None and self.offset is not None:
            values = values * self.scale + self.offset
        if self.log_offset is not None:
            values = self.without_logarithms(values)
        return values

    def logarithms(self, values: Floats, column: int) -> Floats:
        """Of values of a column that has a `log_offset`."""
        assert self.log_offset is not None
        origin = 0 if self.log_origin is None else self.log_origin[column]
        return signed_log(values - origin, self.log_offset[column])

    def without_logarithms(self, values: Floats) -> Floats:
        """Rows in which the columns that have a `log_offset` are in their own units again."""
        assert self.log_offset is not None
        is_logged, origins = self.log_offset > 0, 0 if self.log_origin is None else self.log_origin
        amounts = origins + _signed_exp(values * is_logged, self.log_offset)
        return np.where(is_logged, amounts, values)

    @np.errstate(over="ignore", invalid="ignore")
    def rounded(self, values: Floats) -> Floats:
        """Decoded values without the residue that float32 points leave."""
        if not self.soft_clips or self.scale is None:
            return values
        units = self.scale
        if self.log_offset is not None:
            units = np.where(self.log_offset, self.log_offset, units)
        factors = 10.0 ** (5 - np.floor(np.log10(units))).clip(0, 300)
        rounded = np.rint(values * factors) / factors + 0.0
        return np.where(np.isfinite(rounded), rounded, values)

    def describe(self) -> list[list[Step]]:
        def steps(column: int) -> list[Step]:
            done = []
            if self.code is not None and self.code[column]:
                codes = spelled_codes(self.code[column])
                done.append(Step(Action.BLANK_CODE, f"{codes} read as a blank"))
            if self.log_offset is not None and self.log_offset[column]:
                done.append(Step(Action.LOGARITHM, "logarithm"))
            if self.scale is not None:
                done.append(SCALED)
            return done + weighting(1 if self.gain is None else self.gain[column])

        unchanged = [Step(Action.UNCHANGED, "as it is")]
        return [steps(column) or unchanged for column in range(self.width)]

    def check(self) -> None:
        require_shape(self.inputs, (self.width,), "its columns", "i")
        require(bool((np.diff(self.inputs) > 0).all()), "its columns are out of order")
        for name in ("code", "fill", "log_origin", "log_offset", "offset", "scale", "gain"):
            if (array := getattr(self, name)) is not None:
                require_shape(array, self.inputs.shape, name)
        require((self.offset is None) == (self.scale is None), "its scaling is incomplete")
        require(self.log_offset is None or self.log_offset.min() >= 0, "a log offset is negative")
        for divisor in (self.scale, self.gain):
            require(divisor is None or divisor.min() > 0, "a scale is not positive")


def are_codes(values: Floats, code: float | Floats) -> Mask:
    """Which values lie at a `code` for a blank, or beyond it. A code of 0 is none."""
    return values * np.sign(code) >= np.where(code, np.abs(code), np.nan)


def spelled_codes(code: float) -> str:
    """The values that `are_codes` takes for blanks, for a message."""
    return f"{code:g} or more" if code > 0 else f"{code:g}"


def signed_log(values: Floats, offset: float) -> Floats:
    """log(1 + |x| / offset), with the sign of x (Whittaker et al. 2005)."""
    return np.copysign(np.log1p(np.minimum(np.abs(values) / offset, 1e300)), values)


def _signed_exp(values: Floats, offset: float | Floats) -> Floats:
    return np.copysign(np.expm1(np.abs(values)) * offset, values)
