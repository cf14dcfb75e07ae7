"""Numbers, counts and lists as people read them."""

import math
from collections.abc import Sequence

from ..kinds.kind import Kind

_RESIDUE = 1e-9  # of the largest value; less is what rounding leaves of a zero


def number(value: float | None) -> str:
    """About four significant digits, with no exponent at everyday sizes."""
    if value is None or value != value:
        return "-"
    if 1000 <= abs(value) < 1e12:
        return f"{value:,.{int(abs(value) < 1e4)}f}".removesuffix(".0")
    return f"{value + 0.0:.4g}"  # the sum turns -0.0 into 0.0


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Sequence[str], most: int | None) -> str:
    """The first `most` items, and how many more there are."""
    shown = items[:most]
    rest = f" and {len(items) - len(shown):,} more" if len(shown) < len(items) else ""
    return ", ".join(shown) + rest


def numbers(values: Sequence[float], scale: float = 0) -> list[str]:
    """Values that stand together, with the digits that tell them apart.

    What is tiny beside them, or beside `scale`, is only rounding, and becomes 0.
    """
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    noise = _RESIDUE * max(scale, *map(abs, finite))
    span = max(finite) - min(finite)

    def shown(value: float) -> str:
        if not math.isfinite(value) or abs(value) <= noise:
            return "0" if math.isfinite(value) else "-"
        if span <= noise * 1e-6 or span == math.inf:
            return number(value)
        size, last = (math.floor(math.log10(own)) for own in (abs(value), span))
        if size - last + 2 <= 4 or (last >= 1 and abs(value) < 1e12):
            return number(value)
        return f"{value:,.{1 - last}f}" if -4 <= size < 12 else f"{value:.{size - last + 2}g}"

    return list(map(shown, values))


def spelled(kind: Kind, values: Sequence[float], spread: float) -> list[str]:
    """Values of a column whose standard deviation is `spread`, in the terms of its kind."""
    if kind.spell(0) is None:
        figures = numbers(values, spread if math.isfinite(spread) else 0)
        return [
            f if f == "-" else kind.with_unit(f, v) for f, v in zip(figures, values, strict=True)
        ]
    return [kind.spell(value, spread) or "-" for value in values]


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if share != share:
        return "-"
    if 0 < share < 0.00095 or 0.9995 <= share < 1 - 1e-9:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def amount(value: float) -> str:
    """A total, in which whole units count."""
    return f"{value:,.0f}" if 1000 <= value < 1e15 else f"{value:.4g}"


def rounded(value: float) -> str:
    """Three significant digits, or all before the point."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def segments_note(runners_up: Sequence[int]) -> str:
    """For a choice of k whose clusters do not stand clear."""
    others = f" Runners-up: {' and '.join(map(str, runners_up))}." if runners_up else ""
    return f"The clusters are not sharply separate.{others}"
