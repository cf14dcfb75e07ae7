"""Numbers that all carry one unit, such as 12.5 kg."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..runtime.arrays import Floats
from ..runtime.errors import DataError
from ..runtime.stored import require
from .cells import decimal_votes, is_number, marks_of, mostly, na_numbers, parse_numbers, tidy
from .kind import Kind
from .sql import Sql, figure, replaced, spellings, with_digits

_UNIT = re.compile(
    r"[-+]?[.,]?\d[\d.,' ]*?( ?)((?:[^\W\d_]|[°\"'/])(?:[^\W\d_]|[°/^.]| (?=\D)|[23](?!\d)){0,15})"
)

# As in 4G and 2XL, a class or seat such as 10A, and keys such as 007X and 10234K.
_LABEL = re.compile(r"\d[A-Z]*|\d+[AB]|(0\d+|\d{5,})[A-Z]")


@dataclass(frozen=True)
class Quantity(Kind):
    """The `unit` may be left off, or take a plural s. `decimal` is None until a cell shows it."""

    unit: str
    decimal: str | None = None

    @classmethod
    def of(cls, cells: Counter[str], decimal: str | None) -> "Quantity | None":
        """If the `cells`, none blank, are so. Two values, such as 2WD and 4WD, are a category."""
        units = (found[2] for cell in list(cells)[:9] if (found := _UNIT.fullmatch(tidy(cell))))
        if len(cells) < 3 or not (commonest := Counter(units).most_common(1)):
            return None
        if all(map(_LABEL.fullmatch, map(tidy, cells))):
            return None
        kind = cls(commonest[0][0], decimal)
        if not mostly(cells, lambda cell: is_number(kind._bare([cell])[0])):
            return None
        # A zero often has no unit, but a few lettered numbers are codes or mistakes.
        bare = sum(count for cell, count in cells.items() if cell != "0" and is_number(cell))
        return kind if 2 * bare < cells.total() - cells["0"] else None

    @property
    def description(self) -> str:
        return f"in {self.unit}"

    @property
    def expected(self) -> str:
        return f"a number of {self.unit}"

    def fitted(self, cells: Sequence[str], column: str, na: Collection[str]) -> "Quantity":
        """With the decimal mark that the cells need, or else the one that it has."""
        votes, undecided = decimal_votes(self._bare(cells))
        if undecided and not (votes or self.decimal):
            raise DataError(
                f"Column {column!r}: {undecided[0]!r} could have decimals or thousands. Give the "
                "decimal mark: --decimal . or --decimal ,"
            )
        return replace(self, decimal=max(".,", key=votes.__getitem__)) if votes else self

    def parse(self, cells: Sequence[str], na: Collection[str]) -> Floats:
        numbers = self._bare(
            ["" if c.strip().casefold() in na else c for c in cells] if na else cells
        )
        return parse_numbers(
            ["" if n in na else n for n in numbers], self.decimal or ".", marks_of(na)
        )

    def sql(self, sql: Sql, name: str) -> str:
        text, stem = with_digits(sql, name), self.unit.removesuffix("s")
        units = [f"{stem}s", stem] if len(self.unit) > 2 else [self.unit]
        bare = replaced(sql, text, ((own, "") for unit in units for own in spellings(unit)))
        value = replaced(sql, bare, [(" ", ""), ("'", "")])
        if self.decimal == ",":  # a column of the database's own numbers has a decimal point
            value = sql.define(f"{name}_digits", value)
            pointed = replaced(sql, value, [(".", ""), (",", ".")])
            is_own = f"{value} = {text} AND {text} NOT LIKE '%,%'"
            value = f"CASE WHEN {is_own} THEN {value} ELSE {pointed} END"
        else:
            value = replaced(sql, value, [(",", "")])
        value = sql.parsed(sql.define(f"{name}_bare", value))
        for code in na_numbers(sql.na):
            value = f"NULLIF({value}, {figure(code)})"
        return value

    def with_unit(self, figure: str, value: float) -> str:
        return f"{figure} {self.unit}"

    def check(self) -> None:
        require(isinstance(self.unit, str) and self.decimal in (None, ".", ","), "a unit is wrong")

    def _bare(self, cells: Sequence[str]) -> list[str]:
        """The cells without the unit. Short units keep their letter case, as mW and MW must."""
        stem = re.escape(self.unit.removesuffix("s") if len(self.unit) > 2 else self.unit)
        word = f"(?i:{stem}s?)" if len(self.unit) > 2 else stem
        ending = re.compile(rf"(?<=\d) ?{word}$")
        return [ending.sub("", tidy(cell)) for cell in cells]
