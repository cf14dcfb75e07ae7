"""How a log is rolled up, as plain data that a model stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...kinds.kind import Kind
from ...runtime.stored import require

COUNT, DAYS_SINCE_LAST, SPEND = "count", "days_since_last", "spend"


def share_name(column: str, value: str) -> str:
    return f"{column}_{value}_share"


@dataclass(frozen=True, eq=False)
class Rollup:
    """The log's columns by what becomes of them, for each value of `key`."""

    key: str
    date: str | None = None
    amounts: Sequence[str] = ()  # a total and a mean
    means: Sequence[str] = ()  # a mean alone, as for a place or a rating
    numbers: Sequence[str] = ()  # constant within a key
    words: Sequence[str] = ()  # the same, as text
    spend: Sequence[str] = ()  # a price and a quantity among those, whose product is an amount
    shares: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of these values
    codes: Mapping[str, Sequence[float]] = field(default_factory=dict)  # that stand for a blank
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # of those that are no plain numbers

    @property
    def numeric(self) -> list[str]:
        return [*self.amounts, *self.means, *self.numbers]

    @property
    def columns(self) -> list[str]:
        """All of the log's that it reads."""
        return [self.key, *filter(None, [self.date]), *self.numeric, *self.words, *self.shares]

    def sources(self, made: Sequence[str]) -> list[str]:
        """The log's columns that these of the rolled-up table need."""

        def is_needed(name: str) -> bool:
            stems = (name, SPEND) if name in self.spend else (name,)
            own = [f"{stem}_{how}" for stem in stems for how in ("total", "mean")]
            own += [share_name(name, value) for value in self.shares.get(name, ())]
            return any(n in made for n in (DAYS_SINCE_LAST if name == self.date else name, *own))

        needed = filter(is_needed, self.columns)
        return list(dict.fromkeys(getattr(self.kinds.get(n), "source", n) for n in needed))

    def check(self) -> None:
        lists = (
            self.amounts,
            self.means,
            self.numbers,
            self.words,
            self.spend,
            *self.shares.values(),
        )
        require(all(isinstance(own, list) for own in lists), "its roll-up is wrong")
        require(all(self.shares.values()), "its roll-up is wrong")
        names = (
            self.key,
            "" if self.date is None else self.date,
            *(name for own in lists for name in own),
        )
        require(all(isinstance(name, str) for name in names), "a name is wrong")
        require(len(self.spend) in (0, 2) and {*self.spend} <= {*self.numeric}, "a price is wrong")
        codes = (code for own in self.codes.values() for code in own)
        require(all(isinstance(code, float) for code in codes), "a code for a blank is wrong")
        for kind in self.kinds.values():
            kind.check()


@dataclass(frozen=True, eq=False)
class RolledUp:
    """An Arrow `table`, and the plan that makes its columns of another log."""

    plan: Rollup
    table: Any
    headers: Mapping[str, str]  # the log's, as in `Table`
    names: Sequence[str]  # all of the log's columns
    warnings: Sequence[str]  # those of the table's notes that call for a check
